/** How long a comparison takes depends on traffic, which no manifest tells. */
import * as E from 'fp-ts/lib/Either.js';
import { comparisonOf, isComparison } from '../../api/comparison.js';
import { SECOND } from '../../api/time.js';
import type { Measure } from '../../dsl/call.js';
import { metricsUnderWay } from '../../reconcile/analysis/metrics.js';

/** About what 100 requests a second need, with 0.5% of them bad and a tenth of them on the canary. */
const USUAL_MS = 5 * 60 * SECOND;

const lengthText = (ms: number) => (ms % (60 * SECOND) ? `${ms / SECOND}s` : `${ms / (60 * SECOND)}m`);

/** Undefined for any other metric. */
export function assumedVerdict({
  metric,
  args,
  runStartedAt,
}: Measure): { at: number; note: string } | undefined {
  if (!isComparison(metric)) return undefined;
  const metrics = metricsUnderWay({ metrics: [metric], args });
  const [own] = E.isRight(metrics) ? metrics.right : [];
  const settings = own && comparisonOf(own.resolved);
  if (!settings || E.isLeft(settings)) return undefined;
  const { everyMs, timeoutMs } = settings.right;
  const ms = Math.min(timeoutMs, Math.ceil(USUAL_MS / everyMs) * everyMs);
  return {
    at: runStartedAt + own.initialDelay + ms,
    note: `comparison "${own.name}" is assumed to decide in ${lengthText(ms)}: with little traffic, it times out after ${lengthText(timeoutMs)}`,
  };
}
