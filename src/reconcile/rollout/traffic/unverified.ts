/** What has yet to be verified with AWS, and what waits for that. */
import type { Revision } from '../../../api/kinds/revision.js';
import type { Service } from '../../../api/kinds/service.js';
import { SCALE_DOWN_DEADLINE } from '../../../api/names.js';
import type { AlbStatus, RolloutStatus } from '../../../api/schema/rollout-status.js';
import { selects } from '../../../api/selector.js';
import { oncePerWorld } from '../../../dsl/memoize.js';
import { wasStable } from '../../analysis/evidence.js';
import { activeService, hasSwitched } from '../position/blue-green.js';
import type { Channel, Side } from '../world/channels.js';
import { hasUnverifiedWeights, isServing, verifiedOn, writtenWeights } from '../world/verification.js';
import type { World } from '../world/world.js';

/** A Service that has begun to select a revision. */
export interface Switch {
  readonly service: Service;
  readonly set: Revision;
}

/** Ping-pong moves a selector before its pods are made, so that their readiness can wait for the load balancer. */
export const registersTargets = ({ backends, routers }: Channel): boolean =>
  backends === 'services' && routers.some(({ router }) => router.registersTargets);

/** A Service that selects a label of the canary's role loses its pods at the promotion, though it keeps their hash. */
const leadsToStable = ({ stable }: World, side: Side | undefined): boolean =>
  stable !== undefined &&
  side?.hash === stable.hash &&
  selects({ matchLabels: side.service?.selector }, stable.podLabels);

/** After a promotion the canary side leads to the same pods, so it keeps the traffic. An abort has no such side. */
export const isHandingOver = (w: World, channel: Channel): boolean =>
  channel.stable?.hash === channel.canary?.hash &&
  leadsToStable(w, channel.canary) &&
  channel.weights.some(weight => weight > 0);

/** One whose delay has begun was found to be out of traffic then. */
const isYetToRetire = (set: Revision): boolean =>
  isServing(set) && !(SCALE_DOWN_DEADLINE in set.metadata.annotations);

/** Argo Rollouts marks no revision as stable. */
const hasFormerTargets = (w: World): boolean =>
  w.old.some(set => isYetToRetire(set) && (wasStable(set) || w.stage === 'settled'));

function unverified(w: World, service: Service | undefined, set: Revision | undefined): Switch[] {
  if (!w.settings.verifyTargetGroups || w.replicas === 0 || !service || !set) return [];
  const isOnRecord = verifiedOn(set).services?.includes(service.metadata.name);
  return service.hash === set.hash && isServing(set) && !isOnRecord ? [{ service, set }] : [];
}

/** Those that take over the traffic of an earlier revision: the active Service, or the stable one. */
export const unverifiedCutovers = oncePerWorld((w: World): Switch[] => {
  if (w.strategy.kind === 'blueGreen') {
    const isDue = w.stage === 'updating' ? hasSwitched(w) : w.stage === 'settled' && hasFormerTargets(w);
    return isDue ? unverified(w, activeService(w), w.current) : [];
  }
  return w.channels
    .filter(({ routers }) => routers.some(({ router }) => router.registersTargets))
    .filter(channel => hasFormerTargets(w) || (registersTargets(channel) && isHandingOver(w, channel)))
    .flatMap(({ stable }) => unverified(w, stable?.service, w.stable));
});

export const unverifiedSwitches = (w: World): Switch[] => [
  ...unverifiedCutovers(w),
  ...w.channels
    .filter(channel => w.stage === 'updating' && registersTargets(channel))
    .flatMap(({ canary }) => unverified(w, canary?.service, w.current)),
];

/** An earlier revision to which the load balancer may still be sending requests. */
export const mayStillBeReached = (w: World, set: Revision): boolean =>
  isYetToRetire(set) && (w.channels.some(hasUnverifiedWeights) || unverifiedCutovers(w).length > 0);

export const isWhole = (alb: AlbStatus): boolean =>
  Boolean(alb.loadBalancer && alb.canaryTargetGroup && alb.stableTargetGroup);

/** Whether an update's status does not name the AWS resources behind each of its Ingresses. */
export const lacksNames = (
  { settings, stage, replicas, channels }: World,
  { albs = [] }: RolloutStatus,
): boolean =>
  settings.verifyTargetGroups === true &&
  stage === 'updating' &&
  replicas > 0 &&
  channels
    .flatMap(channel => writtenWeights(channel)?.actions ?? [])
    .some(({ ingress }) => !albs.some(alb => alb.ingress === ingress && isWhole(alb)));
