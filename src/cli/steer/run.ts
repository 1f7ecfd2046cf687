/** Gives an order of `inspect/commands` to Rollouts, and says what happened. */
import { messageOf } from '../../api/errors.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { groupRemarks } from '../../inspect/commands/group.js';
import { isRefusal, type Order, type Refusal } from '../../inspect/commands/order.js';
import { currentRelease, peerNames } from '../../inspect/group.js';
import { mayBeGuard } from '../../client/connection.js';
import { awaitOrder, planOrder, sendOrder, type Giving, type Ready } from '../../client/orders.js';
import { Reader } from '../../client/reading.js';
import { sign } from '../../client/signature.js';
import { connect } from '../common/connect.js';
import { PROGRAM } from '../common/help.js';
import { checkChoice, forEach, selectRollouts, titleOf, type SelectorFlags } from '../common/rollouts.js';
import { stderr, stdout } from '../common/terminal.js';
import { awaitUptake, timeWaited, type WaitFlags } from '../common/uptake.js';
import { sayIfUnrecorded } from './notes.js';

export interface SteerFlags extends SelectorFlags, WaitFlags {
  readonly reason?: string;
  readonly group?: boolean;
}

interface Steering extends Giving {
  readonly flags: SteerFlags;
  /** The uids of the Rollouts that the command is for. */
  readonly given: Set<string>;
}

/** What one Rollout has come to. An idle one had nothing to do with the command. */
type Result =
  { readonly line: string; readonly remarks?: readonly string[]; readonly isIdle?: boolean } | Error;

const isReady = (state: Ready | Result): state is Ready => 'patches' in state;
const asError = (error: unknown): Error => new Error(messageOf(error), { cause: error });

export async function steer(order: Order, names: readonly string[], flags: SteerFlags): Promise<void> {
  checkChoice(names, flags);
  const connection = connect(flags);
  const editsSpec = order.verb === 'Pause' || order.verb === 'Restart';
  const reader = new Reader(connection, flags.selector, editsSpec ? undefined : 'status');
  const steering = {
    order,
    flags,
    connection,
    reader,
    signature: sign(connection, flags),
    patience: flags,
    given: new Set<string>(),
  };
  const all = flags.group ? await withPeers(steering, names) : names;

  const chosen =
    names.length > 0
      ? [...new Set(all)].map(name => reader.named(name))
      : (await selectRollouts(connection, flags.selector)).map(rollout => Promise.resolve(rollout));
  const planned = chosen.map(rollout => rollout.then(found => plan(steering, found)).catch(asError));
  if (order.isAllOrNone && planned.length > 1) await requireAll(steering, await Promise.all(planned));

  // Each goes its own way, so that none is sent later, or waited for longer, because of another.
  const results = planned.map(pending =>
    pending.then(state => (isReady(state) ? carryOut(steering, state) : state)).catch(asError),
  );
  await forEach(results, async pending => {
    const result = await pending;
    if (result instanceof Error) throw result;
    stdout.print(result.line);
    for (const remark of result.remarks ?? []) stderr.paragraph(remark);
  });
  if ((await Promise.all(results)).every(result => 'isIdle' in result))
    throw new Error(
      `no ${flags.group ? 'member of the group' : `Rollout with ${flags.selector ?? ''}`} has an update to ${order.name}`,
    );
}

async function withPeers(steering: Steering, names: readonly string[]): Promise<string[]> {
  const { reader, order } = steering;
  const groups = names.map(async name => {
    const rollout = await reader.named(name);
    const peers = peerNames(rollout);
    if (peers.length === 0)
      throw new Error(`${subjectOf(steering, rollout)} is in no group, so leave out --group`);
    if (order.verb === 'Retry') return [name, ...peers];
    // Whoever promotes one release has not reviewed another.
    for (const peer of await Promise.all(peers.map(each => reader.named(each))))
      if (currentRelease(peer) !== currentRelease(rollout))
        throw new Error(
          `no Rollout got the ${order.name}, as ${subjectOf(steering, peer)} is not on the same release as ${name}`,
        );
    return [name, ...peers];
  });
  return (await Promise.all(groups)).flat();
}

/** A peer that cannot be read is only left unmentioned. */
async function remarksOnGroup({ order, reader, given }: Steering, rollout: Rollout): Promise<string[]> {
  const read = await Promise.allSettled(
    peerNames(rollout).map(name => reader.named(name, rollout.metadata.namespace)),
  );
  const peers = read.flatMap(each => (each.status === 'fulfilled' ? each.value : []));
  return groupRemarks(
    order.verb,
    rollout,
    peers.filter(({ metadata }) => !given.has(metadata.uid)),
  );
}

const subjectOf = ({ connection }: Steering, rollout: Rollout) => `rollout '${titleOf(connection, rollout)}'`;

function refused(steering: Steering, rollout: Rollout, { cause, hint, isIdle, instead }: Refusal): Result {
  const { selector, namespace, allNamespaces, context, group } = steering.flags;
  const words = [
    ...[PROGRAM, instead?.verb, rollout.metadata.name],
    ...(namespace || allNamespaces ? ['-n', rollout.metadata.namespace] : []),
    ...(context ? ['--context', context] : []),
  ];
  const line = `${subjectOf(steering, rollout)} ${cause}${hint ? `. ${hint}` : ''}`;
  if (isIdle && (selector !== undefined || group)) return { line, isIdle };
  return new Error(instead ? `${line}. ${instead.purpose}, run \`${words.join(' ')}\`` : line);
}

async function plan(steering: Steering, rollout: Rollout): Promise<Ready | Result> {
  const { order, flags } = steering;
  steering.given.add(rollout.metadata.uid);
  const made = await planOrder(steering, rollout);
  if (!made)
    return new Error(
      `${subjectOf(steering, rollout)} has an edit that no controller has taken up in ${timeWaited(flags)}, ` +
        `and that may start another update. So the ${order.name} was not sent. Is the controller running?`,
    );
  if (isRefusal(made)) return refused(steering, rollout, made);
  const isPassedOver = made.passedOver && (flags.selector !== undefined || flags.group);
  return isPassedOver ? { line: `${subjectOf(steering, rollout)} ${made.passedOver}` } : made;
}

/** No write spans objects. A dry run of each finds a missing right, or a webhook's objection, before any is made. */
async function requireAll(steering: Steering, states: readonly (Ready | Result)[]): Promise<void> {
  const tryOut = async ({ seen, patches }: Ready) => {
    for (const patch of patches) await steering.connection.patch(patch, { dryRun: 'All' });
    return seen;
  };
  const tried = await Promise.all(
    states.map(async state =>
      isReady(state)
        ? tryOut(state).catch((error: unknown) => whyRefused(steering, state.seen.rollout, error))
        : state,
    ),
  );
  const causes = tried.filter(state => state instanceof Error).map(({ message }) => message);
  if (causes.length === 0) return;
  const count = `${causes.length} of ${states.length} ${causes.length === 1 ? 'is' : 'are'}`;
  throw new Error(
    [`no Rollout got the ${steering.order.name}, as ${count} not ready:`, ...causes].join('\n'),
  );
}

async function whyRefused(steering: Steering, rollout: Rollout, error: unknown): Promise<Result> {
  const { order, reader } = steering;
  const refusal =
    mayBeGuard(error) && order.overtaken?.(rollout, await reader.seen(await reader.again(rollout)));
  if (refusal) return refused(steering, rollout, refusal);
  return new Error(`${subjectOf(steering, rollout)}: ${messageOf(error)}`, { cause: error });
}

async function carryOut(steering: Steering, { seen, patches }: Ready): Promise<Result> {
  const { order, reader, flags } = steering;
  const { rollout } = seen;
  const subject = subjectOf(steering, rollout);
  const sent = await sendOrder(steering, rollout, patches).catch((error: unknown) =>
    whyRefused(steering, rollout, error),
  );
  if (!('after' in sent)) return sent;
  sayIfUnrecorded(flags, sent.noteError);
  if (flags.wait === false) return { line: `${subject}: the ${order.name} is stored` };

  const { verdict, latest } = await awaitUptake(subject, order.name, flags, awaitOrder(steering, sent));
  if (verdict !== 'done') return refused(steering, rollout, verdict(await reader.seen(latest)));
  const remarks = [
    ...(order.remarks?.(sent, latest) ?? []),
    ...(await remarksOnGroup(steering, latest)),
  ].filter(remark => typeof remark === 'string');
  return { line: `${subject} ${order.report(await reader.seen(latest))}`, remarks };
}
