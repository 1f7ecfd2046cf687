/** Keeps a run well inside the 1.5 MiB that etcd allows an object. */
import type { AnalysisRun } from '../../api/kinds/analysis.js';
import type { AnalysisRunStatus, Measurement, MetricResult } from '../../api/schema/analysis.js';
import type { Failure } from '../../dsl/action.js';
import { memoize } from '../../dsl/memoize.js';
import { isCompleted } from './phase.js';

export const KIB = 1024;
const MAX_RUN = 1024 * KIB;
const MAX_RESULTS = 512 * KIB;
/** What the results get however large the spec is. */
const MIN_RESULTS = 32 * KIB;
/** In characters. */
const MAX_MESSAGE = 4096;
const TEXT_LIMITS = [4096, 2048, 1024, 512, 256, 128, 64, 32];

/** In bytes, as the API server stores it: it writes each of `<>&` as six. */
export const sizeOf: (value: object) => number = memoize((value: object) =>
  Buffer.byteLength(JSON.stringify(value).replace(/[<>&\u2028\u2029]/g, '\\u0000')),
);

/** The server's own limit is a 413. Those of etcd and of its client arrive as a 500. */
export const isTooLarge = ({ code, message }: Failure): boolean =>
  code === 413 || /request is too large|message larger than max/.test(message);

/** Never splits a character, which the server would store as another. */
const clip = (text: string, limit: number): string =>
  text.length > limit ? `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, '')}…` : text;

type Notes = MetricResult['metadata'];

const clipNotes = (notes: Notes, limit: number): Notes =>
  notes && Object.fromEntries(Object.entries(notes).map(([key, text]) => [key, clip(text, limit)]));

/** Notes that lead to a Job, or to a provider's unfinished work, stay whole. */
function clipMeasurement(measurement: Measurement, limit: number): Measurement {
  const { phase, value, message, metadata } = measurement;
  return {
    ...measurement,
    value: value && clip(value, limit),
    message: message && clip(message, limit),
    metadata: isCompleted(phase) && !metadata?.['job-name'] ? clipNotes(metadata, limit) : metadata,
  };
}

/** Older measurements go first, and then the ends of long texts. The tallies and the latest measurement stay. */
function shrunk(result: MetricResult, share: number): MetricResult {
  const { measurements = [], message, metadata } = result;
  let excess = sizeOf(result) - share;
  let dropped = 0;
  for (const measurement of measurements.slice(0, -1)) {
    if (excess <= 0) break;
    excess -= sizeOf(measurement) + ','.length;
    dropped++;
  }
  const kept = measurements.slice(dropped);
  let smaller: MetricResult = { ...result, measurements: kept };
  for (const limit of TEXT_LIMITS) {
    if (sizeOf(smaller) <= share) break;
    smaller = {
      ...result,
      message: message && clip(message, limit),
      metadata: clipNotes(metadata, limit),
      measurements: kept.map(measurement => clipMeasurement(measurement, limit)),
    };
  }
  return smaller;
}

/** The most that each may take. What the small ones leave goes to the others. */
function fairShare(sizes: readonly number[], room: number): number {
  let left = room;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = left / (sizes.length - index);
    if (size > share) return share;
    left -= size;
  }
  return Infinity;
}

export function bounded({ spec }: AnalysisRun, status: AnalysisRunStatus): AnalysisRunStatus {
  const { message, metricResults = [] } = status;
  const room = Math.max(MIN_RESULTS, Math.min(MAX_RESULTS, MAX_RUN - sizeOf(spec)));
  const share = fairShare(metricResults.map(sizeOf), room);
  return {
    ...status,
    message: message && clip(message, MAX_MESSAGE),
    metricResults: metricResults.map(result => (sizeOf(result) > share ? shrunk(result, share) : result)),
  };
}
