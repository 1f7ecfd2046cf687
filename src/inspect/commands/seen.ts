/** What a command has read, and the revisions that it can name from that. */
import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { sameJson } from '../../api/json.js';
import { revisionOf } from '../../api/kinds/revision.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import type { StatefulSet } from '../../api/kinds/stateful-set.js';
import { podTemplateOf, type Workload } from '../../api/kinds/workload.js';
import { POD_HASH_LABEL } from '../../api/names.js';
import { decodeMetadata } from '../../api/object.js';
import { findCondition, hasSeenSpec } from '../../api/rollout-facts.js';
import { imagesOf, PodTemplate } from '../../api/schema/pod.js';
import { revisionText } from '../revision.js';
import { unseenConfig, type ConfigSight } from '../versioned-config.js';

/** Only the Rollout is certain, as the user may lack the right to read the rest. */
export interface Seen {
  readonly rollout: Rollout;
  readonly workload?: Workload;
  readonly revisions?: readonly Revision[];
  readonly config?: ConfigSight;
}

export interface Revision {
  readonly hash?: string;
  readonly number?: number;
  readonly template?: PodTemplate;
}

const WithTemplate = t.type({ spec: t.type({ template: PodTemplate }) });

/** `replicaSets` are as the API server lists them. They are grouped by the uid of their owner. */
export function revisionsByOwner(replicaSets: readonly unknown[]): ReadonlyMap<string, Revision[]> {
  const byOwner = new Map<string, Revision[]>();
  for (const raw of replicaSets.filter(WithTemplate.is)) {
    const metadata = decodeMetadata(raw);
    if (E.isLeft(metadata) || !metadata.right.controller) continue;
    const { labels, controller } = metadata.right;
    const revision = {
      hash: labels[POD_HASH_LABEL],
      number: revisionOf(metadata.right) || undefined,
      template: raw.spec.template,
    };
    byOwner.set(controller.uid, [...(byOwner.get(controller.uid) ?? []), revision]);
  }
  return byOwner;
}

/** The spec, its workload or its config has an edit that status does not describe yet, and that may start an update. */
export function hasUnseenEdit(seen: Seen): boolean {
  const { rollout, config } = seen;
  if (!hasSeenSpec(rollout)) return true;
  return !isInvalid(rollout) && (unseenConfig({ rollout, config }) !== undefined || hasUnseenWorkload(seen));
}

function hasUnseenWorkload({ rollout: { status = {} }, workload, revisions }: Seen): boolean {
  if (!workload || status.workloadObservedGeneration === String(workload.metadata.generation)) return false;
  if (!isStatefulSet(workload)) return true;
  // Each write of its partition moves its generation, and starts no update.
  if (workload.caughtUp) return workload.update !== status.currentPodHash;
  const { metadata, spec } = workload.template;
  return !sameJson(revisions?.find(({ hash }) => hash === status.currentPodHash)?.template, {
    metadata,
    spec,
  });
}

const isStatefulSet = (workload: Workload): workload is StatefulSet => 'firstOrdinal' in workload;

export const lacksWorkload = ({ rollout, workload }: Seen): boolean =>
  rollout.spec.workloadRef !== undefined && !workload;

const isInvalid = ({ status = {} }: Rollout): boolean => findCondition(status, 'InvalidSpec') !== undefined;

/** Once the spec is taken up it has the images as the user wrote them, and the Rollout has the number too. */
export function currentRevision(seen: Seen): Revision {
  const { rollout, workload, revisions } = seen;
  const hash = rollout.status?.currentPodHash;
  const stored = revisions?.find(revision => revision.hash === hash);
  if (hasUnseenEdit(seen) || isInvalid(rollout)) return stored ?? { hash };
  const template = podTemplateOf(rollout.spec, workload);
  const number = stored?.number ?? (revisionOf(rollout.metadata) || undefined);
  return { hash, number, template: template ?? stored?.template };
}

export const stableRevision = ({ rollout: { status }, revisions }: Seen): Revision =>
  revisions?.find(({ hash }) => hash === status?.stableRS) ?? { hash: status?.stableRS };

/** `revision 2 (shop/web:2)`, or as much of that as is known. */
export const describeRevision = ({ hash, number, template }: Revision): string =>
  revisionText(
    { revision: number, images: template && imagesOf(template) },
    hash ? `pod hash ${hash}` : 'its first revision',
  );

export const describeCurrent = (seen: Seen): string => describeRevision(currentRevision(seen));
