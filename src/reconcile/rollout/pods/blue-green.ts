import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import type { Revision } from '../../../api/kinds/revision.js';
import { targetOf } from '../../../api/object.js';
import { SERVICES } from '../../../api/resources.js';
import {
  activeService,
  blueGreenOf,
  isActive,
  isApproved,
  previewSize,
  wasNeverPinned,
} from '../position/blue-green.js';
import { mayPinFirst, pinning } from '../traffic/services.js';
import { writeFailed } from '../world/problems.js';
import { isWithheld, serviceNamed, type ReplicaSetWorld, type World } from '../world/world.js';
import { allOf } from './language.js';
import { abortDelayMs, oldScaleDowns, resizing, retiring, to } from './sizes.js';

export const pointActiveService = pinning('point-active-service', w => [
  { service: activeService(w), hash: nextActive(w)?.hash, isTimed: w.settings.verifyTargetGroups },
]);

export const blueGreenPodsAndTraffic = allOf(
  pinning('point-preview-service', w => [
    {
      service: serviceNamed(w, blueGreenOf(w).previewService),
      hash: w.held && w.stage !== 'settled' ? undefined : w.current?.hash,
    },
  ]),
  pointActiveService,
  resizing('size-serving-revisions', w =>
    w.replicaSets
      .filter(set => set === w.stable || (isActive(w, set) && !isBeingLeft(w, set)))
      .map(set => to(set, w.replicas)),
  ),
  resizing('size-preview', w => {
    if (w.stage !== 'updating' || !w.current || isActive(w, w.current)) return [];
    if (isWithheld(w)) return [to(w.current, 0)];
    const size = isApproved(w) ? w.replicas : previewSize(w);
    return [to(w.current, w.held ? Math.min(w.current.size, size) : size)];
  }),
  retiring('retire-aborted-preview', w =>
    w.stage === 'aborted' && w.stable && w.current && !isActive(w, w.current)
      ? [{ set: w.current, delayMs: abortDelayMs(w) }]
      : [],
  ),
  retiring('retire-old-active', w =>
    oldScaleDowns(w, w.stable ? w.old.filter(set => !isActive(w, set)) : [], () => true),
  ),
);

/** The revision that the active Service should select, or undefined to leave it alone. */
function nextActive(w: World): Revision | undefined {
  const { current, stable, replicas } = w;
  const isFull = (set?: Revision) => set !== undefined && set.available >= replicas;
  const isServing = (set?: Revision) => set !== undefined && set.available >= Math.min(1, replicas);
  const selected = w.replicaSets.find(set => isActive(w, set));

  const mayCutOver = w.stage === 'updating' && !w.held && isApproved(w) && isFull(current);
  if (wasNeverPinned(w)) {
    if (mayCutOver && replicas > 0) return current;
    return stable && mayPinFirst(w, { claimed: false }, stable) ? stable : undefined;
  }
  if (mayCutOver) return current;
  if (w.stage === 'updating' && selected) return selected;
  // A sync has removed the pin, or an abort or a rollback calls the traffic back.
  const remembered = w.replicaSets.find(set => set.hash === w.status.blueGreen?.activeSelector);
  return [w.stage === 'updating' ? remembered : undefined, stable].find(isServing) ?? selected;
}

/** An aborted revision gets no more pods in the pass that moves the active Service off it. If that fails, it does. */
function isBeingLeft(w: ReplicaSetWorld, set: ReplicaSet): boolean {
  const service = activeService(w);
  if (w.stage !== 'aborted' || !service || nextActive(w) === set) return false;
  return !writeFailed(w, targetOf(SERVICES, service));
}
