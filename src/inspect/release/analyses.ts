/** The current revision's analyses, with each metric ready to plot. */
import * as E from 'fp-ts/lib/Either.js';
import { HOOKS } from '../../api/hooks.js';
import type { AnalysisRun } from '../../api/kinds/analysis.js';
import { HOOK_LABEL } from '../../api/names.js';
import { EXPERIMENTS } from '../../api/resources.js';
import type { Measurement, Metric as MetricSpec, MetricResult } from '../../api/schema/analysis.js';
import { NEEDS_EVIDENCE } from '../../api/stored-texts.js';
import { clip } from '../../api/text.js';
import { parseTime } from '../../api/time.js';
import { Budget } from '../../expression/limits.js';
import {
  isMeasurementCutShort,
  isMetricCutShort,
  isRunCutShort,
} from '../../reconcile/analysis/cut-short.js';
import { ENOUGH_EVIDENCE, type Counts } from '../../reconcile/analysis/comparison.js';
import { metricsUnderWay } from '../../reconcile/analysis/metrics.js';
import { ANALYSIS_SLOTS } from '../../reconcile/rollout/world/runs.js';
import { passText, rateText, shareOfVerdict } from '../comparison.js';
import { metricProgress, tallyText, type MetricProgress } from '../gates.js';
import type { State } from '../screens/fleet.js';
import type { Analysis, MeasurementShown, Metric, Standing } from '../screens/release.js';
import { gaugeOf } from './gauge.js';
import { HOOK_TITLES } from './hook-stages.js';
import {
  asSentence,
  counted,
  firstOf,
  mapPart,
  shortText,
  SHOWN,
  together,
  valueOr,
  type Remarked,
} from './parts.js';
import { pointsOf } from './points.js';
import { currentAttempt, stepIndexIn, type Scene } from './scene.js';
import { plainly } from '../plain-words.js';

const STATES: Partial<Record<string, State>> = {
  Pending: { label: 'Not started', tone: 'idle' },
  Progressing: { label: 'Starting', tone: 'busy' },
  Running: { label: 'Running', tone: 'busy' },
  Successful: { label: 'Passed', tone: 'good' },
  Failed: { label: 'Failed', tone: 'bad' },
  Error: { label: 'Error', tone: 'bad' },
  Inconclusive: { label: 'Inconclusive', tone: 'waiting' },
};

export const phaseState = (phase = '', wasCutShort = false): State =>
  wasCutShort && ['Successful', 'Inconclusive'].includes(phase)
    ? { label: 'Stopped', tone: 'idle' }
    : (STATES[phase || 'Pending'] ?? { label: clip(phase, SHOWN.value), tone: 'idle' });

function textOf({ phase, value, message, metadata }: Measurement): string {
  const job = metadata?.['job-name'];
  const ending =
    { Successful: 'succeeded', Failed: 'failed', Running: 'is running' }[phase] ?? 'gave no result';
  const parts = [
    job && `Job ${job} ${ending}`,
    value && !message?.endsWith(`: ${value}`) && clip(value, SHOWN.value),
    message,
  ];
  return (
    clip(parts.filter(Boolean).join(': '), 2 * SHOWN.value) ||
    (phase === 'Running' ? 'Measuring' : 'No value')
  );
}

function conditionsOf(progress: MetricProgress, spec: MetricSpec | undefined): string[] {
  const { successCondition, failureCondition, failureLimit, dryRun } = progress;
  const oneLine = (source: string) => shortText(source.trim().replace(/\s+/g, ' '));
  return [
    successCondition && `Passes if ${oneLine(successCondition)}`,
    failureCondition && `Fails if ${oneLine(failureCondition)}`,
    progress.comparison && `Passes if ${passText(progress.comparison)}`,
    spec?.provider.job && 'Passes if its Job succeeds',
    spec?.provider.web && !successCondition && !failureCondition && 'Passes if its request succeeds',
    failureLimit ? `${counted(failureLimit, 'measurement')} may fail` : undefined,
    dryRun && 'A dry run, so it cannot stop the update',
  ].flatMap(text => (text ? [text] : []));
}

function standingOf({ comparison, measurements }: MetricProgress): Standing | undefined {
  if (!comparison?.evidence) return undefined;
  const { canary, baseline, toPass, toFail } = comparison.evidence;
  const rate = (side: string, counts: Counts) => ({
    side,
    text: `${rateText(counts)} (${counts.bad} of ${counts.total})`,
  });
  const way = (towards: string, evidence: number) => ({
    towards,
    share: shareOfVerdict(evidence),
    text: evidence < ENOUGH_EVIDENCE ? `${evidence} of ${ENOUGH_EVIDENCE}` : 'enough',
  });
  return {
    rates: [rate('Canary', canary), rate('Baseline', baseline)],
    evidence: [way('Evidence to pass', toPass), way('Evidence to fail', toFail)],
    timesOutAt: parseTime(comparison.timesOutAt),
    isWhole: measurements.at(-1)?.message?.startsWith(NEEDS_EVIDENCE) ? true : undefined,
  };
}

/** A plot has room for few series, so it keeps the highest and the lowest, one of which has decided. */
function thinned(points: readonly number[]): readonly number[] {
  if (points.length <= SHOWN.points) return points;
  const sorted = points.toSorted((a, b) => a - b);
  return [...sorted.slice(0, SHOWN.points / 2), ...sorted.slice(-SHOWN.points / 2)];
}

function metricOf(
  run: AnalysisRun,
  result: MetricResult,
  spec: MetricSpec | undefined,
  budget: Budget,
): Metric {
  const progress = metricProgress(run, result);
  const gauge = gaugeOf(spec ?? {}, budget);
  const kept = result.measurements?.slice(-SHOWN.measurements) ?? [];
  return {
    name: clip(result.name, SHOWN.value),
    state: phaseState(result.phase, isMetricCutShort(run, result)),
    isDryRun: progress.dryRun,
    tally: tallyText(progress),
    conditions: conditionsOf(progress, spec),
    thresholds: gauge.thresholds,
    standing: standingOf(progress),
    measurements: kept.map((each): MeasurementShown => ({
      at: parseTime(each.finishedAt ?? each.startedAt ?? run.metadata.creationTimestamp) ?? 0,
      state: phaseState(each.phase, isMeasurementCutShort(each)),
      points: thinned(pointsOf(spec, gauge, each, budget)),
      text: textOf(each),
    })),
  };
}

function purposeOf(scene: Scene, { metadata }: AnalysisRun): string {
  const { name, labels, controller } = metadata;
  const isOfExperiment = controller?.kind === EXPERIMENTS.kind;
  const index = stepIndexIn(scene, isOfExperiment ? controller.name : name);
  const step = index === undefined ? 'A step' : `Step ${index + 1}`;
  if (isOfExperiment) {
    const siblings = valueOr(scene.experiments, []).flatMap(({ status }) => status?.analysisRuns ?? []);
    const own = siblings.find(({ analysisRun }) => analysisRun === name)?.name;
    return `${step}, experiment${own ? `: ${clip(own, SHOWN.value)}` : ''}`;
  }
  const purposes: Partial<Record<string, string>> = {
    [ANALYSIS_SLOTS.background.type]: 'Background',
    [ANALYSIS_SLOTS.prePromotion.type]: 'Before promotion',
    [ANALYSIS_SLOTS.postPromotion.type]: 'After promotion',
  };
  const hook = HOOKS.find(each => each === labels[HOOK_LABEL]);
  return hook ? HOOK_TITLES[hook] : (purposes[labels['rollout-type'] ?? ''] ?? step);
}

/** A retry keeps the runs from before it, which would pass for its own. */
function earlierAttemptText(scene: Scene, { metadata }: AnalysisRun): string {
  const owner = scene.attempts.find(({ analysis }) =>
    analysis?.some(({ run, startedAt }) => run === metadata.name && startedAt === metadata.creationTimestamp),
  );
  return owner && owner !== currentAttempt(scene) ? ` (attempt ${owner.attempt ?? 1})` : '';
}

function analysisOf(scene: Scene, run: AnalysisRun): Analysis {
  const { phase, message, metricResults = [] } = run.status ?? {};
  const underWay = metricsUnderWay(run.spec);
  const specs = new Map(
    E.isRight(underWay) ? underWay.right.map(({ name, resolved }) => [name, resolved]) : [],
  );
  const results = new Map(metricResults.map(result => [result.name, result]));
  const all = [...new Set([...specs.keys(), ...results.keys()])].map(
    (name): MetricResult => results.get(name) ?? { name, phase: 'Pending' },
  );
  // Of too many, those that did not pass are the ones to see.
  const rank = ({ phase }: MetricResult) => -['waiting', 'bad'].indexOf(phaseState(phase).tone);
  const shown =
    all.length > SHOWN.metrics ? all.toSorted((a, b) => rank(a) - rank(b)).slice(0, SHOWN.metrics) : all;
  // One for the whole run, as its conditions are anyone's text and this process serves everyone.
  const budget = new Budget();
  return {
    name: run.metadata.name,
    purpose: purposeOf(scene, run) + earlierAttemptText(scene, run),
    state: phaseState(phase, isRunCutShort(run)),
    message: together(
      // That of an open run only repeats what one of its metrics says.
      message &&
        !isRunCutShort(run) &&
        !(phase === 'Running' && message.startsWith('Metric "')) &&
        asSentence(plainly(message)),
      shown.length < all.length && `These are ${shown.length} of its ${all.length} metrics.`,
    ),
    metrics: shown.map(result => metricOf(run, result, specs.get(result.name), budget)),
  };
}

export function analysesOf(scene: Scene): Remarked<readonly Analysis[]> {
  const { part, remark } = firstOf(scene.runs, SHOWN.analyses, count => `the newest ${count} analyses`);
  return { part: mapPart(part, runs => runs.map(run => analysisOf(scene, run))), remark };
}
