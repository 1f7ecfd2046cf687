/** An abort is kept in status, which a backup leaves out. So the aborted ReplicaSet carries it too. */
import type { ReplicaSet } from '../../api/kinds/replica-set.js';
import { ABORTED_AT_REVISION } from '../../api/names.js';
import { annotate, rule } from './language.js';
import type { World } from './world.js';

const markFor = ({ stage, status }: World, set: ReplicaSet): string | undefined =>
  stage === 'aborted' ? `${set.revision}:${status.stableRS ?? ''}` : undefined;

export const markAborted = rule('mark-aborted', {
  when: w =>
    w.current && w.current.metadata.annotations[ABORTED_AT_REVISION] !== markFor(w, w.current) && w.current,
  because: w =>
    `the revision is ${w.stage === 'aborted' ? '' : 'no longer '}aborted, which must outlast a lost status`,
  then: (w, current) => [annotate(current, { [ABORTED_AT_REVISION]: markFor(w, current) })],
});

/** For a Rollout that has lost its status: the hash that was stable when this revision was aborted, if it was. */
export function stableAtLostAbort({ status }: World, set: ReplicaSet): string | undefined {
  const [revision, stable] = set.metadata.annotations[ABORTED_AT_REVISION]?.split(':') ?? [];
  const isRetried = status.abort === false;
  return !status.currentPodHash && !isRetried && revision === String(set.revision) ? stable : undefined;
}
