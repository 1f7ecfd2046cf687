/** The ledger of hooks as a status write leaves it, and what status says of it. */
import { createHash } from 'node:crypto';
import { hooksIn, hookTitle, type Hook, type HookEntry } from '../../../api/hooks.js';
import { REPLACES } from '../../../api/names.js';
import { isSettled } from '../../../api/rollout-facts.js';
import type { RolloutStatus } from '../../../api/schema/rollout-status.js';
import { timestamp } from '../../../api/time.js';
import { normal, warning, type KubeEvent } from '../../../dsl/action.js';
import { wasStable } from '../../analysis/evidence.js';
import { owedHooks } from '../course/hooks.js';
import { isOfOpenFirstDeploy, judged } from '../position/hooks.js';
import { takesUpSpec, type Decision } from '../world/language.js';
import type { World } from '../world/world.js';

/** Only hooks that hang can pile up. */
const MAX_ENTRIES = 20;

/** `next` is the status with the decision in it. */
export function nextHooks(w: World, next: RolloutStatus, decision?: Decision): HookEntry[] {
  // Removing its annotation skips a hook. A misspelt one makes the spec invalid, and skips nothing.
  const named = w.hooks.filter(({ hook }) => w.settings[hook] !== undefined || !w.isValid);
  const entries = named.map(entry => judged(w, entry));
  const kept = entries.filter(entry =>
    // An update may end back on a first deploy, so its hooks last until another revision is stable.
    isOfOpenFirstDeploy(entry, entries)
      ? entry.hash === next.stableRS
      : decision?.move !== 'start' || outlastsUpdate(entry),
  );
  const added = hooksCalledFor(w, next, decision, kept)
    .filter(hook => w.settings[hook] !== undefined)
    .map(hook => entryFor(w, next, hook));
  const isReplaced = ({ hook, state }: HookEntry) =>
    (state !== 'Owed' || hook === 'before') && added.some(entry => entry.hook === hook);
  return [...kept.filter(entry => !isReplaced(entry)), ...added].slice(-MAX_ENTRIES);
}

/** What guards a revision ends with it, though a run that has begun goes on. What follows one is still owed. */
const outlastsUpdate = ({ hook, state }: HookEntry): boolean =>
  state === 'Owed' && (hook === 'on-abort' || hook === 'after');

function hooksCalledFor(
  w: World,
  next: RolloutStatus,
  decision: Decision | undefined,
  entries: readonly HookEntry[],
): Hook[] {
  const current = w.revisions.find(set => set.hash === next.currentPodHash);
  const before = entries.find(({ hook }) => hook === 'before');
  const isNew = !isSettled(next) && !(current && wasStable(current));
  const isAborted = next.abortedAt !== undefined && w.status.abortedAt === undefined;
  const first = w.status.stableRS ? undefined : w.revisions.find(set => set.hash === next.stableRS);
  const isFirst = first !== undefined && !wasStable(first) && !(REPLACES in first.metadata.annotations);
  // On a Rollout that is not aborted, a retry leaves only this explicit `false`, which our next write removes.
  const retried = isSettled(w.status) && w.status.abort === false && !decision ? entries : [];
  const isAgain = (hook: Hook) => retried.some(entry => entry.hook === hook && entry.state === 'Failed');

  const calls: Record<Hook, boolean> = {
    'on-abort': isAborted,
    before:
      isNew &&
      ((takesUpSpec(decision) && !before) ||
        (decision?.move === 'retry' && (before?.state ?? 'Failed') === 'Failed') ||
        // The clean-up may undo what it did, so a retry needs it again.
        (isAborted && w.settings['on-abort'] !== undefined && before?.state !== 'Failed')),
    'first-deploy': isFirst || isAgain('first-deploy'),
    after: decision?.move === 'promote' || isAgain('after'),
  };
  return (Object.keys(calls) as Hook[]).filter(hook => calls[hook]);
}

function entryFor(w: World, { currentPodHash, stableRS }: RolloutStatus, hook: Hook): HookEntry {
  // A first revision that has pods becomes the stable one even if the next has overtaken it.
  const hash = (hook === 'first-deploy' ? stableRS : currentPodHash) ?? '';
  const { name, uid, resourceVersion } = w.rollout.metadata;
  const { revision = 0, images = [] } = w.revisions.find(set => set.hash === hash) ?? {};
  // The write that stores it moves the version on, so no two entries share an id.
  const id = createHash('sha256')
    .update([uid, resourceVersion, hook, hash].join(' '))
    .digest('hex')
    .slice(0, 16);
  const earlier = w.hooks.find(entry => entry.hook === hook && entry.hash === hash)?.stableHash;
  const stableHash = [w.status.stableRS, stableRS, earlier].find(each => each && each !== hash) ?? '';
  const run = [name, hash, revision, hook, id.slice(0, 6)].join('-');
  return { hook, id, run, state: 'Owed', since: timestamp(w.now), hash, revision, images, stableHash };
}

/** It is there only while the ledger has an entry. */
export function hooksCondition(entries: readonly HookEntry[]) {
  if (entries.length === 0) return undefined;
  const reason = (['Failed', 'Owed'] as const).find(each => entries.some(({ state }) => state === each));
  const status = reason === 'Failed' ? 'False' : reason ? 'Unknown' : 'True';
  return { status, reason: reason ?? 'Passed', message: JSON.stringify(entries) } as const;
}

export const failureText = (entry: HookEntry): string => `${hookTitle(entry)} failed: ${entry.cause ?? ''}`;

/** For `status.message`. A failed `before` or `first-deploy` hook makes the Rollout Degraded, and is told of there. */
export function hookNotes(w: World, entries: readonly HookEntry[]): string[] {
  return entries.flatMap(entry => {
    if (entry.state === 'Failed') return ['after', 'on-abort'].includes(entry.hook) ? failureText(entry) : [];
    const { wait } = owedHooks(w).find(owed => owed.entry === entry) ?? {};
    return wait ? `${hookTitle(entry)} ${wait}` : [];
  });
}

export const hookEvents = (w: World, after: RolloutStatus): KubeEvent[] =>
  hooksIn(after)
    .filter(({ id, state }) => state !== 'Owed' && w.hooks.some(was => was.id === id && was.state === 'Owed'))
    .map(entry =>
      entry.state === 'Passed'
        ? normal('HookPassed', `AnalysisRun ${entry.run}: ${hookTitle(entry)} passed`)
        : warning('HookFailed', `AnalysisRun ${entry.run}: ${failureText(entry)}`),
    );
