/** The previews of a pause, which names no step and no weight so that it holds while the update moves, and of a restart. */
import { sizeOf } from '../../api/kinds/stateful-set.js';
import { isSettled } from '../../api/rollout-facts.js';
import { mayGoDown } from '../../reconcile/rollout/pods/spare-pod.js';
import { budgetOf, DEFAULTS } from '../../reconcile/rollout/world/strategy.js';
import { counted, currentName, isStateful, strategyIn, type Scene, type Words } from './scene.js';

export function pauseWords(scene: Scene): Words {
  const { metadata, status = {} } = scene.rollout;
  return {
    title: `Pause ${metadata.name}`,
    effects: isSettled(status)
      ? [
          'No update is under way. The next one waits at its start until someone resumes it.',
          'The pods keep serving, and scaling still works.',
        ]
      : [
          `The update to ${currentName(scene)} stays where it is, with the ${isStateful(scene) ? 'pods' : 'traffic'} that it has, until someone resumes it.`,
          'Scaling and abort still work, and an analysis that fails still aborts it.',
        ],
  };
}

/** By the spec's own amount, as the number of pods that it comes to moves with an autoscaler. */
function paceText(amount: number | string): string {
  const isShare = String(amount).endsWith('%');
  if (Number.parseInt(String(amount)) === 0) return 'one pod at a time';
  return isShare
    ? `up to ${amount} of the pods at a time, or one if that is more`
    : `up to ${counted(Number(amount), 'pod')} at a time`;
}

export function restartWords(scene: Scene): Words {
  const { metadata, status = {} } = scene.rollout;
  const { name } = metadata;
  const replicas = sizeOf(scene.rollout);
  const strategy = strategyIn(scene);
  const title = `Restart the pods of ${name}`;
  if (replicas === 0) return { title, effects: [`${name} has no pods, so none is replaced.`] };
  if (isStateful(scene))
    return {
      title,
      effects: [
        'Every pod is replaced by a new one of the same name and revision, which keeps its volumes. No update starts.',
        'A pod is removed before its replacement starts: one pod at a time.',
        'A PodDisruptionBudget can slow that down, or hold it.',
      ],
      warnings: [replicas === 1 && `${name} runs one pod, so it is down until the replacement is ready.`],
    };
  const { unavailable } = budgetOf(strategy, replicas);
  const isOpen = !isSettled(status) && !status.abort;
  const keepsOne = !mayGoDown({ strategy });
  const outage = isOpen ? 'Requests can fail until then.' : `${name} is down until then.`;
  return {
    title,
    effects: [
      `Every pod${isOpen ? ' of both revisions' : ''} is replaced by a new one of the same revision. No update starts.`,
      keepsOne && replicas === 1
        ? 'A second pod starts first. The old one serves until that is available, and stays if it cannot start.'
        : `A pod is removed before its replacement starts: ${paceText(strategy.maxUnavailable ?? DEFAULTS.maxUnavailable)}.`,
      'A PodDisruptionBudget can slow that down, or hold it.',
      keepsOne &&
        replicas > 1 &&
        (isOpen || unavailable >= replicas) &&
        'A revision that serves keeps its last available pod until a replacement is available.',
      isOpen && unavailable === 0 && 'While the update moves, the restart waits for it to pause or end.',
    ],
    warnings: [
      !keepsOne &&
        replicas === 1 &&
        `${isOpen ? 'Each revision' : name} runs one pod, which goes before its replacement is ready. ${outage}`,
      !keepsOne &&
        replicas > 1 &&
        unavailable >= replicas &&
        `maxUnavailable lets all its pods go at once, before their replacements are ready. ${outage}`,
    ],
  };
}
