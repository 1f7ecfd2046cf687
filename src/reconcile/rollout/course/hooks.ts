/** Starts the hooks that the stored ledger owes. `status/hooks.ts` keeps that ledger. */
import * as E from 'fp-ts/lib/Either.js';
import { hookTitle, openFirstDeployHook, withholdingHook, type HookEntry } from '../../../api/hooks.js';
import type { Revision } from '../../../api/kinds/revision.js';
import { HOOK_LABEL, HOOK_OF, INSTANCE_ID_LABEL } from '../../../api/names.js';
import type { Metadata } from '../../../api/object.js';
import { ANALYSIS_RUNS, ANALYSIS_TEMPLATES } from '../../../api/resources.js';
import { failedHookText } from '../../../api/stored-texts.js';
import { parseTime } from '../../../api/time.js';
import { normal, type Read } from '../../../dsl/action.js';
import { listedObjects, readMetadata } from '../../../dsl/instance.js';
import { oncePerWorld } from '../../../dsl/memoize.js';
import { isUp } from '../pods/gap.js';
import { isActive } from '../position/blue-green.js';
import { isRouted } from '../position/goal.js';
import { hookSpec, isHookRun, isOfOpenFirstDeploy, runOfHook } from '../position/hooks.js';
import { isInUse } from '../traffic/in-use.js';
import { slowerPeer } from '../world/group.js';
import { awaitedHook } from '../world/hooks.js';
import { afterReading, allOf, readRollout, rule, ruleForEach, send, type Change } from '../world/language.js';
import { runsIn } from '../world/runs.js';
import { progressDeadlineMs } from '../world/strategy.js';
import { selectorOf } from '../world/template.js';
import { isWithheld, type World } from '../world/world.js';
import { abort } from './commands.js';
import { followInstance, runWrite } from './runs.js';

export const abortOnFailedHook = rule('abort-on-failed-hook', {
  when: w => [withholdingHook(w.hooks, w.status)].find(entry => entry?.state === 'Failed'),
  because: (_, entry) => `${hookTitle(entry)} has failed`,
  then: (w, entry) => [abort(w, failedHookText(entry))],
});

/** An entry that is owed, and why it does not start now. */
export interface OwedHook {
  readonly entry: HookEntry;
  readonly wait?: string;
  readonly wakeAt?: number;
}

export const owedHooks = oncePerWorld((w: World): readonly OwedHook[] =>
  w.hooks
    .filter(entry => entry.state === 'Owed' && w.settings[entry.hook] && !isDormant(w, entry))
    .map(entry => ({ entry, ...waitOf(w, entry) })),
);

/** A `before` hook that an abort has overtaken starts only with a retry, and those of a first deploy with a return to it. */
function isDormant(w: World, entry: HookEntry): boolean {
  if (runOfHook(w, entry)) return false;
  if (entry.hook === 'before') return w.stage === 'aborted';
  return w.stage !== 'settled' && isOfOpenFirstDeploy(entry, w.hooks);
}

function waitOf(w: World, entry: HookEntry): Omit<OwedHook, 'entry'> {
  const run = runOfHook(w, entry);
  if (run)
    return { wait: [`is running as AnalysisRun ${entry.run}`, run.message].filter(Boolean).join(': ') };
  const awaited = AWAITED[entry.hook](w, entry) ?? (w.blindSpot && 'the controller to see its kinds');
  const wait = awaited ?? (E.isLeft(hookSpec(w, entry)) ? 'a valid template' : undefined);
  const wakeAt =
    entry.hook === 'on-abort'
      ? [lastCall(w, entry)].find(time => time > w.now && time < Infinity)
      : undefined;
  return { wait: wait && `is waiting for ${wait}`, wakeAt };
}

/** What each hook waits for, if anything. */
const AWAITED: Record<HookEntry['hook'], (w: World, entry: HookEntry) => string | undefined> = {
  before(w) {
    // The members of a group wait for each other's hooks, so those must not wait in turn.
    const hold = w.holds.find(each => each !== awaitedHook && each !== slowerPeer);
    if (hold ?? w.specChanged) return hold?.waitingFor ?? 'the new spec to be taken up';
    const cleanUp = w.hooks.find(({ hook, state }) => hook === 'on-abort' && state === 'Owed');
    return cleanUp ? hookTitle(cleanUp) : earlierRun(w);
  },
  'first-deploy': w => (isServing(w) ? undefined : 'the pods to be up'),
  after: ({ status, hooks }, { hash }) =>
    status.currentPodHash !== hash || (status.phase === 'Healthy' && !openFirstDeployHook(hooks))
      ? undefined
      : 'the Rollout to be Healthy',
  'on-abort'(w, entry) {
    const first = w.hooks.find(
      each => each.hook === 'on-abort' && each.state === 'Owed' && !awaitsTraffic(w, each),
    );
    if (awaitsTraffic(w, entry)) return 'the traffic to leave that revision';
    return first && first !== entry ? hookTitle(first) : earlierRun(w);
  },
};

/** A migration and its clean-up never overlap, not even with those of a revision that has been overtaken, or of a namesake. */
function earlierRun({ observed }: World): string | undefined {
  const run = runsIn(observed).find(
    each =>
      isHookRun(each) &&
      each.outcome === 'running' &&
      ['before', 'on-abort'].includes(each.metadata.labels[HOOK_LABEL] ?? ''),
  );
  return run && `AnalysisRun ${run.metadata.name} to end`;
}

/** A test at 0 replicas, or before the active Service has moved, would meet no pod of this revision. */
const isServing = (w: World): boolean =>
  w.stage === 'settled' &&
  w.replicas > 0 &&
  isUp(w, w.current) &&
  (w.strategy.kind === 'canary' || isActive(w, w.current));

const awaitsTraffic = (w: World, entry: HookEntry): boolean =>
  w.now < lastCall(w, entry) && w.revisions.some(set => set.hash === entry.hash && hasTraffic(w, set));

function hasTraffic(w: World, set: Revision): boolean {
  if (set.size + set.pods === 0) return false;
  if (w.strategy.kind === 'blueGreen') return isActive(w, set);
  return !isRouted(w) || isInUse(w, set);
}

/** A sick stable may never take the traffic back, and the revision that waits for this hook may be its very fix. */
const lastCall = (w: World, { since }: HookEntry): number =>
  w.stage !== 'aborted' && isWithheld(w) ? (parseTime(since) ?? 0) + progressDeadlineMs(w.spec) : Infinity;

const isStray = ({ rollout: { metadata } }: World, { annotations, labels }: Metadata): boolean =>
  annotations[HOOK_OF] === metadata.name && labels[INSTANCE_ID_LABEL] !== metadata.labels[INSTANCE_ID_LABEL];

function start(w: World, entry: HookEntry): readonly Change[] {
  const { namespace } = w.rollout.metadata;
  const target = { resource: ANALYSIS_RUNS, namespace, name: entry.run };
  const template = { resource: ANALYSIS_TEMPLATES, namespace, name: w.settings[entry.hook] ?? '' };
  // What a hook does cannot be taken back, so it starts on nothing that the cache may be late with.
  const list: Read = {
    verb: 'list',
    resource: ANALYSIS_RUNS,
    namespace,
    labelSelector: HOOK_LABEL,
    mayBeDenied: true,
  };
  const reads: Read[] = [
    readRollout(w),
    { verb: 'get', target, mayBeDenied: true },
    { verb: 'get', target: template, mayBeDenied: true },
    list,
  ];
  const live = readMetadata(w.observed.memory, target);
  if (live) return [followInstance(w, ANALYSIS_RUNS, live)];
  // One that another controller instance began may still be running, which shows once it has followed the Rollout.
  const strays = listedObjects(w.observed.memory, list).filter(({ metadata }) => isStray(w, metadata));
  if (strays.length > 0) return strays.map(({ metadata }) => followInstance(w, ANALYSIS_RUNS, metadata));
  const spec = hookSpec(w, entry);
  if (E.isLeft(spec)) return [];
  const labels = { ...selectorOf(w.rollout, w.observed)?.matchLabels, [HOOK_LABEL]: entry.hook };
  const annotations = { [HOOK_OF]: w.rollout.metadata.name };
  const event = normal('HookStarted', `Started ${hookTitle(entry)} as AnalysisRun ${entry.run}`);
  return afterReading(w, reads, [
    send(runWrite(w, target, entry, { spec: spec.right, labels, annotations }), event),
  ]);
}

export const hooks = allOf(
  ruleForEach('start-hook', {
    when: w => owedHooks(w).filter(({ wait }) => !wait),
    because: (_, { entry }) => `${hookTitle(entry)} is due`,
    then: (w, { entry }) => start(w, entry),
  }),
  ruleForEach('await-hook', {
    when: w => owedHooks(w).filter(({ wait }) => wait),
    because: (_, { entry, wait = '' }) => `${hookTitle(entry)} ${wait}`,
    wakeAt: (_, { wakeAt }) => wakeAt,
  }),
);
