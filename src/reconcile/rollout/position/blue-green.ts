import type { Revision } from '../../../api/kinds/revision.js';
import type { Service } from '../../../api/kinds/service.js';
import { hasBeenHealthy } from '../../../api/rollout-facts.js';
import type { BlueGreenStrategy } from '../../../api/schema/rollout.js';
import { SECOND } from '../../../api/time.js';
import { wasStable } from '../../analysis/evidence.js';
import { isDuplicate, serviceNamed, type World } from '../world/world.js';
import { pauseOf, wasPromoted } from './pause.js';
import { isFastTracked } from './rollback.js';

/** Where a blue-green update stands. */

export const blueGreenOf = ({ strategy }: World): Partial<BlueGreenStrategy> =>
  strategy.kind === 'blueGreen' ? strategy : {};

export const activeService = (w: World): Service | undefined => serviceNamed(w, blueGreenOf(w).activeService);

/** While the Service cannot be seen, what status last saw of it stands. */
export const activeHash = (w: World): string | undefined =>
  activeService(w) ? activeService(w)?.hash : w.status.blueGreen?.activeSelector;

export const isActive = (w: World, set?: Revision): boolean =>
  set !== undefined && set.hash === activeHash(w) && !isDuplicate(w, set);

/** The active Service may still be serving a Deployment's pods. */
export const wasNeverPinned = (w: World): boolean =>
  activeHash(w) === undefined && !w.status.blueGreen?.activeSelector;

/** How long the preview is held: Infinity if a person must promote it. */
export function previewPauseMs(w: World): number {
  const { autoPromotionEnabled = true, autoPromotionSeconds = 0 } = blueGreenOf(w);
  return autoPromotionEnabled ? autoPromotionSeconds * SECOND : Infinity;
}

/** The preview is behind the update, or was never called for. */
export function skipsPreview(w: World): boolean {
  const { stable, status } = w;
  // When the first deploy never came up, there is no live revision to protect.
  const nothingIsLive =
    activeHash(w) === undefined && !hasBeenHealthy(status) && stable?.available === 0 && !wasStable(stable);
  return isFastTracked(w) || status.blueGreen?.scaleUpPreviewCheckPoint === true || nothingIsLive;
}

export const previewSize = (w: World): number =>
  w.replicas === 0 ? 0 : (blueGreenOf(w).previewReplicaCount ?? w.replicas);

/** Whoever tests the preview through its Service must reach the new pods. */
export function isPreviewUp(w: World): boolean {
  const service = serviceNamed(w, blueGreenOf(w).previewService);
  return (w.current?.available ?? 0) >= previewSize(w) && (!service || service.hash === w.current?.hash);
}

/** Nothing but its pods stands between the new revision and live traffic. */
export function isApproved(w: World): boolean {
  const { previewReplicaCount, prePromotionAnalysis } = blueGreenOf(w);
  if (skipsPreview(w)) return true;
  // With an analysis, approval is always stored first, which happens only past its gate.
  if (prePromotionAnalysis?.templates?.length) return false;
  return wasPromoted(w) || (previewPauseMs(w) === 0 && previewReplicaCount === undefined);
}

/**
 * The active Service has moved to the new revision with the preview behind it. It may also select that revision in
 * place of a deleted stable one, or by someone's edit. Argo Rollouts switches without storing an approval.
 */
export function hasSwitched(w: World): boolean {
  const { prePromotionAnalysisRunStatus: before, postPromotionAnalysisRunStatus: after } =
    w.status.blueGreen ?? {};
  const isUnmeasured =
    Boolean(blueGreenOf(w).prePromotionAnalysis?.templates?.length) && before?.status !== 'Successful';
  const isPreviewOpen = !w.stable || pauseOf(w, 'BlueGreenPause') !== undefined || isUnmeasured;
  return isActive(w, w.current) && (isApproved(w) || after !== undefined || !isPreviewOpen);
}
