import * as E from 'fp-ts/lib/Either.js';
import { Rollouts } from '../../api/kinds/rollout.js';
import { INSTANCE_ID_LABEL, PINNED_HASH, VERIFIED } from '../../api/names.js';
import { describeProblem } from '../../api/problem.js';
import { ROLLOUTS } from '../../api/resources.js';
import { findCondition } from '../../api/rollout-facts.js';
import type { RolloutSettings } from '../../api/rollout-settings.js';
import { isObject } from '../../api/schema/codec.js';
import { isRead, type Action, type Cause, type Write } from '../../dsl/action.js';
import type { Key, PassMemory, Plan } from '../../dsl/reconciler.js';
import { finishPass, runPass } from '../../engine/pass.js';
import { rolloutReconciler } from '../../reconcile/rollout/index.js';
import { REPORT_STATUS } from '../../reconcile/rollout/status/update.js';
import type { Observed } from '../../reconcile/rollout/world/observe.js';
import { worldOf, type World } from '../../reconcile/rollout/world/world.js';
import { routersOf } from '../../routers/index.js';
import { withUnreadConfig } from './assumed-config.js';
import type { Replay } from './replay.js';

/** What the controller's next pass would see and plan. */
export interface Examination {
  readonly w: World;
  readonly plan: Plan;
}

/** Runs the controller's own pass, which is shown only the reads of each plan, so it ends where it would first write. */
export function examine(
  replay: Replay,
  key: Key,
  now: number,
  assume: (observed: Observed, now: number) => Observed = observed => observed,
): E.Either<string, Examination> {
  const { objects, code, message } = replay.ask({ verb: 'get', target: { resource: ROLLOUTS, ...key } });
  if (code === 403) return E.left(message ?? '');
  if (objects.length === 0) {
    const availability = replay.availability(Rollouts);
    if (typeof availability === 'object') return E.left(availability.unavailable);
    return E.left(`there is no Rollout "${key.name}" in namespace "${key.namespace}"`);
  }
  const rollout = Rollouts.decode(objects[0]);
  if (E.isLeft(rollout))
    return E.left(`Rollout "${key.name}" cannot be read: ${describeProblem(rollout.left)}`);

  const planOn = (memory: PassMemory) => {
    const stored = assume(withUnreadConfig(rolloutReconciler.observe(replay, key, memory), replay), now);
    const observed = { ...stored, peers: peersOfInstance(stored), defaults: defaultsBehind(stored) };
    return { observed, plan: rolloutReconciler.reconcile(observed, now) };
  };
  let last: ReturnType<typeof planOn> | undefined;
  const pass = runPass({
    plan: memory => {
      last = planOn(memory);
      return { actions: last.plan.actions.filter(isRead), trace: [] };
    },
    cachedVersion: () => undefined,
    now: () => now,
  });
  finishPass(pass, action => E.right(isRead(action) ? replay.ask(action).objects : []));
  if (!last) throw new Error('the pass made no plan');
  return E.right({ w: worldOf(last.observed, rollout.right, now), plan: last.plan });
}

/** A controller sees only the Rollouts of its own instance. */
function peersOfInstance({ rollout, peers }: Observed): Observed['peers'] {
  const instanceOf = (member: Observed['rollout']) => member?.metadata.labels[INSTANCE_ID_LABEL] ?? '';
  return peers?.map(peer => (instanceOf(peer.rollout) === instanceOf(rollout) ? peer : { name: peer.name }));
}

/** The controller's flags cannot be seen from here, but the selector policy and verification leave their marks. */
function defaultsBehind({ rollout, services, routing, replicaSets }: Observed): RolloutSettings {
  const { canary } = rollout?.spec.strategy ?? {};
  const subsets = routersOf(canary).flatMap(router => router.pinned?.(routing[router.field]) ?? []);
  return {
    selectorPolicy: [...services, ...subsets].some(({ metadata }) => PINNED_HASH in metadata.annotations),
    verifyTargetGroups:
      findCondition(rollout?.status ?? {}, 'TargetGroupsVerified') !== undefined ||
      replicaSets.some(({ metadata }) => VERIFIED in metadata.annotations),
  };
}

/** The writes that something may be waiting for. */
export const writesOf = ({ actions, trace }: Plan): Action<Write>[] =>
  actions.filter(
    (action): action is Action<Write> =>
      !isRead(action) && !trace.some(({ rule, fired }) => rule === action.rule && fired?.isBookkeeping),
  );

/** The status write, if it decides something or changes the phase. */
export function statusChangeOf({ w, plan }: Examination): Cause | undefined {
  if (!plan.status) return undefined;
  const { action } = plan.status;
  const { rule, reason } = action;
  if (rule !== REPORT_STATUS) return { rule, reason };
  const written = action.verb === 'patch' ? action.operations.at(-1) : undefined;
  const isSamePhase =
    written?.op === 'add' && isObject(written.value) && written.value.phase === w.status.phase;
  return isSamePhase ? undefined : { rule, reason: `the phase is now ${reason}` };
}
