/** What a Rollout may ask of a StatefulSet. Whatever cannot work is refused by name, and never ignored. */
import * as E from 'fp-ts/lib/Either.js';
import type { Rollout } from '../../../api/kinds/rollout.js';
import { VERSIONED_CONFIG } from '../../../api/names.js';
import { supported, unless, within, type Problem } from '../../../api/problem.js';
import { STATEFUL_SETS } from '../../../api/resources.js';
import { settingField } from '../../../api/rollout-settings.js';
import type { CanaryStrategy } from '../../../api/schema/rollout.js';
import { memoize } from '../../../dsl/memoize.js';
import type { Observed } from './observe.js';
import { MAX_STATEFUL_PODS, type Stateful } from './stateful.js';
import type { Template } from './template.js';

const IN_PLACE = 'its pods are replaced in their places, one at a time';
const NO_SPLIT = 'each of its pods has its own identity and data, so traffic cannot be split by revision';
const NO_LABELS =
  'Kubernetes makes its pods from its own template, and labels each with controller-revision-hash';

/** The compiler asks for an entry for each field. Undefined stands for one that works. */
const WHY_NOT: Readonly<Record<keyof CanaryStrategy, string | undefined>> = {
  steps: undefined,
  analysis: undefined,
  trafficRouting: NO_SPLIT,
  stableService: NO_SPLIT,
  canaryService: NO_SPLIT,
  pingPong: NO_SPLIT,
  maxSurge: IN_PLACE,
  maxUnavailable: IN_PLACE,
  dynamicStableScale: IN_PLACE,
  minPodsPerReplicaSet: IN_PLACE,
  replicaProgressThreshold: IN_PLACE,
  scaleDownDelaySeconds: IN_PLACE,
  scaleDownDelayRevisionLimit: IN_PLACE,
  abortScaleDownDelaySeconds: IN_PLACE,
  canaryMetadata: NO_LABELS,
  stableMetadata: NO_LABELS,
  antiAffinity: NO_LABELS,
};

const refused = (value: unknown, field: string, why: string, fix = 'remove it'): Problem[] =>
  unless(value === undefined || value === false, field, `cannot be used with a StatefulSet: ${why}`, fix);

const SET_THERE = 'remove it, and set it on the StatefulSet';

export const validateForStatefulSet = memoize(({ metadata, spec }: Rollout): readonly Problem[] => {
  const { canary = {}, blueGreen } = spec.strategy ?? {};
  const { scaleDown = 'never', apiVersion = STATEFUL_SETS.apiVersion } = spec.workloadRef ?? {};
  return [
    ...within('spec', [
      ...refused(
        spec.replicas,
        'replicas',
        'it has its own size',
        `${SET_THERE} or aim its autoscaler at that`,
      ),
      ...refused(spec.minReadySeconds || undefined, 'minReadySeconds', 'it has its own', SET_THERE),
      ...refused(spec.revisionHistoryLimit, 'revisionHistoryLimit', 'it has its own', SET_THERE),
      ...unless(
        apiVersion === STATEFUL_SETS.apiVersion,
        'workloadRef.apiVersion',
        `must be ${STATEFUL_SETS.apiVersion}, as only Kubernetes' own StatefulSets can be released`,
      ),
      ...refused(scaleDown !== 'never', 'workloadRef.scaleDown', 'it keeps its own pods'),
      ...refused(blueGreen, 'strategy.blueGreen', 'a second set of pods would have no volumes', 'use canary'),
    ]),
    ...within('spec.strategy.canary', [
      ...Object.entries(WHY_NOT).flatMap(([field, why]) =>
        why ? refused(canary[field as keyof CanaryStrategy], field, why) : [],
      ),
      ...stepProblems(canary),
    ]),
    ...refused(
      metadata.annotations[VERSIONED_CONFIG],
      settingField(VERSIONED_CONFIG),
      'its pod template is never written, so it cannot name a copy',
      "remove it, and put a checksum of the config in the pod template's annotations",
    ),
  ];
});

function stepProblems({ steps = [] }: CanaryStrategy): Problem[] {
  let highest = 0;
  return steps.flatMap(({ experiment, setCanaryScale, setWeight = highest }, index) => {
    const earlier = highest;
    highest = Math.max(highest, setWeight);
    return within(`steps[${index}]`, [
      ...refused(experiment, 'experiment', "an experiment's pods would have no identity and no volumes"),
      ...refused(setCanaryScale, 'setCanaryScale', IN_PLACE, 'use setWeight'),
      ...supported(
        setWeight >= earlier,
        'setWeight',
        `is below the ${earlier} of an earlier step, and only an abort takes a StatefulSet's pod back`,
      ),
    ]);
  });
}

/** The template of a Rollout that names a StatefulSet which exists. */
export function statefulTemplate(
  { key, stateful: seen }: Observed,
  stateful?: Stateful,
): E.Either<Problem[], Template> {
  const field = 'spec.workloadRef';
  if (!stateful) {
    const message = 'cannot name a StatefulSet, as this Rollout has run its pods in ReplicaSets';
    return E.left([{ field, message, fix: 'give the StatefulSet a Rollout of its own' }]);
  }
  const { metadata, template, selector, replicas, isOnDelete, claim } = stateful.set;
  const title = `StatefulSet "${metadata.name}"`;
  const problems = [
    ...unless(
      !seen?.unreadable,
      field,
      `the revisions and pods of ${title} cannot be read: ${seen?.unreadable ?? ''}`,
    ),
    ...unless(
      !isOnDelete,
      field,
      `${title} has the update strategy OnDelete, under which an old pod that dies comes back on the new revision`,
      'set its updateStrategy.type to RollingUpdate',
    ),
    ...unless(
      replicas <= MAX_STATEFUL_PODS,
      field,
      `${title} has ${replicas} replicas, and the limit is ${MAX_STATEFUL_PODS}`,
    ),
    ...unless(
      (claim?.rollout ?? key.name) === key.name,
      field,
      `${title} is managed by another Rollout, "${claim?.rollout ?? ''}"`,
    ),
  ];
  if (problems.length > 0) return E.left(problems);
  return E.right({
    pods: template,
    selector,
    copies: {},
    hash: stateful.latest?.hash ?? '',
    olderHashes: [],
  });
}
