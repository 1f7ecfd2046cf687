/** The controller's view and pass, over a list of raw objects that nothing changes. */
import * as E from 'fp-ts/lib/Either.js';
import { describeProblem } from '../../../src/api/problem.js';
import { isRead } from '../../../src/dsl/action.js';
import { finishPass, runPass } from '../../../src/engine/pass.js';
import { matchesSelector } from '../../../src/api/selector.js';

/** Without recursion, as the fuzzer's objects may be nested thousands of levels deep. */
export function frozen(value) {
  for (const open = [value]; open.length > 0;) {
    const next = open.pop();
    if (typeof next !== 'object' || next === null || Object.isFrozen(next)) continue;
    for (const member of Object.values(Object.freeze(next))) open.push(member);
  }
  return value;
}

export const cached = (cache, key, make) => cache.get(key) ?? cache.set(key, make()).get(key);

/** Tests share equal objects, which saves decoding them, so no rule may change one. */
const decodedBy = new WeakMap();
const decode = (kind, raw) =>
  cached(
    cached(decodedBy, raw, () => new Map()),
    kind,
    () => frozen(kind.decode(raw)),
  );

const isOf = (raw, { kind, apiVersion }) =>
  raw.kind === kind && (raw.apiVersion ?? apiVersion) === apiVersion;

function refuseUnreadable({ left }, kind) {
  if (left) throw new Error(`a ${kind.resource.kind} is unreadable: ${describeProblem(left)}`);
}

/**
 * A `View` of the objects, but for those marked `unseen`, which are only on the server. `unavailable` is given each
 * resource that is asked about, and says why it cannot be watched, if so.
 */
export function viewOf(objects, { unavailable = () => undefined, onDecoded = refuseUnreadable } = {}) {
  const all = kind =>
    objects
      .filter(raw => isOf(raw, kind.resource) && !raw.unseen)
      .flatMap(raw => {
        const decoded = decode(kind, raw);
        onDecoded(decoded, kind);
        return decoded.right ?? [];
      });
  return {
    all,
    get: (kind, namespace, name) =>
      all(kind).find(({ metadata }) => metadata.namespace === namespace && metadata.name === name),
    indexed: (kind, index) => all(kind).filter(item => kind.indexes?.(item).includes(index)),
    availability({ resource }) {
      const reason = unavailable(resource);
      return reason ? { unavailable: reason } : 'ready';
    },
  };
}

function replyTo(read, objects) {
  const { resource, namespace, name } = read.target ?? read;
  return objects.filter(
    ({ kind, metadata }) =>
      kind === resource.kind &&
      metadata?.namespace === namespace &&
      (read.target ? metadata.name === name : matchesSelector(read.labelSelector, metadata.labels ?? {})),
  );
}

/**
 * Runs a pass, and returns each plan that it made. Reads are answered. Of the writes, the pass is shown only those to
 * which `refusal` gives an HTTP status, and they fail with it; so does a read that may be denied, if that is 403.
 */
export function plansOfPass(reconciler, key, { objects, view = viewOf(objects), now, results, refusal }) {
  const plans = [];
  const pass = runPass({
    plan(memory) {
      const plan = reconciler.reconcile(reconciler.observe(view, key, { ...memory, results }), now);
      plans.push(plan);
      return { actions: plan.actions.filter(action => isRead(action) || refusal(action)) };
    },
    cachedVersion: target => replyTo({ target }, objects).find(raw => !raw.unseen)?.metadata.resourceVersion,
    now: () => now,
  });
  finishPass(pass, action => {
    const code = refusal(action);
    const isRefused = !isRead(action) || (action.mayBeDenied && code === 403);
    return isRefused ? E.left({ code, message: 'denied' }) : E.right(replyTo(action, objects));
  });
  return plans;
}
