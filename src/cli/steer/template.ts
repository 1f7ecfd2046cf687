/** Apart from `run.ts`, since these load the rules' code, which would slow an abort. */
import type { Rollout } from '../../api/kinds/rollout.js';
import { POD_HASH_LABEL } from '../../api/names.js';
import { REPLICA_SETS } from '../../api/resources.js';
import * as commands from '../../inspect/commands/template.js';
import { connect, type Connection } from '../common/connection.js';
import type { ConnectionFlags } from '../common/flags.js';
import { decoded, getRollout, orThrow } from '../common/rollouts.js';
import { stdout } from '../common/terminal.js';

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
  await connection.patch(orThrow(commands.setImage(source, images)));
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
  if (patch) await connection.patch(patch);
  stdout.print(
    patch
      ? `rollout '${name}' undo`
      : `skipped rollback (current template already matches revision ${revision})`,
  );
}
