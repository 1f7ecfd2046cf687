/** A Rollout's hooks, as stages around those of its strategy. */
import { withholdingHook, type Hook } from '../../api/hooks.js';
import { runOfHook } from '../../reconcile/rollout/position/hooks.js';
import type { World } from '../../reconcile/rollout/world/world.js';
import type { Stage } from '../screens/release.js';

export const HOOK_TITLES: Record<Hook, string> = {
  before: 'Before hook',
  'first-deploy': 'First-deploy hook',
  after: 'After hook',
  'on-abort': 'On-abort hook',
};

export function withHooks(w: World, stages: readonly Stage[]): Stage[] {
  const isOpen = stages.some(({ progress }) => progress !== 'planned');
  const stageOf = (hook: Hook, traffic: number): Stage[] => {
    const detail = w.settings[hook];
    const entry = w.hooks.findLast(each => each.hook === hook && each.hash === w.status.currentPodHash);
    if (!detail) return [];
    const at = (progress: Stage['progress']): Stage => ({
      kind: 'hook',
      title: HOOK_TITLES[hook],
      detail,
      traffic,
      progress,
    });
    if (entry?.state === 'Failed')
      return [{ ...at('failed'), ...((hook === 'on-abort' || hook === 'after') && { isAside: true }) }];
    if (entry?.state === 'Owed') {
      const isDue = hook === 'on-abort' || (hook === 'before' && w.stage !== 'aborted');
      return [at(isDue || runOfHook(w, entry) ? 'current' : 'ahead')];
    }
    if (entry && isOpen) return [at('done')];
    if (hook === 'on-abort') return [];
    if (hook === 'first-deploy') return w.status.stableRS ? [] : [at(isOpen ? 'ahead' : 'planned')];
    if (!isOpen) return [at('planned')];
    return [hook === 'before' ? { ...at('done'), isSkipped: true } : at('ahead')];
  };
  // After an abort with an on-abort hook, the owed before hook is the next attempt's.
  const holding = withholdingHook(w.hooks, w.status);
  const isHeld = holding && (w.stage !== 'aborted' || holding.state === 'Failed');
  const own = isHeld
    ? stages.map(({ isSkipped, clock, ...stage }): Stage => ({ ...stage, progress: 'ahead' }))
    : stages;
  const [first, last] = [stageOf('before', 0), [...stageOf('first-deploy', 100), ...stageOf('after', 100)]];
  const cleanUp = stageOf('on-abort', 0);
  return w.stage === 'aborted'
    ? [...first, ...own, ...last, ...cleanUp]
    : [...cleanUp, ...first, ...own, ...last];
}
