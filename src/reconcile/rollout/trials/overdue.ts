import * as E from 'fp-ts/lib/Either.js';
import type { AnalysisRun } from '../../../api/kinds/analysis.js';
import { parseTime, SECOND } from '../../../api/time.js';
import { dueTimeOf, resultOf } from '../../analysis/language.js';
import { metricsUnderWay, type RunMetric } from '../../analysis/metrics.js';
import { isCompleted } from '../../analysis/phase.js';
import type { World } from '../world.js';
import { backgroundTrial } from './due.js';

/** With short intervals some measurement is always being taken, and a promotion must still find its moment. */
const LATE_AFTER_MS = 10 * SECOND;

function isOverdue(run: AnalysisRun, metric: RunMetric, now: number): boolean {
  const result = resultOf(run, metric.name);
  if (metric.dryRun || isCompleted(result?.phase)) return false;
  const last = result?.measurements?.at(-1);
  const startedAt = parseTime(run.status?.startedAt ?? run.metadata.creationTimestamp) ?? now;
  const dueAt = dueTimeOf(run, metric, startedAt) ?? Infinity;
  // An error is no measurement of the release, and nor is one that says why it cannot finish, such as a lack of data.
  const isOwed = last?.phase === 'Error' || (last?.phase === 'Running' && Boolean(last.message));
  return isOwed || dueAt + (last ? LATE_AFTER_MS : 0) <= now;
}

/** What the background analysis should have measured by now, and has not. */
export function overdueMeasurement(w: World): string | undefined {
  const { trial } = backgroundTrial(w) ?? {};
  const run = w.observed.analysisRuns.find(({ metadata }) => metadata.uid === trial?.metadata.uid);
  if (!run || trial?.outcome !== 'running' || trial.isEnding) return undefined;
  const metrics = E.getOrElse((): RunMetric[] => [])(metricsUnderWay(run.spec));
  const metric = metrics.find(each => isOverdue(run, each, w.now));
  return metric && `AnalysisRun ${run.metadata.name} is overdue with a measurement of "${metric.name}"`;
}
