import { omitEmpty, sameJson } from '../../../api/json.js';
import { OUR_MANAGER } from '../../../api/names.js';
import { EXPERIMENTS } from '../../../api/resources.js';
import type { ExperimentStatus } from '../../../api/schema/experiment.js';
import { timestamp } from '../../../api/time.js';
import type { StatusUpdate } from '../../../dsl/reconciler.js';
import { guardedPatch, set, test } from '../../../dsl/writes.js';
import { isCompleted } from '../../analysis/phase.js';
import { oncePerWorld } from '../../../dsl/memoize.js';
import { isOutdated } from '../children/outdated.js';
import { trafficGap } from '../world/traffic.js';
import type { TemplateStatus, World } from '../world/world.js';
import { cutShort, runStatusOf } from './analyses.js';
import { conditionsOf } from './conditions.js';
import { eventsBetween } from './events.js';
import { phaseOf } from './phase.js';
import { templateStatusOf } from './templates.js';

/** The status that what was observed calls for. */
export const nextStatus = oncePerWorld((w: World): ExperimentStatus => {
  // What has been measured so far was about other pods.
  if (isOutdated(w)) return { phase: 'Pending', message: 'replacing pods whose template was edited' };
  const templates = w.groups.map(group => templateStatusOf(w, group));
  const runs = w.analyses.map(analysis => runStatusOf(w, analysis));
  const { phase, message } = phaseOf(w, templates, runs);
  const isOver = isCompleted(phase);
  const ended = (template: TemplateStatus): TemplateStatus =>
    isCompleted(template.status)
      ? template
      : { ...template, status: 'Successful', message: undefined, lastTransitionTime: timestamp(w.now) };

  // A spec that cannot be trusted must not wipe out what is known.
  const isHeld = w.problem !== undefined && !w.finished;
  const kept = isHeld || w.experiment.unreadableSpec ? w.status : undefined;
  return omitEmpty({
    templateStatuses: kept ? kept.templateStatuses : isOver ? templates.map(ended) : templates,
    analysisRuns:
      (kept ?? w.finished) ? w.status.analysisRuns : isOver ? runs.map(run => cutShort(w, run)) : runs,
    phase,
    message,
    availableAt:
      w.status.availableAt ?? (phase === 'Running' && !trafficGap(w) ? timestamp(w.now) : undefined),
    conditions: conditionsOf(w, phase),
  });
});

export function statusUpdate(w: World): StatusUpdate | undefined {
  const status = nextStatus(w);
  if (sameJson(status, w.status)) return undefined;
  // With no status subresource, the generation counts every edit, terminate and retry, and no label or annotation.
  const write = guardedPatch(EXPERIMENTS, w.experiment, OUR_MANAGER, [
    test('/metadata/generation', w.experiment.metadata.generation),
    set('/status', status),
  ]);
  const reason = `the Experiment is ${status.phase ?? 'new'}`;
  return {
    action: { ...write, rule: 'update-status', reason, events: eventsBetween(w.status, status) },
    first: !w.finished && isCompleted(status.phase),
  };
}
