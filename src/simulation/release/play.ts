import { Catalog } from '../../api/catalog.js';
import { HOOK_SETTINGS, HOOKS, type Hook, type HookEntry } from '../../api/hooks.js';
import type { Manifest } from '../../api/manifest.js';
import { GROUP, HOOK_LABEL, RELEASE, RUN_METRIC } from '../../api/names.js';
import type { Target } from '../../api/object.js';
import { ANALYSIS_RUNS, POD_TEMPLATES, ROLLOUTS } from '../../api/resources.js';
import { readUnmeasured } from '../../api/stored-texts.js';
import { SECOND } from '../../api/time.js';
import { memoize } from '../../dsl/memoize.js';
import type { Plan } from '../../dsl/reconciler.js';
import { earliest } from '../../dsl/rule.js';
import { firedRule } from '../../reconcile/rollout/rules.js';
import type { Stored } from '../api-server.js';
import { SimulatedCluster } from '../cluster.js';
import { valueAt, type Json } from '../json.js';
import { assumedVerdict } from './comparisons.js';
import { MAX_PODS_MADE, TOO_MANY_PODS } from './sizes.js';
import { Refused, Stage } from './stage.js';
import { Timeline, type Frame } from './timeline.js';

/** A time since the release began, the start of a step counted from 1, or the first pause. */
export type Moment = { readonly ms: number } | { readonly step: number } | 'pause';

export interface Scenario {
  /** Default: 10 s, or the longest `initialDelaySeconds` of a probe. */
  readonly podStartMs?: number;
  readonly promoteAfterMs?: number;
  readonly abortAt?: Moment;
  readonly failHook?: Hook;
  /** Every metric but those of hooks, or the one of this name. */
  readonly failAnalysis?: true | string;
  /** For so long from the release's start, every measurement but a Job's ends in Error. */
  readonly outageMs?: number;
  readonly podsNeverStart?: boolean;
  readonly scale?: { readonly to: number; readonly at: Moment };
}

export interface Release {
  readonly kind: string;
  readonly name: string;
  readonly strategy?: 'canary' | 'blueGreen';
  /** How many steps a canary has. */
  readonly stepCount?: number;
  /** The phase in which it ends. */
  readonly phase: string;
  readonly message?: string;
  /** Until it reached that phase. Old pods may stay longer. */
  readonly durationSeconds: number;
  readonly replicas: number;
  readonly peakPods: number;
  readonly lowestAvailable: number;
  readonly standIns: readonly string[];
  /** The ConfigMaps whose edit alone is released in the same way. */
  readonly versionedConfig?: readonly string[];
  /** The hooks that ran, in order. */
  readonly hooks?: readonly Pick<HookEntry, 'hook' | 'state'>[];
  readonly warnings: readonly string[];
  readonly steps: readonly Frame[];
  readonly timeline: readonly Frame[];
}

/** Bounds the work, as a metric may be measured every second for ever. */
const MAX_INSTANTS = 5000;
const POD_START_MS = 10 * SECOND;
const JOB_MS = 10 * SECOND;
const MEASUREMENT_MS = SECOND;
/** The old revision is the file's pod template with this annotation. */
const OLD = 'glidepath.dev/simulated-old-revision';
const FINAL_PHASES = ['Healthy', 'Degraded', 'Successful', 'Failed', 'Error', 'Inconclusive'];

function startUpOf(pod: Stored, { podStartMs, podsNeverStart }: Scenario): number {
  if (podsNeverStart && !pod.metadata.annotations?.[OLD]) return Infinity;
  const containers = [valueAt(pod, ['spec', 'containers'])].flat();
  const delays = containers.flatMap(container =>
    ['startupProbe', 'readinessProbe'].map(
      probe => Number(valueAt(container, [probe, 'initialDelaySeconds'])) || 0,
    ),
  );
  return podStartMs ?? Math.max(POD_START_MS, ...delays.map(seconds => seconds * SECOND));
}

/** Each Rollout of some files is played beside the same others. */
const catalogOf = memoize((documents: readonly Manifest[]) => new Catalog(documents));

/** Plays the release of a Rollout from an older revision, or the run of an Experiment. Throws `Refused`. */
export function playRelease(subject: Manifest, documents: readonly Manifest[], scenario: Scenario): Release {
  return new Play(subject, catalogOf(documents), scenario).run();
}

class Play {
  private readonly cluster: SimulatedCluster;
  private readonly stage: Stage;
  private readonly measured = new Set<string>();
  private readonly plugins = new Set<string>();
  private readonly assumptions = new Set<string>();
  private injections: { readonly at: Moment; readonly name: string; readonly changes: Json }[];
  private lastPlan?: Plan;
  private promoteAt?: number;
  private outageEndsAt = -Infinity;
  private hasMetOutage = false;

  constructor(
    private readonly subject: Manifest,
    documents: Catalog<Manifest>,
    private readonly scenario: Scenario,
  ) {
    const { abortAt, scale } = scenario;
    this.cluster = new SimulatedCluster({
      startAt: Date.UTC(2030, 0),
      startUp: pod => startUpOf(pod, scenario),
    });
    this.stage = new Stage(this.cluster.server, subject, documents);
    this.injections = [
      ...(scale
        ? [{ at: scale.at, name: `scale to ${scale.to}`, changes: { spec: { replicas: scale.to } } }]
        : []),
      ...(abortAt ? [{ at: abortAt, name: 'abort', changes: { status: { abort: true } } }] : []),
    ];
    const { controller, server, workloads } = this.cluster;
    this.cluster.onRest = () => {
      server.forgetHistory();
    };
    controller.beforeSending = () => {
      if (workloads.podsMade > MAX_PODS_MADE) throw new Refused(subject, [TOO_MANY_PODS]);
    };
    controller.onPlan = (plan, { reconciler }) => {
      if (reconciler.kind.resource === ROLLOUTS) this.lastPlan = plan;
    };
    controller.provider = (measure, now) => {
      const times = { startedAt: now, finishedAt: now + MEASUREMENT_MS };
      const verdict = assumedVerdict(measure);
      if (verdict) this.assumptions.add(verdict.note);
      if (verdict && now < verdict.at) return { phase: 'Running', resumeAt: verdict.at, ...times };
      if (now >= this.outageEndsAt)
        return { phase: this.passes(measure.metric.name) ? 'Successful' : 'Failed', ...times };
      this.hasMetOutage = true;
      return { phase: 'Error', message: 'simulated outage of the metrics', ...times };
    };
    controller.stepPlugin = ({ plugin }, now) => {
      this.plugins.add(plugin);
      return { phase: 'Successful', startedAt: now, finishedAt: now + MEASUREMENT_MS };
    };
    workloads.jobs = ({ metadata }) => ({
      afterMs: JOB_MS,
      type: this.passes(metadata.annotations?.[RUN_METRIC] ?? '') ? 'Complete' : 'Failed',
    });
  }

  run(): Release {
    const { cluster, stage, subject } = this;
    const holder = stage.set(cluster.now, this.scenario.scale?.to);
    if (holder) this.deployOld(holder);
    this.outageEndsAt = cluster.now + (this.scenario.outageMs ?? -Infinity);
    const timeline = new Timeline(cluster, stage.target, stage.statefulSet);
    const replicas = timeline.peakPods;
    if (holder) {
      timeline.record();
      this.markOld(holder, null);
      cluster.server.update(stage.target, { spec: { paused: valueAt(subject.object, ['spec', 'paused']) } });
    } else this.injections = [];

    const { endedMs, isCutShort } = this.follow(timeline);
    const { phase = 'Pending', message } = timeline.status;
    const heldAtZero = this.lastPlan && firedRule(this.lastPlan, 'hold-at-zero');
    const isEndless = phase === 'Progressing' && valueAt(timeline.status, ['canary', 'currentExperiment']);
    return {
      kind: subject.kind,
      name: stage.target.name,
      strategy: holder && (timeline.spec.strategy?.blueGreen ? 'blueGreen' : 'canary'),
      stepCount: holder && timeline.spec.strategy?.canary?.steps?.length,
      phase,
      message,
      durationSeconds: Math.round(endedMs / SECOND),
      replicas,
      peakPods: timeline.peakPods,
      lowestAvailable: timeline.lowestAvailable,
      standIns: stage.standIns.map(({ resource, name }) => `${resource.kind} ${name}`),
      versionedConfig: stage.versionedConfig.length > 0 ? stage.versionedConfig : undefined,
      hooks: timeline.hooks.length > 0 ? timeline.hooks : undefined,
      warnings: [
        ...(this.annotationOf('first-deploy')
          ? ['its first-deploy hook is not played, as this is an update']
          : []),
        ...(this.isMember
          ? [
              'it is played without its group: the other members are assumed to get the same release, to keep pace and not to abort',
            ]
          : []),
        ...(isCutShort ? [`stopped after ${MAX_INSTANTS} events`] : []),
        ...(heldAtZero ? [`the update is held: ${heldAtZero.reason}`] : []),
        ...(isEndless && !isCutShort ? ['its experiment never ends: `lint` says why'] : []),
        ...[...this.plugins].map(
          name => `plugin "${name}" was not run: it is assumed to succeed, in a second`,
        ),
        ...this.assumptions,
        ...stage.statefulNotes,
        ...stage.nearMisses,
        ...stage.idleHpas,
        ...this.unusedOptions(timeline),
      ],
      steps: timeline.steps,
      timeline: timeline.frames,
    };
  }

  private deployOld(holder: Target): void {
    const { cluster, stage } = this;
    this.markOld(holder, 'true');
    // A member whose peers keep pace moves as it would alone.
    if (this.isMember)
      cluster.server.update(stage.target, { metadata: { annotations: { [GROUP]: null, [RELEASE]: null } } });
    // The old revision's hooks are no part of this release.
    const hooks = HOOKS.filter(hook => this.annotationOf(hook));
    const annotate = (valueOf: (hook: Hook) => unknown) => {
      const annotations = Object.fromEntries(hooks.map(hook => [HOOK_SETTINGS[hook], valueOf(hook)]));
      if (hooks.length > 0) cluster.server.update(stage.target, { metadata: { annotations } });
    };
    annotate(() => null);
    cluster.server.update(stage.target, { spec: { paused: null, restartAt: null } });
    cluster.settle();
    for (let next = cluster.nextEventAt(); next !== undefined; next = cluster.nextEventAt())
      cluster.run(next - cluster.now);
    annotate(hook => this.annotationOf(hook));
  }

  private get isMember(): boolean {
    return valueAt(this.subject.object, ['metadata', 'annotations', GROUP]) !== undefined;
  }

  private annotationOf(hook: Hook): unknown {
    return valueAt(this.subject.object, ['metadata', 'annotations', HOOK_SETTINGS[hook]]);
  }

  /** The hook whose unfinished run has this metric. */
  private hookWith(metric: string): string | undefined {
    const run = this.cluster.server
      .list(ANALYSIS_RUNS)
      .find(
        each =>
          each.metadata.labels?.[HOOK_LABEL] &&
          !FINAL_PHASES.includes(String(valueAt(each, ['status', 'phase']))) &&
          [valueAt(each, ['spec', 'metrics'])].flat().some(own => valueAt(own, ['name']) === metric),
      );
    return run?.metadata.labels?.[HOOK_LABEL];
  }

  private markOld(holder: Target, value: string | null): void {
    const template = { metadata: { annotations: { [OLD]: value } } };
    this.cluster.server.update(
      holder,
      holder.resource === POD_TEMPLATES ? { template } : { spec: { template } },
    );
  }

  /** Moves the clock from one event to the next, until nothing more would happen. */
  private follow(timeline: Timeline): { endedMs: number; isCutShort: boolean } {
    const { cluster } = this;
    let endedMs: number | undefined;
    for (let instants = 0; instants < MAX_INSTANTS; instants++) {
      cluster.settle();
      timeline.record();
      const { phase = '', abort } = timeline.status;
      if (FINAL_PHASES.includes(phase)) endedMs ??= timeline.elapsedMs;
      else endedMs = undefined;
      if (this.inject(timeline) || this.actAsPerson(timeline)) continue;

      const timers = this.injections.map(({ at }) =>
        typeof at === 'object' && 'ms' in at && phase !== 'Healthy'
          ? cluster.now + at.ms - timeline.elapsedMs
          : undefined,
      );
      // A background analysis goes on measuring an update that has timed out for good.
      const isStuck = phase === 'Degraded' && !abort && cluster.workloads.nextChangeAt() === undefined;
      const next = earliest(isStuck ? undefined : cluster.nextEventAt(), this.promoteAt, ...timers);
      if (next === undefined) return { endedMs: endedMs ?? timeline.elapsedMs, isCutShort: false };
      cluster.now = next;
    }
    return { endedMs: timeline.elapsedMs, isCutShort: true };
  }

  private inject(timeline: Timeline): boolean {
    const { phase, currentStepIndex = -1 } = timeline.status;
    const isDue = (at: Moment) =>
      at === 'pause'
        ? phase === 'Paused'
        : 'ms' in at
          ? at.ms <= timeline.elapsedMs
          : currentStepIndex + 1 >= at.step;
    const injection = this.injections.find(({ at }) => isDue(at));
    if (!injection || phase === 'Healthy') return false;
    this.injections = this.injections.filter(other => other !== injection);
    timeline.record({ injected: injection.name });
    const { target, statefulSet = target } = this.stage;
    // A StatefulSet has its own size.
    this.cluster.server.update(injection.changes.spec ? statefulSet : target, injection.changes);
    return true;
  }

  /** Ends a wait for which the rules have set no time. */
  private actAsPerson(timeline: Timeline): boolean {
    const { cluster, lastPlan, scenario } = this;
    const hold = (['hold-paused', 'hold-inconclusive', 'hold-pause', 'hold-preview'] as const)
      .map(rule => lastPlan && firedRule(lastPlan, rule))
      .find(Boolean);
    // To measure again is of use only after an outage, once that is over.
    const isUnmeasured = lastPlan && firedRule(lastPlan, 'hold-inconclusive');
    const from = !isUnmeasured
      ? cluster.now
      : readUnmeasured(timeline.status)
        ? Math.max(cluster.now, this.outageEndsAt)
        : Infinity;
    if (!hold || from === Infinity || hold.wakeAt !== undefined || timeline.status.phase !== 'Paused') {
      this.promoteAt = undefined;
      return false;
    }
    this.promoteAt ??= from + (scenario.promoteAfterMs ?? 0);
    if (this.promoteAt > cluster.now) return false;
    this.promoteAt = undefined;
    timeline.record({ person: 'promote' });
    const changes = timeline.spec.paused ? { spec: { paused: null } } : { status: { pauseConditions: null } };
    cluster.server.update(this.stage.target, changes);
    return true;
  }

  private passes(metric: string): boolean {
    const { failAnalysis, failHook } = this.scenario;
    const hook = HOOKS.some(each => this.annotationOf(each)) ? this.hookWith(metric) : undefined;
    if (!hook || failAnalysis !== true) this.measured.add(metric);
    return failAnalysis !== metric && (hook ? hook !== failHook : failAnalysis !== true);
  }

  private unusedOptions({ hooks }: Timeline): string[] {
    const { failAnalysis, failHook } = this.scenario;
    const wasMeasured =
      failAnalysis === true ? this.measured.size > 0 : !failAnalysis || this.measured.has(failAnalysis);
    const others = this.measured.size > 0 ? ` (measured: ${[...this.measured].join(', ')})` : '';
    return [
      ...this.injections.map(({ name }) => `the release ended before the moment to ${name}`),
      ...(failHook && !hooks.some(({ hook }) => hook === failHook)
        ? [`no ${failHook} hook ran, so none failed`]
        : []),
      ...(this.scenario.outageMs !== undefined && !this.hasMetOutage
        ? ['no metric was queried during the outage']
        : []),
      ...(wasMeasured ? [] : [`there was no such measurement to fail${others}`]),
    ];
  }
}
