import type { Revision } from '../../../api/kinds/revision.js';
import { ROLLOUTS } from '../../../api/resources.js';
import type { ShownRollout } from '../../../dsl/plugin-calls.js';
import type { World } from './world.js';

/** Plugins were written for a controller that fills in the spec, and whose status has the generation as text. */
export function shownToPlugins(w: World): ShownRollout {
  const { rollout, spec, status, template, replicas, strategy } = w;
  const { name, namespace, uid, resourceVersion, generation, creationTimestamp, labels, annotations } =
    rollout.metadata;
  // While the spec is invalid, the strategy has the routing that is still in force.
  const { kind, ...settings } = strategy;
  return {
    apiVersion: ROLLOUTS.apiVersion,
    kind: ROLLOUTS.kind,
    metadata: { name, namespace, uid, resourceVersion, generation, creationTimestamp, labels, annotations },
    spec: {
      ...spec,
      ...(template && { template: template.pods, selector: template.selector }),
      replicas,
      strategy: { [kind]: settings },
    },
    // A plugin that takes a scaling for an unfinished update would not be called again to put that right.
    status: {
      ...status,
      observedGeneration: (w.specChanged ? status.observedGeneration : generation)?.toString(),
    },
  };
}

/**
 * Some traffic plugins route by the template's labels or annotations. They must be shown those of the revision that is to
 * have the traffic, and not those of an edit that has no pods yet.
 */
export function shownAsOf(w: World, revision: Revision | undefined): ShownRollout {
  const shown = shownToPlugins({ ...w, specChanged: false });
  if (!revision || revision === w.desired) return shown;
  const metadata = { labels: revision.podLabels, annotations: revision.podAnnotations };
  return { ...shown, spec: { ...shown.spec, template: { ...shown.spec.template, metadata } } };
}
