import { HASH } from '../release.js';

/** What a raw Rollout asks for, worked out without the product's helpers. */

export const condition = (status, type) => status.conditions?.find(other => other.type === type);
export const hashOf = object => object.metadata.labels?.[HASH];

export const hasSpare = set => set?.metadata.annotations?.['glidepath.dev/spare-pod'] !== undefined;

/** Without a restart's spare pod, which has checks of its own. */
export const sizeOf = set => (set?.spec.replicas === 2 && hasSpare(set) ? 1 : (set?.spec.replicas ?? 0));

/** The revision at which a ReplicaSet was made. */
export const ageOf = set =>
  parseInt(
    set?.metadata.annotations['rollout.argoproj.io/revision-history'] ??
      set?.metadata.annotations['rollout.argoproj.io/revision'],
  );

const amount = (value, replicas, round) =>
  typeof value === 'number' ? value : round((parseInt(value) * replicas) / 100);

export const hasLostRouter = ({ spec, status = {} }) =>
  status.canary?.weights?.canary.weight > 0 && !spec.strategy?.canary?.trafficRouting;

/** A spec that the controller cannot take up leaves the traffic where its last routes put it. */
const keepsItsRoutes = ({ status = {} }) =>
  status.canary?.weights !== undefined && /cannot watch all that it needs/.test(status.message ?? '');

export function limitsOf(rollout, hpa) {
  const { spec, status = {} } = rollout;
  const replicas = hpa && spec.replicas > 0 ? Math.max(spec.replicas, hpa.minReplicas) : spec.replicas;
  const isCanary = status.currentPodHash ? status.currentStepHash !== undefined : !spec.strategy?.blueGreen;
  const settings = (isCanary ? spec.strategy?.canary : spec.strategy?.blueGreen) ?? {};
  const surge = amount(settings.maxSurge ?? '25%', replicas, Math.ceil);
  const unavailable = Math.max(
    surge === 0 ? 1 : 0,
    amount(settings.maxUnavailable ?? '25%', replicas, Math.floor),
  );
  const isBasic = isCanary && !settings.trafficRouting && !hasLostRouter(rollout) && !keepsItsRoutes(rollout);
  return { replicas, isCanary, isBasic, settings, surge, unavailable };
}

/** How many of some pods must be up: fewer, if the user has set `replicaProgressThreshold`. */
export const enoughOf = ({ replicaProgressThreshold }, pods) =>
  Math.ceil((pods * (replicaProgressThreshold?.value ?? 100)) / 100);

/** The `setCanaryScale` that is in force once the step at this index has begun. */
export function scaleByHand({ steps = [] }, index = 0) {
  const scale = steps.slice(0, index + 1).findLast(step => step.setCanaryScale)?.setCanaryScale;
  return scale?.matchTrafficWeight ? undefined : scale;
}
