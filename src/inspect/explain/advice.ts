import type { Revision } from '../../api/kinds/revision.js';
import { wasStable } from '../../reconcile/analysis/evidence.js';
import { isFastTracked, isRollback } from '../../reconcile/rollout/position/rollback.js';
import { bypassOf } from '../../reconcile/rollout/world/bypass.js';
import type { World } from '../../reconcile/rollout/world/world.js';
import { revisionText } from '../revision.js';

/** A command that helps. Its arguments leave out the namespace. */
export interface Advice {
  readonly purpose: string;
  readonly program?: 'kubectl';
  readonly args: string;
  /** It looks in every namespace, so it takes no `-n`. */
  readonly allNamespaces?: true;
  /** The revision that it moves towards, such as `revision 2 (web:2)`. */
  readonly leadsTo?: string;
}

const command = (w: World, purpose: string, words: string, towards?: Revision): Advice => ({
  purpose,
  args: `${words} ${w.rollout.metadata.name}`,
  leadsTo: towards && revisionText(towards),
});

/** The update returns to an earlier release, as after `helm rollback`, so stable is what someone wants to leave. */
const isReturning = (w: World): boolean =>
  w.stage === 'updating' && w.current !== undefined && isRollback(w, w.current) && wasStable(w.current);

export const goOn = (w: World, purpose = 'Go on', words = 'promote'): Advice =>
  command(w, purpose, words, w.desired);

export const retry = (w: World): Advice => command(w, 'Try again', 'retry rollout', w.desired);

/** The ways out of an update that is under way. */
export function waysOut(w: World): Advice[] {
  if (w.stage !== 'updating') return [];
  // No abort takes a pod back then.
  if (bypassOf(w)) return [...giveUp(w, 'Go back'), command(w, 'Accept it', 'promote --full', w.current)];
  if (!isReturning(w)) return [command(w, 'Go back', 'abort', w.stable)];
  const finish = isFastTracked(w) ? [] : [command(w, 'Finish now', 'promote --full', w.current)];
  return [...finish, command(w, 'Call it off', 'abort', w.stable)];
}

export function rollbackNotes(w: World): string[] {
  if (!w.current || w.stage !== 'updating' || !isRollback(w, w.current) || isFastTracked(w)) return [];
  const window = w.spec.rollbackWindow?.revisions;
  const cause = !wasStable(w.current)
    ? 'it is not known to have been stable, which spec.rollbackWindow requires. `promote --full` skips them.'
    : window
      ? `that is further back than spec.rollbackWindow.revisions (${window}).`
      : 'spec.rollbackWindow is not set. With that, a rollback to a recent revision skips them.';
  return [
    `This is a rollback to ${revisionText(w.current)}. It takes every step, like a new release, because ${cause}`,
  ];
}

export const giveUp = ({ rollout, stable }: World, purpose = 'Give it up'): Advice[] =>
  stable
    ? [
        {
          purpose,
          args: `undo ${rollout.metadata.name} --to-revision ${stable.revision}`,
          leadsTo: revisionText(stable),
        },
      ]
    : [];

export const fixIt = (w: World): Advice => ({ ...command(w, 'Fix it', 'edit rollout'), program: 'kubectl' });

export const describe = (kind: string, name: string): Advice => ({
  purpose: 'Look closer',
  program: 'kubectl',
  args: `describe ${kind.toLowerCase()} ${name}`,
});
