/** The commands that are one merge patch. */
import { isUpdating } from '../../api/kinds/rollout.js';
import type { Resource } from '../../api/object.js';
import { ANALYSIS_RUNS, EXPERIMENTS, ROLLOUTS } from '../../api/resources.js';
import { timestamp } from '../../api/time.js';
import { MERGE_PATCH, pathOf } from '../../kube/client.js';
import { connect, type Connection } from '../common/connection.js';
import type { ConnectionFlags } from '../common/flags.js';
import { stdout } from '../common/terminal.js';
import { checkChoice, forEach, selectRollouts, titleOf, type SelectorFlags } from '../common/rollouts.js';

interface Patch {
  readonly resource: Resource;
  readonly body: object;
  readonly done: string;
}

const ORDERS = {
  abort: { resource: ROLLOUTS, body: { status: { abort: true } }, done: 'aborted' },
  retry: { resource: ROLLOUTS, body: { status: { abort: false } }, done: 'retried' },
  pause: { resource: ROLLOUTS, body: { spec: { paused: true } }, done: 'paused' },
  retryExperiment: { resource: EXPERIMENTS, body: { status: null }, done: 'retried' },
  terminateExperiment: { resource: EXPERIMENTS, body: { spec: { terminate: true } }, done: 'terminated' },
  terminateRun: { resource: ANALYSIS_RUNS, body: { spec: { terminate: true } }, done: 'terminated' },
} satisfies Record<string, Patch>;

export type Order = keyof typeof ORDERS;

async function send(
  connection: Connection,
  { resource, body, done }: Patch,
  name: string,
  { namespace = connection.namespace, title = name } = {},
): Promise<void> {
  const subresource = resource === ROLLOUTS && 'status' in body ? ['status'] : [];
  const path = pathOf(resource, namespace, name, ...subresource);
  await connection.send({ method: 'PATCH', path, contentType: MERGE_PATCH, body });
  stdout.print(`${resource.kind.replace(/^./, first => first.toLowerCase())} '${title}' ${done}`);
}

export async function give(order: Order, names: readonly string[], flags: ConnectionFlags): Promise<void> {
  const connection = connect(flags);
  await forEach(names, name => send(connection, ORDERS[order], name));
}

export async function abort(names: readonly string[], flags: SelectorFlags): Promise<void> {
  checkChoice(names, flags);
  if (names.length > 0) return give('abort', names, flags);
  const connection = connect(flags);
  await forEach(await selectRollouts(connection, flags.selector), async rollout => {
    const { name, namespace, generation } = rollout.metadata;
    const title = titleOf(connection, rollout);
    const isAtRest =
      !isUpdating(rollout) && String(rollout.status?.observedGeneration) === String(generation);
    if (isAtRest) stdout.print(`rollout '${title}' has no update to abort`);
    else await send(connection, ORDERS.abort, name, { namespace, title });
  });
}

export function restart(name: string, flags: ConnectionFlags, delay = { text: '0s', ms: 0 }): Promise<void> {
  const body = { spec: { restartAt: timestamp(Date.now() + delay.ms) } };
  return send(connect(flags), { resource: ROLLOUTS, body, done: `restarts in ${delay.text}` }, name);
}
