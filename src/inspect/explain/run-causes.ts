import { AnalysisRuns, type AnalysisRun } from '../../api/kinds/analysis.js';
import type { Experiment } from '../../api/kinds/experiment.js';
import { ReplicaSets } from '../../api/kinds/replica-set.js';
import { childrenOf } from '../../api/object.js';
import { ANALYSIS_RUNS, EXPERIMENTS } from '../../api/resources.js';
import type { Measurement, MetricResult } from '../../api/schema/analysis.js';
import { parseTime } from '../../api/time.js';
import { earliest, wakeTimeOf } from '../../dsl/rule.js';
import { analysisRunReconciler } from '../../reconcile/analysis/index.js';
import { experimentReconciler } from '../../reconcile/experiment/index.js';
import type { Run } from '../../reconcile/rollout/world/runs.js';
import type { World } from '../../reconcile/rollout/world/world.js';
import { conditionTexts, metricProgress, metricText, shortValue, tallyText } from '../gates.js';
import { jobCauses, shortfallCauses } from './pod-causes.js';
import type { Replay } from './replay.js';

/** What an AnalysisRun or an Experiment has found so far, and when it looks again. */
export interface Findings {
  readonly causes: readonly string[];
  readonly wakeAt?: number;
}

const NO_MEMORY = { replies: {}, failures: {} };

export function runFindings(replay: Replay, w: World, run: Run): Findings {
  const named = ({ metadata }: AnalysisRun | Experiment) => metadata.uid === run.metadata.uid;
  const analysis = run.resource === ANALYSIS_RUNS && w.observed.analysisRuns.find(named);
  if (analysis) return analysisFindings(replay, analysis, w.now);
  const experiment = w.observed.experiments.find(named);
  return experiment ? experimentFindings(replay, experiment, w.now) : { causes: [] };
}

function analysisFindings(replay: Replay, run: AnalysisRun, now: number): Findings {
  const { metricResults = [], message } = run.status ?? {};
  const counted = metricResults.filter(({ dryRun, phase }) => !dryRun && phase !== 'Successful');
  // Once one metric has ended the run, the others were only cut short.
  const decisive = counted.filter(({ phase }) => phase === run.status?.phase);
  const causes = (decisive.length > 0 ? decisive : counted).flatMap(result =>
    metricCauses(replay, run, result),
  );
  const reconciler = analysisRunReconciler();
  const { trace } = reconciler.reconcile(reconciler.observe(replay, run.metadata, NO_MEMORY), now);
  // A Job ends when it ends. The look at its pods is always the same time from now.
  const wakeAt = wakeTimeOf(trace.filter(({ rule }) => rule !== 'await-job'));
  return { causes: causes.length === 0 && message ? [message] : causes, wakeAt };
}

function metricCauses(replay: Replay, run: AnalysisRun, result: MetricResult): string[] {
  const { name, measurements = [] } = result;
  const metric = metricProgress(run, result);
  const subject = `metric "${name}"`;
  const last = measurements.at(-1);
  const { 'job-name': job, 'job-namespace': namespace = run.metadata.namespace } = last?.metadata ?? {};
  if (job && last?.phase === 'Running') {
    const isRemote = last.metadata?.['job-cluster'] !== undefined;
    const faults = isRemote ? [] : jobCauses(replay, namespace, job).map(({ cause }) => cause);
    // Only the controller's message tells of a Job that has no pod to blame.
    const causes = faults.length === 0 && last.message ? [last.message] : faults;
    const place = isRemote ? `, in namespace ${namespace} of the Jobs' cluster,` : '';
    return [`${subject}: Job ${job}${place} has not finished`, ...causes];
  }

  if (metric.comparison) return [metricText(metric)];
  const bad = measurements.findLast(({ phase }) => ['Failed', 'Error', 'Inconclusive'].includes(phase));
  const tally = tallyText(metric);
  if (last?.phase === 'Running' && last.message) return [`${subject} (${tally}): ${last.message}`];
  if (!bad) return [metricText(metric)];
  const facts = [describeMeasurement(bad), ...(bad.value ? conditionTexts(metric) : [])];
  return [`${subject} (${tally}): ${facts.join('; ')}`];
}

function describeMeasurement({ phase, value, message, metadata }: Measurement): string {
  const job = metadata?.['job-name'];
  const parts = [
    value && `measured ${shortValue(value)}`,
    job && `Job ${job} ${phase === 'Failed' ? 'failed' : 'gave no result'}`,
    message,
  ];
  return parts.filter(Boolean).join(': ') || phase;
}

function experimentFindings(replay: Replay, experiment: Experiment, now: number): Findings {
  const { namespace, name } = experiment.metadata;
  const children = childrenOf(EXPERIMENTS.kind, namespace, name);
  const all = replay.indexed(AnalysisRuns, children);
  // Once one analysis has failed, the others were only cut short.
  const failed = all.filter(({ status }) => status?.phase === 'Failed' || status?.phase === 'Error');
  const runs = (failed.length > 0 ? failed : all).map(run => {
    const { causes, wakeAt } = analysisFindings(replay, run, now);
    // Its analyses often share a template, and so the names of their metrics.
    const own = experiment.status?.analysisRuns?.find(each => each.analysisRun === run.metadata.name);
    return { causes: causes.map(cause => (own ? `analysis "${own.name}": ${cause}` : cause)), wakeAt };
  });
  const observed = experimentReconciler.observe(replay, { namespace, name }, NO_MEMORY);
  const causes = [
    experiment.status?.message ?? [],
    shortfallCauses(replay, replay.indexed(ReplicaSets, children)).map(({ cause }) => cause),
    runs.flatMap(run => run.causes),
  ].flat();
  const { wakeAt } = experimentReconciler.reconcile(observed, now);
  return { causes, wakeAt: earliest(wakeAt, ...runs.map(run => run.wakeAt)) };
}

export const startOf = ({ metadata }: Run): number | undefined => parseTime(metadata.creationTimestamp);
