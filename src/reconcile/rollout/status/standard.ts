/**
 * Status as Helm and Flux read it: `observedGeneration` is an integer, and the conditions `Reconciling` and
 * `Stalled` are there while they are true.
 */
import { wasRunByArgoRollouts } from '../../../api/deployers.js';
import { isNewFromHelmOrFlux } from '../../../api/kinds/rollout.js';
import { OUR_MANAGER, STANDARD_STATUS } from '../../../api/names.js';
import { ROLLOUTS } from '../../../api/resources.js';
import {
  hasStandardForm,
  isDefaultCondition,
  isStandardCondition,
  type RolloutStatus,
} from '../../../api/schema/rollout-status.js';
import { warning, type KubeEvent } from '../../../dsl/action.js';
import { guardedPatch, set, test } from '../../../dsl/writes.js';
import { rule, send } from '../world/language.js';
import type { World } from '../world/world.js';
import { stamp } from './conditions.js';

const GENERATION = '/status/observedGeneration';

/** Argo Rollouts' CRDs refuse an integer. Trying it alone keeps that from stopping every status write. */
export const integerGeneration = rule('write-integer-generation', {
  isBookkeeping: true,
  when: w => {
    const text = w.status.observedGeneration;
    return typeof text === 'string' && wantsStandardStatus(w) && /^\d+$/.test(text) && text;
  },
  because: () => 'standard status is on, and observedGeneration is a string',
  then: (w, text) => {
    const operations = [test(GENERATION, text), set(GENERATION, Number(text))];
    return [send({ ...guardedPatch(ROLLOUTS, w.rollout, OUR_MANAGER, operations), subresource: 'status' })];
  },
});

const BY_PHASE = new Map([
  ['Progressing', { type: 'Reconciling', reason: 'RolloutProgressing' }],
  ['Paused', { type: 'Reconciling', reason: 'RolloutPaused' }],
  ['Degraded', { type: 'Stalled', reason: 'RolloutDegraded' }],
]);

/**
 * No one form suits both Helm and Argo Rollouts' Go clients, so a new Rollout gets that of the tool that made it,
 * and keeps it. But their plugin lists a whole namespace, so one integer breaks its `get` and `status` for every
 * Rollout there. Where Argo Rollouts has run, people's pipelines rest on that plugin and never could on `--wait`.
 */
function wantsStandardStatus({ observed, rollout, settings, status }: World): boolean {
  const isChosen = isNewFromHelmOrFlux(rollout) && !observed.neighboursInArgoForm?.some(wasRunByArgoRollouts);
  return settings.standardStatus ?? (hasStandardForm(status) || isChosen);
}

/** Says which of the two clients the choice leaves out. */
export function standardStatusEvents(w: World): KubeEvent[] {
  const [neighbour] = w.observed.neighboursInArgoForm ?? [];
  if (!neighbour || w.settings.standardStatus !== undefined) return [];
  const effect = `breaks \`get\`, \`status\` and \`list\` in Argo Rollouts' plugin for this whole namespace, Rollout "${neighbour.metadata.name}" included`;
  const message = wantsStandardStatus(w)
    ? `The status that Helm and Flux wait on ${effect}. \`glidepath install-plugin --as-argo-rollouts\` answers in its place`
    : `Helm and Flux cannot wait on this Rollout, as the status that they read ${effect}. To have it all the same, set the annotation ${STANDARD_STATUS} to "true"`;
  return [warning('MixedStatusForms', message)];
}

/** Where it is not wanted, it takes out what belongs to that form. */
export function withStandardStatus(w: World, status: RolloutStatus): RolloutStatus {
  const isWanted = wantsStandardStatus(w);
  if (!isWanted && !hasStandardForm(status) && !status.conditions?.some(isDefaultCondition)) return status;
  const form = isWanted && typeof w.status.observedGeneration === 'number' ? Number : String;
  const said = isWanted ? BY_PHASE.get(status.phase ?? '') : undefined;
  const conditions = status.conditions?.filter(condition => !isStandardCondition(condition)) ?? [];
  if (said) {
    // While pods move the message changes with every count, which is no reason to write at once.
    const message = status.phase === 'Progressing' ? 'Rollout is progressing' : (status.message ?? '');
    const before = w.status.conditions?.find(each => each.type === said.type && !isDefaultCondition(each));
    conditions.push(stamp(said.type, { status: 'True', reason: said.reason, message }, before, w.now));
  }
  const { observedGeneration } = status;
  return { ...status, conditions, observedGeneration: observedGeneration && form(observedGeneration) };
}
