import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import { wasStable } from '../../analysis/evidence.js';
import type { World } from './world.js';

/** A return to this revision is within `rollbackWindow`. */
export function isWithinWindow(
  { spec, stable, replicaSets }: Pick<World, 'spec' | 'stable' | 'replicaSets'>,
  set: ReplicaSet,
): boolean {
  if (!stable || !wasStable(set) || set.firstRevision >= stable.firstRevision) return false;
  const between = replicaSets.filter(
    ({ firstRevision }) => set.firstRevision < firstRevision && firstRevision < stable.firstRevision,
  );
  return between.length < (spec.rollbackWindow?.revisions ?? 0);
}
