/** Carries out a rollback of `inspect/commands`: its writes in their order, and the wait for the controller. */
import { messageOf } from '../api/errors.js';
import type { Rollout } from '../api/kinds/rollout.js';
import { copiesOf } from '../api/kinds/versioned-config.js';
import * as commands from '../inspect/commands/go-back.js';
import type { Signature } from '../inspect/commands/note.js';
import { revisionList, revisionsOf } from '../inspect/commands/revisions.js';
import type { Edited } from '../inspect/commands/template.js';
import { listedBy } from '../inspect/versioned-config.js';
import { readConfigs } from './config.js';
import { isRefusedWrite, mayBeGuard, type Connection, type RequestError } from './connection.js';
import { getRollout } from './objects.js';
import { StillPaused } from './orders.js';
import { poll, type Patience } from './poll.js';
import { leaveNote } from './signature.js';
import { editTemplate, metadataIn, readTemplate } from './template.js';

/** ReplicaSets, or ControllerRevisions. `revisionsOf` finds the Rollout's among them. */
export function listRevisionObjects(connection: Connection, rollout: Rollout): Promise<unknown[]> {
  const { resource, labelSelector } = revisionList(rollout);
  return connection.list(resource, { namespace: rollout.metadata.namespace, labelSelector });
}

export async function findRevisions(connection: Connection, rollout: Rollout): Promise<commands.Found> {
  const [source, listed] = await Promise.all([
    readTemplate(connection, rollout),
    listRevisionObjects(connection, rollout),
  ]);
  const revisions = revisionsOf(rollout, listed);
  const names = [...listedBy(rollout), ...revisions.flatMap(set => Object.keys(copiesOf(set)))];
  return {
    rollout,
    source: { ...source, configs: await readConfigs(connection, rollout, names) },
    revisions,
  };
}

const again = (connection: Connection, { metadata }: Rollout) =>
  getRollout(connection, metadata.name, metadata.namespace);

export async function sendRollback(
  connection: Connection,
  { rollout, source }: commands.Found,
  { to, request, isToStable, isGuarded, edit, overrule, resume }: commands.Rollback,
  signature: Signature,
): Promise<{ readonly edited: Edited; readonly noteError?: RequestError }> {
  const { name, generation } = rollout.metadata;
  const withdraw = async () => {
    const withdrawal = commands.withdraw(await again(connection, rollout), signature);
    if (withdrawal) await connection.patch(withdrawal);
  };
  let isRequested = false;
  try {
    if (request) await connection.patch(request);
    isRequested = request !== undefined;
  } catch (error) {
    if (isGuarded && mayBeGuard(error)) throw error;
    if (!isToStable) {
      // With no reply the request may have landed, and no edit will follow it.
      if (!isRefusedWrite(error)) await withdraw().catch(() => undefined);
      const latest = await again(connection, rollout);
      if (isGuarded || latest.status?.currentPodHash === rollout.status?.currentPodHash) throw error;
      // Someone else has just given the same command.
      if (commands.goesStraightTo(latest, to)) return { edited: { generation: latest.metadata.generation } };
      throw new Error(
        `rollout '${name}' began another update before the rollback reached it, and was left alone`,
        { cause: error },
      );
    }
  }
  const edited =
    edit &&
    (await editTemplate(connection, source, edit).catch(async (error: unknown) => {
      // With no reply, the edit may have landed.
      if (isRequested && isRefusedWrite(error)) await withdraw();
      throw error;
    }));
  // If a controller has got to the abort first, the wait tells how that ended.
  if (overrule) await connection.patch(overrule).catch(() => undefined);
  const reply =
    resume &&
    (await connection.patch(resume).catch((cause: unknown) => {
      throw new StillPaused(messageOf(cause), { cause });
    }));
  const resumed = resume && { generation: metadataIn(reply).generation };
  const noteError =
    edit && !isRequested
      ? await leaveNote(connection, rollout, { ...signature, ...edited, verb: 'Rollback' })
      : undefined;
  return { edited: { generation, ...edited, ...resumed }, noteError };
}

/** The Rollout once a controller has taken up these edits. Undefined if none has in time. */
export const awaitRollback = (
  connection: Connection,
  rollout: Rollout,
  edited: Edited,
  patience: Patience,
): Promise<Rollout | undefined> =>
  poll(async () => {
    const latest = await again(connection, rollout);
    return commands.hasTakenUp(latest, edited) ? latest : undefined;
  }, patience);
