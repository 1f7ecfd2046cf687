import type { ReplicaSet } from '../../api/kinds/replica-set.js';
import type { BlueGreenStrategy } from '../../api/schema/rollout.js';
import { SECOND, timestamp } from '../../api/time.js';
import { allOf, decide, firstOf, pods, rule } from './language.js';
import { endOfPause, NO_PAUSE, pauseFor, pauseOf, wasPromoted } from './pause.js';
import { promote } from './promotion.js';
import { isFastTracked } from './rollback.js';
import { pinning } from './services.js';
import { abortDelayMs, oldRetirees, resizing, retiring, to } from './sizes.js';
import { hasBeenHealthy } from './status/notes.js';
import { serviceNamed, type World } from './world.js';

/** The course of a blue-green update: preview, pause, grow to full size, switch, finish. */
export const blueGreenCourse = firstOf(
  rule('finish-blue-green', {
    when: w => isActive(w, w.current) && w.current,
    because: () => 'the active Service selects the new revision',
    then: (w, current) => [promote(w, current, 'Completed blue-green update')],
  }),
  rule('end-preview', {
    when: w => w.status.controllerPause === true && (isApproved(w) || pauseIsOver(w)),
    because: w => (wasPromoted(w) ? 'someone promoted the preview' : 'the preview needs no more waiting'),
    then: w => [
      decide({ ...NO_PAUSE, blueGreen: { ...w.status.blueGreen, scaleUpPreviewCheckPoint: true } }),
    ],
  }),
  rule('hold-preview', {
    when: w => pauseOf(w, 'BlueGreenPause'),
    because: w => {
      const end = endOfPreview(w);
      return end
        ? `the preview is promoted at ${timestamp(end)}`
        : 'the preview waits for someone to promote it';
    },
    wakeAt: endOfPreview,
  }),
  rule('await-pods', {
    when: w => w.current !== undefined && w.current.available < previewSize(w) && w.current,
    because: (w, current) => `${current.available} of ${pods(previewSize(w))} of the new revision available`,
  }),
  rule('pause-preview', {
    when: w => !isApproved(w) && pauseLength(w) > 0,
    because: () => 'the preview is up',
    then: w => [decide(pauseFor(w, 'BlueGreenPause'))],
  }),
  rule('approve-preview', {
    when: w => !isApproved(w),
    because: () => 'the preview is up, and is promoted automatically',
    then: w => [decide({ blueGreen: { ...w.status.blueGreen, scaleUpPreviewCheckPoint: true } })],
  }),
);

export const blueGreenPodsAndTraffic = allOf(
  pinning('point-preview-service', w => [
    {
      service: serviceNamed(w, settings(w).previewService),
      hash: w.held && w.stage !== 'settled' ? undefined : w.current?.hash,
    },
  ]),
  pinning('point-active-service', w => [{ service: activeService(w), hash: nextActive(w)?.hash }]),
  resizing('size-serving-revisions', w =>
    w.replicaSets.filter(set => set === w.stable || isActive(w, set)).map(set => to(set, w.replicas)),
  ),
  resizing('size-preview', w => {
    if (w.stage !== 'updating' || !w.current || isActive(w, w.current)) return [];
    return [to(w.current, w.held ? Math.min(w.current.size, previewSize(w)) : previewSize(w))];
  }),
  retiring('retire-aborted-preview', w =>
    w.stage === 'aborted' && w.stable && w.current && !isActive(w, w.current)
      ? [{ set: w.current, delayMs: abortDelayMs(w) }]
      : [],
  ),
  retiring('retire-old-revision', w =>
    oldRetirees(w, w.stable ? w.old.filter(set => !isActive(w, set)) : [], () => true),
  ),
);

const settings = ({ strategy }: World): Partial<BlueGreenStrategy> =>
  strategy.kind === 'blueGreen' ? strategy : {};

const activeService = (w: World) => serviceNamed(w, settings(w).activeService);

/** While the Service cannot be seen, what status last saw of it stands. */
export const activeHash = (w: World): string | undefined =>
  activeService(w) ? activeService(w)?.hash : w.status.blueGreen?.activeSelector;

const isActive = (w: World, set?: ReplicaSet): boolean => set !== undefined && set.hash === activeHash(w);

/** How long the preview is held: Infinity if a person must promote it. */
function pauseLength(w: World): number {
  const { autoPromotionEnabled = true, autoPromotionSeconds = 0 } = settings(w);
  return autoPromotionEnabled ? autoPromotionSeconds * SECOND : Infinity;
}

function endOfPreview(w: World): number | undefined {
  const pause = pauseOf(w, 'BlueGreenPause');
  return pause && pauseLength(w) < Infinity ? endOfPause(pause, pauseLength(w)) : undefined;
}

const pauseIsOver = (w: World): boolean => (endOfPreview(w) ?? Infinity) <= w.now;

/** Nothing but its pods stands between the new revision and live traffic. */
const isApproved = (w: World): boolean =>
  isFastTracked(w) ||
  wasPromoted(w) ||
  w.status.blueGreen?.scaleUpPreviewCheckPoint === true ||
  // The first deploy never came up, so there is no live revision to protect.
  (activeHash(w) === undefined && !hasBeenHealthy(w.status)) ||
  (pauseLength(w) === 0 && settings(w).previewReplicaCount === undefined);

const previewSize = (w: World): number =>
  isApproved(w) || w.replicas === 0 ? w.replicas : (settings(w).previewReplicaCount ?? w.replicas);

/** The revision that the active Service should select, or undefined to leave it alone. */
function nextActive(w: World): ReplicaSet | undefined {
  const { current, stable, replicas } = w;
  const service = activeService(w);
  const isFull = (set?: ReplicaSet) => set !== undefined && set.available >= replicas;
  const isServing = (set?: ReplicaSet) => set !== undefined && set.available >= Math.min(1, replicas);
  const selected = w.replicaSets.find(set => isActive(w, set));

  if (w.stage === 'updating' && !w.held && isApproved(w) && isFull(current)) return current;
  if (w.stage === 'updating' && selected) return selected;
  if (service?.hash === undefined && !w.status.blueGreen?.activeSelector && w.stage === 'settled') {
    // The Service may still be serving a Deployment's pods.
    return isFull(stable) ? stable : undefined;
  }
  // A sync has removed the pin, or an abort or a rollback calls the traffic back.
  const remembered = w.replicaSets.find(set => set.hash === w.status.blueGreen?.activeSelector);
  return [w.stage === 'updating' ? remembered : undefined, stable].find(isServing) ?? selected;
}
