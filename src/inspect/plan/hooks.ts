/** The hooks that an apply would run, add or remove. */
import { HOOKS, type Hook } from '../../api/hooks.js';
import type { Revision } from '../../api/kinds/revision.js';
import { wasStable } from '../../reconcile/analysis/evidence.js';
import type { World } from '../../reconcile/rollout/world/world.js';

const WHEN: Record<Hook, string> = {
  before: 'runs first, and must pass before the revision gets a pod',
  'first-deploy': 'runs once the pods are up, and must pass for the Rollout to be Healthy',
  after: 'runs once the revision is stable and Healthy',
  'on-abort': 'runs only if the update is aborted',
};

/** `known` is the ReplicaSet of a revision that is not new. */
export function hooksAhead({ settings, stable }: World, known?: Revision): string[] {
  if (known && known === stable) return [];
  return HOOKS.flatMap(hook => {
    const template = settings[hook];
    if (!template || (hook === 'first-deploy' && stable)) return [];
    const isSkipped = hook === 'before' && known && wasStable(known);
    return `its ${hook} hook (${template}) ${isSkipped ? 'is skipped, as the revision was once stable' : WHEN[hook]}`;
  });
}

/** Only a hook that holds something is a gate. */
export const removedHooks = (before: World, after: World): string[] =>
  HOOKS.filter(hook => before.settings[hook] && !after.settings[hook]).flatMap(hook => {
    const isOpen = before.hooks.some(entry => entry.hook === hook && entry.state !== 'Passed');
    if (hook !== 'before' && !(hook === 'first-deploy' && isOpen)) return [];
    return `the ${hook} hook (${before.settings[hook] ?? ''}) is removed${isOpen ? ', which skips the one that has not passed' : ''}`;
  });
