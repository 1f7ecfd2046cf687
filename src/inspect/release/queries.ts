/** What a release's screen asks of the cluster. A namespace may hold hundreds of Rollouts, so each list is narrow. */
import * as E from 'fp-ts/lib/Either.js';
import type { Experiment } from '../../api/kinds/experiment.js';
import { labelOf } from '../../api/kinds/release-record.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import type { StatefulSet } from '../../api/kinds/stateful-set.js';
import { POD_HASH_LABEL, RECORD_OF_LABEL, STATEFUL_POD_LABEL } from '../../api/names.js';
import { notServed, type Resource } from '../../api/object.js';
import {
  ANALYSIS_RUNS,
  CONTROLLER_REVISIONS,
  EVENTS,
  EXPERIMENTS,
  PODS,
  RELEASE_RECORDS,
  REPLICA_SETS,
  ROLLOUTS,
} from '../../api/resources.js';
import { formatSelector, parseSelector, selectorKeys } from '../../api/selector.js';
import type { Key } from '../../dsl/reconciler.js';
import type { Answer, Query } from '../explain/replay.js';
import type { Part } from '../screens/release.js';

export type List = Extract<Query, { verb: 'list' }>;

const LABEL_VALUE = /^[a-z\d]{1,63}$/i;

export const rolloutQuery = (key: Key): Query => ({ verb: 'get', target: { resource: ROLLOUTS, ...key } });

/** There is no query for no hash. Whoever may write a status chooses its hashes, so only a label's value counts. */
export function withHashes(
  resource: Resource,
  namespace: string,
  hashes: readonly (string | undefined)[],
): List[] {
  const values = [...new Set(hashes)].filter(hash => hash && LABEL_VALUE.test(hash)).sort();
  const labelSelector = `${POD_HASH_LABEL} in (${values.join()})`;
  return values.length > 0 ? [{ verb: 'list', resource, namespace, labelSelector }] : [];
}

/** A list, so that it takes no other right than the whole list does. */
export const named = ({ resource, namespace, labelSelector }: Omit<List, 'verb'>, name: string): List => ({
  ...{ verb: 'list', resource, namespace, labelSelector },
  fieldSelector: `metadata.name=${escaped(name)}`,
});

const escaped = (value: string): string => value.replace(/[\\,=]/g, '\\$&');

/** A workload's selector is in status, where blue-green adds the active hash to it. */
function ownSelector({ spec, status }: Rollout): string {
  if (spec.selector && selectorKeys(spec.selector).length > 0) return formatSelector(spec.selector);
  const stored = parseSelector(status?.selector ?? '');
  const terms = E.isRight(stored) ? (stored.right.matchExpressions ?? []) : [];
  return formatSelector({ matchExpressions: terms.filter(({ key }) => key !== POD_HASH_LABEL) });
}

export const replicaSetsQuery = (rollout: Rollout): List => ({
  verb: 'list',
  resource: REPLICA_SETS,
  namespace: rollout.metadata.namespace,
  labelSelector: [ownSelector(rollout), POD_HASH_LABEL].filter(Boolean).join(),
});

/** The revisions and the pods of its StatefulSet, which both have the labels of the pod template. */
export function statefulQueries(rollout: Rollout, set?: StatefulSet): Record<'revisions' | 'pods', List> {
  const list = { verb: 'list', namespace: rollout.metadata.namespace } as const;
  const selector = set ? formatSelector(set.selector) : ownSelector(rollout);
  return {
    revisions: { ...list, resource: CONTROLLER_REVISIONS, labelSelector: selector || undefined },
    pods: { ...list, resource: PODS, labelSelector: [selector, STATEFUL_POD_LABEL].filter(Boolean).join() },
  };
}

/** Each takes a request. */
const MAX_SELECTORS = 8;

/** An Experiment's status has a template's hash only if that has a Service, so these go by its selectors. */
export const experimentSetsQueries = ({ metadata: { namespace }, spec }: Experiment): List[] =>
  [...new Set(spec.templates.map(({ selector }) => formatSelector(selector)))]
    .slice(0, MAX_SELECTORS)
    .map(selector => ({
      verb: 'list',
      resource: REPLICA_SETS,
      namespace,
      labelSelector: [selector, POD_HASH_LABEL].filter(Boolean).join(),
    }));

/** Before there is a current revision, a hash that nothing has still tells whether the list is allowed. */
export const currentRunsQuery = (resource: Resource, { metadata, status }: Rollout): List[] =>
  withHashes(resource, metadata.namespace, [status?.currentPodHash ?? 'none']);

export const recordsQuery = ({ namespace, name }: Key): List => ({
  verb: 'list',
  resource: RELEASE_RECORDS,
  namespace,
  labelSelector: `${RECORD_OF_LABEL}=${labelOf(name)}`,
});

export const eventsQuery = (kind: string, { namespace, name }: Key, type?: 'Warning'): List => ({
  verb: 'list',
  resource: EVENTS,
  namespace,
  fieldSelector: `involvedObject.kind=${kind},involvedObject.name=${escaped(name)}${type ? `,type=${type}` : ''}`,
});

/** What is sure to be needed, and follows from the Rollout alone. */
export const firstQueries = (rollout: Rollout): Query[] => [
  replicaSetsQuery(rollout),
  ...[ANALYSIS_RUNS, EXPERIMENTS].flatMap(resource => currentRunsQuery(resource, rollout)),
  recordsQuery(rollout.metadata),
];

const identityOf = (raw: unknown): unknown => (raw as { metadata?: { uid?: string } }).metadata?.uid ?? raw;

/** Several lists as one. It is refused if any of them was. */
export const joined = (answers: readonly Answer[]): Answer =>
  answers.find(({ code }) => code) ?? {
    objects: [
      ...new Map(answers.flatMap(({ objects }) => objects).map(raw => [identityOf(raw), raw])).values(),
    ],
  };

export function whyRefused({ code, message }: Answer, resource: Resource, namespace: string): string {
  if (code === 403) return `You lack the right to list ${resource.plural} in namespace ${namespace}.`;
  return `They cannot be listed: ${code === 404 ? notServed(resource) : (message ?? 'no cause is given')}`;
}

export const partOf = <T>(
  answer: Answer,
  resource: Resource,
  namespace: string,
  read: (objects: readonly unknown[]) => T,
): Part<T> =>
  answer.code ? { missing: whyRefused(answer, resource, namespace) } : { value: read(answer.objects) };
