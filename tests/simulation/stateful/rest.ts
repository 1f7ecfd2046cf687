import assert from 'node:assert/strict';
import { HOUR } from '../support/release.js';
import {
  ANNOTATION,
  countOf,
  fallbackOf,
  imageOf,
  isClaimed,
  isUp,
  partitionOf,
  placesOf,
  revisionOf,
  shareOf,
  SHUT,
  sizeOf,
  stepsOf,
  updateOf,
} from './objects.js';

/** Promises 5, 7 and 8: how things must stand once the faults have stopped. */

export function restsSoundly(scene) {
  const { state, status, rollout, set } = scene;
  const check = (holds, what) => assert.ok(holds, `${what}\n${scene.pods}: ${status.message}`);
  const isInvalid = /^InvalidSpec/.test(status.message);
  const { name, kind } = rollout?.spec.workloadRef ?? {};
  if (!rollout || (name === 'other' && !isInvalid))
    return check(!isClaimed(set) && !set.metadata.annotations?.[ANNOTATION], 'promise 9: the claim is left');

  check(
    status.observedGeneration === String(rollout.metadata.generation),
    'promise 8: the spec was never observed',
  );
  if (set.spec.updateStrategy?.type === 'OnDelete') return check(isInvalid, 'OnDelete is not refused');
  const isNamed = name === 'web' && kind === 'StatefulSet';
  if (name === 'other' || (!isNamed && !isClaimed(set))) return;
  check(isClaimed(set) && partitionOf(set) === SHUT, 'promise 8: the partition is not shut at rest');

  const { replicas, progressDeadlineSeconds, strategy, paused, restartAt } = rollout.spec;
  const hasMistake = !isNamed || replicas || !progressDeadlineSeconds || strategy.canary.maxSurge;
  check(isInvalid === Boolean(hasMistake), 'promise 10: InvalidSpec is untrue, or missing');
  const places = placesOf(state);
  const isWhole = places.every(pod => isUp(pod, state));
  const isSettled = status.stableRS === status.currentPodHash;
  const isBypassed = fallbackOf(set) !== status.stableRS && !isSettled;
  const isAllStable = countOf(state, status.stableRS) === sizeOf(set);
  if (status.abort && !isBypassed && fallbackOf(set) === status.stableRS) {
    // One that serves stays while a stable pod is down.
    const isStableSick = places.some(pod => pod && !isUp(pod, state) && revisionOf(pod) === status.stableRS);
    check(isAllStable || isStableSick, 'promise 5: an abort left pods behind');
  }
  if (isInvalid) return;

  check(status.currentPodHash === updateOf(set), 'promise 8: the template was never taken up');
  if (isBypassed)
    return check(/no pod can go back/.test(status.message), 'promise 6: bypassed steps are not told of');
  if (status.phase === 'Healthy') check(isWhole && isAllStable, 'promise 8: Healthy is untrue');
  if (!isWhole || status.abort || paused) return;

  const hasFailedHook = /hook/i.test(status.message);
  check(
    ['Healthy', 'Paused'].includes(status.phase) || hasFailedHook,
    'promise 8: stuck with every pod available',
  );
  check(
    !restartAt || places.every(pod => pod.metadata.creationTimestamp >= restartAt),
    'promise 8: a restart left a pod out',
  );
  if (stepsOf(rollout)[status.currentStepIndex]?.pause && status.phase === 'Paused')
    check(
      countOf(state, status.currentPodHash) >= Math.min(sizeOf(set) - 1, Math.floor(shareOf(state))),
      'promise 8: the pods do not show the step',
    );
}

export function isHealthy(scene) {
  assert.ok(
    scene.status.phase === 'Healthy' && scene.livePods.every(pod => imageOf(pod) === 'web:good'),
    `promise 8: a good image did not lead to Healthy\n${scene.pods}: ${scene.status.message}`,
  );
}

export function staysSilent(scene) {
  const requests = scene.sent.length;
  scene.run(HOUR).cluster.restartController();
  scene.run(HOUR);
  const rules = scene.sent.slice(requests).map(({ action }) => action.rule);
  assert.ok(rules.length === 0, `promise 7: not quiet at rest\n${[...new Set(rules)].join(', ')}`);
}
