/** Reads, as the viewer, what a preview goes by. */
import { messageOf } from '../../api/errors.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { ROLLOUTS } from '../../api/resources.js';
import { isRefusedWrite, RequestError } from '../../client/connection.js';
import { findRevisions, listRevisionObjects } from '../../client/rollback.js';
import { readTemplate } from '../../client/template.js';
import { revisionsOf } from '../../inspect/commands/revisions.js';
import { orderPreview, refusing, rollbackPreview } from '../../inspect/preview/preview.js';
import { capital } from '../../inspect/preview/scene.js';
import type { Preview, Wish } from '../../inspect/screens/commands.js';
import type { Viewer } from '../common/viewer.js';
import { lacking } from './offers.js';

async function previewOf(
  { connection }: Viewer,
  rollout: Rollout,
  { command, toRevision }: Wish,
): Promise<Preview> {
  if (command === 'rollback')
    return findRevisions(connection, rollout).then(
      found => rollbackPreview(found, toRevision),
      (error: unknown) => {
        if (error instanceof RequestError && (error.code === 401 || !isRefusedWrite(error))) throw error;
        return refusing(`Roll back ${rollout.metadata.name}`, `${capital(messageOf(error))}.`);
      },
    );
  // An abort must not wait on more than the Rollout, so without these a preview only says less.
  const [source, replicaSets] = await Promise.all([
    readTemplate(connection, rollout).catch(() => undefined),
    listRevisionObjects(connection, rollout).catch(() => undefined),
  ]);
  return orderPreview(command, {
    rollout,
    source,
    revisions: replicaSets && revisionsOf(rollout, replicaSets),
  });
}

const UNRECORDED =
  'If this goes through, the history will lack your name and reason, as you lack the right to patch rollouts/status.';

export async function previewFor(viewer: Viewer, rollout: Rollout, wish: Wish): Promise<Preview> {
  const { namespace, name } = rollout.metadata;
  const [preview, missing] = await Promise.all([
    previewOf(viewer, rollout, wish),
    lacking(viewer, namespace, [{ verb: 'patch', resource: ROLLOUTS, subresource: 'status', name }]),
  ]);
  return missing.length > 0 && !preview.refusal
    ? { ...preview, warnings: [...preview.warnings, UNRECORDED] }
    : preview;
}
