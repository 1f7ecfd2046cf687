/** The two gates: their queries, limits and pace, and the template that holds them. */
import type { Argument, Metric } from '../../../api/schema/analysis.js';
import { SECOND } from '../../../api/time.js';
import { argumentsUsedBy } from '../../../reconcile/analysis/arguments.js';
import type { Address } from './address.js';
import { durationText, selectorText, type Matcher, type Selector } from './promql.js';
import type { Placed } from './revision.js';
import type { Gates } from './subject.js';

export interface GateKind {
  readonly name: 'error-rate' | 'latency';
  readonly defaultLimit: number;
  /** What a query must give. */
  readonly unit: string;
  show(value: number): string;
}

const rounded = (value: number) => Number(value.toPrecision(3));

export const ERROR_RATE: GateKind = {
  name: 'error-rate',
  defaultLimit: 0.01,
  unit: 'a share from 0 to 1, so divide a percentage by 100',
  show: share => `${rounded(share * 100)}%`,
};

export const LATENCY: GateKind = {
  name: 'latency',
  defaultLimit: 1,
  unit: 'seconds, so divide milliseconds by 1000',
  show: seconds => (seconds < 1 ? `${rounded(seconds * 1000)}ms` : `${rounded(seconds)}s`),
};

export interface Gate {
  readonly kind: GateKind;
  readonly limit: number;
  readonly query: string;
  readonly windowMs: number;
  /** Until the query's range holds nothing from before the step. */
  readonly delayMs: number;
  /** What is held to the limit: one series, a scalar, or the worst of several series. */
  readonly result: 'result[0]' | 'result' | 'max(result)';
}

/** A gate, and what the user must know of it. */
export interface Checked {
  readonly gate: Gate;
  readonly notes: readonly string[];
}

/** Prometheus' own default. */
export const USUAL_SCRAPE_MS = 60 * SECOND;

/** A rate needs two samples, and one scrape may be missed. Four are taken where that is quick. */
export const windowFor = (scrapeMs: number): number =>
  Math.ceil(Math.max(3 * scrapeMs, Math.min(4 * scrapeMs, 60 * SECOND), 5 * SECOND) / SECOND) * SECOND;

/** The usual gap between the times of a series' samples, in whole seconds. */
export function scrapeMsOf(seconds: readonly number[]): number | undefined {
  const gaps = seconds.slice(1).map((time, index) => time - (seconds[index] ?? 0));
  const median = gaps.sort((a, b) => a - b)[Math.floor(gaps.length / 2)];
  return median && Math.max(1, Math.round(median)) * SECOND;
}

const rateOf = (selector: Selector, windowMs: number) =>
  `rate(${selectorText(selector)}[${durationText(windowMs)}])`;

export const requestsQuery = (all: Selector, windowMs: number): string =>
  `sum(increase(${selectorText(all)}[${durationText(windowMs)}]))`;

/**
 * Without errors it reads 0. Without requests it is empty or NaN, which passes nothing. A counter of errors first
 * appears with its first errors, which `increase` misses. With few requests and many labels, those may be all.
 */
export function errorRateQuery(all: Selector, bad: Matcher, windowMs: number): string {
  const errors = selectorText({ ...all, matchers: [...all.matchers, bad] });
  const window = durationText(windowMs);
  return [
    '(sum(',
    '  # A counter that is new in this window counts in full.',
    `  ${errors}`,
    `  unless count_over_time(${errors}[${window}] offset ${window})`,
    `  or increase(${errors}[${window}])`,
    ') or vector(0))',
    `/ ${requestsQuery(all, windowMs)}`,
  ].join('\n');
}

export const latencyQuery = (buckets: Selector, unitsPerSecond: number, windowMs: number): string =>
  `histogram_quantile(0.95, sum by (le) (${rateOf(buckets, windowMs)}))` +
  (unitsPerSecond === 1 ? '' : ` / ${unitsPerSecond}`);

/** The controller holds back an analysis that names the canary Service, as a word, while that leads to stable pods. */
export const naming = (service: string, query: string): string => `# Requests to ${service}\n${query}`;

const COUNT = 3;

/** The windows do not overlap, so one burst of errors costs one measurement, which is forgiven. */
export const metricOf = (gate: Gate, server: Address['settings']): Metric => ({
  name: gate.kind.name,
  initialDelay: durationText(gate.delayMs),
  interval: durationText(gate.windowMs),
  count: COUNT,
  failureLimit: 1,
  successCondition: `${gate.result} <= ${gate.limit}`,
  provider: { prometheus: { ...server, query: gate.query } },
});

const GIVEN_BY_ROLLOUT = [
  { name: 'namespace', valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } },
  { name: 'pod-hash', valueFrom: { podTemplateHashValue: 'Latest' } },
];

export function gatesOf(subject: Placed, address: Address, gates: readonly Gate[], notes: string[]): Gates {
  const metrics = gates.map(gate => metricOf(gate, address.settings));
  const used = argumentsUsedBy(metrics);
  const given = GIVEN_BY_ROLLOUT.filter(({ name }) => used.has(name));
  const args: Argument[] = [
    ...given.map(({ name }) => ({ name })),
    ...(used.has('service') ? [{ name: 'service', value: subject.routed?.app.canaryService }] : []),
    ...address.args,
  ];
  const { namespace } = subject.workload.metadata;
  const limits = gates.map(({ kind, limit }) => `${kind.name} is over ${kind.show(limit)}`).join(' or ');
  const takesMs = Math.max(...gates.map(({ delayMs, windowMs }) => delayMs + (COUNT - 1) * windowMs));
  return {
    template: {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'AnalysisTemplate',
      metadata: { name: subject.name, ...(namespace && { namespace }) },
      spec: { ...(args.length > 0 && { args }), metrics },
    },
    comment:
      `Rolls a release back if the new revision's ${limits} in two of three measurements, ` +
      `which take ${durationText(takesMs)}. With no requests to measure, it pauses the release.`,
    analysis: { templates: [{ templateName: subject.name }], ...(given.length > 0 && { args: given }) },
    notes: [...notes, ...address.notes],
  };
}

/** What our own provider and conditions made of a query. */
export interface Reading {
  readonly isFailed: boolean;
  readonly isScalar: boolean;
  readonly values: readonly number[];
}

export const hasData = ({ values }: Reading): boolean => values.some(value => !Number.isNaN(value));

/** What a gate reads on the pods that serve now. */
export function readingNote({ kind, limit, windowMs }: Gate, from: string, reading: Reading): string {
  const gate = `The ${kind.name} gate, from ${from},`;
  if (!hasData(reading))
    return (
      `${gate} matches the pods that serve now, but they had no requests in the last ${durationText(windowMs)}. ` +
      'A release that gets none is paused, not promoted.'
    );
  const worst = Math.max(...reading.values.filter(value => !Number.isNaN(value)));
  const reads = `${gate} reads ${kind.show(worst)} on the pods that serve now`;
  return reading.isFailed
    ? `${reads}, so they would already fail its limit of ${kind.show(limit)}, and a release like them would be ` +
        `rolled back. If that is usual for this app, raise --max-${kind.name}.`
    : `${reads}. Its limit is ${kind.show(limit)} (--max-${kind.name}).`;
}

/** For the requests that a new revision can expect in a window, which are NaN if it is not known. */
export function fewRequestsNotes({ limit, windowMs }: Gate, requests: number): string[] {
  const isFew = limit > 0 && requests > 0 && requests * limit < 1;
  if (!isFew) return [];
  return [
    `At today's rate a new revision gets about ${Number(requests.toPrecision(2))} requests in each ${durationText(windowMs)}, ` +
      `so one error is over ${ERROR_RATE.show(limit)}, and two can roll a good release back. Raise --max-error-rate, ` +
      "or lengthen the template's ranges, offset, interval and initialDelay together.",
  ];
}
