import { messageOf } from '../../api/errors.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { namesStatefulSet } from '../../api/kinds/stateful-set.js';
import { findCondition } from '../../api/rollout-facts.js';
import { SECOND } from '../../api/time.js';
import { configRemarks } from '../../inspect/commands/config.js';
import * as commands from '../../inspect/commands/go-back.js';
import { revertAdvice } from '../../inspect/commands/revert.js';
import { standingOf } from '../../inspect/commands/revisions.js';
import { revisionText } from '../../inspect/revision.js';
import type { Connection } from '../../client/connection.js';
import { getRollout, orThrow } from '../../client/objects.js';
import { awaitRollback, findRevisions, sendRollback } from '../../client/rollback.js';
import { leaveNote, sign } from '../../client/signature.js';
import { editTemplate } from '../../client/template.js';
import { connect } from '../common/connect.js';
import { PROGRAM } from '../common/help.js';
import { stderr, stdout } from '../common/terminal.js';
import { shortDuration } from '../common/text.js';
import { awaitUptake, type WaitFlags } from '../common/uptake.js';
import { followRollout } from '../view/follow.js';
import { sayIfUnrecorded } from './notes.js';
import type { EditFlags } from './template.js';

export interface GoBackFlags extends EditFlags, WaitFlags {
  readonly toRevision?: number;
}

const UPTAKE_MS = 15 * SECOND;
const FINISH_MS = 600 * SECOND;

const find = async (connection: Connection, name: string): Promise<commands.Found> =>
  findRevisions(connection, await getRollout(connection, name));

const fromAndTo = ({ from, to }: commands.WayBack): string =>
  from === to
    ? `to ${revisionText(to)}`
    : `from ${from ? revisionText(from) : 'a template that never ran'} to ${revisionText(to)}`;

function sayWhatToRevert({ rollout, source }: commands.Found, way: commands.WayBack): void {
  for (const remark of way.edit ? configRemarks(way.to, rollout, source.configs) : [])
    stderr.paragraph(remark);
  if (way.edit && namesStatefulSet(rollout.spec))
    stderr.paragraph('Only the pod template goes back. The volumes keep their data as it is.');
  const advice = revertAdvice(source, way);
  if (advice) stderr.paragraph(advice);
}

export async function undo(name: string, flags: GoBackFlags): Promise<void> {
  const connection = connect(flags);
  const [found, signature] = await Promise.all([find(connection, name), sign(connection, flags)]);
  const way = orThrow(commands.undo(found, flags.toRevision));
  if (!way.edit) {
    stdout.print(`skipped rollback (current template already matches revision ${way.to.revision})`);
    return;
  }
  const edited = await editTemplate(connection, found.source, way.edit);
  stdout.print(`rollout '${name}' undo: ${fromAndTo(way)}`);
  const standing = standingOf(found.rollout, way.to);
  if (standing !== 'was stable') stderr.paragraph(`Revision ${way.to.revision} is ${standing}.`);
  sayWhatToRevert(found, way);
  sayIfUnrecorded(
    flags,
    await leaveNote(connection, found.rollout, { ...signature, ...edited, verb: 'Undo' }),
  );
}

export async function rollback(name: string, flags: GoBackFlags): Promise<void> {
  const connection = connect(flags);
  const [found, signature] = await Promise.all([find(connection, name), sign(connection, flags)]);
  const way = orThrow(commands.rollback(found, signature, flags.toRevision));
  const { edited, noteError } = await sendRollback(connection, found, way, signature);
  sayIfUnrecorded(flags, noteError);
  stdout.print(`rollout '${name}' is rolling back ${fromAndTo(way)}`);
  if (way.resume) stderr.paragraph('It was paused, and no longer is.');
  sayWhatToRevert(found, way);
  if (flags.wait === false) return;

  const { timeout = FINISH_MS } = flags;
  const patience = { timeout: Math.min(timeout || Infinity, UPTAKE_MS) };
  const polling = awaitRollback(connection, found.rollout, edited, patience);
  const latest = await awaitUptake(`rollout '${name}'`, 'rollback', patience, polling);
  stdout.print(`rollout '${name}' rolled back: ${await finish(connection, latest, way, timeout)}`);
}

/** Waits until the revision is stable and has all its pods, and says so. */
async function finish(
  connection: Connection,
  rollout: Rollout,
  { to }: commands.WayBack,
  timeoutMs: number,
): Promise<string> {
  const { metadata, status = {} } = rollout;
  const fail = (cause: string) => new Error(`rollout '${metadata.name}' has not rolled back: ${cause}`);
  const invalid = findCondition(status, 'InvalidSpec');
  if (invalid)
    throw new Error(
      `rollout '${metadata.name}': the rollback is stored, and happens once the spec is valid. ${invalid.message}`,
    );
  const report =
    status.currentPodHash === to.hash
      ? await followRollout(connection, rollout, { timeoutMs, hash: to.hash }).catch((error: unknown) => {
          throw new Error(
            `rollout '${metadata.name}': the rollback has begun, but its outcome is unknown: ${messageOf(error)}`,
            { cause: error },
          );
        })
      : undefined;
  if (!report || report.outcome === 'Superseded')
    throw fail('another template has taken the place of that one');
  if (report.outcome === 'Healthy') return `${revisionText(report)} is stable and healthy`;
  const cause = report.message ?? report.outcome;
  throw fail(
    report.outcome === 'Timeout'
      ? `after ${shortDuration(timeoutMs)} it is still under way: ${cause}. \`${PROGRAM} explain ${metadata.name}\` says why`
      : cause,
  );
}
