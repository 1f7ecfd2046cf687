/** Which record each hook belongs in. One may end after its attempt, and even after the next has begun. */
import type { HookEntry } from '../../api/hooks.js';
import type { Attempt, RecordedHook } from '../../api/schema/release-record.js';
import { clip } from '../../api/text.js';
import { LIMITS } from './limits.js';

const recorded = ({ hook, run, state, cause }: HookEntry): RecordedHook => ({
  hook,
  run,
  state,
  ...(cause && { cause: clip(cause, LIMITS.text) }),
});

/** `records` are oldest first. `ledger` is that of the Rollout with this uid. */
export function withHooks(records: readonly Attempt[], uid: string, ledger: readonly HookEntry[]): Attempt[] {
  const known = new Set(records.flatMap(({ hooks = [] }) => hooks.map(({ run }) => run)));
  const homeOf = ({ hook, hash, state }: HookEntry) => {
    const last = records.findLast(({ rolloutUID, podHash }) => rolloutUID === uid && podHash === hash);
    // An abort may leave a before hook owed, which is the next attempt's.
    return hook === 'before' && state === 'Owed' && last?.outcome ? undefined : last;
  };
  const updated = (hook: RecordedHook): RecordedHook => {
    const entry = ledger.find(({ run }) => run === hook.run);
    if (entry) return entry.state === 'Owed' ? hook : recorded(entry);
    return hook.state === 'Owed' ? { ...hook, state: 'Dropped' } : hook;
  };
  return records.map(record => {
    const added = ledger.filter(entry => !known.has(entry.run) && homeOf(entry) === record).map(recorded);
    const hooks = [...(record.hooks ?? []).map(updated), ...added].slice(-LIMITS.hooks);
    return record.rolloutUID === uid && hooks.length > 0 ? { ...record, hooks } : record;
  });
}
