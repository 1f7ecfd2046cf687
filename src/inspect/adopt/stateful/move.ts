/** The Rollout that goes beside a StatefulSet. */
import * as E from 'fp-ts/lib/Either.js';
import { ROLLOUTS, STATEFUL_SETS } from '../../../api/resources.js';
import type { Commented } from '../../../routers/common/adoption.js';
import { splitPods } from '../../../reconcile/rollout/position/goal.js';
import { checked } from '../check.js';
import type { Gates, Subject } from '../gates/subject.js';
import { servicesOf } from '../services.js';
import { clashOf, templatesOf, type Move, type Stage } from '../stages.js';
import { allOf } from '../words.js';
import type { StatefulApp } from './app.js';

/** One pod, and then the most that are still a minority, so that a bad revision cannot take a quorum. */
function weightsFor(size: number): number[] {
  const counts = [1, Math.floor((size - 1) / 2)].filter(pods => pods > 0 && pods < size);
  return [...new Set(counts.map(pods => Math.max(1, Math.floor((100 * pods) / size))))];
}

export const statefulSubject = ({ survey, set, size }: StatefulApp): Subject => ({
  name: survey.workload.object.metadata.name,
  namespace: survey.namespace,
  strategy: 'canary',
  workload: survey.workload.object,
  firstShare: (weightsFor(size)[0] ?? 100) / 100,
  services: servicesOf(survey, set.spec.template.metadata.labels).map(({ object }) => object),
});

function courseOf(size: number, gates?: Gates): { steps: object[]; course: string } {
  const weights = weightsFor(size);
  if (weights.length === 0)
    return {
      steps: [{ pause: {} }],
      course: 'A new revision waits for a promote, and then takes the only pod.',
    };
  const counts = allOf(weights.map(weight => String(splitPods(size, weight, 0).canary)));
  return {
    steps: weights.flatMap(setWeight => [
      { setWeight },
      gates ? { analysis: gates.analysis } : { pause: {} },
    ]),
    course: gates
      ? `A new revision is measured on ${counts} of its ${size} pods, and then promoted. If it fails, it is aborted.`
      : `A new revision waits for a promote on ${counts} of its ${size} pods.`,
  };
}

function rolloutFor({ survey, size }: StatefulApp, gates?: Gates): Commented {
  const { name, namespace } = survey.workload.object.metadata;
  const { steps, course } = courseOf(size, gates);
  return {
    comment: `Releases each edit of the pod template of StatefulSet ${name}, a pod at a time, from the highest. ${course}`,
    object: {
      apiVersion: ROLLOUTS.apiVersion,
      kind: ROLLOUTS.kind,
      metadata: { name, namespace },
      spec: {
        workloadRef: { apiVersion: STATEFUL_SETS.apiVersion, kind: STATEFUL_SETS.kind, name },
        progressDeadlineAbort: gates && true,
        strategy: { canary: { steps } },
      },
    },
  };
}

export function statefulMove(app: StatefulApp, gates?: Gates): E.Either<string, Move> {
  if (gates && app.size === 1)
    return E.left('with one replica there is no canary for a gate to measure. Leave out --prometheus.');
  const additions = templatesOf(gates);
  const clash = clashOf(app.survey, additions);
  if (clash) return E.left(clash);
  const stages: Stage[] = [
    { name: 'additions', manifests: additions },
    { name: 'rollout', manifests: [rolloutFor(app, gates)] },
  ];
  return checked(
    app.survey,
    stages.filter(({ manifests }) => manifests.length > 0),
    app.survey.workload.object,
  );
}
