/** Sends the patches that `inspect/commands` makes, and says what was done. */
import * as E from 'fp-ts/lib/Either.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { POD_HASH_LABEL } from '../../api/names.js';
import { REPLICA_SETS } from '../../api/resources.js';
import * as commands from '../../inspect/commands/index.js';
import { JSON_PATCH, MERGE_PATCH, pathOf } from '../../kube/client.js';
import { connect, RequestError, type Connection } from '../common/connection.js';
import type { ConnectionFlags } from '../common/flags.js';
import { PROGRAM } from '../common/help.js';
import {
  checkChoice,
  decoded,
  forEach,
  getRollout,
  selectRollouts,
  titleOf,
  type SelectorFlags,
} from '../common/rollouts.js';
import { stderr, stdout } from '../common/terminal.js';

function orThrow<A>(result: E.Either<string, A>): A {
  if (E.isLeft(result)) throw new Error(result.left);
  return result.right;
}

const send = (connection: Connection, { target, subresource, type, body }: commands.Patch) =>
  connection.send({
    method: 'PATCH',
    path: pathOf(target.resource, target.namespace, target.name, ...(subresource ? [subresource] : [])),
    contentType: type === 'json' ? JSON_PATCH : MERGE_PATCH,
    body,
  });

async function sendAndSay(
  connection: Connection,
  patch: commands.Patch,
  done: string,
  title = patch.target.name,
) {
  await send(connection, patch);
  stdout.print(
    `${patch.target.resource.kind.replace(/^./, first => first.toLowerCase())} '${title}' ${done}`,
  );
}

/** The commands that need only a name, and what each prints. */
const DONE = {
  abort: 'aborted',
  retry: 'retried',
  pause: 'paused',
  retryExperiment: 'retried',
  terminateExperiment: 'terminated',
  terminateRun: 'terminated',
};
export type ByName = keyof typeof DONE;

export async function byName(
  command: ByName,
  names: readonly string[],
  flags: ConnectionFlags,
): Promise<void> {
  const connection = connect(flags);
  const { namespace } = connection;
  await forEach(names, name => sendAndSay(connection, commands[command]({ namespace, name }), DONE[command]));
}

export async function abort(names: readonly string[], flags: SelectorFlags): Promise<void> {
  checkChoice(names, flags);
  if (names.length > 0) return byName('abort', names, flags);
  const connection = connect(flags);
  await forEach(await selectRollouts(connection, flags.selector), async rollout => {
    const title = titleOf(connection, rollout);
    if (commands.hasUpdateToAbort(rollout))
      await sendAndSay(connection, commands.abort(rollout.metadata), DONE.abort, title);
    else stdout.print(`rollout '${title}' has no update to abort`);
  });
}

export function restart(name: string, flags: ConnectionFlags, delay = { text: '0s', ms: 0 }): Promise<void> {
  const connection = connect(flags);
  const patch = commands.restart({ namespace: connection.namespace, name }, Date.now() + delay.ms);
  return sendAndSay(connection, patch, `restarts in ${delay.text}`);
}

export interface PromoteFlags extends SelectorFlags {
  readonly full?: boolean;
  readonly skipCurrentStep?: boolean;
  readonly skipAllSteps?: boolean;
}

function modeOf(flags: PromoteFlags): commands.PromoteMode {
  if (flags.skipCurrentStep) return 'step';
  if (flags.skipAllSteps) return 'steps';
  return flags.full ? 'full' : 'pause';
}

export async function promote(name: string | undefined, flags: PromoteFlags): Promise<void> {
  checkChoice(name ? [name] : [], flags);
  const connection = connect(flags);
  const rollouts = name
    ? [await getRollout(connection, name)]
    : await selectRollouts(connection, flags.selector);
  const mode = modeOf(flags);
  await forEach(rollouts, async rollout => {
    const title = `rollout '${titleOf(connection, rollout)}'`;
    const patches = orThrow(commands.promote(rollout, mode));
    for (const patch of patches) {
      await send(connection, patch).catch(async (error: unknown) => {
        if (!patch.subresource || !(error instanceof RequestError) || error.code !== 422) throw error;
        const latest = await getRollout(connection, patch.target.name, patch.target.namespace);
        if (!commands.hasMovedOn(rollout, latest, mode)) throw error;
        throw new Error(`${title} moved on before the promote reached it, and was left alone`, {
          cause: error,
        });
      });
    }
    const changed = patches.length > 0;
    if (!changed && name && mode === 'pause')
      throw new Error(`${title} has no pause to end: ${whyNotPaused(rollout)}`);
    // Scripts read this line for a named Rollout, whatever there was to skip.
    if (changed || name) stdout.print(`${title} ${flags.full ? 'fully promoted' : 'promoted'}`);
    else stdout.print(`${title} has nothing to promote`);
    if (!changed && name) stderr.paragraph(`Nothing changed: ${whyNotPaused(rollout)}.`);
    if (commands.measuresAgain(rollout, mode))
      stderr.paragraph(`Its result was inconclusive, so it is measured again. ${waysToSkip(rollout)}.`);
  });
}

const whyNotPaused = (rollout: Rollout): string =>
  ({
    aborted: `it is aborted; run \`${PROGRAM} retry rollout ${rollout.metadata.name}\``,
    settled: 'no update is under way',
    promoted: `it has just been promoted. ${waysToSkip(rollout)}`,
    moving: `its update is moving. ${waysToSkip(rollout)}`,
  })[commands.whyNotPaused(rollout)];

const waysToSkip = ({ spec }: Rollout): string =>
  spec.strategy?.canary?.steps?.length
    ? 'To skip its step unmeasured, add --skip-current-step; to skip all that remains, add --full'
    : 'To skip all that remains unmeasured, add --full';

async function readTemplate(connection: Connection, rollout: Rollout): Promise<commands.TemplateSource> {
  const source = orThrow(commands.templateSourceOf(rollout));
  if ('template' in source) return source;
  const { resource } = source.kind;
  return { ...decoded(source.kind, await connection.get(resource, source.name)), resource };
}

export async function setImage(
  name: string,
  pairs: readonly string[],
  flags: ConnectionFlags,
): Promise<void> {
  const images = pairs.map(pair => {
    const [, container, image] = /^([^=\s]+)=([^=\s]+)$/.exec(pair) ?? [];
    if (!container || !image) throw new Error(`"${pair}" is not CONTAINER=IMAGE, such as app=shop/web:2`);
    return { container, image };
  });
  const connection = connect(flags);
  const source = await readTemplate(connection, await getRollout(connection, name));
  await send(connection, orThrow(commands.setImage(source, images)));
  stdout.print(`${source.resource.kind.toLowerCase()} "${source.metadata.name}" image updated`);
}

export async function undo(
  name: string,
  toRevision: number | undefined,
  flags: ConnectionFlags,
): Promise<void> {
  const connection = connect(flags);
  const rollout = await getRollout(connection, name);
  const source = await readTemplate(connection, rollout);
  const replicaSets = await connection.list(REPLICA_SETS, { labelSelector: POD_HASH_LABEL });
  const { revision, patch } = orThrow(commands.undo(rollout, source, replicaSets, toRevision));
  if (patch) await send(connection, patch);
  stdout.print(
    patch
      ? `rollout '${name}' undo`
      : `skipped rollback (current template already matches revision ${revision})`,
  );
}
