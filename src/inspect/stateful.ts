/** A StatefulSet's revisions and pods, for a client that lists them. It needs no right to read the StatefulSet. */
import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import type { RevisionRecord } from '../api/kinds/revision.js';
import type { Rollout } from '../api/kinds/rollout.js';
import { ControllerRevisions, namesStatefulSet } from '../api/kinds/stateful-set.js';
import { CONTROLLER_REVISION_LABEL } from '../api/names.js';
import type { KubeObject } from '../api/object.js';
import { STATEFUL_SETS } from '../api/resources.js';
import { PodTemplate } from '../api/schema/pod.js';

/** Whether it belongs to the StatefulSet that the Rollout names. */
export const isOfStatefulSet = ({ metadata: own, spec }: Rollout, { metadata }: KubeObject): boolean =>
  namesStatefulSet(spec) &&
  metadata.namespace === own.namespace &&
  metadata.controller?.kind === STATEFUL_SETS.kind &&
  metadata.controller.name === spec.workloadRef?.name;

export const runsRevision = (pod: KubeObject, { metadata }: RevisionRecord): boolean =>
  pod.metadata.labels[CONTROLLER_REVISION_LABEL] === metadata.name;

const WithTemplate = t.type({ data: t.type({ spec: t.type({ template: PodTemplate }) }) });

/** Newest first. `listed` are ControllerRevisions, as the API server lists them. */
export const statefulRevisionsOf = (
  rollout: Rollout,
  listed: readonly unknown[],
): (RevisionRecord & { readonly template: PodTemplate })[] =>
  listed
    .filter(WithTemplate.is)
    .flatMap(raw => {
      const decoded = ControllerRevisions.decode(raw);
      // Kubernetes keeps the template as a patch, with this directive in it.
      const { $patch, ...template }: PodTemplate & { $patch?: unknown } = raw.data.spec.template;
      return E.isRight(decoded) ? [{ ...decoded.right, template }] : [];
    })
    .filter(revision => isOfStatefulSet(rollout, revision) && !revision.metadata.deletionTimestamp)
    .sort((a, b) => b.revision - a.revision);
