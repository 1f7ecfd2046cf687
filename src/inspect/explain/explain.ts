import * as E from 'fp-ts/lib/Either.js';
import { namesStatefulSet } from '../../api/kinds/stateful-set.js';
import { podTemplateOf } from '../../api/kinds/workload.js';
import { INSTANCE_ID_LABEL } from '../../api/names.js';
import { CONTROLLER_REVISIONS, PODS } from '../../api/resources.js';
import { findCondition, hasSeenSpec } from '../../api/rollout-facts.js';
import { readUnwatched } from '../../api/stored-texts.js';
import type { Key } from '../../dsl/reconciler.js';
import { dueRuns } from '../../reconcile/rollout/position/gates.js';
import { stepIndex, stepsOf } from '../../reconcile/rollout/position/goal.js';
import { hasLostStable, servingWorld } from '../../reconcile/rollout/position/stable.js';
import { isStateful, type World } from '../../reconcile/rollout/world/world.js';
import { stepAt, stepText } from '../step.js';
import { idleConfig } from '../versioned-config.js';
import { rollbackNotes } from './advice.js';
import { overlapNotes } from './deployments.js';
import { examine, type Examination } from './examine.js';
import { isHidden } from './group.js';
import { withOtherHooks } from './hook-waits.js';
import { findLeaders } from './leaders.js';
import {
  controllerWait,
  lapsed,
  lastChange,
  leadersOf,
  pendingWork,
  refusedWait,
  unwatchedWait,
} from './pending.js';
import type { Replay } from './replay.js';
import { runFindings } from './run-causes.js';
import { statefulNotes, statefulWarnings } from './stateful.js';
import { podsMeanwhile, storedWait, waitOf, type Wait } from './waits.js';

export const RESTS_ON_STATUS = 'This rests on the stored status, not on the rules.';

export interface Explanation extends Key, Wait {
  /** Epoch milliseconds. */
  readonly at: number;
  readonly phase?: string;
  /** Where the update stands, such as `revision 3, step 2 of 4 (pause)`. */
  readonly place?: string;
  /** The rule that holds the Rollout. */
  readonly rule?: string;
  /** What is about to become, or has become, impossible to take back. Left out if there is none. */
  readonly warnings?: readonly string[];
  readonly notes: readonly string[];
  /** Every rule that ran, in order. One that fired has a reason. */
  readonly trace: readonly { readonly rule: string; readonly reason?: string }[];
}

export function explain(
  replay: Replay,
  key: Key,
  now: number,
  find = findLeaders,
): E.Either<string, Explanation> {
  const examination = examine(replay, key, now);
  if (E.isLeft(examination)) return examination;
  const { w, plan } = examination.right;
  const { notes = [], ...wait } = withOtherHooks(diagnose(examination.right, replay, find), w, replay);
  const ofStatefulSet =
    isStateful(w) && replay.denied.size === 0
      ? [...podsMeanwhile(w, replay, wait.rule), ...statefulNotes(w, replay)]
      : [];
  const warnings = statefulWarnings(w, wait.causes);
  const denied = replay.describeDenied();
  const { cause } = readUnwatched(w.status);
  const { message: unverified } = findCondition(w.status, 'TargetGroupsVerified') ?? {};
  return E.right({
    ...key,
    at: now,
    phase: w.status.phase,
    place: placeOf(w),
    ...wait,
    ...(warnings.length > 0 && { warnings }),
    notes: [
      ...notes,
      ...ofStatefulSet,
      ...(cause && !wait.causes?.includes(cause)
        ? [`The controller cannot watch all that it needs: ${cause}.`]
        : []),
      ...(unverified && !wait.causes?.includes(unverified) ? [`It also waits for AWS: ${unverified}.`] : []),
      ...(denied ? [] : [...lostStableNotes(w), ...rollbackNotes(w)]),
      ...overlapNotes(w, replay),
      ...idleConfigNotes(w),
      ...(denied ? [`You may not read ${denied}, so a cause there is not shown.`] : []),
    ],
    trace: plan.trace.map(({ rule, fired }) => ({ rule, reason: fired?.reason })),
  });
}

function diagnose(
  examination: Examination,
  replay: Replay,
  find: typeof findLeaders,
): Wait & { rule?: string; notes?: string[] } {
  const { w } = examination;
  if (w.rollout.metadata.deletionTimestamp) {
    const args = `get rollout ${w.rollout.metadata.name} -o jsonpath={.metadata.finalizers}`;
    return {
      waitingFor: 'its finalizers: it is being deleted',
      advice: [{ purpose: 'Look closer', program: 'kubectl', args }],
    };
  }
  const isBlind = replay.denied.size > 0;
  const changedAt = lastChange(replay);
  const pending = pendingWork(examination, replay);
  // What cannot be read looks missing, and the rules would set about replacing it.
  const lacksPeer = w.stage === 'updating' && w.observed.peers?.some(peer => isHidden(replay, w, peer));
  const lacksPods =
    isStateful(w) && [CONTROLLER_REVISIONS, PODS].some(({ plural }) => replay.denied.has(plural));
  if (isBlind && (pending.length > 0 || w.problems.length > 0 || lacksPeer || lacksPods))
    return {
      ...storedWait(examination, replay),
      notes: [RESTS_ON_STATUS],
    };
  if (pending.length === 0 && w.status.phase === 'Healthy') return waitOf(examination, replay);

  const refused = pending.length > 0 && (refusedWait(w) ?? unwatchedWait(w));
  if (refused) return refused;
  const leaders = find(
    replay,
    w.rollout.metadata.labels[INSTANCE_ID_LABEL] || undefined,
    w.now,
    w.rollout.metadata.namespace,
  );
  const own = leadersOf(w, leaders ?? []);
  const live = own.find(({ isLive }) => isLive);
  const isArgo = live?.isGlidepath === false;
  const notes = isArgo ? [`Argo Rollouts holds Lease ${live.lease}. These are Glidepath's rules.`] : [];
  // What our rules would do differently is no sign that Argo Rollouts is late.
  if (isArgo && pending[0] && hasSeenSpec(w.rollout))
    return {
      ...waitOf(examination, replay),
      notes: [...notes, `Glidepath would act now: ${pending[0].reason}.`],
    };
  if (pending.length > 0)
    return { ...controllerWait(examination, pending, leaders, changedAt), rule: pending[0]?.rule, notes };

  const absent = live ? [] : own.map(leader => `No controller seems to run: ${lapsed(leader)}.`);
  return { ...waitOf(examination, replay), notes: [...notes, ...absent, ...backgroundNotes(w, replay)] };
}

function backgroundNotes(w: World, replay: Replay): string[] {
  const { run } = dueRuns(w).find(({ slot }) => slot === 'background') ?? {};
  if (run?.outcome !== 'running') return [];
  return runFindings(replay, w, run).causes.map(cause => `In the background, ${cause}.`);
}

const idleConfigNotes = ({ rollout, spec, observed, template }: World): string[] =>
  idleConfig(rollout, podTemplateOf(spec, observed.workload), template?.copies).map(
    ({ message, fix }) => `${message.replace(/^t/, 'T')}. To change that, ${fix}.`,
  );

function lostStableNotes(w: World): string[] {
  if (!hasLostStable(w) || namesStatefulSet(w.spec)) return [];
  const { stable } = servingWorld(w);
  const serving = stable
    ? `Revision ${stable.revision} serves in its place, and the gates still hold.`
    : 'Nothing serves in its place.';
  return [`The stable ReplicaSet (${w.status.stableRS ?? ''}) is missing. ${serving}`];
}

function placeOf(w: World): string | undefined {
  const revision = w.current && `revision ${w.current.revision}`;
  const step = w.stage === 'updating' && stepAt(stepsOf(w), stepIndex(w));
  if (!revision || !step) return revision;
  return `${revision}, ${stepText(step)}`;
}
