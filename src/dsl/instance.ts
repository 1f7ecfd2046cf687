/**
 * A controller sees only the objects that carry its instance id. When someone moves a Rollout or an Experiment
 * to another instance, its AnalysisRuns and Experiments must follow, or their new owner never hears of them.
 */
import * as E from 'fp-ts/lib/Either.js';
import { INSTANCE_ID_LABEL, OUR_MANAGER } from '../api/names.js';
import {
  decodeMetadata,
  targetId,
  type KubeObject,
  type Metadata,
  type Resource,
  type Target,
} from '../api/object.js';
import { readId, type Read, type Write } from './action.js';
import type { Key, PassMemory } from './reconciler.js';
import { editMap, guardedPatch } from './writes.js';

/** What this pass has read from the server, which shows the objects of other instances too. */
export function readMetadata({ replies }: PassMemory, target: Target): Metadata | undefined {
  const metadata = decodeMetadata(replies[targetId(target)]?.[0]);
  return E.isRight(metadata) ? metadata.right : undefined;
}

/** The same for a list. */
export const listedObjects = ({ replies }: PassMemory, list: Read): KubeObject[] =>
  (replies[readId(list)] ?? [])
    .map(decodeMetadata)
    .filter(E.isRight)
    .map(({ right }) => ({ metadata: right }));

/** The writes that give an owner's children its instance id. */
export function followOwner(owner: Metadata, resource: Resource, children: readonly KubeObject[]): Write[] {
  const label = { [INSTANCE_ID_LABEL]: owner.labels[INSTANCE_ID_LABEL] };
  return children.flatMap(child => {
    const edits = editMap('/metadata/labels', child.metadata.labels, label);
    const isStray = child.metadata.controller?.uid === owner.uid && edits.length > 0;
    return isStray ? [guardedPatch(resource, child, OUR_MANAGER, edits)] : [];
  });
}

/** The key of an object's owner, if that is of this kind. It finds what was left behind while no controller ran. */
export const ownerKeys = ({ kind }: Resource, { metadata: { namespace, controller } }: KubeObject): Key[] =>
  controller?.kind === kind ? [{ namespace, name: controller.name }] : [];
