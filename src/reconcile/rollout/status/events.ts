import { isUnseen } from '../../../api/kinds/rollout.js';
import { findCondition, isOfCanary } from '../../../api/rollout-facts.js';
import type { RolloutStatus } from '../../../api/schema/rollout-status.js';
import { OUTAGE_TEXTS, readStored } from '../../../api/stored-texts.js';
import { normal, warning, type KubeEvent } from '../../../dsl/action.js';
import type { Decision } from '../world/language.js';
import type { World } from '../world/world.js';
import { hookEvents } from './hooks.js';
import { verificationEvents } from './load-balancer.js';
import { pluginEvents } from './plugins.js';
import { runEvents } from './report.js';
import { standardStatusEvents } from './standard.js';

/** The events of a status write. Tied to the write, each is recorded once, and only after it is true. */
export function eventsOf(w: World, after: RolloutStatus, decision?: Decision): KubeEvent[] {
  const before = w.status;
  const { name, namespace } = w.rollout.metadata;
  const events: KubeEvent[] = [];
  const progressing = findCondition(after, 'Progressing');
  const became = (reason: string) =>
    progressing?.reason === reason && findCondition(before, 'Progressing')?.reason !== reason;

  if (isUnseen(w.rollout))
    events.push(normal('RolloutAddedToInformer', `Rollout resource added to informer: ${namespace}/${name}`));
  events.push(...standardStatusEvents(w), ...verificationEvents(before, after));

  const [from = 0, to] = [before, after].map(({ canary }) => canary?.weights?.canary.weight);
  if (to !== undefined && to !== from)
    events.push(normal('TrafficWeightUpdated', `Traffic weight updated from ${from} to ${to}`));
  events.push(...runEvents(w), ...pluginEvents(w), ...hookEvents(w, after), ...(decision?.events ?? []));

  // A first blue-green deploy is complete from the start, as far as its watchers are concerned.
  const isFirstBlueGreen = !after.stableRS && !isOfCanary(after);
  const isOpen = (status: RolloutStatus) => findCondition(status, 'Completed')?.status === 'False';
  if (isOpen(after) && !isOpen(before) && !isFirstBlueGreen) {
    const revision = `${w.desired?.revision ?? 0} (${after.currentPodHash ?? ''})`;
    events.push(
      normal('RolloutNotCompleted', `Rollout not completed, started update to revision ${revision}`),
    );
  }

  const [pause] = after.pauseConditions ?? [];
  const wasPaused = before.controllerPause === true || Boolean(before.pauseConditions?.length);
  if (pause && decision?.status.pauseConditions)
    events.push(normal('RolloutPaused', `Rollout is paused (${pause.reason})`));
  if (wasPaused && !pause && !after.controllerPause && !after.abort)
    events.push(normal('RolloutResumed', 'Rollout is resumed'));

  for (const reason of ['RolloutAborted', 'ProgressDeadlineExceeded', 'ReplicaSetCreateError']) {
    if (became(reason)) events.push(warning(reason, progressing?.message ?? ''));
  }
  const bypass = !findCondition(before, 'StepsBypassed') && findCondition(after, 'StepsBypassed');
  if (bypass) events.push(warning(bypass.reason, bypass.message));
  if (readStored(after).outage === 'long' && w.stored.outage !== 'long')
    events.push(warning('RolloutUnavailable', OUTAGE_TEXTS.long));
  return events;
}
