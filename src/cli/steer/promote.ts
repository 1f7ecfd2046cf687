import { isDeepStrictEqual } from 'node:util';
import { isUpdating, type Rollout } from '../../api/kinds/rollout.js';
import { ROLLOUTS } from '../../api/resources.js';
import type { Operation } from '../../dsl/action.js';
import { set, test } from '../../dsl/writes.js';
import { JSON_PATCH, pathOf } from '../../kube/client.js';
import { connect, RequestError, type Connection } from '../common/connection.js';
import { PROGRAM } from '../common/help.js';
import { stderr, stdout } from '../common/terminal.js';
import { guardsOf, promotionOf, type Reach } from './promotion.js';
import {
  checkChoice,
  forEach,
  getRollout,
  selectRollouts,
  titleOf,
  type SelectorFlags,
} from '../common/rollouts.js';

export interface PromoteFlags extends SelectorFlags {
  readonly full?: boolean;
  readonly skipCurrentStep?: boolean;
  readonly skipAllSteps?: boolean;
}

function reachOf(flags: PromoteFlags): Reach {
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
  const reach = reachOf(flags);
  await forEach(rollouts, async rollout => {
    const changed = await promoteAsSeen(connection, rollout, reach);
    const title = `rollout '${titleOf(connection, rollout)}'`;
    if (!changed && name && reach === 'pause')
      throw new Error(`${title} has no pause to end: ${whyNotPaused(rollout)}`);
    // Scripts read this line for a named Rollout, whatever there was to skip.
    if (changed || name) stdout.print(`${title} ${flags.full ? 'fully promoted' : 'promoted'}`);
    else stdout.print(`${title} has nothing to promote`);
    if (!changed && name) stderr.paragraph(`Nothing changed: ${whyNotPaused(rollout)}.`);
    if (reach === 'pause' && rollout.status?.pauseConditions?.[0]?.reason.startsWith('Inconclusive'))
      stderr.paragraph(`Its result was inconclusive, so it is measured again. ${waysToSkip(rollout)}.`);
  });
}

function whyNotPaused(rollout: Rollout): string {
  const { metadata, status = {} } = rollout;
  if (status.abort) return `it is aborted; run \`${PROGRAM} retry rollout ${metadata.name}\``;
  if (!isUpdating(rollout)) return 'no update is under way';
  return `${status.controllerPause ? 'it has just been promoted' : 'its update is moving'}. ${waysToSkip(rollout)}`;
}

const waysToSkip = ({ spec }: Rollout): string =>
  spec.strategy?.canary?.steps?.length
    ? 'To skip its step unmeasured, add --skip-current-step; to skip all that remains, add --full'
    : 'To skip all that remains unmeasured, add --full';

async function promoteAsSeen(connection: Connection, rollout: Rollout, reach: Reach): Promise<boolean> {
  const { name, namespace, uid } = rollout.metadata;
  const patch = (body: Operation[], ...subresource: string[]) =>
    connection.send({
      method: 'PATCH',
      path: pathOf(ROLLOUTS, namespace, name, ...subresource),
      contentType: JSON_PATCH,
      body,
    });
  const guards = guardsOf(rollout, reach);
  const edits = promotionOf(rollout, reach);
  try {
    if (edits.length > 0) await patch([...guards, ...edits], 'status');
  } catch (error) {
    // The server does not say which test failed, or that one did.
    if (!(error instanceof RequestError) || error.code !== 422) throw error;
    if (isDeepStrictEqual(guards, guardsOf(await getRollout(connection, name, namespace), reach)))
      throw error;
    const message = `rollout '${titleOf(connection, rollout)}' moved on before the promote reached it, and was left alone`;
    throw new Error(message, { cause: error });
  }
  if (rollout.spec.paused) await patch([test('/metadata/uid', uid), set('/spec/paused', false)]);
  return edits.length > 0 || rollout.spec.paused === true;
}
