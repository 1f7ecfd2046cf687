/** The settings of a metric that compares a canary with its baseline. They are a plugin's, as Argo Rollouts' CRDs keep those. */
import * as E from 'fp-ts/lib/Either.js';
import { decodeFields } from './decode.js';
import { unless, within, type Problem } from './problem.js';
import type { Metric } from './schema/analysis.js';
import { integerOrText, object, required, text, type TypeOf } from './schema/codec.js';
import { prometheusServer } from './schema/providers.js';
import { nearest } from './spelling.js';
import { parseDuration, SECOND } from './time.js';

export const COMPARE = 'glidepath/compare';
export const COMPARE_FIELD = `provider.plugin[${COMPARE}]`;

const Server = object('The Prometheus to ask.', prometheusServer);

/** A hash such as 5678901234 is a number to YAML. */
const FIELDS = {
  prometheus: Server,
  canary: required(integerOrText('What stands for $hash on the side that is judged.')),
  baseline: required(integerOrText('What stands for $hash on the side that it is compared with.')),
  bad: required(text('A query for the number of bad requests to $hash within $elapsed.')),
  total: required(text('A query for the number of all requests to $hash within $elapsed.')),
  timeout: text('How long it may take to decide.'),
  every: text('How often it looks.'),
};
const Written = object('A comparison.', FIELDS);
const KNOWN = [...Object.keys(FIELDS), 'tolerate', 'floor'];

export interface Comparison {
  readonly prometheus: TypeOf<typeof Server>;
  readonly canary: string;
  readonly baseline: string;
  readonly bad: string;
  readonly total: string;
  /** A canary whose rate of bad requests is this many times the baseline's, or more, is not to pass. */
  readonly tolerate: number;
  /** A rate of bad requests that is good enough, whatever the baseline's. */
  readonly floor?: number;
  readonly timeoutMs: number;
  readonly everyMs: number;
}

const DEFAULTS = { tolerate: 2, timeout: '30m', every: '1m' };

export const isComparison = ({ provider }: Metric): boolean => provider.plugin?.[COMPARE] !== undefined;

/** The provider that is asked in the end: a comparison asks a Prometheus. */
export function backEndIn({ provider }: Metric): Metric['provider'] {
  const written = provider.plugin?.[COMPARE];
  return Written.is(written) ? { prometheus: written.prometheus ?? {} } : provider;
}

/** An argument makes any value text. */
function numberIn(value: unknown): number {
  if (typeof value !== 'string') return typeof value === 'number' ? value : NaN;
  return value.trim().endsWith('%') ? Number(value.trim().slice(0, -1)) / 100 : Number(value.trim() || NaN);
}

/** A misspelt limit must not leave the default in force. */
const unknownFields = (given: object, known: readonly string[]): Problem[] =>
  Object.keys(given)
    .filter(field => !known.includes(field))
    .map(field => {
      const meant = nearest(field, known);
      const message = `is not a setting of a comparison${meant ? ` (did you mean ${meant}?)` : ''}`;
      return { field, message, fix: meant ? 'correct its name' : 'remove it' };
    });

const queryProblems = (field: string, query: string): Problem[] => [
  ...unless(
    query.includes('$hash'),
    field,
    'must select each side by $hash',
    'add a matcher such as hash="$hash"',
  ),
  // A window that slides forgets, and the test is valid only on counts that grow.
  ...unless(
    query.includes('$elapsed'),
    field,
    'must count over $elapsed',
    'write it as sum(increase(...[$elapsed]))',
  ),
];

/** Each of these would be ignored, or would run the test again until it gave another answer. */
const IDLE_FIELDS = [
  'successCondition',
  'failureCondition',
  'interval',
  'count',
  'failureLimit',
  'inconclusiveLimit',
  'consecutiveSuccessLimit',
] as const;

/** Of a metric that has its arguments put in. A problem's field is relative to the metric. */
export function comparisonOf(metric: Metric): E.Either<Problem, Comparison> {
  const decoded = decodeFields(Written, metric.provider.plugin?.[COMPARE]);
  if (E.isLeft(decoded)) {
    const { field } = decoded.left;
    return E.left({
      ...decoded.left,
      field: field === 'value' ? COMPARE_FIELD : `${COMPARE_FIELD}.${field}`,
    });
  }
  const written = { ...DEFAULTS, floor: undefined as unknown, ...decoded.right };
  const { prometheus = {}, bad, total } = written;
  const tolerate = numberIn(written.tolerate);
  const floor = written.floor === undefined ? undefined : numberIn(written.floor);
  const [timeoutMs = NaN, everyMs = NaN] = [written.timeout, written.every].map(parseDuration);

  const [problem] = [
    ...within(COMPARE_FIELD, [
      ...unknownFields(decoded.right, KNOWN),
      ...within('prometheus', unknownFields(prometheus, Object.keys(prometheusServer))),
      ...queryProblems('bad', bad),
      ...queryProblems('total', total),
      ...unless(bad !== total, 'bad', 'is the same query as total', 'have it count only the bad requests'),
      ...unless(
        tolerate > 1 && tolerate <= 1000,
        'tolerate',
        'must be a number above 1, and at most 1000',
        "write 2 for twice the baseline's rate",
      ),
      ...unless(
        floor === undefined || (floor > 0 && floor < 1),
        'floor',
        'must be a rate between 0 and 1',
        'write 0.001, or 0.1%, for one request in a thousand',
      ),
      ...unless(everyMs >= SECOND, 'every', 'must be a duration of 1s or more, such as 1m'),
      ...unless(
        timeoutMs >= everyMs,
        'timeout',
        `must be a duration of ${written.every} or more, such as 30m`,
      ),
    ]),
    ...IDLE_FIELDS.flatMap(field =>
      unless(
        ['', '0', field === 'count' ? '1' : ''].includes(String(metric[field] ?? '')),
        field,
        'has no use in a comparison, which is one measurement that judges itself',
        'remove it',
      ),
    ),
  ];
  const sides = { canary: String(written.canary), baseline: String(written.baseline) };
  return problem
    ? E.left(problem)
    : E.right({ prometheus, ...sides, bad, total, tolerate, floor, timeoutMs, everyMs });
}
