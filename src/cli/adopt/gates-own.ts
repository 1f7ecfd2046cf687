/** Checks a user's query against Prometheus. */
import * as E from 'fp-ts/lib/Either.js';
import {
  ERROR_RATE,
  hasData,
  LATENCY,
  naming,
  readingNote,
  USUAL_SCRAPE_MS,
  windowFor,
} from '../../inspect/adopt/gates/gate.js';
import type { Checked, Gate } from '../../inspect/adopt/gates/gate.js';
import { needsZero, ownQuery } from '../../inspect/adopt/gates/own-query.js';
import {
  durationText,
  longestRange,
  selectorsIn,
  withoutStrings,
  type Selector,
} from '../../inspect/adopt/gates/promql.js';
import type { Miss, Prometheus } from './gates-prometheus.js';
import { refuseBlindLimit, type Search } from './gates-usual.js';

const ZERO =
  'A revision without errors must read 0, so write (sum(rate(ERRORS)) or vector(0)) / sum(rate(ALL))';

/** Which selectors match something, and why each of the others does not. */
async function tried(prometheus: Prometheus, query: string) {
  const matching: Selector[] = [];
  const misses = new Map<string, Miss>();
  for (const selector of selectorsIn(query)) {
    const { metric, matchers } = selector;
    const found = metric
      ? await prometheus.narrow(
          { metric, matchers: [] },
          matchers.map(each => [each]),
        )
      : await prometheus.narrow(selector, []);
    if (E.isRight(found)) matching.push(selector);
    else misses.set(found.left.why, found.left);
  }
  return { matching, misses: [...misses.values()] };
}

export async function ownGate(search: Search, written: string): Promise<Checked> {
  const { prometheus, subject, kind, limit } = search;
  const flag = `--${kind.name}-query`;
  const orRefuse = <T>(result: E.Either<string, T>, verb = ''): T => {
    if (E.isLeft(result)) throw new Error(`${flag} ${verb}${result.left}`);
    return result.right;
  };
  const { now, ofNone, usesService, spansRevisions } = orRefuse(ownQuery(written, subject));
  const read = async (query: string, result: Gate['result']) =>
    orRefuse(await prometheus.read({ kind, limit, query, result, windowMs: 0, delayMs: 0 }), 'failed: ');

  const ofNobody = await read(ofNone, 'max(result)');
  if (hasData(ofNobody))
    throw new Error(
      `${flag} gives a value even for a revision that does not exist, so it would pass one that gets no requests. ` +
        'Select the revision in every part, and keep "or vector(0)" to the errors above the division',
    );
  const result = ofNobody.isScalar ? 'result' : 'max(result)';
  const reading = await read(now, result);
  const {
    matching: [sample],
    misses,
  } = await tried(prometheus, now);
  const lacksZero = kind === ERROR_RATE && needsZero(now);
  if (!sample || reading.values.length === 0) {
    const lines =
      misses.length > 0
        ? misses.map(({ why }) => why)
        : ['its series exist, but its ranges hold too few samples, or its parts do not join'];
    const hints = lines.concat(lacksZero && sample ? ZERO : []).map(line => `- ${line}.`);
    throw new Error(
      [`${flag} matches nothing on the pods that serve now. It was run as: ${now}`, ...hints].join('\n'),
    );
  }
  // Behind `or vector(0)`, errors under a wrong label read 0 for ever.
  const mislabelled = misses.find(({ lacks }) => lacks === 'label');
  if (mislabelled) throw new Error(`${flag} has a part that can match nothing: ${mislabelled.why}`);
  if (hasData(reading) && reading.values.some(Number.isNaN))
    throw new Error(
      `${flag} gives several series, and an idle one is NaN, which would pause every release. Sum them into one`,
    );

  // Scaled by any arithmetic, the buckets' unit is not known.
  const isPercentile = /^\s*histogram_quantile\b[^*/]*$/.test(withoutStrings(now));
  if (kind === LATENCY && isPercentile && sample.metric.endsWith('_bucket'))
    await refuseBlindLimit(search, sample);

  const windowMs = windowFor((await prometheus.scrapeMs(sample)) ?? USUAL_SCRAPE_MS);
  // Before this step, the canary Service or the name of a StatefulSet's pod stood for an earlier revision.
  const delayMs = Math.max(windowMs, spansRevisions ? longestRange(now) : 0);
  const query = usesService ? naming('{{args.service}}', written.trim()) : written.trim();
  const gate: Gate = { kind, limit, query, result, windowMs, delayMs };
  const notes = [
    readingNote(gate, flag, reading),
    ...misses.map(
      ({ why }) =>
        `A part of ${flag} matches nothing now, which is right only if it counts errors and there were none: ${why}.`,
    ),
    reading.isFailed && `${flag} must give ${kind.unit}.`,
    reading.values.length > 1 &&
      `${flag} gives ${reading.values.length} series, and each must keep to the limit.`,
    lacksZero && `${flag} is empty for new pods that have had no error, which pauses the release. ${ZERO}.`,
    delayMs > windowMs &&
      `Each analysis first waits ${durationText(delayMs)}, until the range of ${flag} holds no earlier revision.`,
  ];
  return { gate, notes: notes.filter(note => note !== false) };
}
