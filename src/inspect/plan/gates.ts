/** What an edit takes from the checks that an update must pass. */
import * as E from 'fp-ts/lib/Either.js';
import { COMPARE } from '../../api/comparison.js';
import { sameJson } from '../../api/json.js';
import { withWorkload } from '../../api/kinds/workload.js';
import type { Metric, RolloutAnalysis } from '../../api/schema/analysis.js';
import { isObject } from '../../api/schema/codec.js';
import type { CanaryStep, RolloutSpec } from '../../api/schema/rollout.js';
import { parseDuration, SECOND } from '../../api/time.js';
import { standInsFor } from '../../reconcile/analysis/arguments.js';
import { analysisBudget } from '../../reconcile/analysis/effort.js';
import { CONDITIONS } from '../../reconcile/analysis/judge.js';
import { metricsOf, type RunMetric } from '../../reconcile/analysis/metrics.js';
import { runSpecFrom } from '../../reconcile/analysis/templates.js';
import { analysesOfStep, argumentsUpFront } from '../../reconcile/rollout/world/analyses.js';
import { pauseLength } from '../../reconcile/rollout/world/strategy.js';
import type { World } from '../../reconcile/rollout/world/world.js';
import { maxWeightOf } from '../../routers/common/router.js';
import { valueAt } from '../../simulation/json.js';
import { percent, settingsOf } from '../comparison.js';

export interface GateChange {
  readonly text: string;
  /** Otherwise it cannot be told whether the gate is looser or tighter. */
  readonly isLooser: boolean;
}

const looser = (holds: boolean, text: string): GateChange[] => (holds ? [{ text, isLooser: true }] : []);
const unclear = (holds: boolean, text: string): GateChange[] => (holds ? [{ text, isLooser: false }] : []);

export function gateChanges(before: World, after: World): GateChange[] {
  const [earlier, later] = [measuredIn(before), measuredIn(after)];
  const [old, fresh] = [namesOfRelease(before), namesOfRelease(after)];
  const isVersion: IsVersion = (from, to) => old.has(from) && fresh.has(to) && !old.has(to);
  const found = [
    ...strategyChanges(before.spec, after.spec),
    ...pauseMoves(before.spec, after.spec),
    ...pluginChanges(before.spec, after.spec),
    ...[...earlier].flatMap(([title, uses]) => useChanges(title, uses, later.get(title) ?? [], isVersion)),
  ];
  return [...new Map(found.map(each => [each.text, each])).values()];
}

/** Whether an argument only goes from one release's name to the next one's. */
type IsVersion = (from: unknown, to: unknown) => boolean;

/** Its labels, its images and their tags. */
function namesOfRelease({ rollout, template }: World): Set<unknown> {
  const containers = valueAt(template?.pods, ['spec', 'containers']);
  const images = (Array.isArray(containers) ? containers : []).map(each => String(valueAt(each, ['image'])));
  return new Set([
    ...[rollout.metadata.labels, template?.pods.metadata?.labels ?? {}].flatMap(Object.values<string>),
    ...images.flatMap(image => [image, ...image.split(/[:@]/)]),
  ]);
}

const stepsIn = ({ strategy }: RolloutSpec): readonly CanaryStep[] => strategy?.canary?.steps ?? [];
const sum = (numbers: readonly number[]) => numbers.reduce((total, each) => total + each, 0);

/** The canary's share, in percent, once each step is reached. */
function weightsOf(spec: RolloutSpec): number[] {
  const whole = maxWeightOf(spec.strategy?.canary ?? {});
  let weight = 0;
  return stepsIn(spec).map(({ setWeight = weight }) => ((weight = setWeight) * 100) / whole);
}

/** The same pauses protect less if more traffic has moved before them. */
function pauseMoves(before: RolloutSpec, after: RolloutSpec): GateChange[] {
  const move = (what: string, counts: (pause: NonNullable<CanaryStep['pause']>) => boolean) => {
    const [was = [], is = []] = [before, after].map(spec => {
      const weights = weightsOf(spec);
      return stepsIn(spec).flatMap(({ pause }, index) =>
        pause && counts(pause) ? (weights[index] ?? 0) : [],
      );
    });
    const at = was.findIndex((weight, index) => (is[index] ?? 0) > weight);
    return looser(at >= 0, `${what} comes at weight ${is[at] ?? 0}, not ${was[at] ?? 0}`);
  };
  const open = move('a pause that waits for a person', pause => pauseLength(pause) === Infinity);
  return open.length > 0 ? open : move('a pause', () => true);
}

/** What a plugin makes of its config is not known, and the config may hold a secret. */
function pluginChanges(before: RolloutSpec, after: RolloutSpec): GateChange[] {
  const [earlier = [], later = []] = [before, after].map(spec => {
    const weights = weightsOf(spec);
    return stepsIn(spec).flatMap(({ plugin }, index) =>
      plugin ? { ...plugin, weight: weights[index] ?? 0 } : [],
    );
  });
  return [...new Set(earlier.map(({ name }) => name))].flatMap(name => {
    const title = `plugin "${name}"`;
    const [was = [], is = []] = [earlier, later].map(steps => steps.filter(step => step.name === name));
    if (is.length === 0) return looser(true, `${title} is no longer run`);
    if (is.length < was.length)
      return looser(true, `${title}: steps that run it: ${was.length} -> ${is.length}`);
    return was.flatMap(({ config, weight }) => {
      const same = is.filter(step => sameJson(step.config, config));
      const [lowest = 0] = same.map(step => step.weight).sort((a, b) => a - b);
      return [
        ...unclear(same.length === 0, `${title}: its config changes`),
        ...looser(lowest > weight, `${title}: it runs at weight ${lowest}, not ${weight}`),
      ];
    });
  });
}

function waitsOf(spec: RolloutSpec) {
  const { blueGreen } = spec.strategy ?? {};
  const pauses = stepsIn(spec).flatMap(({ pause }) => (pause ? [pauseLength(pause) ?? 0] : []));
  if (blueGreen)
    pauses.push(
      blueGreen.autoPromotionEnabled === false ? Infinity : (blueGreen.autoPromotionSeconds ?? 0) * SECOND,
    );
  const experiments = stepsIn(spec).flatMap(({ experiment }) => experiment ?? []);
  return {
    open: pauses.filter(length => length === Infinity).length,
    timed: sum(pauses.filter(length => length < Infinity)) / SECOND,
    experiments: experiments.length,
    experimenting: sum(experiments.map(({ duration = '' }) => parseDuration(duration) ?? 0)) / SECOND,
    required: experiments.flatMap(({ analyses = [] }) => analyses).filter(each => each.requiredForCompletion)
      .length,
    window: spec.rollbackWindow?.revisions ?? 0,
  };
}

function strategyChanges(before: RolloutSpec, after: RolloutSpec): GateChange[] {
  const [was, is] = [waitsOf(before), waitsOf(after)];
  const fewer = (key: keyof typeof was, what: string, unit = '') =>
    looser(is[key] < was[key], `${what}: ${was[key]}${unit} -> ${is[key]}${unit}`);
  const [from = 0, to = 0] = [before, after].map(({ strategy }) => strategy?.canary?.analysis?.startingStep);
  return [
    ...fewer('open', 'pauses that wait for a person'),
    // A timed pause that now waits for a person is no loss.
    ...(is.open > was.open ? [] : fewer('timed', 'time in timed pauses', 's')),
    ...fewer('experiments', 'experiment steps'),
    ...(is.experiments < was.experiments
      ? []
      : [
          ...(is.required > was.required ? [] : fewer('experimenting', 'duration of experiments', 's')),
          ...fewer('required', 'analyses that an experiment waits for'),
        ]),
    ...looser(
      before.strategy?.canary?.analysis !== undefined && to > from,
      `background analysis starts later: startingStep ${from} -> ${to}`,
    ),
    ...looser(
      is.window > was.window,
      `revisions to which a rollback skips the gates: ${was.window} -> ${is.window}`,
    ),
    ...looser(
      before.progressDeadlineAbort === true && !after.progressDeadlineAbort,
      'an update that misses its progress deadline is no longer aborted',
    ),
  ];
}

/** One run of a metric. */
interface Use {
  readonly metric: RunMetric;
  /** The canary's weight at its step. */
  readonly weight: number;
  /** Of the arguments in its provider: each one's value, or where that comes from. */
  readonly args: Readonly<Record<string, unknown>>;
}

/** By a title that outlasts a move to another step or template. A dry run is no gate. */
function measuredIn({ rollout, spec, observed }: World): Map<string, Use[]> {
  const uses = new Map<string, Use[]>();
  const budget = analysisBudget();
  const add = (place: string, analysis: RolloutAnalysis | undefined, weight = 0) => {
    if (!analysis?.templates?.length) return;
    const run = E.flatMap(argumentsUpFront(withWorkload(rollout, observed.workload), analysis.args), args =>
      runSpecFrom(observed.templates, analysis.templates ?? [], args, analysis, budget),
    );
    const sources = new Map<string, unknown>([
      ...(E.isRight(run) ? (run.right.args ?? []) : []).map(
        ({ name, value, valueFrom }) => [name, valueFrom ?? value] as const,
      ),
      ...(analysis.args ?? []).flatMap(({ name, valueFrom }) =>
        valueFrom ? [[name, valueFrom] as const] : [],
      ),
    ]);
    for (const metric of E.getOrElse((): RunMetric[] => [])(E.flatMap(run, metricsOf))) {
      const title = `metric "${metric.written.name}" ${place}`;
      if (!uses.has(title)) uses.set(title, []);
      const used = standInsFor({ name: '', provider: askedBy(metric) }, []);
      const args = Object.fromEntries(used.map(({ name }) => [name, sources.get(name)]));
      uses.get(title)?.push({ metric, weight, args });
    }
  };
  const { canary, blueGreen } = spec.strategy ?? {};
  const weights = weightsOf(spec);
  add('in the background', canary?.analysis, weights[(canary?.analysis?.startingStep ?? 0) - 1]);
  add('before the promotion', blueGreen?.prePromotionAnalysis);
  add('after the promotion', blueGreen?.postPromotionAnalysis);
  for (const [index, step] of stepsIn(spec).entries()) {
    // An experiment's dry runs are named once, for all of its analyses.
    const dry = step.experiment?.dryRun;
    for (const analysis of analysesOfStep(step))
      add('in the steps', dry ? { ...analysis, dryRun: dry } : analysis, weights[index]);
  }
  return uses;
}

function useChanges(
  title: string,
  before: readonly Use[],
  after: readonly Use[],
  isVersion: IsVersion,
): GateChange[] {
  const counting = (uses: readonly Use[]) => uses.filter(({ metric }) => !metric.dryRun);
  const [was, is] = [counting(before), counting(after)];
  if (was.length > 0 && is.length === 0)
    return looser(true, `${title} ${after.length > 0 ? 'becomes a dry run' : 'is no longer measured'}`);
  if (is.length < was.length) return looser(true, `${title}: runs that count: ${was.length} -> ${is.length}`);
  // Runs that were added may stand anywhere, so those that are unchanged are set aside first.
  const textOf = ({ metric, weight }: Use) => JSON.stringify([metric.resolved, weight]);
  const others = (uses: Use[], than: Use[]) => {
    const same = new Set(than.map(textOf));
    return is.length > was.length ? uses.filter(use => !same.has(textOf(use))) : uses;
  };
  const later = others(is, was);
  return others(was, is)
    .flatMap((use, index) => metricChanges(use, later[index] ?? use, isVersion))
    .map(each => ({ ...each, text: `${title}: ${each.text}` }));
}

function metricChanges(
  { metric: was, ...from }: Use,
  { metric: is, ...to }: Use,
  isVersion: IsVersion,
): GateChange[] {
  const limitOf = (limit: number) => (limit < 0 ? Infinity : limit);
  const moved = (field: string, a: number, b: number, unit = '') =>
    `${field} ${[a, b].map(each => (each === Infinity ? 'no limit' : `${each}${unit}`)).join(' -> ')}`;
  const [passes, passesNow] = [was.consecutiveSuccessLimit, is.consecutiveSuccessLimit];
  const [interval = 0, intervalNow = 0] = [was.interval, is.interval];
  return [
    ...(['failureLimit', 'inconclusiveLimit', 'consecutiveErrorLimit'] as const).flatMap(field => {
      const [a, b] = [limitOf(was[field]), limitOf(is[field])];
      return looser(b > a, moved(field, a, b));
    }),
    ...looser(is.count < was.count, moved('count', was.count, is.count)),
    ...looser(passesNow < passes, moved('consecutiveSuccessLimit', passes, passesNow)),
    ...looser(
      passes === 0 && passesNow > 0 && passesNow < was.count,
      `it ends after ${passesNow} good in a row`,
    ),
    // With a count, a shorter interval ends the watch sooner. Without one, a longer interval measures less.
    ...looser(
      is.count === was.count &&
        is.count > 1 &&
        (is.count === Infinity ? intervalNow > interval : intervalNow < interval),
      moved('interval', interval / SECOND, intervalNow / SECOND, 's'),
    ),
    ...looser(
      is.initialDelay < was.initialDelay,
      moved('initialDelay', was.initialDelay / SECOND, is.initialDelay / SECOND, 's'),
    ),
    ...looser(to.weight > from.weight, `it runs at weight ${to.weight}, not ${from.weight}`),
    ...CONDITIONS.flatMap(field => conditionChanges(field, was.resolved[field], is.resolved[field])),
    ...looser(
      Boolean(was.written.successCondition && !was.written.failureCondition && is.written.failureCondition),
      'with a failureCondition, a miss of its successCondition is only inconclusive',
    ),
    ...comparisonChanges(was, is),
    ...(sameJson(askedBy(was), askedBy(is))
      ? Object.entries(from.args).flatMap(([name, value]) =>
          unclear(
            !sameJson(value, to.args[name]) && !isVersion(value, to.args[name]),
            `the argument "${name}" of its query changes`,
          ),
        )
      : unclear(true, 'its query or provider changes')),
  ];
}

/** A metric's provider, without the settings by which a comparison judges the answers. */
function askedBy({ written: { provider } }: RunMetric): Metric['provider'] {
  const written = provider.plugin?.[COMPARE];
  if (!isObject(written)) return provider;
  const { tolerate, floor, timeout, every, ...asked } = written;
  return { plugin: { [COMPARE]: asked } };
}

/** Its bound on a wrong pass holds however long and often it looks, so `timeout` and `every` loosen nothing. */
function comparisonChanges(before: RunMetric, after: RunMetric): GateChange[] {
  const [was, is] = [settingsOf(before.resolved), settingsOf(after.resolved)];
  if (!was || !is) return [];
  const [floor = 0, floorNow = 0] = [was.floor, is.floor];
  return [
    ...looser(is.tolerate > was.tolerate, `tolerate ${was.tolerate} -> ${is.tolerate}`),
    ...looser(floorNow > floor, `floor ${floor ? percent(floor) : 'none'} -> ${percent(floorNow)}`),
  ];
}

/** A number that ends a comparison. */
const BOUND = /(?<=[<>]=?)\s*(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)(?=\s*(?:$|[)}]|&&|\|\||and\b|or\b))/;
/** Any of these may turn a comparison's meaning round. */
const INVERTING = /!(?!=)|\?|\b(not|none|one|filter|count|if|let|true|false)\b|["'`]/;

/** It quotes only bounds, as the rest may hold the value of an argument. */
function conditionChanges(field: (typeof CONDITIONS)[number], before = '', after = ''): GateChange[] {
  const squeezed = (text: string) => text.replace(/\s/g, '');
  if (!before || squeezed(before) === squeezed(after)) return [];
  if (!after) return looser(true, `its ${field} is removed`);
  // Text and bounds take turns.
  const [was, is] = [before.split(BOUND), after.split(BOUND)];
  const isSameForm =
    was.length === is.length &&
    was.every((part, i) => i % 2 === 1 || squeezed(part) === squeezed(is[i] ?? ''));
  if (!isSameForm || INVERTING.test(before)) return unclear(true, `its ${field} changes`);
  return was.flatMap((bound, i) => {
    const [operator = ''] = /[<>]=?$/.exec(was[i - 1] ?? '') ?? [];
    const rise = Number(is[i]) - Number(bound);
    if (i % 2 === 0 || rise === 0) return [];
    const holdsMoreOften = operator.startsWith('<') === rise > 0;
    return looser(
      holdsMoreOften === (field === 'successCondition'),
      `${field} ${operator} ${bound} becomes ${operator} ${is[i] ?? ''}`,
    );
  });
}
