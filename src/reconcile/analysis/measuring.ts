/** The rules for a metric that a provider measures, outside the pass. */
import { parseTime, timestamp } from '../../api/time.js';
import type { Measure, Reading } from '../../dsl/measure.js';
import { isDue, metricRules, unresolved, type Change, type MetricWorld } from './language.js';

const { rule, firstOf } = metricRules;

function measureOf({ run, metric, number, unfinished, runStartedAt }: MetricWorld): Measure {
  const round = unfinished ? [unfinished.resumeAt ?? 'resumed'] : [];
  return {
    verb: 'measure',
    id: [run.metadata.uid, metric.name, number, ...round].join('/'),
    namespace: run.metadata.namespace,
    metric: metric.written,
    args: run.spec.args ?? [],
    runStartedAt,
    resume: unfinished && (unfinished.metadata ?? {}),
  };
}

function record({ metric, unfinished }: MetricWorld, reading: Reading): Change {
  const { phase, value, message, metadata, resumeAt } = reading;
  if (reading.unresolved) return unresolved(message ?? '');
  const measurement = {
    phase,
    value,
    message,
    metadata: metadata ?? unfinished?.metadata,
    startedAt: unfinished?.startedAt ?? timestamp(reading.startedAt),
    finishedAt: phase === 'Running' ? undefined : timestamp(reading.finishedAt),
    resumeAt: resumeAt === undefined ? undefined : timestamp(resumeAt),
  };
  return { kind: 'record', metric: metric.name, measurement, metadata: reading.metricMetadata };
}

const measure = (w: MetricWorld): Change => ({ kind: 'measure', measure: measureOf(w) });
const resumeTime = ({ unfinished, ending }: MetricWorld) =>
  unfinished && !ending ? (parseTime(unfinished.resumeAt) ?? 0) : undefined;

export const measuring = firstOf(
  rule('store-measurement', {
    when: w => w.observed.memory.readings?.[measureOf(w).id],
    because: (w, { phase }) => `measurement ${w.number} of "${w.metric.name}" is ${phase}`,
    // The measure stays in the plan, so that its reading is kept if the status write fails.
    then: (w, reading) => [measure(w), record(w, reading)],
  }),
  rule('measure', {
    when: w => isDue(w) || (resumeTime(w) ?? Infinity) <= w.now,
    because: w => `measurement ${w.number} of "${w.metric.name}" is due`,
    then: w => [measure(w)],
  }),
  rule('await-provider', {
    when: resumeTime,
    because: w => `the provider is still working on "${w.metric.name}"`,
    wakeAt: (_, time) => time,
  }),
);
