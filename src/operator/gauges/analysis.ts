import * as E from 'fp-ts/lib/Either.js';
import { isComparison } from '../../api/comparison.js';
import {
  AnalysisRuns,
  type AnalysisRun,
  AnalysisTemplates,
  ClusterAnalysisTemplates,
} from '../../api/kinds/analysis.js';
import { Experiments } from '../../api/kinds/experiment.js';
import type { Metric } from '../../api/schema/analysis.js';
import { resultOf } from '../../reconcile/analysis/language.js';
import { metricsUnderWay, providersOf } from '../../reconcile/analysis/metrics.js';
import { gaugesOver, perPhase } from './gauge.js';

const PHASES = ['Pending', 'Running', 'Successful', 'Failed', 'Error', 'Inconclusive'];
/** Argo Rollouts' label for a provider is its field with a capital, but for these. */
const TYPES = new Map([
  ['skywalking', 'skywalking'],
  ['plugin', 'RPCPlugin'],
]);

function labelsOf(metric: Metric) {
  const [field = 'Unknown Provider'] = isComparison(metric) ? ['compare'] : providersOf(metric);
  return { metric: metric.name, type: TYPES.get(field) ?? field.charAt(0).toUpperCase() + field.slice(1) };
}

const phaseOf = (status?: { readonly phase?: string }): string => status?.phase || 'Pending';

function isDryRun({ spec }: AnalysisRun, index: number): boolean {
  const metrics = spec.dryRun && metricsUnderWay(spec);
  return metrics !== undefined && E.isRight(metrics) && metrics.right[index]?.dryRun === true;
}

const run = gaugesOver(AnalysisRuns);
const template = gaugesOver(AnalysisTemplates, ClusterAnalysisTemplates);
const experiment = gaugesOver(Experiments);

export const ANALYSIS_GAUGES = [
  run('analysis_run_info', "An AnalysisRun's phase.", ({ status }) => [[{ phase: phaseOf(status) }, 1]]),
  run('analysis_run_phase', "1 for an AnalysisRun's phase.", ({ status }) =>
    perPhase(PHASES, phaseOf(status)),
  ),
  run('analysis_run_metric_type', "A metric's provider.", ({ spec }) =>
    spec.metrics.map(metric => [labelsOf(metric), 1]),
  ),
  run('analysis_run_metric_phase', "1 for a metric's phase.", each =>
    each.spec.metrics.flatMap((metric, index) => {
      const result = resultOf(each, metric.name);
      const dryRun = result?.dryRun ?? isDryRun(each, index);
      return perPhase(PHASES, phaseOf(result), { ...labelsOf(metric), dry_run: String(dryRun) });
    }),
  ),
  template('analysis_template_info', 'A template, cluster-wide if it has no namespace.', () => [[{}, 1]]),
  template('analysis_template_metric_info', "A template's metrics.", ({ spec }) =>
    (spec.metrics ?? []).map(metric => [labelsOf(metric), 1]),
  ),
  experiment('experiment_info', "An Experiment's phase.", ({ status }) => [[{ phase: phaseOf(status) }, 1]]),
  experiment('experiment_phase', "1 for an Experiment's phase.", ({ status }) =>
    perPhase(PHASES, phaseOf(status)),
  ),
];
