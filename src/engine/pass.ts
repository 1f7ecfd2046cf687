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
import type { PassMemory, Plan } from '../dsl/reconciler.js';
import { earliest } from '../dsl/rule.js';
import { statusWaitMs } from './pacing.js';

export interface PassContext {
  /** Observes the cache and reconciles. Undefined while a kind that it needs is still loading. */
  plan(memory: PassMemory): Plan | undefined;
  cachedVersion(target: Target): string | undefined;
  now(): number;
  /** How many objects of this kind have a status write waiting. */
  statusBacklog?(): number;
}

/** What one pass leaves for the next pass of the same key. Losing it is safe, as a restart relists. */
export interface Carried {
  /** Objects whose last write got no reply. They are read before anything is planned. */
  readonly unsure: readonly Target[];
  /** Since when a status update has been waiting. */
  readonly statusWaitingSince?: number;
}

export interface PassResult {
  /** `again`: there is more to do at once. `failed` and `refused`: try again after a short or a long backoff. */
  readonly next: 'rest' | 'again' | 'failed' | 'refused';
  readonly wakeAt?: number;
  readonly failures: Readonly<Record<string, Failure>>;
  readonly carried: Carried;
}

/** Yields each action, and is resumed with its outcome. */
export type Steps<Result> = Generator<Action, Result, Outcome>;

/** Bounds a pass, so that an object which others keep changing cannot starve the status. */
const WRITES_PER_OBJECT = 2;
const MAX_ROUNDS = 16;

/** How the `readId` of each list of the target's resource begins. */
const listsOf = (target: Target): string => `${resourceId(target.resource)}?`;

const metadataOf = (objects: readonly unknown[] = []) =>
  objects
    .map(decodeMetadata)
    .filter(E.isRight)
    .map(({ right }) => right);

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
  private readonly failures: Record<string, Failure> = {};
  private readonly writeCounts = new Map<string, number>();
  private unsure: readonly Target[];
  private statusWaitingSince?: number;

  constructor(
    private readonly context: PassContext,
    carried: Carried,
  ) {
    this.unsure = carried.unsure;
    this.statusWaitingSince = carried.statusWaitingSince;
  }

  *run(): Steps<PassResult> {
    for (const target of this.unsure) {
      if (!(yield* this.reread(target))) return this.result('failed');
    }
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const plan = this.context.plan({ replies: this.replies, failures: this.failures });
      if (!plan) return this.result('rest');

      const reads = plan.actions.filter((action): action is Action<Read> => isRead(action));
      for (const read of reads) {
        if (!(yield* this.read(read)) && !this.isDenied(read)) return this.result('failed');
      }
      if (reads.length > 0) continue;

      const writes = plan.actions.filter(
        (action): action is Action<Write> => !isRead(action) && !(targetId(action.target) in this.failures),
      );
      const allowed = writes.filter(
        write => (this.writeCounts.get(targetId(write.target)) ?? 0) < WRITES_PER_OBJECT,
      );
      if (allowed.length === 0 || plan.status?.first) return yield* this.finish(plan, writes.length > 0);

      // The cache moves on while the first writes are under way, so note now what the plan rests on.
      const planned = allowed.map(write => ({ write, version: this.knownVersion(write.target) }));
      for (const { write, version } of planned) {
        yield* this.write(write, version);
        if (this.unsure.length > 0) return this.result('failed');
      }
    }
    return this.result('again');
  }

  private *finish({ status, wakeAt }: Plan, unfinished: boolean): Steps<PassResult> {
    const next = unfinished ? 'again' : 'rest';
    if (!status) {
      this.statusWaitingSince = undefined;
      return this.result(next, wakeAt);
    }
    this.statusWaitingSince ??= this.context.now();
    const dueAt = this.statusWaitingSince + statusWaitMs(status, this.context.statusBacklog?.() ?? 0);
    if (dueAt > this.context.now()) return this.result(next, earliest(wakeAt, dueAt));

    const stored = yield* this.write(status.action, this.knownVersion(status.action.target));
    if (stored) this.statusWaitingSince = undefined;
    // A stored decision, or the command that overtook it, is acted on without a backoff.
    const failed = !stored && (targetId(status.action.target) in this.failures || this.unsure.length > 0);
    return failed ? this.result('failed', wakeAt) : { ...this.result('again', wakeAt), next: 'again' };
  }

  private *write(action: Action<Write>, versionBefore: string | undefined): Steps<boolean> {
    const { target } = action;
    const id = targetId(target);
    this.writeCounts.set(id, (this.writeCounts.get(id) ?? 0) + 1);
    const outcome = yield action;

    this.replies = Object.fromEntries(
      Object.entries(this.replies).filter(([read]) => !read.startsWith(listsOf(target))),
    );
    if (E.isRight(outcome)) {
      const isUnchanged = metadataOf(outcome.right)[0]?.resourceVersion === versionBefore;
      if (!isUnchanged || versionBefore === undefined || action.verb === 'delete' || action.verb === 'evict')
        return true;
      // An admission webhook or an old CRD has undone it. Sending it again at once would be a hot loop.
      this.failures[id] = {
        code: 422,
        message: 'the server accepted the write, but the object did not change',
      };
      return false;
    }

    this.failures[id] = outcome.left;
    if (outcome.left.code === 403 || outcome.left.code === 429) return false;

    // The write may have landed, or its view may have been stale. Only the server knows.
    this.unsure = [...this.unsure, target];
    if (!(yield* this.reread(target))) return false;
    const version = metadataOf(this.replies[id])[0]?.resourceVersion;
    // An object that has moved on is no fault: the next round plans on what it is now.
    if (version !== versionBefore && action.verb !== 'evict') Reflect.deleteProperty(this.failures, id);
    return false;
  }

  /** An object that no watch covers, such as a pod, is known only from this pass's reads. */
  private knownVersion(target: Target): string | undefined {
    const cached = this.context.cachedVersion(target);
    if (cached !== undefined) return cached;
    const lists = Object.entries(this.replies).filter(([id]) => id.startsWith(listsOf(target)));
    const named = metadataOf(this.replies[targetId(target)] ?? lists.flatMap(([, objects]) => objects));
    return named.find(({ namespace, name }) => namespace === target.namespace && name === target.name)
      ?.resourceVersion;
  }

  private *reread(target: Target): Steps<boolean> {
    const known = yield* this.read({
      verb: 'get',
      target,
      rule: 'reread',
      reason: 'a write did not go through',
    });
    if (known) this.unsure = this.unsure.filter(other => other !== target);
    return known;
  }

  private isDenied(read: Read): boolean {
    return read.mayBeDenied === true && this.failures[readId(read)]?.code === 403;
  }

  private *read(action: Action<Read>): Steps<boolean> {
    const outcome = yield action;
    if (E.isRight(outcome)) this.replies[readId(action)] = outcome.right;
    else this.failures[readId(action)] = outcome.left;
    return E.isRight(outcome);
  }

  private result(next: PassResult['next'], wakeAt?: number): PassResult {
    const failures = Object.values(this.failures);
    const backoff = failures.every(isRefusal) ? 'refused' : 'failed';
    return {
      next: failures.length > 0 ? backoff : next,
      wakeAt,
      failures: this.failures,
      carried: { unsure: this.unsure, statusWaitingSince: this.statusWaitingSince },
    };
  }
}
