/** The peers that an update would wait for, as the files do not give them its release. */
import { membershipIn } from '../../api/group.js';
import { GROUP } from '../../api/names.js';
import { settingField, settingOf } from '../../api/rollout-settings.js';
import type { View } from '../../dsl/reconciler.js';
import { wasStable } from '../../reconcile/analysis/evidence.js';
import { releaseOf } from '../../reconcile/rollout/world/group.js';
import { isWithinWindow } from '../../reconcile/rollout/world/window.js';
import type { World } from '../../reconcile/rollout/world/world.js';
import { holderOf } from '../lint/group.js';
import type { Warning } from '../lint/problem.js';

export function peersLeftBehind(w: World, applied: View): Omit<Warning, 'severity'>[] {
  const { observed, stable, desired, status } = w;
  const release = observed.peers && releaseOf(observed);
  if (!release || !stable || desired === stable) return [];
  const goesBack = desired && wasStable(desired) && membershipIn(status)?.release === release;
  if (goesBack || (desired && isWithinWindow(w, desired))) return [];
  return observed.peers.flatMap(({ name, rollout }) => {
    const holder = rollout && holderOf(rollout, applied);
    const theirs = holder && settingOf('release', holder);
    if (theirs === release) return [];
    const state = rollout ? `stays on ${theirs ? `release "${theirs}"` : 'no release'}` : 'is not found';
    return {
      field: settingField(GROUP),
      message: `the update would wait, and its deadline would run, as Rollout ${name} of its group ${state}`,
      fix: `apply ${name} with release "${release}" too, even if its pods do not change`,
    };
  });
}
