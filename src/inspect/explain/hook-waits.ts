/** A hook that a Rollout waits for or that has failed, and what helps. No promote does. */
import { HOOK_SETTINGS, hookTitle, type HookEntry } from '../../api/hooks.js';
import { parseTime } from '../../api/time.js';
import { owedHooks } from '../../reconcile/rollout/course/hooks.js';
import { runOfHook } from '../../reconcile/rollout/position/hooks.js';
import type { World } from '../../reconcile/rollout/world/world.js';
import { hookFailure, retriableHooks } from '../hooks.js';
import { waysOut, type Advice } from './advice.js';
import type { Replay } from './replay.js';
import { runFindings, startOf } from './run-causes.js';
import type { Wait } from './waits.js';

const SEQUELS: Record<HookEntry['hook'], string> = {
  before: 'if it passes, the new revision gets its pods; if it fails, the update aborts',
  'first-deploy': 'if it passes, the Rollout is Healthy; if it fails, it is Degraded, and its pods stay',
  after: 'its verdict is recorded; a failure is only a warning',
  'on-abort': 'its verdict is recorded, and what waited for it goes on; a failure is only a warning',
};

/** How it stands, and what its run has found. */
export function hookCauses(w: World, replay: Replay, entry: HookEntry): string[] {
  const run = runOfHook(w, entry);
  const found = run && !run.isEnding ? runFindings(replay, w, run).causes : [];
  if (entry.state === 'Failed')
    return found.length > 0
      ? [`${hookTitle(entry)} failed in AnalysisRun ${entry.run}`, ...found]
      : [hookFailure(entry)];
  if (run) return [`${hookTitle(entry)} is running as AnalysisRun ${entry.run}`, ...found];
  const { wait = 'is due' } = owedHooks(w).find(owed => owed.entry === entry) ?? {};
  return [`${hookTitle(entry)} ${wait}`];
}

/** A Job in another namespace or cluster is out of a command's reach. */
export function logsOf({ observed, rollout }: World, entry: HookEntry): Advice[] {
  const run = observed.analysisRuns.find(({ metadata }) => metadata.name === entry.run);
  return (run?.status?.metricResults ?? []).flatMap(({ phase, measurements = [] }): Advice[] => {
    const { namespace } = rollout.metadata;
    const {
      'job-name': job,
      'job-namespace': place = namespace,
      'job-cluster': cluster,
    } = measurements.at(-1)?.metadata ?? {};
    return job && phase !== 'Successful' && place === namespace && !cluster
      ? [{ purpose: 'Read its log', program: 'kubectl', args: `logs job/${job} --all-containers` }]
      : [];
  });
}

export const skipHook = ({ rollout }: World, { hook }: HookEntry): Advice => ({
  purpose: 'Skip the hook',
  program: 'kubectl',
  args: `annotate rollout ${rollout.metadata.name} ${HOOK_SETTINGS[hook]}-`,
});

const rerun = ({ rollout }: World): Advice => ({
  purpose: 'Run it again',
  args: `retry rollout ${rollout.metadata.name}`,
});

export function hookWait(w: World, replay: Replay, entry: HookEntry): Wait {
  const run = runOfHook(w, entry);
  const causes = hookCauses(w, replay, entry);
  if (entry.state === 'Failed')
    return {
      waitingFor: `someone to retry ${hookTitle(entry)}, or to change the pod template`,
      causes,
      next: { what: 'nothing: its pods stay as they are' },
      advice: [...logsOf(w, entry), rerun(w), skipHook(w, entry)],
    };
  // It may be another hook's run that hangs.
  const running = run ?? w.runs.find(({ metadata }) => causes[0]?.includes(`AnalysisRun ${metadata.name} `));
  return {
    waitingFor: `${hookTitle(entry)} to ${entry.hook === 'before' || entry.hook === 'first-deploy' ? 'pass' : 'end'}`,
    since: run ? startOf(run) : parseTime(entry.since),
    causes,
    next: { what: SEQUELS[entry.hook] },
    advice: [
      ...logsOf(w, entry),
      ...(running
        ? [{ purpose: 'Fail a hung run', args: `terminate analysisrun ${running.metadata.name}` }]
        : []),
      skipHook(w, entry),
      ...waysOut(w),
    ],
  };
}

/** Adds the hooks that have failed or are running, and that the wait does not tell of. */
export function withOtherHooks<T extends Wait & { notes?: string[] }>(wait: T, w: World, replay: Replay): T {
  const others = w.hooks.filter(
    entry =>
      (entry.state === 'Failed' ||
        (entry.state === 'Owed' && (entry.hook === 'on-abort' || runOfHook(w, entry)))) &&
      !wait.causes?.some(cause => cause.startsWith(hookTitle(entry))),
  );
  if (others.length === 0) return wait;
  const notes = others.map(entry => `${hookCauses(w, replay, entry).join(': ').replace(/^t/, 'T')}.`);
  const isRetriable = retriableHooks(w.status).some(({ id }) => others.some(other => other.id === id));
  return {
    ...wait,
    notes: [...(wait.notes ?? []), ...notes],
    advice: [
      ...(wait.advice ?? []),
      ...others.flatMap(entry => logsOf(w, entry)),
      ...(isRetriable ? [rerun(w)] : []),
    ],
  };
}
