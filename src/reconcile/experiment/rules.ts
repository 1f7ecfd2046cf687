import type { Target } from '../../api/object.js';
import { isCompleted, unseenTemplates } from '../analysis/templates.js';
import { isUnstarted, startAnalyses, stopAnalyses } from './children/analyses.js';
import { allOf, confirm, onlyIf, rule, ruleForEach } from './world/language.js';
import { isOutdated, removeOutdated } from './children/outdated.js';
import { bringUp } from './children/pods.js';
import { progressDeadlineOf, childrenIn } from './status/templates.js';
import { nextStatus } from './status/update.js';
import { teardown } from './children/teardown.js';
import { endOf, isActive, type World } from './world/world.js';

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
const confirmResult = rule('confirm-result', {
  when: w => {
    const reads = confirm(w, witnessesOf(w));
    return reads.length > 0 && reads;
  },
  because: () => 'the cache may be behind',
  then: (_, reads) => reads,
});

function witnessesOf(w: World): Target[] {
  const { templateStatuses = [], analysisRuns = [], phase } = nextStatus(w);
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
    ...failing.flatMap(childrenIn).map(({ target }) => target),
    ...undecided.filter(analysis => !isUnstarted(analysis)).map(({ run }) => run.target),
    ...(undecided.some(isUnstarted) ? unseenTemplates(w.templates) : []),
  ];
}

const isDoomed = (w: World): boolean =>
  nextStatus(w).analysisRuns?.some(({ phase }) => phase === 'Error') ?? false;

/** An Experiment brings up its pods, starts its analyses and runs for its duration. Then it takes them down. */
export const rules = allOf(
  rule('await-template', {
    when: w => !w.finished && w.awaitsTemplateUntil,
    because: w => w.problem ?? '',
    wakeAt: (_, until) => until,
  }),
  removeOutdated,
  onlyIf(
    w => isActive(w) && !isOutdated(w),
    allOf(
      confirmResult,
      onlyIf(w => !isDoomed(w), bringUp),
      startAnalyses,
      timers,
    ),
  ),
  stopAnalyses,
  // Without its Services and its Rollout in sight, it cannot tell whether its pods still get traffic.
  onlyIf(w => w.blindSpot === undefined, teardown),
);
