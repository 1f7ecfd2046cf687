/** What an apply does to a StatefulSet, whose revisions Kubernetes makes. */
import { podSpecDigest } from '../../api/hash/index.js';
import type { RevisionRecord } from '../../api/kinds/revision.js';
import { SHUT, type StatefulSet } from '../../api/kinds/stateful-set.js';
import { imagesOf } from '../../api/schema/pod.js';
import { stepsOf } from '../../reconcile/rollout/position/goal.js';
import { isPastSteps } from '../../reconcile/rollout/world/bypass.js';
import { pods } from '../../reconcile/rollout/world/language.js';
import type { Observed } from '../../reconcile/rollout/world/observe.js';
import { isRevisionOf } from '../../reconcile/rollout/world/stateful.js';
import { isWithinWindow } from '../../reconcile/rollout/world/window.js';
import type { StatefulWorld, World } from '../../reconcile/rollout/world/world.js';
import { warning, type Warning } from '../lint/problem.js';
import { NO_CANARY } from '../lint/stateful.js';

/** Stands for the hash that Kubernetes will choose. */
export const PLANNED = 'planned';

function revisionFor({ metadata, template }: StatefulSet, revision: number): RevisionRecord {
  return {
    metadata: { ...metadata, name: `${metadata.name}-${PLANNED}`, annotations: {} },
    hash: PLANNED,
    revision,
    firstRevision: revision,
    images: imagesOf(template),
    podLabels: template.metadata?.labels ?? {},
    podAnnotations: template.metadata?.annotations ?? {},
    podSpecDigest: podSpecDigest(template.spec),
  };
}

/** As it is once Kubernetes has taken up the StatefulSet's spec. */
export function withRevisionMade(observed: Observed): Observed {
  const { stateful } = observed;
  if (!stateful || stateful.set.caughtUp) return observed;
  const { set, revisions } = stateful;
  const newestFirst = revisions.toSorted((a, b) => b.revision - a.revision);
  const known = newestFirst.find(each => isRevisionOf(each, set.template));
  const update = known ?? revisionFor(set, (newestFirst[0]?.revision ?? 0) + 1);
  const fallback = set.replicas === 0 ? update.hash : (set.fallback ?? update.hash);
  return {
    ...observed,
    stateful: {
      ...stateful,
      set: { ...set, caughtUp: true, update: update.hash, fallback },
      revisions: known ? revisions : [...revisions, update],
    },
  };
}

/** What a new Rollout does with its StatefulSet. */
export function takingOver({ stateful: { set, pods: running }, replicas }: StatefulWorld): string[] {
  const { name } = set.metadata;
  if (running.length === 0)
    return [`a first deploy of ${pods(replicas)} by StatefulSet ${name}, with no steps or analysis`];
  const summary = `it takes over StatefulSet ${name}, whose later updates take the steps`;
  if (set.update === set.fallback) return [summary, 'no pod is restarted'];
  return [
    summary,
    set.update === PLANNED
      ? 'its pod template changes too, and Kubernetes may replace a pod before the Rollout holds it: apply the Rollout first'
      : 'its unfinished update goes on by the steps',
  ];
}

export const replacementAhead = (w: World): string | undefined =>
  w.stateful &&
  (w.replicas === 1 && stepsOf(w).length > 0
    ? NO_CANARY
    : 'pods are replaced one at a time, from the highest; once the last is ready, no abort takes them back');

const isOpened = ({ stateful: { set } }: StatefulWorld, before?: World): boolean =>
  set.claim !== undefined && set.partition !== SHUT && set.partition !== before?.stateful?.set.partition;

/** The ways in which the apply would let a revision past the steps. */
export function bypassesAhead(w: StatefulWorld, before?: World): string[] {
  const { stateful, desired, status } = w;
  const { metadata, partition = 0, replicas, fallback } = stateful.set;
  if (!desired || !status.stableRS || desired.hash === status.stableRS) return [];
  const hasEarnedIt =
    desired === w.current
      ? !status.abort && isPastSteps(w)
      : stepsOf(w).length === 0 || isWithinWindow(w, desired);
  const atZero = replicas === 0 && fallback !== before?.stateful?.set.fallback && !hasEarnedIt;
  return [
    atZero &&
      `at 0 replicas Kubernetes makes revision ${desired.revision} the current one of StatefulSet ${metadata.name}, so every later pod runs it, and no abort takes it back`,
    atZero &&
      "the Rollout turns Degraded with StepsBypassed, until the stable revision's pod template is put back, or a full promotion",
    isOpened(w, before) &&
      partition < replicas &&
      `the partition of StatefulSet ${metadata.name} becomes ${partition}, so Kubernetes replaces pods with revision ${desired.revision} until the controller shuts it again`,
  ].flatMap(each => each || []);
}

export const partitionWarnings = (w: StatefulWorld, before?: World): Warning[] =>
  isOpened(w, before)
    ? [
        warning(
          'spec.workloadRef',
          `the files change the partition of StatefulSet "${w.stateful.set.metadata.name}", which the Rollout keeps`,
          'leave spec.updateStrategy.rollingUpdate.partition out of them',
        ),
      ]
    : [];
