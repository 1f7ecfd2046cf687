import * as t from 'io-ts';
import { INSTANCE_ID_LABEL } from '../../api/names.js';
import { HPAS } from '../../api/resources.js';
import { findCondition, hasSeenSpec } from '../../api/rollout-facts.js';
import { readUnwatched, tellsOfFailedWrite } from '../../api/stored-texts.js';
import { parseTime, SECOND, timestamp } from '../../api/time.js';
import type { Cause } from '../../dsl/action.js';
import { reconcile } from '../../reconcile/rollout/reconcile.js';
import { isStateful, type World } from '../../reconcile/rollout/world/world.js';
import type { Advice } from './advice.js';
import { statusChangeOf, writesOf, type Examination } from './examine.js';
import type { Leader } from './leaders.js';
import { budgetCauses } from './pod-causes.js';
import type { Replay } from './replay.js';
import { blockingBudgets, isEvictionRefused } from './stateful.js';
import { changedAt, type Wait } from './waits.js';

/** A Rollout whose rules have something to do: why has the controller not done it? */

/** A running controller acts within a second, and counts wait for five. */
export const GRACE_MS = 10 * SECOND;

export function pendingWork(examination: Examination, replay: Replay): Cause[] {
  const { w, plan } = examination;
  const isHeldByBudget = () =>
    (isStateful(w)
      ? blockingBudgets(w, replay)
      : budgetCauses(replay, w.rollout.metadata.namespace, w.replicaSets)
    ).length > 0;
  const writes = writesOf(plan).filter(write => write.verb !== 'evict' || !isHeldByBudget());
  return [...writes, statusChangeOf(examination) ?? []].flat();
}

const Stamped = t.type({
  metadata: t.intersection([
    t.type({ name: t.string, managedFields: t.array(t.partial({ time: t.string })) }),
    t.partial({ creationTimestamp: t.string }),
  ]),
});

/** When anything that the rules read last changed. An HPA's status changes all the time, so it is left out. */
export function lastChange({ used, answers }: Replay): number {
  const times = [...used]
    .filter(([id]) => !id.includes(HPAS.plural))
    .flatMap(([id, names]) =>
      (answers.get(id)?.objects ?? [])
        .filter(Stamped.is)
        .filter(({ metadata }) => names === 'all' || names.has(metadata.name)),
    )
    .map(lastEdit);
  return Math.max(0, ...times);
}

export function lastEdit(raw: unknown): number {
  if (!Stamped.is(raw)) return 0;
  const { creationTimestamp, managedFields } = raw.metadata;
  return Math.max(
    ...[creationTimestamp, ...managedFields.map(({ time }) => time)].map(time => parseTime(time) ?? 0),
  );
}

/** The rules cannot foresee a refusal, but the controller records the ones that it meets. */
export function refusedWait(w: World): Wait | undefined {
  const { message = '' } = w.status;
  const progressing = findCondition(w.status, 'Progressing');
  const isTemplate = progressing?.reason === 'ReplicaSetCreateError';
  const isRefused = isTemplate || tellsOfFailedWrite(w.status) || (isStateful(w) && isEvictionRefused(w));
  if (!isRefused || !hasSeenSpec(w.rollout)) return undefined;
  return {
    waitingFor: 'the API server to accept a write',
    since: changedAt(w, 'Progressing'),
    causes: [isTemplate ? progressing.message : message],
    next: { what: 'the controller keeps trying, and goes on once the write is accepted' },
  };
}

type OfRollout = Pick<World, 'rollout'>;

export const instanceOf = (w: OfRollout): string | undefined =>
  w.rollout.metadata.labels[INSTANCE_ID_LABEL] || undefined;
export const withId = (id?: string): string => (id ? `instance id "${id}"` : 'no instance id');

const reaches = (w: OfRollout, { namespace }: Leader) =>
  !namespace || namespace === w.rollout.metadata.namespace;

/** A live controller of the Rollout's own namespace runs it in place of the cluster's. */
export function leadersOf(w: OfRollout, leaders: readonly Leader[]): Leader[] {
  const reaching = leaders.filter(leader => leader.instanceId === instanceOf(w) && reaches(w, leader));
  const hasTenant = reaching.some(({ namespace, isLive }) => namespace && isLive);
  return reaching.filter(({ yields }) => !(yields && hasTenant));
}

/** The user may see what the controller may not. */
export function unwatchedWait(w: World): Wait | undefined {
  const { cause } = readUnwatched(w.status);
  if (cause === undefined) return undefined;
  return {
    waitingFor: 'the controller to see all that the update needs',
    causes: [cause],
    next: { what: 'the controller keeps trying, and goes on once it can watch that kind' },
  };
}

export const lapsed = ({ lease, holder, renewedAt }: Leader): string =>
  `Lease ${lease} ${holder ? 'was last renewed' : 'was given up'}${renewedAt ? ` at ${timestamp(renewedAt)}` : ''}`;

/** `leaders` is undefined if the user may not read Leases. */
export function controllerWait(
  { w }: Examination,
  [first]: readonly Cause[],
  leaders: readonly Leader[] | undefined,
  changedAt: number,
): Wait {
  const due = `${first?.reason ?? ''} (rule ${first?.rule ?? ''})`;
  const before = reconcile(w.observed, w.now - GRACE_MS);
  const wasDue = [...before.actions, before.status?.action].some(action => action?.rule === first?.rule);
  const isOverdue = wasDue && changedAt < w.now - GRACE_MS;

  const own = leadersOf(w, leaders ?? []);
  const live = own.find(({ isLive }) => isLive);
  const others = own.length > 0 ? [] : (leaders ?? []).filter(({ isLive }) => isLive);
  // Argo Rollouts' Lease need not tell its instance id.
  const stranger = others.find(leader => leader.isGlidepath && reaches(w, leader));
  if (!isOverdue && (live !== undefined || (own.length === 0 && !stranger)))
    return { waitingFor: 'the controller to take its next action', next: { what: `at once: ${due}` } };

  const wait = { since: changedAt || undefined, next: { what: `once a controller acts: ${due}` } };
  const find: Advice = {
    purpose: 'Find it',
    program: 'kubectl',
    args: 'get pods -A -l app.kubernetes.io/name=glidepath',
    allNamespaces: true,
  };
  if (live) {
    const cause = `${live.holder} holds Lease ${live.lease}, but has not acted; its log should say why`;
    return { ...wait, waitingFor: 'the controller, which is late', causes: [cause], advice: [find] };
  }
  if (stranger) {
    const label = `${INSTANCE_ID_LABEL}${stranger.instanceId ? `=${stranger.instanceId} --overwrite` : '-'}`;
    return {
      ...wait,
      waitingFor: `a controller with ${withId(instanceOf(w))}`,
      causes: [
        `the Rollout has ${withId(instanceOf(w))}, but the controller that holds Lease ${stranger.lease} has ${withId(stranger.instanceId)}`,
      ],
      advice: [
        {
          purpose: 'Hand it over',
          program: 'kubectl',
          args: `label rollout ${w.rollout.metadata.name} ${label}`,
        },
      ],
    };
  }
  const evidence = [
    ...own.map(lapsed),
    ...others
      .filter(leader => !reaches(w, leader))
      .map(({ lease, namespace = '' }) => `the holder of Lease ${lease} runs only namespace ${namespace}`),
    ...(leaders && own.length === 0
      ? [`no controller with ${withId(instanceOf(w))} holds a Lease for it`]
      : []),
    ...(isOverdue ? ['a running controller would have acted long since'] : []),
    ...(leaders ? [] : ['you may not read the Lease, which would say more']),
  ];
  return {
    ...wait,
    waitingFor: 'a controller: none is running this Rollout',
    causes: evidence,
    advice: [find],
  };
}
