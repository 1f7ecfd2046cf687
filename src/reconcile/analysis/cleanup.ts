import type { Job } from '../../api/kinds/job.js';
import { RUN_METRIC } from '../../api/names.js';
import { ANALYSIS_RUNS, JOBS } from '../../api/resources.js';
import { parseTime, SECOND } from '../../api/time.js';
import { remove, resultOf, runRules, type World } from './language.js';
import { isCompleted } from './phase.js';

const { rule, ruleForEach, firstOf, allOf } = runRules;

function expiryOf({ run: { spec, status } }: World): number | undefined {
  const { secondsAfterSuccess, secondsAfterFailure, secondsAfterCompletion } = spec.ttlStrategy ?? {};
  const byPhase: Record<string, number | undefined> = {
    Successful: secondsAfterSuccess,
    Failed: secondsAfterFailure,
  };
  const seconds = byPhase[status?.phase ?? ''] ?? secondsAfterCompletion;
  const completedAt = parseTime(status?.completedAt);
  // `completedAt` is rounded down, and the run's owner must get to see the result.
  return seconds === undefined || completedAt === undefined
    ? undefined
    : completedAt + (seconds + 1) * SECOND;
}

/** A Job lasts as long as the status keeps its measurement, and one that has no result stops with the run. */
function isSpent({ run }: World, { metadata, outcome }: Job): boolean {
  const {
    count = 0,
    error = 0,
    measurements = [],
  } = resultOf(run, metadata.annotations[RUN_METRIC] ?? '') ?? {};
  const measurement = measurements.find(kept => kept.metadata?.['job-name'] === metadata.name);
  if (metadata.deletionTimestamp || isCompleted(measurement?.phase)) return false;
  const isDropped = !measurement && Number(metadata.name.split('.').at(-1)) <= count + error;
  return isDropped || (isCompleted(run.status?.phase) && !outcome);
}

export const cleanup = allOf(
  ruleForEach('delete-spent-job', {
    when: w => w.observed.jobs.filter(job => isSpent(w, job)),
    because: (_, job) => `the run has no more use for Job ${job.metadata.name}`,
    then: (_, job) => [remove(JOBS, job)],
  }),
  firstOf(
    rule('delete-expired-run', {
      when: w => isCompleted(w.run.status?.phase) && (expiryOf(w) ?? Infinity) <= w.now,
      because: () => 'its ttlStrategy has run out',
      then: w => [remove(ANALYSIS_RUNS, w.run)],
    }),
    rule('await-expiry', {
      when: w => isCompleted(w.run.status?.phase) && expiryOf(w),
      because: () => 'its ttlStrategy has yet to run out',
      wakeAt: (_, time) => time,
    }),
  ),
);
