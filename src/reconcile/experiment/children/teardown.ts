/** Traffic leaves first, then the delay runs, and only then do pods and Services go. */
import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import type { Service } from '../../../api/kinds/service.js';
import { EXPERIMENT_TEMPLATE, SCALE_DOWN_DEADLINE } from '../../../api/names.js';
import { targetOf, type KubeObject } from '../../../api/object.js';
import { ROLLOUTS, SERVICES } from '../../../api/resources.js';
import { parseTime, SECOND, timestamp } from '../../../api/time.js';
import { allOf, confirm, onlyIf, rule, ruleForEach, type Change } from '../world/language.js';
import { resize } from './pods.js';
import { routedServices } from '../world/traffic.js';
import { owns, type World } from '../world/world.js';

const delayOf = ({ spec }: World): number => (spec.scaleDownDelaySeconds ?? 30) * SECOND;
const deadlineOf = (set: ReplicaSet) => parseTime(set.metadata.annotations[SCALE_DOWN_DEADLINE]);
const templateOf = ({ metadata }: KubeObject) => metadata.annotations[EXPERIMENT_TEMPLATE];

/** All children once the Experiment is over; until then, those of a template that has left the spec. */
function isSpare(w: World, child: KubeObject): boolean {
  if (!owns(w, child) || child.metadata.deletionTimestamp) return false;
  const isListed = w.spec.templates.some(({ name }) => name === templateOf(child));
  return w.finished || (w.problem === undefined && !isListed);
}

const spareSets = (w: World): ReplicaSet[] => w.replicaSets.filter(set => isSpare(w, set) && set.size > 0);
const spareServices = (w: World): Service[] => w.services.filter(service => isSpare(w, service));

const isDue = (w: World, set: ReplicaSet): boolean =>
  delayOf(w) <= 0 || (deadlineOf(set) ?? Infinity) <= w.now;

/** Whether the Rollout's routes may still lead to one of our Services. */
function isRoutedTo(w: World): boolean {
  const { spec, status = {} } = w.rollout ?? {};
  const services = w.services.filter(service => owns(w, service)).map(({ metadata }) => metadata.name);
  if (routedServices(w).some(name => services.includes(name))) return true;
  // A route is written before the status that reports it, so wait for the Rollout to take in the result.
  const isAwaited =
    status.canary?.currentExperiment === w.experiment.metadata.name &&
    !status.abortedAt &&
    !status.pauseConditions?.length;
  return isAwaited && services.length > 0 && spec?.strategy?.canary?.trafficRouting !== undefined;
}

/** The cached Rollout may be older than its routes. */
const onceUnrouted = (w: World, change: Change): Change[] => [
  ...confirm(w, w.rollout ? [targetOf(ROLLOUTS, w.rollout)] : []),
  change,
];

export const teardown = allOf(
  rule('await-traffic', {
    when: w => spareSets(w).length + spareServices(w).length > 0 && isRoutedTo(w),
    because: () => 'the Rollout may still send traffic to these pods',
  }),
  onlyIf(
    w => !isRoutedTo(w),
    allOf(
      ruleForEach('start-scale-down-delay', {
        when: w => spareSets(w).filter(set => !isDue(w, set) && deadlineOf(set) === undefined),
        because: (_, set) => `ReplicaSet ${set.metadata.name} is no longer needed`,
        then: (w, set) => {
          const deadline = Math.ceil((w.now + delayOf(w)) / SECOND) * SECOND;
          return onceUnrouted(w, resize(set, set.size, timestamp(deadline)));
        },
      }),
      ruleForEach('await-scale-down-delay', {
        when: w => spareSets(w).filter(set => !isDue(w, set) && deadlineOf(set) !== undefined),
        because: (_, set) => `ReplicaSet ${set.metadata.name} stays until its deadline`,
        wakeAt: (_, set) => deadlineOf(set),
      }),
      ruleForEach('delete-service', {
        when: w =>
          spareServices(w).filter(service =>
            spareSets(w).every(set => templateOf(set) !== templateOf(service) || isDue(w, set)),
          ),
        because: (_, service) => `Service ${service.metadata.name} is no longer needed`,
        then: (w, service) =>
          onceUnrouted(w, { verb: 'delete', target: targetOf(SERVICES, service), uid: service.metadata.uid }),
      }),
      ruleForEach('scale-down', {
        when: w => spareSets(w).filter(set => isDue(w, set)),
        because: (_, set) => `the scale-down delay of ReplicaSet ${set.metadata.name} is over`,
        then: (w, set) => onceUnrouted(w, resize(set, 0)),
      }),
    ),
  ),
);
