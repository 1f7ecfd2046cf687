import type { RolloutStatus } from '../../../api/schema/rollout-status.js';
import { formatSelector } from '../../../api/selector.js';
import { activeHash } from '../blue-green/state.js';
import { isRouted } from '../canary/goal.js';
import { servingWorld } from '../lost-stable.js';
import { selectorOf } from '../template.js';
import { serviceNamed, total, type World } from '../world.js';
import { observedWeights } from './weights.js';

/** The part of status that only reports on pods, Services and routes. */
export function countsOf(w: World, status: RolloutStatus): RolloutStatus {
  const { strategy } = w;
  const isBlueGreen = strategy.kind === 'blueGreen' && status.currentStepHash === undefined;
  const active = isBlueGreen ? w.replicaSets.find(set => set.hash === activeHash(w)) : undefined;
  const serving = active ? [active] : w.replicaSets;
  const selector = active?.selector ?? (w.template && selectorOf(w.rollout, w.observed));
  // An HPA with an average-value target adopts this count as its size, so the extra pods of a routed
  // canary would feed back into spec.replicas.
  const hpaLimit = w.observed.hpa && isRouted(w) ? w.replicas : Infinity;
  return {
    replicas: total(w.replicaSets, 'pods'),
    updatedReplicas: w.replicaSets.find(set => set.hash === status.currentPodHash)?.pods,
    readyReplicas: total(serving, 'ready'),
    availableReplicas: total(serving, 'available'),
    HPAReplicas: Math.min(total(serving, 'pods'), hpaLimit),
    selector: selector ? formatSelector(selector) : status.selector,
    canary: { ...status.canary, weights: observedWeights(servingWorld(w)) },
    blueGreen: isBlueGreen
      ? {
          ...status.blueGreen,
          // Kept while a sync has unpinned the Service: it is how the pin is restored.
          activeSelector: activeHash(w) ?? status.blueGreen?.activeSelector,
          previewSelector: serviceNamed(w, strategy.previewService)?.hash,
        }
      : status.blueGreen,
  };
}
