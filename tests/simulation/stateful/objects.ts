import { SECOND } from '../support/release.js';

/** What the checks read of raw objects. None of it comes from the product. */

export const SHUT = 2147483647;
export const [LABEL, ANNOTATION] = ['glidepath.dev/claimed', 'glidepath.dev/claim'];

const lastPart = name => name?.split('-').at(-1);

export const sizeOf = set => set.spec.replicas;
export const partitionOf = set => set.spec.updateStrategy?.rollingUpdate?.partition ?? 0;
export const isClaimed = set => set?.metadata.labels?.[LABEL] !== undefined;
export const isOrdered = set => set.spec.podManagementPolicy !== 'Parallel';
/** The hash that a pod behind the partition is made from. */
export const fallbackOf = set => lastPart(set.status?.currentRevision);
export const updateOf = set => lastPart(set.status?.updateRevision);

export const imageOf = pod => pod.spec.containers[0].image;
export const revisionOf = pod => lastPart(pod.metadata.labels['controller-revision-hash']);
export const indexOf = (pod, set) => Number(lastPart(pod.metadata.name)) - (set.spec.ordinals?.start ?? 0);
export const hasPlace = (pod, set) => indexOf(pod, set) >= 0 && indexOf(pod, set) < sizeOf(set);
export const isEnding = pod => pod.metadata.deletionTimestamp !== undefined;
export const isReady = pod => pod.status?.conditions[0].status === 'True';
/** When it last turned ready or unready. */
export const changedAt = ({ status, metadata }) =>
  Date.parse(status?.conditions[0].lastTransitionTime ?? metadata.creationTimestamp);

export const isUp = (pod, { set, now }) =>
  pod !== undefined &&
  isReady(pod) &&
  !isEnding(pod) &&
  changedAt(pod) + (set.spec.minReadySeconds ?? 0) * SECOND <= now;

/** The pod in each place, or undefined. */
export const placesOf = ({ set, pods }) =>
  Array.from({ length: sizeOf(set) }, (_, index) => pods.find(pod => indexOf(pod, set) === index));

export const countOf = (state, hash) =>
  placesOf(state).filter(pod => pod && !isEnding(pod) && revisionOf(pod) === hash).length;

export const stepsOf = ({ spec }) => spec.strategy.canary?.steps ?? [];

export const isPastSteps = rollout =>
  rollout.status.promoteFull === true || (rollout.status.currentStepIndex ?? 0) >= stepsOf(rollout).length;

/** The weight of the step in hand, as a number of pods that may be no whole one. */
export function shareOf({ rollout, set }) {
  const begun = stepsOf(rollout).slice(0, (rollout.status.currentStepIndex ?? 0) + 1);
  return (sizeOf(set) * Math.max(0, ...begun.map(({ setWeight = 0 }) => setWeight))) / 100;
}

/** The most pods that a revision may be given. */
export function allowanceOf({ rollout, set }, hash) {
  const { currentPodHash, stableRS, abort } = rollout?.status ?? {};
  if (hash !== currentPodHash) return 0;
  if (hash === stableRS) return sizeOf(set);
  if (abort) return 0;
  return isPastSteps(rollout) ? sizeOf(set) : Math.min(sizeOf(set) - 1, Math.ceil(shareOf({ rollout, set })));
}
