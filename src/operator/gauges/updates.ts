/** Where an update stands. A settled Rollout has none of these series. */
import { ReplicaSets } from '../../api/kinds/replica-set.js';
import { Rollouts, type Rollout } from '../../api/kinds/rollout.js';
import { namesStatefulSet, ofStatefulSet, StatefulPods, StatefulSets } from '../../api/kinds/stateful-set.js';
import type { Kind, KubeObject } from '../../api/object.js';
import { findCondition, hasBeenHealthy, isSettled, manualPauseOf } from '../../api/rollout-facts.js';
import { abortCauseOf } from '../../api/stored-texts.js';
import { parseTime, SECOND } from '../../api/time.js';
import { memoize } from '../../dsl/memoize.js';
import { actualWeightOf, setWeightOf } from '../../inspect/health.js';
import { isAvailable } from '../../reconcile/rollout/world/pods.js';
import { maxWeightOf } from '../../routers/common/router.js';
import { gaugesOver, type Cached, type Sample } from './gauge.js';

const groupedBy = <T extends KubeObject>(kind: Kind<T>, keyOf: (object: T) => string | undefined) =>
  memoize((cached: Cached) => {
    const groups = new Map<string | undefined, T[]>();
    for (const object of cached(kind)) {
      const group = groups.get(keyOf(object)) ?? [];
      groups.set(keyOf(object), group);
      group.push(object);
    }
    return groups;
  });

const byOwner = groupedBy(ReplicaSets, ({ metadata }) => metadata.controller?.uid);
const byStatefulSet = groupedBy(StatefulPods, pod => StatefulPods.indexes?.(pod)[0]);
const statefulSets = groupedBy(StatefulSets, ({ metadata }) =>
  ofStatefulSet(metadata.namespace, metadata.name),
);

/** The available pods of its revisions, or at least of the current one. */
function countsOf({ metadata, spec, status }: Rollout, cached: Cached) {
  if (!namesStatefulSet(spec)) return byOwner(cached).get(metadata.uid) ?? [];
  const key = ofStatefulSet(metadata.namespace, spec.workloadRef?.name ?? '');
  const [set] = statefulSets(cached).get(key) ?? [];
  const hash = status?.currentPodHash ?? '';
  const pods = (byStatefulSet(cached).get(key) ?? []).filter(
    pod => set && pod.hash === hash && !pod.over && isAvailable(pod, set, Date.now()),
  );
  return [{ hash, available: pods.length }];
}

/** As a share, since `maxTrafficWeight` need not be 100. */
function weight({ spec, status = {} }: Rollout, weightOf: () => number | undefined): Sample[] {
  const { canary } = spec.strategy ?? {};
  return canary && !isSettled(status) ? [[{}, (weightOf() ?? 0) / Math.max(1, maxWeightOf(canary))]] : [];
}

/** An abort sets the index back to 0, which is no step that it is at. */
function step({ spec, status = {} }: Rollout, pick: (index: number, steps: number) => number): Sample[] {
  const steps = spec.strategy?.canary?.steps?.length;
  return steps && !isSettled(status) && !status.abort
    ? [[{}, pick(status.currentStepIndex ?? 0, steps)]]
    : [];
}

/** The times are those of status, so a new leader reports the same. */
function waitForPerson({ spec, status = {} }: Rollout): { reason: string; since?: number } | undefined {
  const pause = manualPauseOf(spec, status);
  const isFirstDeploy = !hasBeenHealthy(status) && !status.availableReplicas;
  const isPending = !status.abort && (!isSettled(status) || isFirstDeploy);
  if (!isPending || !(pause ?? spec.paused)) return undefined;
  // Older CRDs prune `duration`. The wait then began with the later of the pause and the update.
  const [paused, opened] = (['Paused', 'Completed'] as const).map(type =>
    parseTime(findCondition(status, type)?.lastTransitionTime),
  );
  const stated = parseTime(pause?.startTime) ?? parseTime(status.duration?.manualPauseStartedAt);
  return {
    reason: pause?.reason ?? 'SpecPaused',
    since: stated ?? (paused && Math.max(paused, opened ?? 0)),
  };
}

const gauge = gaugesOver(Rollouts);

export const UPDATE_GAUGES = [
  gauge('glidepath_rollout_desired_weight_ratio', "The canary's share that its step asks for.", rollout =>
    weight(rollout, () => setWeightOf(rollout)),
  ),
  gauge('glidepath_rollout_actual_weight_ratio', "The canary's share that is in effect.", (rollout, cached) =>
    weight(rollout, () => actualWeightOf(rollout, countsOf(rollout, cached))),
  ),
  gauge('glidepath_rollout_step', 'The step that an update is at, counted from 1.', rollout =>
    step(rollout, (index, steps) => Math.min(index + 1, steps)),
  ),
  gauge('glidepath_rollout_steps', 'How many steps an update has.', rollout =>
    step(rollout, (_, steps) => steps),
  ),
  gauge('glidepath_rollout_aborted', '1 while an update is aborted, with the cause.', ({ status = {} }) => {
    const cause = abortCauseOf(status);
    return cause ? [[{ cause }, 1]] : [];
  }),
  gauge(
    'glidepath_rollout_manual_pause_start_time_seconds',
    'When an update began to wait for a person.',
    rollout => {
      const wait = waitForPerson(rollout);
      return wait?.since ? [[{ reason: wait.reason }, wait.since / SECOND]] : [];
    },
  ),
];
