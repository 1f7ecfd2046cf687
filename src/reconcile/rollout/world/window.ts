import type { RevisionRecord } from '../../../api/kinds/revision.js';
import { wasStable } from '../../analysis/evidence.js';
import type { World } from './world.js';

/** A return to this revision is within `rollbackWindow`. */
export function isWithinWindow(
  {
    spec,
    stable,
    revisions,
  }: Pick<World, 'spec'> & { stable?: RevisionRecord; revisions: readonly RevisionRecord[] },
  set: RevisionRecord,
): boolean {
  if (!stable || !wasStable(set) || set.firstRevision >= stable.firstRevision) return false;
  const between = revisions.filter(
    ({ firstRevision }) => set.firstRevision < firstRevision && firstRevision < stable.firstRevision,
  );
  return between.length < (spec.rollbackWindow?.revisions ?? 0);
}
