import type { Rollout } from '../../api/kinds/rollout.js';
import type { Service } from '../../api/kinds/service.js';
import type { CanaryStrategy } from '../../api/schema/rollout.js';
import type { Backends, RouterContext } from './router.js';

export const maxWeightOf = (canary: CanaryStrategy): number => canary.trafficRouting?.maxTrafficWeight ?? 100;

export function routerContext(
  rollout: Rollout,
  canary: CanaryStrategy,
  backends: Backends,
  services: readonly Service[],
): RouterContext {
  const { pingService = '', pongService = '' } = canary.pingPong ?? {};
  const pingIsStable = rollout.status?.canary?.stablePingPong === 'ping';
  const names =
    backends === 'pingPong'
      ? {
          stableService: pingIsStable ? pingService : pongService,
          canaryService: pingIsStable ? pongService : pingService,
        }
      : { stableService: canary.stableService ?? '', canaryService: canary.canaryService ?? '' };
  return { rollout, canary, ...names, maxWeight: maxWeightOf(canary), services };
}
