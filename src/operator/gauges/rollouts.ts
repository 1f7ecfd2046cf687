import { hooksIn, openFirstDeployHook } from '../../api/hooks.js';
import { Rollouts, type Rollout } from '../../api/kinds/rollout.js';
import { sizeOf } from '../../api/kinds/stateful-set.js';
import { isSettled } from '../../api/rollout-facts.js';
import { readStored } from '../../api/stored-texts.js';
import { isBelowMinimum, isBypassed } from '../../inspect/health.js';
import { routersOf } from '../../routers/index.js';
import { gaugesOver, perPhase, type Sample } from './gauge.js';

/** Argo Rollouts' metrics have phases of their own, which follow the reason of the Progressing condition. */
const PHASES = new Map([
  ['NewReplicaSetAvailable', 'Completed'],
  ['RolloutPaused', 'Paused'],
  ['ProgressDeadlineExceeded', 'Timeout'],
  ['ReplicaSetCreateError', 'Error'],
  ['RolloutAborted', 'Abort'],
]);

const conditionOf = ({ status }: Rollout, type: string) =>
  status?.conditions?.find(condition => condition.type === type);

function phaseOf(rollout: Rollout): string {
  if (conditionOf(rollout, 'InvalidSpec')) return 'InvalidSpec';
  const { status = {} } = rollout;
  // These are Degraded with no sign of that in Progressing, and the alerts go by this phase.
  if (isBypassed(status)) return 'Error';
  if (isSettled(status) && openFirstDeployHook(hooksIn(status))?.state === 'Failed') return 'Error';
  return PHASES.get(conditionOf(rollout, 'Progressing')?.reason ?? '') ?? 'Progressing';
}

const strategyOf = ({ spec: { strategy } }: Rollout): string =>
  strategy?.blueGreen ? 'blueGreen' : strategy?.canary ? 'canary' : 'none';

function routerOf({ spec }: Rollout): string {
  const { canary } = spec.strategy ?? {};
  const routing = canary?.trafficRouting ?? {};
  // As in Argo Rollouts, a built-in router is named before a plugin, even one that we do not support.
  const builtIn = routersOf(canary).find(({ label }) => label)?.label;
  return builtIn ?? (routing.appMesh ? 'AppMesh' : (Object.keys(routing.plugins ?? {})[0] ?? ''));
}

const gauge = gaugesOver(Rollouts);
const count = (value = 0): Sample[] => [[{}, value]];

export const ROLLOUT_GAUGES = [
  gauge('rollout_info', "A Rollout's strategy, router and phase.", rollout => [
    [{ strategy: strategyOf(rollout), traffic_router: routerOf(rollout), phase: phaseOf(rollout) }, 1],
  ]),
  gauge('rollout_phase', "1 for a Rollout's phase.", rollout =>
    perPhase(['Progressing', ...PHASES.values()], phaseOf(rollout), { strategy: strategyOf(rollout) }),
  ),
  gauge('rollout_info_replicas_desired', 'Pods asked for.', rollout => count(sizeOf(rollout))),
  gauge('rollout_info_replicas_updated', 'Pods of the newest revision.', ({ status }) =>
    count(status?.updatedReplicas),
  ),
  gauge('rollout_info_replicas_available', 'Available pods.', ({ status }) =>
    count(status?.availableReplicas),
  ),
  gauge('rollout_info_replicas_unavailable', 'Pods that exist and are not available.', ({ status }) =>
    count((status?.replicas ?? 0) - (status?.availableReplicas ?? 0)),
  ),
  gauge('glidepath_rollout_available', "1 while a Rollout's Available condition is true.", rollout =>
    count(Number(conditionOf(rollout, 'Available')?.status === 'True')),
  ),
  gauge('glidepath_rollout_unavailable', '1 while a finished Rollout has long lacked pods.', ({ status }) =>
    status && readStored(status).outage === 'long' ? count(1) : [],
  ),
  gauge('glidepath_rollout_update_unavailable', '1 while an unfinished update lacks pods.', rollout =>
    isBelowMinimum(rollout) && !readStored(rollout.status ?? {}).outage ? count(1) : [],
  ),
];
