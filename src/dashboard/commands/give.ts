/** Gives a command as the viewer, if the Rollout stands where their page showed it. */
import * as E from 'fp-ts/lib/Either.js';
import { sameJson } from '../../api/json.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { findCondition } from '../../api/rollout-facts.js';
import { SECOND } from '../../api/time.js';
import { mayBeGuard, type Connection } from '../../client/connection.js';
import { getRollout } from '../../client/objects.js';
import { awaitOrder, planOrder, sendOrder } from '../../client/orders.js';
import { DEFAULT_TIMEOUT_MS, poll, type Patience } from '../../client/poll.js';
import { Reader } from '../../client/reading.js';
import { awaitRollback, findRevisions, sendRollback } from '../../client/rollback.js';
import { signatureOf } from '../../client/signature.js';
import { readTemplate } from '../../client/template.js';
import type { Key } from '../../dsl/reconciler.js';
import { configRemarks } from '../../inspect/commands/config.js';
import type { Signature } from '../../inspect/commands/note.js';
import { isRefusal } from '../../inspect/commands/order.js';
import type { Patch } from '../../inspect/commands/patch.js';
import { revertAdvice } from '../../inspect/commands/revert.js';
import { hasUnseenEdit } from '../../inspect/commands/seen.js';
import { asTakenUp, doneText, orderOf, type OrderName } from '../../inspect/preview/orders.js';
import { objectionTo, refusalText } from '../../inspect/preview/preview.js';
import { wayBack } from '../../inspect/preview/rollback.js';
import { guardedRollback, heldTo, OUT_OF_DATE, standingToken } from '../../inspect/preview/standing.js';
import { revisionText } from '../../inspect/revision.js';
import type { Ending, Wish } from '../../inspect/screens/commands.js';
import type { Viewer } from '../common/viewer.js';
import {
  afterFailedWait,
  afterFailedWrite,
  ending,
  refused,
  stale,
  storedText,
  unrecordedText,
} from './endings.js';

interface Command {
  readonly connection: Connection;
  readonly reader: Reader;
  readonly signature: Signature;
  readonly patience: Patience;
  readonly wish: Wish;
}

/** A command has either ended, or been stored. It then gives the wait for the controller. */
export type Given = Ending | (() => Promise<Ending>);

/** A controller that runs takes up an edit well within this, and an abort must not wait long for one that does not. */
const EDIT_WAIT_MS = 3 * SECOND;

/** No write to a Rollout can test its workload or its config. So an edit there first gets the time to show in status. */
async function withEditsTakenUp({ reader, patience }: Command, rollout: Rollout): Promise<Rollout> {
  const ifTakenUp = async (latest: Rollout) =>
    hasUnseenEdit({ ...(await reader.beside(latest)), rollout: asTakenUp(latest) }) ? undefined : latest;
  const timeout = Math.min(EDIT_WAIT_MS, patience.timeout ?? DEFAULT_TIMEOUT_MS);
  return (
    (await ifTakenUp(rollout)) ??
    (await poll(async () => ifTakenUp(await reader.again(rollout)), { timeout })) ??
    rollout
  );
}

/** No write spans spec and status. A dry run of a later one finds a missing right before the first is made. */
async function tryOut(connection: Connection, patches: readonly (Patch | undefined)[]): Promise<void> {
  for (const patch of patches) if (patch) await connection.patch(patch, { dryRun: 'All' });
}

async function hasMoved({ connection, wish }: Command, { metadata }: Rollout): Promise<boolean> {
  return standingToken(await getRollout(connection, metadata.name, metadata.namespace)) !== wish.seen;
}

async function giveOrder(command: Command, name: OrderName, rollout: Rollout): Promise<Given> {
  const { connection, reader, signature, wish } = command;
  const objection = objectionTo(name, rollout);
  if (objection) return ending('refused', objection);
  const order = heldTo(wish.seen, orderOf(name, Date.now()));
  const giving = { ...command, order };
  const plan = await planOrder(giving, rollout);
  if (!plan)
    return ending(
      'refused',
      `${rollout.metadata.name} has an edit that no controller has taken up, and that may start another update. So nothing was sent.`,
    );
  if (isRefusal(plan))
    return plan.cause === OUT_OF_DATE.cause
      ? stale(rollout.metadata.name)
      : ending('refused', refusalText(rollout, plan));

  const before = plan.seen.rollout;
  const isOvertaken = async (error: unknown) => mayBeGuard(error) && (await hasMoved(command, before));
  try {
    await tryOut(connection, plan.patches.slice(1));
  } catch (error) {
    if (await isOvertaken(error)) return stale(before.metadata.name);
    throw error;
  }
  const sent = await sendOrder(giving, before, plan.patches).catch(async (error: unknown) =>
    (await isOvertaken(error)) ? stale(before.metadata.name) : afterFailedWrite(order.name, error),
  );
  if ('result' in sent) return sent;

  const remarks = [unrecordedText(before, signature, sent.noteError)];
  const outcome = async () => {
    const answer = await awaitOrder(giving, sent);
    if (!answer) return ending('stored', storedText(order.name), remarks);
    const latest = await reader.seen(answer.latest);
    return answer.verdict === 'done'
      ? ending('done', doneText(name, before, latest), remarks)
      : ending('failed', refusalText(before, answer.verdict(latest)), remarks);
  };
  return () => outcome().catch((error: unknown) => afterFailedWait(order.name, error));
}

async function giveRollback(command: Command, rollout: Rollout): Promise<Given> {
  const { connection, signature, patience, wish } = command;
  const { name } = rollout.metadata;
  const found = await findRevisions(connection, rollout);
  const planned = wayBack(found, signature, wish.toRevision);
  if (E.isLeft(planned)) return ending('refused', planned.left);
  const way = guardedRollback(found, planned.right);

  const isOvertaken = async (error: unknown) =>
    mayBeGuard(error) &&
    ((await hasMoved(command, rollout)) ||
      !sameJson((await readTemplate(connection, rollout)).template, found.source.template));
  await tryOut(connection, [way.resume]);
  const sent = await sendRollback(connection, found, way, signature).catch(async (error: unknown) =>
    (await isOvertaken(error)) ? stale(name) : afterFailedWrite('rollback', error),
  );
  if ('result' in sent) return sent;

  const remarks = [
    ...configRemarks(way.to, rollout, found.source.configs),
    revertAdvice(found.source, way),
    unrecordedText(rollout, signature, sent.noteError),
  ];
  const outcome = async () => {
    const latest = await awaitRollback(connection, rollout, sent.edited, patience);
    if (!latest) return ending('stored', storedText('rollback'), remarks);
    const invalid = findCondition(latest.status ?? {}, 'InvalidSpec');
    if (invalid)
      return ending(
        'stored',
        `The rollback is stored, and happens once the spec is valid. ${invalid.message}`,
        remarks,
      );
    return latest.status?.currentPodHash === way.to.hash
      ? ending('done', `${name} is rolling back to ${revisionText(way.to)}.`, remarks)
      : ending(
          'failed',
          `${name} has not rolled back: another pod template has taken the place of that one.`,
          remarks,
        );
  };
  return () => outcome().catch((error: unknown) => afterFailedWait('rollback', error));
}

/** Nothing here hears of the request that asked for it, so a browser that leaves cuts no command short. */
export async function give(viewer: Viewer, key: Key, wish: Wish, patience: Patience): Promise<Given> {
  const { connection } = viewer;
  const reader = new Reader(connection, undefined, 'status', key.namespace);
  const command = { connection, reader, signature: signatureOf(viewer.name, wish.reason), patience, wish };
  try {
    const rollout = await withEditsTakenUp(command, await getRollout(connection, key.name, key.namespace));
    if (standingToken(rollout) !== wish.seen) return stale(key.name);
    return await (wish.command === 'rollback'
      ? giveRollback(command, rollout)
      : giveOrder(command, wish.command, rollout));
  } catch (error) {
    // A write that may have landed has an ending of its own, so after these nothing has changed.
    return refused(error);
  }
}
