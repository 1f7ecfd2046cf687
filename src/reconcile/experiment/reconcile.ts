import type { Target } from '../../api/object.js';
import type { ExperimentStatus } from '../../api/schema/experiment.js';
import type { Plan } from '../../dsl/reconciler.js';
import { changesOf, wakeTimeOf } from '../../dsl/rule.js';
import { isCompleted, unseenTemplates } from '../analysis/templates.js';
import { isUnstarted, startAnalyses, stopAnalyses } from './analyses.js';
import { fetchRuns, planForDeparted, type Departed } from './handover.js';
import { allOf, confirm, onlyIf, rule, ruleForEach } from './language.js';
import type { Observed } from './observe.js';
import { bringUp } from './pods.js';
import { progressDeadlineOf, slotsOf } from './status/templates.js';
import { nextStatus, statusUpdate } from './status/update.js';
import { teardown } from './teardown.js';
import { endOf, isActive, worldOf, type World } from './world.js';

const timers = allOf(
  ruleForEach('await-pods', {
    when: w => w.groups.filter(group => (progressDeadlineOf(w, group) ?? 0) > w.now),
    because: (_, { template, replicaSet, replicas }) =>
      `template ${template.name} has ${replicaSet.ours?.available ?? 0} of ${replicas} pods available`,
    wakeAt: progressDeadlineOf,
  }),
  rule('await-duration', {
    when: w => {
      const end = endOf(w.spec, w.status.availableAt) ?? 0;
      return end > w.now && end;
    },
    because: w => `it runs for ${w.spec.duration ?? ''}`,
    wakeAt: (_, end) => end,
  }),
);

/** A result is final, so the cache must not be the only witness of anything that it rests on. */
const confirmResult = (next: ExperimentStatus) =>
  rule('confirm-result', {
    when: w => {
      const reads = confirm(w, witnessesOf(w, next));
      return reads.length > 0 && reads;
    },
    because: () => 'the cache may be behind',
    then: (_, reads) => reads,
  });

function witnessesOf(
  w: World,
  { templateStatuses = [], analysisRuns = [], phase }: ExperimentStatus,
): Target[] {
  const isFailure = (result?: string) => result === 'Failed' || result === 'Error';
  const failing = w.groups.filter(({ template }) =>
    templateStatuses.some(({ name, status }) => name === template.name && isFailure(status)),
  );
  const undecided = w.analyses.filter(
    ({ spec, run }) =>
      !isCompleted(run.ours?.status?.phase) &&
      (phase === 'Successful' ||
        analysisRuns.some(entry => entry.name === spec.name && isFailure(entry.phase))),
  );
  return [
    ...failing.flatMap(slotsOf).map(({ target }) => target),
    ...undecided.filter(analysis => !isUnstarted(analysis)).map(({ run }) => run.target),
    ...(undecided.some(isUnstarted) ? unseenTemplates(w.templates) : []),
  ];
}

/** From what was observed to what to do about it. No I/O, no clock. */
export function reconcile(observed: Observed | Departed, now: number): Plan {
  if (!('experiment' in observed)) return planForDeparted(observed);
  const w = worldOf(observed, now);
  // Status would take a run that is still elsewhere for a lost one.
  const fetching = fetchRuns(w);
  if (changesOf(fetching).length > 0) return { actions: changesOf(fetching), trace: fetching };

  const status = nextStatus(w);
  const isDoomed = status.analysisRuns?.some(({ phase }) => phase === 'Error') ?? false;
  const trace = allOf(
    onlyIf(
      isActive,
      allOf(
        confirmResult(status),
        onlyIf(() => !isDoomed, bringUp),
        startAnalyses,
        timers,
      ),
    ),
    stopAnalyses,
    teardown,
  )(w);
  return { actions: changesOf(trace), status: statusUpdate(w, status), wakeAt: wakeTimeOf(trace), trace };
}
