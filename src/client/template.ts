/** Apart from `orders.ts`, since this loads the rules' code, which would slow an abort. */
import * as E from 'fp-ts/lib/Either.js';
import type { Rollout } from '../api/kinds/rollout.js';
import { decodeMetadata, type Metadata } from '../api/object.js';
import { ROLLOUTS } from '../api/resources.js';
import { SECOND } from '../api/time.js';
import type { Patch } from '../inspect/commands/patch.js';
import * as commands from '../inspect/commands/template.js';
import { RequestError, type Connection } from './connection.js';
import { decoded, orThrow } from './objects.js';
import { poll } from './poll.js';

export async function readTemplate(
  connection: Connection,
  rollout: Rollout,
): Promise<commands.TemplateSource> {
  const source = orThrow(commands.templateSourceOf(rollout));
  if ('template' in source) return source;
  const { resource } = source.kind;
  return {
    ...decoded(source.kind, await connection.get(resource, source.name, rollout.metadata.namespace)),
    resource,
  };
}

export const metadataIn = (raw: unknown): Metadata =>
  orThrow(E.mapLeft(() => "cannot read the server's reply")(decodeMetadata(raw)));

/** A controller's write can move our entry in `managedFields` while we take it out. */
const TRIES = 3;

/** Outlasts a pod's usual grace period. */
const SHUT_WITHIN_MS = 60 * SECOND;

/** The chart's policy refuses an edit of a StatefulSet's template for as long as one of its pods is being replaced. */
async function patchOnceShut(connection: Connection, edit: Patch): Promise<unknown> {
  const attempt = () =>
    connection.patch(edit).catch((error: unknown) => {
      if (error instanceof RequestError && /-keep-partition\b.*denied request/s.test(error.message))
        return undefined;
      throw error;
    });
  const reply = (await attempt()) ?? (await poll(attempt, { timeout: SHUT_WITHIN_MS }));
  if (reply !== undefined) return reply;
  const message = `an admission policy refuses edits of the template of StatefulSet ${edit.target.name} while its partition is open, and that has lasted a minute. If a pod does not end or cannot be made, abort the update first`;
  throw new RequestError(message, 403);
}

export async function editTemplate(
  connection: Connection,
  source: commands.TemplateSource,
  edit: Patch,
): Promise<commands.Edited> {
  let metadata = metadataIn(await patchOnceShut(connection, edit));
  const { generation } = metadata;
  for (let tries = 0; tries < TRIES; tries++) {
    const patch = commands.giveUpTemplate(source, { metadata });
    if (!patch) break;
    // The edit stands either way.
    const reply = await connection
      .patch(patch)
      .catch(() => connection.get(source.resource, metadata.name, metadata.namespace))
      .catch((error: unknown) => error);
    if (reply instanceof RequestError) break;
    metadata = metadataIn(reply);
  }
  return source.resource === ROLLOUTS ? { generation } : { workloadGeneration: generation };
}
