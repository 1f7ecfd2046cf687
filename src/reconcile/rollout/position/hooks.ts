/** The runs of the hooks in the ledger. */
import * as E from 'fp-ts/lib/Either.js';
import { openFirstDeployHook, type HookEntry } from '../../../api/hooks.js';
import { HOOK_LABEL } from '../../../api/names.js';
import type { Problem } from '../../../api/problem.js';
import type { AnalysisRunSpec } from '../../../api/schema/analysis.js';
import { runSpecFrom } from '../../analysis/templates.js';
import { hookArguments } from '../world/hooks.js';
import type { Run } from '../world/runs.js';
import type { World } from '../world/world.js';

export const isHookRun = ({ metadata }: Run): boolean => HOOK_LABEL in metadata.labels;

export const runOfHook = ({ runs }: World, entry: HookEntry): Run | undefined =>
  runs.find(run => isHookRun(run) && run.metadata.name === entry.run);

/** A first deploy's hook that has not passed, or the `after` hook behind it. */
export const isOfOpenFirstDeploy = ({ hook }: HookEntry, entries: readonly HookEntry[]): boolean =>
  (hook === 'first-deploy' || hook === 'after') && openFirstDeployHook(entries) !== undefined;

/** The template is the one that the annotation names by the time that the hook starts. */
export const hookSpec = (w: World, entry: HookEntry): E.Either<Problem, AnalysisRunSpec> =>
  runSpecFrom(w.observed.templates, [{ templateName: w.settings[entry.hook] }], hookArguments(entry));

/** The entry with its verdict, once it has one. Whoever terminates a hook has not made it pass. */
export function judged(w: World, entry: HookEntry): HookEntry {
  if (entry.state !== 'Owed') return entry;
  const run = runOfHook(w, entry);
  if (run?.outcome === 'running') return entry;
  if (run?.isProven) return { ...entry, state: 'Passed' };
  if (run) return failed(entry, run.isEnding ? 'someone terminated it' : (run.message ?? run.phase));
  // While the spec is invalid, that says what is wrong.
  const spec = w.isValid ? hookSpec(w, entry) : undefined;
  return spec && E.isLeft(spec) ? failed(entry, `it cannot start: ${spec.left.message}`) : entry;
}

const MAX_CAUSE = 500;

const failed = (entry: HookEntry, cause: string): HookEntry => ({
  ...entry,
  state: 'Failed',
  cause: cause.slice(0, MAX_CAUSE),
});
