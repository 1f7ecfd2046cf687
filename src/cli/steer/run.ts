/** Sends the patches that `inspect/commands` makes, and says what was done. */
import type { Rollout } from '../../api/kinds/rollout.js';
import * as commands from '../../inspect/commands/patch.js';
import * as promotion from '../../inspect/commands/promote.js';
import { connect, RequestError, type Connection } from '../common/connection.js';
import type { ConnectionFlags } from '../common/flags.js';
import { PROGRAM } from '../common/help.js';
import {
  checkChoice,
  orThrow,
  forEach,
  getRollout,
  selectRollouts,
  titleOf,
  type SelectorFlags,
} from '../common/rollouts.js';
import { stderr, stdout } from '../common/terminal.js';

async function sendAndSay(
  connection: Connection,
  patch: commands.Patch,
  done: string,
  title = patch.target.name,
) {
  await connection.patch(patch);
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

function modeOf(flags: PromoteFlags): promotion.PromoteMode {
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
    const patches = orThrow(promotion.promote(rollout, mode));
    for (const patch of patches) {
      await connection.patch(patch).catch(async (error: unknown) => {
        if (!patch.subresource || !(error instanceof RequestError) || error.code !== 422) throw error;
        const latest = await getRollout(connection, patch.target.name, patch.target.namespace);
        if (!promotion.hasMovedOn(rollout, latest, mode)) throw error;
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
    if (promotion.measuresAgain(rollout, mode))
      stderr.paragraph(`Its result was inconclusive, so it is measured again. ${waysToSkip(rollout)}.`);
  });
}

const whyNotPaused = (rollout: Rollout): string =>
  ({
    aborted: `it is aborted; run \`${PROGRAM} retry rollout ${rollout.metadata.name}\``,
    settled: 'no update is under way',
    promoted: `it has just been promoted. ${waysToSkip(rollout)}`,
    moving: `its update is moving. ${waysToSkip(rollout)}`,
  })[promotion.whyNotPaused(rollout)];

const waysToSkip = ({ spec }: Rollout): string =>
  spec.strategy?.canary?.steps?.length
    ? 'To skip its step unmeasured, add --skip-current-step; to skip all that remains, add --full'
    : 'To skip all that remains unmeasured, add --full';
