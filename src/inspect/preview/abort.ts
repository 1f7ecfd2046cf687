/** The previews of an abort, which names no step and no weight so that it holds while the update moves, and of a retry. */
import { readAbort } from '../../api/stored-texts.js';
import { abortDelayMs } from '../../reconcile/rollout/pods/sizes.js';
import { routersOf } from '../../routers/index.js';
import { hooksOnAbort, hooksOnRetry } from '../commands/hooks.js';
import { isPastLastStep, storedBypass } from '../commands/stateful.js';
import { retriableHooks } from '../hooks.js';
import { plainly } from '../plain-words.js';
import { ahead, placeOf } from './ahead.js';
import {
  capital,
  currentName,
  isFastTracked,
  isStateful,
  lengthText,
  stableName,
  stepIndexIn,
  stepsIn,
  strategyIn,
  type Scene,
  type Sentences,
  type Words,
} from './scene.js';

/** Where the traffic goes when an update ends in favour of the stable revision. */
export function trafficBackText(scene: Scene): string {
  const strategy = strategyIn(scene);
  const stable = stableName(scene);
  if (isStateful(scene))
    return `The updated pods go back to ${stable}, one at a time, and serve until their turn. A PodDisruptionBudget can slow that down, or hold it.`;
  if (strategy.kind === 'blueGreen')
    return `The Service ${strategy.activeService} keeps all the traffic on ${stable}, or switches back to it at once.`;
  if (routersOf(strategy).length === 0)
    return `${capital(stable)} gets all its pods back. There is no traffic router, so the traffic follows the pods.`;
  return strategy.dynamicStableScale
    ? `All the traffic goes back to ${stable}, as fast as its pods come back.`
    : `All the traffic goes back to ${stable} at once.`;
}

function abortedPodsText(scene: Scene): Sentences[number] {
  if (isStateful(scene))
    return {
      warning: `The volumes do not go back. Each pod keeps its data as ${currentName(scene)} left it.`,
    };
  const strategy = strategyIn(scene);
  const pods = `The pods of ${currentName(scene)}`;
  if (strategy.kind === 'canary' && !strategy.trafficRouting)
    return `${pods} are removed as fast as maxUnavailable allows, and serve until then.`;
  const delayMs = abortDelayMs({ strategy, replicas: 1 });
  if (delayMs === Infinity) return `${pods} are kept, as abortScaleDownDelaySeconds is 0.`;
  return delayMs > 0
    ? `${pods} are removed ${lengthText(delayMs)} later.`
    : `${pods} are removed once they are no longer needed.`;
}

export function abortWords(scene: Scene): Words {
  const { metadata, status = {} } = scene.rollout;
  const revision = currentName(scene);
  const back: Sentences = status.stableRS ? [trafficBackText(scene), abortedPodsText(scene)] : [];
  return {
    title: `Abort ${revision} of ${metadata.name}`,
    effects: [
      ...back,
      ...hooksOnAbort(scene.rollout),
      `${capital(revision)} stays aborted until someone retries it, rolls back, or deploys another revision.`,
    ],
    warnings: [
      !status.stableRS && `${metadata.name} has no stable revision to go back to.`,
      isPastLastStep(scene.rollout) &&
        'No step is left, so the abort comes too late if the last pod turns ready first.',
    ],
  };
}

export function retryWords(scene: Scene): Words {
  const { metadata, spec, status = {} } = scene.rollout;
  const revision = currentName(scene);
  const [failed] = retriableHooks(status);
  if (failed)
    return {
      title: `Retry the ${failed.hook} hook of ${metadata.name}`,
      effects: [
        `The ${failed.hook} hook of ${revision} runs again, with a new hook-id.`,
        'The pods and the traffic stay as they are.',
      ],
    };
  const { cause } = readAbort(status);
  const bypass = storedBypass(scene.rollout);
  if (bypass)
    return {
      title: `Retry ${revision} of ${metadata.name}`,
      effects: [`The abort of ${revision} is lifted, but the update takes no step.`],
      warnings: [`${bypass}.`],
    };
  // Recording an abort is what takes an update back to its start.
  const index = stepIndexIn(scene);
  const isAtStep = index < stepsIn(scene).length && !isFastTracked(scene);
  const start = status.abortedAt ? 'starts again' : 'goes on';
  return {
    title: `Retry ${revision} of ${metadata.name}`,
    effects: [
      `The update to ${revision} ${start}${isAtStep ? ` from ${placeOf(scene, index)}` : ''}, with the same pod template.`,
      ...hooksOnRetry(scene.rollout),
      ...ahead(scene, { index, stage: 'preview' }),
    ],
    warnings: [
      cause && `It may fail in the same way again: ${plainly(cause).replace(/\.?$/, '.')}`,
      spec.paused && `${metadata.name} is paused, so none of this begins until someone resumes it.`,
      isFastTracked(scene) && `${capital(revision)} goes past every step, pause and analysis.`,
      spec.rollbackWindow &&
        !scene.revisions &&
        `If ${revision} is within the rollback window, it goes past every step, pause and analysis.`,
    ],
  };
}
