import * as E from 'fp-ts/lib/Either.js';
import { decodeMetadata, resourceId, targetId, type Target } from '../api/object.js';
import {
  isRead,
  isRefusal,
  readId,
  type Action,
  type Failure,
  type Outcome,
  type Read,
  type Write,
} from '../dsl/action.js';
import { memoize } from '../dsl/memoize.js';
import type { PassMemory, Plan, StatusUpdate } from '../dsl/reconciler.js';
import { earliest } from '../dsl/rule.js';
import { statusWaitMs } from './pacing.js';
import { shortfallOf } from './shortfall.js';
import { AlteredWrites, didNotTake, intentOf, RecentCreates, type Hold } from './undone.js';

export interface PassContext {
  /** Observes the cache and reconciles. Undefined while a kind that it needs is still loading. */
  plan(memory: PassMemory): Plan | undefined;
  cachedVersion(target: Target): string | undefined;
  now(): number;
  /** The object that is being reconciled. */
  readonly subject?: Target;
  /** Whether the target's kind cannot be watched, which the rules allow for. */
  isUnwatched?(target: Target): boolean;
  /** Whether urgent news has come since the pass began. */
  isOvertaken?(): boolean;
  /** How many objects of this kind have a status write waiting. */
  statusBacklog?(): number;
}

/** A request that failed, or that is held back because it did before. */
export interface Setback {
  readonly action: Action;
  readonly failure: Failure;
}

/** What one pass leaves for the next pass of the same key. Losing it is safe, as a restart relists. */
export interface Carried {
  /** Objects whose last write got no reply. They are read before anything is planned. */
  readonly unsure: readonly Target[];
  /** Since when a status update has been waiting. */
  readonly statusWaitingSince?: number;
  /** It stands if the next pass fails before it has planned. */
  readonly urgentAt?: number;
  readonly altered?: AlteredWrites;
  readonly created?: RecentCreates;
  /** Left by a pass that reached its bound. The next goes on past what failed, and writes status first if that is owed. */
  readonly unfinished?: { readonly setbacks: ReadonlyMap<string, Setback>; readonly owesStatus: boolean };
}

export interface PassResult {
  /**
   * `again`: there is more to do at once. `yielded`: there is more to do, once other keys have had their turn.
   * `failed` and `refused`: try again after a short or a long backoff.
   */
  readonly next: 'rest' | 'again' | 'yielded' | 'failed' | 'refused';
  readonly wakeAt?: number;
  /** As the last plan gave it. */
  readonly urgentAt?: number;
  readonly setbacks: readonly Setback[];
  readonly carried: Carried;
}

/** Yields each action, and is resumed with its outcome. */
export type Steps<Result> = Generator<Action, Result, Outcome>;

/** Bounds a pass, so that an object which others keep changing cannot starve the status. */
const WRITES_PER_OBJECT = 2;
const MAX_ROUNDS = 16;
/** Bounds the routine writes of a pass, so that other keys get their turn. */
const TURN = { writes: 100, ms: 5000 };

/** How the `readId` of each list of the target's resource begins. */
const listsOf = (target: Target): string => `${resourceId(target.resource)}?`;

const nameOf = ({ namespace, name }: { namespace: string; name: string }): string => `${namespace}/${name}`;

/** The version of each object in a reply. */
const versionsIn = memoize(
  (objects: readonly unknown[]): ReadonlyMap<string, string> =>
    new Map(
      objects
        .map(decodeMetadata)
        .filter(E.isRight)
        .map(({ right }) => [nameOf(right), right.resourceVersion]),
    ),
);

const isReading = (action: Action): action is Action<Read> => isRead(action);
const isWriting = (action: Action): action is Action<Write> => !isRead(action);

/**
 * One pass over one key: plan, act, and plan again on the replies until nothing is left to do; then write
 * status at most once. The caller sends each action, and enters the reply in the cache before it resumes.
 */
export function runPass(context: PassContext, carried: Carried = { unsure: [] }): Steps<PassResult> {
  return new Pass(context, carried).run();
}

/** Runs a pass to its end, where each outcome is at hand at once. */
export function finishPass(steps: Steps<PassResult>, outcomeOf: (action: Action) => Outcome): PassResult {
  let step = steps.next();
  while (!step.done) step = steps.next(outcomeOf(step.value));
  return step.value;
}

class Pass {
  private replies: Record<string, readonly unknown[]> = {};
  /** The `targetId` that a list depends on, by its `readId`. */
  private readonly dependencies = new Map<string, string>();
  private readonly foundAndCached = new Set<Target>();
  /** By `targetId` or `readId`. */
  private readonly setbacks = new Map<string, Setback>();
  private readonly writeCounts = new Map<string, number>();
  private readonly altered: AlteredWrites;
  private readonly created: RecentCreates;
  private readonly startedAt: number;
  private unsure: readonly Target[];
  private statusWaitingSince?: number;
  private hasTriedStatus = false;
  private routineWrites = 0;
  private urgentAt?: number;
  /** When the first write that is held back may be tried again. */
  private heldUntil?: number;

  constructor(
    private readonly context: PassContext,
    private readonly carried: Carried,
  ) {
    this.startedAt = context.now();
    this.unsure = carried.unsure;
    this.urgentAt = carried.urgentAt;
    this.statusWaitingSince = carried.statusWaitingSince;
    this.altered = carried.altered ?? new AlteredWrites();
    this.created = carried.created ?? new RecentCreates();
    this.created.expire(this.startedAt);
  }

  *run(): Steps<PassResult> {
    for (const target of this.unsure) {
      yield* this.reread(target);
      if (this.unsure.includes(target)) return this.result('failed');
    }
    for (let round = 0; round < MAX_ROUNDS && !this.context.isOvertaken?.(); round++) {
      const plan = this.plan();
      const result = plan ? yield* this.carryOut(plan) : this.result('rest');
      if (result) return result;
    }
    return this.result('again');
  }

  /** A write that is held back counts as failed, and the rules then plan on that. */
  private plan(): Plan | undefined {
    this.forgetDeparted();
    for (;;) {
      const failures = Object.fromEntries([...this.setbacks].map(([id, { failure }]) => [id, failure]));
      const plan = this.context.plan({ replies: this.replies, failures });
      if (!plan) return undefined;
      this.urgentAt = plan.urgentAt;
      const held = plan.actions
        .filter(isWriting)
        .filter(write => !this.hasFailed(write) && this.holdBack(write));
      if (held.length > 0) continue;
      // That is asked now, and acted on only once the status is due.
      if (plan.status) this.holdOn(plan.status.action);
      if (!plan.actions.some(isRead)) this.altered.planned();
      return plan;
    }
  }

  /** An object that has left the cache since it was read may be deleted, and the reply would still show it alive. */
  private forgetDeparted(): void {
    for (const target of this.foundAndCached) {
      if (this.context.cachedVersion(target) !== undefined) continue;
      this.foundAndCached.delete(target);
      Reflect.deleteProperty(this.replies, targetId(target));
    }
  }

  /** Takes the next requests of a plan. Returns nothing if the pass is to plan again. */
  private *carryOut(plan: Plan): Steps<PassResult | undefined> {
    const wanted = plan.actions.filter(action => isRead(action) || !this.hasFailed(action));
    const allowed = wanted.filter(action => isRead(action) || !this.isWornOut(action));
    const urgent = allowed.filter(({ isUrgent }) => isUrgent);
    const actions = urgent.length > 0 ? urgent : allowed;
    const status = this.hasTriedStatus ? undefined : plan.status;

    if (status?.action.isUrgent && (status.first || urgent.length === 0))
      return yield* this.storeAhead(status, () => this.stored(status.first ? 'again' : 'yielded', plan));

    const writes = actions.filter(isWriting);
    const reads = [...actions.filter(isReading), ...this.ownerCheck(writes)];
    for (const read of reads) {
      if (!(yield* this.read(read)) && !this.isDenied(read)) return this.result('failed');
    }
    if (reads.length > 0) return undefined;

    if (writes.length === 0) return yield* this.finish(plan, wanted.length > 0);
    if (status?.first) return yield* this.storeAhead(status, () => this.stored('again', plan));
    const isOwed = this.carried.unfinished?.owesStatus && urgent.length === 0;
    if (status && isOwed && this.dueTimeOf(status) <= this.context.now())
      return yield* this.storeAhead(status, () => this.giveWay(plan, false));
    return yield* this.writeEach(plan, writes);
  }

  private *writeEach(plan: Plan, writes: readonly Action<Write>[]): Steps<PassResult | undefined> {
    // The cache moves on while the first writes are under way, so note now what the plan rests on.
    const planned = writes.map(write => ({ write, version: this.knownVersion(write.target) }));
    for (const { write, version } of planned) {
      if (this.context.isOvertaken?.()) return this.result('again');
      if (!write.isUrgent && this.isTurnOver()) return this.giveWay(plan, true);
      if (!write.isUrgent) this.routineWrites++;
      yield* this.write(write, version);
      if (this.unsure.length > 0) return this.result('failed');
    }
    return undefined;
  }

  private isTurnOver(): boolean {
    const isLate = this.routineWrites > 0 && this.context.now() - this.startedAt >= TURN.ms;
    return isLate || this.routineWrites >= TURN.writes;
  }

  /** The garbage collector deletes at once the children of an owner that is gone, though a silent watch still shows it. */
  private ownerCheck(writes: readonly Write[]): Action<Read>[] {
    const { subject: target } = this.context;
    if (!target || targetId(target) in this.replies || !writes.some(write => this.created.repeats(write)))
      return [];
    return [{ verb: 'get', target, rule: 'reread', reason: 'a child that was just made is gone' }];
  }

  private *finish(plan: Plan, isUnfinished: boolean): Steps<PassResult> {
    const { status, wakeAt } = plan;
    const next = isUnfinished ? 'again' : 'rest';
    this.altered.passed();
    if (!status) this.statusWaitingSince = undefined;
    if (!status || this.hasTriedStatus) return this.result(next, wakeAt);
    const dueAt = this.dueTimeOf(status);
    if (dueAt > this.context.now()) return this.result(next, earliest(wakeAt, dueAt));
    return (yield* this.store(status)) ? this.stored('again', plan) : this.result('failed', wakeAt);
  }

  private dueTimeOf(status: StatusUpdate): number {
    this.statusWaitingSince ??= this.context.now();
    return this.statusWaitingSince + statusWaitMs(status, this.context.statusBacklog?.() ?? 0);
  }

  /** Writes status ahead of other actions, and ends the pass. A status that cannot be stored holds back none of them. */
  private *storeAhead(status: StatusUpdate, end: () => PassResult): Steps<PassResult | undefined> {
    if (yield* this.store(status)) return end();
    return this.unsure.length > 0 ? this.result('failed') : undefined;
  }

  /** False if it failed. A command that overtakes it is no failure. */
  private *store({ action }: StatusUpdate): Steps<boolean> {
    this.hasTriedStatus = true;
    if (this.holdBack(action)) return false;
    const isStored = yield* this.write(action, this.knownVersion(action.target));
    if (isStored) this.statusWaitingSince = undefined;
    return isStored || (!this.hasFailed(action) && this.unsure.length === 0);
  }

  private *write(action: Action<Write>, versionBefore: string | undefined): Steps<boolean> {
    const { target } = action;
    const id = targetId(target);
    this.writeCounts.set(id, (this.writeCounts.get(id) ?? 0) + 1);
    const outcome = yield action;

    const isOutdated = (read: string) =>
      read.startsWith(listsOf(target)) || this.dependencies.get(read) === id;
    this.replies = Object.fromEntries(Object.entries(this.replies).filter(([read]) => !isOutdated(read)));
    if (E.isRight(outcome)) return this.accepted(action, outcome.right, versionBefore);

    this.setbacks.set(id, { action, failure: outcome.left });
    if (outcome.left.code === 403 || outcome.left.code === 429) return false;

    // The write may have landed, or its view may have been stale. Only the server knows.
    this.unsure = [...this.unsure, target];
    if (!(yield* this.reread(target))) return false;
    const version = versionsIn(this.replies[id] ?? []).get(nameOf(target));
    // An object that has moved on is no fault: the next round plans on what it is now.
    if (version !== versionBefore && action.verb !== 'evict') this.setbacks.delete(id);
    return false;
  }

  private accepted(action: Action<Write>, reply: readonly unknown[], versionBefore?: string): boolean {
    this.created.accepted(action, this.context.now());
    if ((action.verb !== 'apply' && action.verb !== 'patch') || reply.length === 0) return true;
    const [version] = versionsIn(reply).values();
    const shortfall = shortfallOf(action, reply[0]);
    if (version === undefined || version !== versionBefore) {
      this.altered.accepted(action, version, shortfall);
      return true;
    }
    // An admission webhook or an old CRD has undone all of it. Sending it again at once would be a hot loop.
    this.setbacks.set(targetId(action.target), { action, failure: didNotTake(shortfall) });
    return false;
  }

  /** Enters the write as failed, if it is not to be tried again yet. */
  private holdBack(action: Action<Write>): boolean {
    const id = targetId(action.target);
    const hold = this.holdOn(action);
    const earlier = this.carried.unfinished?.setbacks.get(id);
    const wasTried = earlier && isWriting(earlier.action) && intentOf(earlier.action) === intentOf(action);
    const failure = hold?.failure ?? (wasTried ? earlier.failure : undefined);
    if (failure) this.setbacks.set(id, { action, failure });
    this.heldUntil = earliest(this.heldUntil, hold?.until);
    return failure !== undefined;
  }

  private holdOn(write: Write): Hold | undefined {
    const now = this.context.now();
    return (
      this.altered.holdOn(write, now, () => this.knownVersion(write.target)) ??
      this.created.holdOn(write, now)
    );
  }

  private hasFailed({ target }: Write): boolean {
    return this.setbacks.has(targetId(target));
  }

  private isWornOut({ target }: Write): boolean {
    return (this.writeCounts.get(targetId(target)) ?? 0) >= WRITES_PER_OBJECT;
  }

  /** An object that no watch covers, such as a pod, is known only from this pass's reads. */
  private knownVersion(target: Target): string | undefined {
    const cached = this.context.cachedVersion(target);
    if (cached !== undefined) return cached;
    const read = this.replies[targetId(target)];
    const lists = Object.entries(this.replies).filter(([id]) => id.startsWith(listsOf(target)));
    return (read ? [read] : lists.map(([, objects]) => objects))
      .map(objects => versionsIn(objects).get(nameOf(target)))
      .find(version => version !== undefined);
  }

  private *reread(target: Target): Steps<boolean> {
    const known = yield* this.read({
      verb: 'get',
      target,
      rule: 'reread',
      reason: 'a write did not go through',
    });
    // An object that is out of reach must not hold back the others for as long as it is.
    const code = this.setbacks.get(targetId(target))?.failure.code;
    if (known || code === 403 || this.context.isUnwatched?.(target))
      this.unsure = this.unsure.filter(other => other !== target);
    return known;
  }

  private isDenied(read: Read): boolean {
    return read.mayBeDenied === true && this.setbacks.get(readId(read))?.failure.code === 403;
  }

  private *read(action: Action<Read>): Steps<boolean> {
    const wasCached = action.verb === 'get' && this.context.cachedVersion(action.target) !== undefined;
    const outcome = yield action;
    if (wasCached && E.isRight(outcome) && outcome.right.length > 0) this.foundAndCached.add(action.target);
    if (action.verb === 'list' && action.dependsOn)
      this.dependencies.set(readId(action), targetId(action.dependsOn));
    if (E.isRight(outcome)) this.replies[readId(action)] = outcome.right;
    else this.setbacks.set(readId(action), { action, failure: outcome.left });
    return E.isRight(outcome);
  }

  /** A stored decision, or the command that overtook it, is acted on without a backoff. */
  private stored(next: 'again' | 'yielded', { wakeAt }: Plan): PassResult {
    return { ...this.result(next, wakeAt), next };
  }

  private giveWay(plan: Plan, owesStatus: boolean): PassResult {
    const result = this.stored('yielded', plan);
    return { ...result, carried: { ...result.carried, unfinished: { setbacks: this.setbacks, owesStatus } } };
  }

  private result(next: PassResult['next'], wakeAt?: number): PassResult {
    const setbacks = [...this.setbacks.values()];
    const backoff = setbacks.every(({ failure }) => isRefusal(failure)) ? 'refused' : 'failed';
    return {
      next: setbacks.length > 0 ? backoff : next,
      wakeAt: earliest(wakeAt, this.heldUntil),
      urgentAt: this.urgentAt,
      setbacks,
      carried: {
        urgentAt: this.urgentAt,
        unsure: this.unsure,
        statusWaitingSince: this.statusWaitingSince,
        altered: this.altered.isEmpty ? undefined : this.altered,
        created: this.created.isEmpty ? undefined : this.created,
      },
    };
  }
}
