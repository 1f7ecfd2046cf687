/** What the stored status tells of a Rollout's hooks. */
import { hooksIn, hookTitle, withholdingHook, type HookEntry } from '../api/hooks.js';
import { isSettled } from '../api/rollout-facts.js';
import type { RolloutStatus } from '../api/schema/rollout-status.js';
import { failureText } from '../reconcile/rollout/status/hooks.js';

export { failureText as hookFailure };

/** A hook as JSON output has it. */
export type HookReport = Pick<HookEntry, 'hook' | 'revision' | 'run' | 'state' | 'cause'>;

/** Undefined if there is none. A `before` hook that only a retry would start is left out. */
export function hookReports(status: RolloutStatus): HookReport[] | undefined {
  const reports = hooksIn(status)
    .filter(
      entry =>
        !(status.abort && entry.hook === 'before' && entry.state === 'Owed' && !isRunning(entry, status)),
    )
    .map(({ hook, revision, run, state, cause }) => ({ hook, revision, run, state, cause }));
  return reports.length > 0 ? reports : undefined;
}

/** The hook that keeps the current revision at 0 pods. */
export const holdingHook = (status: RolloutStatus): HookEntry | undefined =>
  withholdingHook(hooksIn(status), status);

export const failedHooks = (status: RolloutStatus): HookEntry[] =>
  hooksIn(status).filter(({ state }) => state === 'Failed');

/** The ledger keeps that failure during the next update, whose outcome is its own. */
export const hasFailedFirstDeploy = (status: RolloutStatus): boolean =>
  isSettled(status) && failedHooks(status).some(({ hook }) => hook === 'first-deploy');

/** Those that a retry runs again, though there is no update to retry. */
export const retriableHooks = (status: RolloutStatus): HookEntry[] =>
  isSettled(status)
    ? failedHooks(status).filter(({ hook }) => hook === 'first-deploy' || hook === 'after')
    : [];

const runningText = (entry: HookEntry) => `${hookTitle(entry)} is running as AnalysisRun ${entry.run}`;

export const isRunning = (entry: HookEntry, { message = '' }: RolloutStatus): boolean =>
  entry.state === 'Owed' && message.includes(runningText(entry));

export const runningHook = (status: RolloutStatus): HookEntry | undefined =>
  hooksIn(status).find(entry => isRunning(entry, status));

/** What a running hook has to complain of, such as a pod that cannot start. */
export function hookTrouble(status: RolloutStatus): string | undefined {
  const { message = '' } = status;
  const starts = hooksIn(status).map(entry => message.indexOf(`${runningText(entry)}: `));
  const start = starts.find(index => index >= 0);
  return start === undefined ? undefined : message.slice(start);
}

/** The stored message without what it says of hooks. */
export function withoutHookNotes(status: RolloutStatus): string | undefined {
  const hooks = hooksIn(status);
  if (hooks.length === 0) return status.message;
  const notes = hooks
    .reduce((message, entry) => message.replace(failureText(entry), ''), status.message ?? '')
    .split('; ')
    .filter(note => note && !hooks.some(entry => note.startsWith(hookTitle(entry))));
  return notes.join('; ') || undefined;
}
