import { openFirstDeployHook, withholdingHook } from '../../api/hooks.js';
import { POD_HASH_LABEL, VERIFY_TARGET_GROUPS } from '../../api/names.js';
import { findCondition, hasTimedOut, type ConditionType } from '../../api/rollout-facts.js';
import { readAbort } from '../../api/stored-texts.js';
import { parseTime } from '../../api/time.js';
import { owedHooks } from '../../reconcile/rollout/course/hooks.js';
import { closedGate, dueRuns } from '../../reconcile/rollout/position/gates.js';
import { currentStep, stepIndex, stepsOf } from '../../reconcile/rollout/position/goal.js';
import { runOfHook } from '../../reconcile/rollout/position/hooks.js';
import { isRestartDue } from '../../reconcile/rollout/position/restart.js';
import { reconcile } from '../../reconcile/rollout/reconcile.js';
import { firedRule, type RuleName } from '../../reconcile/rollout/rules.js';
import { turnOf } from '../../reconcile/rollout/stateful/turn.js';
import { bypassOf } from '../../reconcile/rollout/world/bypass.js';
import { HOLDS, type Hold } from '../../reconcile/rollout/world/holds.js';
import type { Run } from '../../reconcile/rollout/world/runs.js';
import { isStateful, type StatefulWorld, type World } from '../../reconcile/rollout/world/world.js';
import { withoutHookNotes } from '../hooks.js';
import { stepAt, stepText } from '../step.js';
import { describe, fixIt, giveUp, goOn, retry, waysOut, type Advice } from './advice.js';
import type { Examination } from './examine.js';
import { groupAdvice, peerWait } from './group.js';
import { hookCauses, hookWait, logsOf } from './hook-waits.js';
import { pluginCauses, pluginWait } from './plugin-waits.js';
import { spareWait } from './spare-waits.js';
import { budgetCauses, shortfallCauses } from './pod-causes.js';
import type { Replay } from './replay.js';
import { runFindings, startOf } from './run-causes.js';
import { podFindings } from './stateful.js';

/** What a Rollout is waiting for. Times are in epoch milliseconds. */
export interface Wait {
  readonly waitingFor: string;
  readonly since?: number;
  readonly causes?: readonly string[];
  readonly next?: { readonly what: string; readonly at?: number };
  readonly advice?: readonly Advice[];
}

interface Context extends Examination {
  readonly replay: Replay;
  /** What the rule gave as its reason, and when it looks again. */
  readonly reason: string;
  readonly wakeAt?: number;
}

export const changedAt = (w: World, type: ConditionType): number | undefined =>
  parseTime(findCondition(w.status, type)?.lastUpdateTime);
const pausedAt = (w: World) => parseTime(w.status.pauseConditions?.[0]?.startTime) ?? changedAt(w, 'Paused');
const problemsOf = (w: World) => w.problems.map(({ field, message }) => `${field}: ${message}`);
const titleOf = ({ resource, metadata }: Run) => `${resource.kind} ${metadata.name}`;

/** What follows the present step. */
function sequel(w: World): string {
  if (w.strategy.kind === 'blueGreen') {
    return closedGate(w)?.slot === 'postPromotion'
      ? 'the new revision becomes the stable one'
      : `Service ${w.strategy.activeService} switches to the new revision`;
  }
  const next = stepAt(stepsOf(w), stepIndex(w) + 1);
  if (next) return `${stepText(next)} begins`;
  if (!currentStep(w)) return 'the update ends';
  return w.stateful
    ? 'the remaining pods get the new revision'
    : 'the new revision takes over all pods and traffic';
}

function pause({ w, wakeAt }: Context): Wait {
  const timed = wakeAt !== undefined;
  return {
    waitingFor: timed ? 'a timed pause to end' : 'someone to promote it',
    since: pausedAt(w),
    next: { what: timed ? sequel(w) : `after a promote, ${sequel(w)}`, at: wakeAt },
    advice: [goOn(w, timed ? 'Go on now' : 'Go on'), ...waysOut(w)],
  };
}

/** A step whose own pods are up goes on without those of a sick stable, well before the deadline. */
function withoutStable({ w, plan }: Examination): Wait['next'] {
  const at = firedRule(plan, 'await-stable')?.wakeAt;
  if (!at || !firedRule(plan, 'await-pods')) return undefined;
  const isStillHeld = firedRule(reconcile(w.observed, at), 'await-pods') !== undefined;
  return isStillHeld ? undefined : { what: "it goes on without the stable revision's missing pods", at };
}

function atDeadline({ w, plan }: Examination): Wait['next'] {
  const at = firedRule(plan, 'await-deadline')?.wakeAt;
  const aborts = w.spec.progressDeadlineAbort && w.stage === 'updating';
  if (at) return { what: `without progress, it ${aborts ? 'aborts' : 'turns Degraded'}`, at };
  const isLate = hasTimedOut(w.status);
  return { what: `it ${isLate ? 'has missed its deadline, but ' : ''}goes on once the pods are available` };
}

function forPods(context: Omit<Context, 'wakeAt'>): Wait {
  const { w, replay, reason } = context;
  if (isStateful(w)) return forStatefulPods(context, w);
  const faults = shortfallCauses(replay, w.replicaSets.toReversed());
  const sickStable = firedRule(context.plan, 'await-stable');
  const pod = faults.find(fault => fault.pod)?.pod;
  return {
    waitingFor: `pods: ${reason}`,
    since: changedAt(w, 'Progressing'),
    causes: [...(sickStable ? [sickStable.reason] : []), ...faults.map(({ cause }) => cause)],
    next: withoutStable(context) ?? atDeadline(context),
    advice: [...(pod ? [describe('pod', pod)] : []), ...waysOut(w)],
  };
}

function forStatefulPods(context: Omit<Context, 'wakeAt'>, w: StatefulWorld): Wait {
  const { awaited, causes, givesUp, advice } = podFindings(w, context.replay);
  const isRestart = isRestartDue(w) && turnOf(w)?.to === 'stable';
  return {
    waitingFor: `${isRestart ? 'a restart' : 'pods'}: ${awaited ?? context.reason}`,
    since: isRestart ? parseTime(w.spec.restartAt) : changedAt(w, 'Progressing'),
    causes,
    next:
      givesUp ??
      (w.stage === 'settled' && turnOf(w)
        ? { what: 'the pods are replaced one at a time, as each may go' }
        : atDeadline(context)),
    advice: [...advice, ...waysOut(w)],
  };
}

/** An abort of a StatefulSet is over only once each pod has been made again. */
function aborted(context: Context): Wait {
  const { w, replay } = context;
  const wait = afterAbort(context);
  if (!isStateful(w)) return wait;
  const { awaited, causes, advice } = podFindings(w, replay);
  const bypass = bypassOf(w);
  const next = bypass
    ? { what: 'nothing: the abort came too late. After a retry, a full promotion would accept the revision' }
    : awaited
      ? { what: `its pods go back one at a time; it waits for ${awaited}` }
      : wait.next;
  return {
    ...wait,
    causes: [...(wait.causes ?? []), ...(bypass ? [bypass] : []), ...causes],
    next,
    advice: [...advice, ...(wait.advice ?? [])],
  };
}

function afterAbort({ w, replay }: Context): Wait {
  const { cause, isByRun } = readAbort(w.status);
  const [failed] = w.runs
    .filter(({ outcome, isCancelled }) => outcome === 'failed' && !isCancelled && isByRun)
    .filter(({ metadata }) => metadata.labels[POD_HASH_LABEL] === w.status.currentPodHash)
    .sort((a, b) => (startOf(b) ?? 0) - (startOf(a) ?? 0));
  const hook = w.hooks.find(({ hook, state }) => hook === 'before' && state === 'Failed');
  return {
    waitingFor: 'someone to retry the aborted update, or to change the pod template',
    since: parseTime(w.status.abortedAt),
    causes: [
      ...(failed
        ? [`${titleOf(failed)} failed`, ...runFindings(replay, w, failed).causes]
        : hook && cause
          ? hookCauses(w, replay, hook)
          : [cause ?? 'someone aborted the update']),
      ...pluginCauses(w),
      ...problemsOf(w).map(problem => `the spec is also invalid, which would hold a retry: ${problem}`),
      ...shortfallCauses(replay, w.replicaSets).map(({ cause }) => cause),
    ],
    next: {
      what: w.stable
        ? `nothing: revision ${w.stable.revision} keeps serving`
        : `nothing; after a retry, revision ${w.current?.revision ?? 0} ${w.status.stableRS ? 'takes its steps again' : 'starts again'}`,
    },
    advice: [
      ...(w.problems.length > 0 ? [fixIt(w)] : []),
      ...(hook && cause ? logsOf(w, hook) : []),
      ...groupAdvice(w),
      retry(w),
      ...giveUp(w),
    ],
  };
}

function gate({ w, replay, reason }: Context): Wait {
  const run = closedGate(w)?.run;
  if (!run) return { waitingFor: reason };
  const { causes, wakeAt } = runFindings(replay, w, run);
  return {
    waitingFor: `${titleOf(run)} to pass`,
    since: startOf(run),
    causes,
    next: { what: `${wakeAt ? 'it is checked again; ' : ''}if it passes, ${sequel(w)}`, at: wakeAt },
    advice: [
      w.strategy.kind === 'canary'
        ? goOn(w, 'Skip it', 'promote --skip-current-step')
        : goOn(w, 'Skip it', 'promote --full'),
      ...waysOut(w),
    ],
  };
}

const plugin = ({ w, plan, wakeAt }: Context): Wait => ({
  ...pluginWait(
    w,
    currentStep(w)?.pause ? 'its pause begins' : sequel(w),
    wakeAt,
    firedRule(plan, 'await-deadline')?.wakeAt,
  ),
  advice: [goOn(w, 'Skip it', 'promote --skip-current-step'), ...waysOut(w)],
});

export const AFTER_OUTAGE = 'someone to promote or abort, as the metrics could not be measured';

function inconclusive({ w, replay }: Context): Wait {
  const runs = dueRuns(w).flatMap(({ run }) => (run?.outcome === 'inconclusive' ? run : []));
  const isOutage = runs.some(({ phase }) => phase === 'Error');
  return {
    waitingFor: isOutage ? AFTER_OUTAGE : 'someone to judge an inconclusive result',
    since: pausedAt(w),
    causes: runs.flatMap(run => [
      `${titleOf(run)} ${run.phase === 'Error' ? 'could not measure' : 'is inconclusive'}`,
      ...runFindings(replay, w, run).causes,
    ]),
    next: { what: 'nothing, until someone promotes or aborts' },
    advice: [goOn(w, isOutage ? 'Measure again' : 'Try again'), ...waysOut(w)],
  };
}

function restart({ w, replay, reason, wakeAt }: Context): Wait {
  const spare = spareWait(w, replay);
  if (spare) return spare;
  const budgets = budgetCauses(replay, w.rollout.metadata.namespace, w.replicaSets);
  return {
    waitingFor: `a restart to replace ${reason}`,
    since: parseTime(w.spec.restartAt),
    causes: [...budgets, ...shortfallCauses(replay, w.replicaSets).map(({ cause }) => cause)],
    next: { what: 'the controller tries again to evict them', at: wakeAt },
    advice: budgets.length > 0 ? [{ purpose: 'Look closer', program: 'kubectl', args: 'get pdb' }] : [],
  };
}

type HoldName = (typeof HOLDS)[number]['name'];

const scaled = ({ stateful, rollout }: World): string =>
  stateful ? `statefulset ${stateful.set.metadata.name}` : `rollout ${rollout.metadata.name}`;

/** What can be told of a hold beyond its own words. */
const HOLD_DETAILS: Partial<Record<string, (w: World) => Partial<Wait>>> = {
  'hold-invalid': w => ({ since: changedAt(w, 'InvalidSpec'), causes: problemsOf(w), advice: [fixIt(w)] }),
  'hold-paused': w => ({ since: pausedAt(w), advice: [goOn(w), ...waysOut(w)] }),
  'hold-for-absent-peer': peerWait,
  'hold-for-slower-peer': peerWait,
  'hold-bypassed': w => ({ since: changedAt(w, 'StepsBypassed') }),
  'hold-at-zero': w => ({
    advice: [{ purpose: 'Go on', program: 'kubectl', args: `scale ${scaled(w)} --replicas 1` }, ...giveUp(w)],
  }),
} satisfies Partial<Record<HoldName, (w: World) => Partial<Wait>>>;

const held = (w: World, hold: Hold): Wait => ({
  waitingFor: hold.waitingFor,
  since: changedAt(w, 'Progressing'),
  causes: [hold.reason(w) || hold.name],
  next: { what: hold.next, at: hold.until?.(w) },
  advice: waysOut(w),
  ...HOLD_DETAILS[hold.name]?.(w),
});

const specPause = ({ holds }: World): Hold | undefined =>
  holds.find(({ name }) => name === ('hold-paused' satisfies HoldName));

const plain =
  (waitingFor: string, what: string) =>
  ({ w, reason, wakeAt }: Context): Wait => ({
    waitingFor,
    since: changedAt(w, 'Progressing'),
    causes: [reason],
    next: { what, at: wakeAt },
  });

function forAws({ w, reason }: Context): Wait {
  const args = `annotate --overwrite rollout ${w.rollout.metadata.name} ${VERIFY_TARGET_GROUPS}=false`;
  return {
    waitingFor: 'AWS to confirm that the load balancer has followed',
    since: changedAt(w, 'TargetGroupsVerified'),
    causes: [reason],
    next: { what: 'it is asked again; until it confirms, the pods that it may lead to are kept' },
    advice: [{ purpose: 'Go on unverified', program: 'kubectl', args }, ...waysOut(w)],
  };
}

/** During an update, the first deploy's hook holds nothing. */
const firstDeployHook = (w: World) => (w.stage === 'settled' ? openFirstDeployHook(w.hooks) : undefined);

/** A hook that waits for pods is held up by whatever holds those up. */
function forHook(context: Omit<Context, 'wakeAt'>): Wait {
  const { w, replay, reason } = context;
  const owed = owedHooks(w).map(({ entry }) => entry);
  const entry = withholdingHook(w.hooks, w.status) ?? firstDeployHook(w) ?? owed[0];
  if (!entry) return { waitingFor: reason };
  const available = w.current?.available ?? 0;
  const needsPods = w.stage === 'settled' && entry.state === 'Owed' && !runOfHook(w, entry);
  return needsPods && available < w.replicas
    ? forPods({ ...context, reason: `${available} of ${w.replicas} available` })
    : hookWait(w, replay, entry);
}

type Teller = (context: Context) => Wait;
type WaitName = Exclude<Extract<RuleName, `await-${string}` | `hold-${string}`>, HoldName>;

/**
 * The rules that hold a Rollout, in words. If several have fired, the first here is the one to tell of. The compiler
 * asks for an entry for each rule whose name begins with `await-` or `hold-`, except those of `HOLDS`.
 */
const WAITS: Record<WaitName, Teller | undefined> & Partial<Record<RuleName, Teller>> = {
  'await-access': plain('a kind that the cluster does not serve', 'nothing, until it is served'),
  'await-restore': plain('its ReplicaSets to be restored', 'it goes on with those that it has'),
  'await-namesake': plain('a ReplicaSet to be deleted', 'the new revision starts once it is gone'),
  'await-config-copy': plain('a ConfigMap to be copied', 'the new revision starts once the copy is there'),
  'await-stateful-set': plain("Kubernetes to take up the StatefulSet's template", 'its update then starts'),
  'stay-aborted': aborted,
  ...Object.fromEntries(HOLDS.map(hold => [hold.name, ({ w }: Context) => held(w, hold)])),
  'hold-for-hook': forHook,
  'hold-inconclusive': inconclusive,
  'await-gate': gate,
  'await-plugin': plugin,
  'await-canary-service': forPods,
  'await-overdue-measurement': plain('a measurement that is overdue', 'the promotion follows once it is in'),
  'evict-old-pods': restart,
  'hold-pause': pause,
  'hold-preview': pause,
  'await-pods': forPods,
  'await-preview': forPods,
  'await-full-size': forPods,
  'await-turn': forPods,
  'evict-for-update': forPods,
  'evict-to-stable': forPods,
  'await-verification': forAws,
  'await-targets': plain('the load balancer to register its targets', 'the weight moves'),
  'await-traffic': plain('traffic to move', 'the step ends once the routes agree'),
  'await-hook': forHook,
  'await-restart-time': plain('the time of its restart', 'its pods are replaced'),
  // These only go along with one of the above, or with a deletion.
  'await-deadline': undefined,
  'await-plugin-cleanup': undefined,
  'await-stable': undefined,
  'await-min-ready': undefined,
  'recount-pods': undefined,
  'await-target-groups': undefined,
  'await-deletion': undefined,
};

/** A StatefulSet's pod may be down or due while the update waits for something else. */
export function podsMeanwhile(w: World, replay: Replay, rule?: string): string[] {
  const tell = WAITS[rule as RuleName];
  if (!isStateful(w) || !tell || [forPods, aborted].includes(tell)) return [];
  const { awaited, causes } = podFindings(w, replay);
  return awaited ? [`${[`It also waits for ${awaited}`, ...causes].join('; ')}.`] : [];
}

/** The wait that the trace shows, and the rule that it comes from. */
export function waitOf(examination: Examination, replay: Replay): Wait & { rule?: string } {
  const { w, plan } = examination;
  for (const rule of Object.keys(WAITS) as RuleName[]) {
    const [fired, tell] = [firedRule(plan, rule), WAITS[rule]];
    if (fired && tell) return { rule, ...tell({ ...examination, replay, ...fired }) };
  }
  const firstDeploy = firstDeployHook(w);
  if (firstDeploy?.state === 'Failed') return hookWait(w, replay, firstDeploy);
  const available = w.current?.available ?? 0;
  if (available < w.replicas)
    return forPods({ ...examination, replay, reason: `${available} of ${w.replicas} available` });
  const paused = specPause(w);
  if (paused) return held(w, paused);
  const retiring = firedRule(plan, 'retire-old-revision') ?? firedRule(plan, 'retire-old-active');
  const message = withoutHookNotes(w.status);
  return {
    waitingFor: message ?? 'nothing',
    since: changedAt(w, message ? 'Progressing' : 'Healthy'),
    next: retiring?.wakeAt ? { what: "the old revision's pods are removed", at: retiring.wakeAt } : undefined,
  };
}

/** For a user who may not read enough to run the rules: what the controller last stored. */
export function storedWait(examination: Examination, replay: Replay): Wait {
  const { w } = examination;
  const { abort, pauseConditions = [], message = 'nothing' } = w.status;
  const paused = specPause(w);
  if (paused) return held(w, paused);
  return {
    waitingFor: pauseConditions.length > 0 ? `a pause to end (${message})` : message,
    since: pauseConditions.length > 0 ? pausedAt(w) : changedAt(w, 'Progressing'),
    causes: shortfallCauses(replay, w.replicaSets).map(({ cause }) => cause),
    advice: abort ? [retry(w)] : pauseConditions.length > 0 ? [goOn(w)] : [],
  };
}
