/** Compares a canary with its baseline. It is one measurement, which stays open until the counts decide it. */
import * as E from 'fp-ts/lib/Either.js';
import { comparisonOf, isComparison, type Comparison } from '../../api/comparison.js';
import { messageOf } from '../../api/errors.js';
import { describeProblem } from '../../api/problem.js';
import { NEEDS_EVIDENCE } from '../../api/stored-texts.js';
import { parseDuration, SECOND, timestamp } from '../../api/time.js';
import { ENOUGH_EVIDENCE, weigh, type Counts, type Weighing } from '../../reconcile/analysis/comparison.js';
import { LOOK_AGAIN_MS } from '../../reconcile/analysis/no-data.js';
import { withFirstSamples } from './first-samples.js';
import { prometheus } from './prometheus.js';
import type { Context, Finding, Notes, Provider } from './provider.js';

const SIDES = ['canary', 'baseline'] as const;
type Side = (typeof SIDES)[number];

/** Errors are counted in a row, and a look is none of them. So without this, a few scattered ones would end it. */
const LOOKS_TO_MISS = 4;

function checkSides({ canary, baseline }: Comparison): void {
  for (const [side, value] of Object.entries({ canary, baseline }))
    if (!/^[\w.:@/-]+$/.test(value))
      throw new Error(
        `${side} is ${value ? 'no plain name: it may hold only letters, digits and _.:@/-' : 'empty'}`,
      );
  if (canary === baseline) throw new Error(`canary and baseline are both "${canary}"`);
}

/** Undefined if the query finds no series. */
async function count(
  settings: Comparison,
  field: keyof Counts,
  side: Side,
  seconds: number,
  context: Context,
): Promise<number | undefined> {
  const query = withFirstSamples(settings[field])
    .replaceAll('$elapsed', `${seconds}s`)
    .replaceAll('$hash', settings[side]);
  const finding = await prometheus.measure({ ...settings.prometheus, query }, context);
  const values = 'result' in finding ? [finding.result].flat().map(Number) : [];
  const [value] = values;
  if (values.length > 1)
    throw new Error(`${field} gives ${values.length} series, and must give one: put it inside sum(...)`);
  if (value === undefined || Number.isNaN(value)) return undefined;
  if (value < -1 || value > Number.MAX_SAFE_INTEGER)
    throw new Error(`${field} gives ${value}, which is no number of requests`);
  return Math.max(0, Math.round(value));
}

/** On the left is the data that is missing. */
async function countsOf(
  settings: Comparison,
  seconds: number,
  context: Context,
): Promise<E.Either<string, Record<Side, Counts>>> {
  const ask = async (side: Side) => ({
    total: await count(settings, 'total', side, seconds, context),
    bad: await count(settings, 'bad', side, seconds, context),
  });
  const found = { canary: await ask('canary'), baseline: await ask('baseline') };
  const idle = SIDES.find(side => !found[side].total);
  if (idle) return E.left(`total finds no requests to the ${idle} (${settings[idle]})`);
  // A counter of errors often begins with the first one. A series on either side shows that the query is not mistyped.
  if (SIDES.every(side => found[side].bad === undefined)) return E.left('bad finds no series on either side');

  const whole = (side: Side): Counts => {
    const { bad = 0, total = 0 } = found[side];
    // Each query is extrapolated by itself, so one may come out a little above the other.
    if (bad > total * 1.1 + 1)
      throw new Error(`bad (${bad}) is above total (${total}) for the ${side}: are the queries swapped?`);
    return { bad: Math.min(bad, total), total };
  };
  return E.right({ canary: whole('canary'), baseline: whole('baseline') });
}

const rounded = (value: number): string => String(Number(value.toPrecision(3)));
const sideText = ({ bad, total }: Counts): string => `${bad} of ${total} (${rounded((100 * bad) / total)}%)`;

function reasonFor({ verdict, toPass, toFail }: Weighing, { tolerate, floor }: Comparison): string {
  if (verdict === 'Failed') return 'the canary is worse than its baseline';
  if (verdict)
    return `the canary is less than ${tolerate} times as bad as its baseline${floor ? ', or below the floor' : ''}`;
  return `${NEEDS_EVIDENCE} (${rounded(toPass)} to pass and ${rounded(toFail)} to fail, of ${ENOUGH_EVIDENCE})`;
}

const adviceAtTimeout = ({ canary, baseline }: Record<Side, Counts>, { floor }: Comparison): string =>
  floor === undefined && canary.bad + baseline.bad < ENOUGH_EVIDENCE
    ? 'there were too few bad requests to compare: set floor, to pass a canary on its own low rate'
    : 'the counts decide nothing: give it more time or traffic, or raise tolerate';

async function look(settings: Comparison, since: number, context: Context): Promise<Finding> {
  const { now } = context;
  const endsAt = since + settings.timeoutMs;
  const counts = await countsOf(settings, Math.floor((now - since) / SECOND), context);
  const open = (message: string, value = '', metadata: Notes = {}, atTimeout = message): Finding =>
    now < endsAt
      ? {
          phase: 'Running',
          resumeAt: Math.min(now + settings.everyMs, endsAt + SECOND),
          message,
          value,
          metadata,
        }
      : { phase: 'Inconclusive', message: `timed out: ${atTimeout}`, value, metadata };
  if (E.isLeft(counts)) return open(`no data: ${counts.left}`, '', { until: timestamp(endsAt) });

  const { canary, baseline } = counts.right;
  const weighing = weigh(canary, baseline, settings);
  const value = `canary ${sideText(canary)}, baseline ${sideText(baseline)}`;
  const { toPass, toFail } = weighing;
  const figures = {
    canaryBad: canary.bad,
    canaryTotal: canary.total,
    baselineBad: baseline.bad,
    baselineTotal: baseline.total,
  };
  const metadata = {
    ...Object.fromEntries(Object.entries(figures).map(([name, figure]) => [name, String(figure)])),
    toPass: rounded(toPass),
    toFail: rounded(toFail),
    until: timestamp(endsAt),
  };
  const message = `${reasonFor(weighing, settings)}: ${value}`;
  return weighing.verdict
    ? { phase: weighing.verdict, message, value, metadata }
    : open(message, value, metadata, `${adviceAtTimeout(counts.right, settings)}: ${value}`);
}

export const compare: Provider<'plugin'> = {
  field: 'plugin',
  takes: isComparison,

  async measure(_, context) {
    const { metric, now, runStartedAt, resume } = context;
    const decoded = comparisonOf(metric);
    if (E.isLeft(decoded)) throw new Error(describeProblem(decoded.left));
    const settings = decoded.right;
    checkSides(settings);
    // An error or a restart begins another measurement, and must not begin another test.
    const since = runStartedAt + (parseDuration(metric.initialDelay ?? '') ?? 0);
    if (now < since + settings.everyMs)
      return { phase: 'Running', resumeAt: since + settings.everyMs + SECOND };

    return look(settings, since, context).catch((error: unknown): Finding => {
      const missed = Number(resume?.missed ?? 0) + 1;
      // A count that was blotted out, as a Secret happened to match it, must not keep the measurement open for ever.
      if (!resume || Number.isNaN(missed) || missed > LOOKS_TO_MISS) throw error;
      const metadata = { ...resume, missed: String(missed) };
      return { phase: 'Running', resumeAt: now + LOOK_AGAIN_MS, message: messageOf(error), metadata };
    });
  },
};
