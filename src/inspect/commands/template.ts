/** The commands that edit a pod template, in the Rollout or in the workload that it refers to. */
import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import type { CommandNote } from '../../api/command-notes.js';
import { isReplicaSet } from '../../api/kinds/replica-set.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { podTemplateOf, workloadKind, type Workload } from '../../api/kinds/workload.js';
import { POD_HASH_LABEL, TEMPLATE_MANAGER } from '../../api/names.js';
import {
  targetOf,
  type Kind,
  type KubeObject,
  type Labels,
  type Metadata,
  type Resource,
} from '../../api/object.js';
import { describeProblem } from '../../api/problem.js';
import { POD_TEMPLATES, ROLLOUTS } from '../../api/resources.js';
import type { PodTemplate } from '../../api/schema/pod.js';
import type { Operation } from '../../dsl/action.js';
import { giveUpFields, set, test } from '../../dsl/writes.js';
import { withoutAvoidance } from '../../reconcile/rollout/pods/new-replica-set.js';
import { metadataBeforeRoles } from '../../reconcile/rollout/world/pod-roles.js';
import { isRevisionOf } from '../../reconcile/rollout/world/stateful.js';
import { runsTemplate } from '../../reconcile/rollout/world/template.js';
import type { Configs } from '../versioned-config.js';
import { withCopies, withSources } from './config.js';
import type { Patch } from './patch.js';
import type { Revision } from './revisions.js';

/** The object that holds a Rollout's pod template. */
export interface TemplateSource {
  readonly resource: Resource;
  readonly metadata: Metadata;
  readonly template: PodTemplate;
  /** The versioned ConfigMaps and their copies, if they were read. */
  readonly configs?: Configs;
}

/** The generation that an edit has made, of the Rollout or of its workload. */
export type Edited = Pick<CommandNote, 'generation' | 'workloadGeneration'>;

/** The Rollout itself, or else the workload that the caller has to read. */
export function templateSourceOf({
  metadata,
  spec,
  unreadableSpec,
}: Rollout): E.Either<string, TemplateSource | { readonly kind: Kind<Workload>; readonly name: string }> {
  if (unreadableSpec) return E.left(`cannot read the Rollout's spec: ${describeProblem(unreadableSpec)}`);
  const { workloadRef, template = {} } = spec;
  if (!workloadRef) return E.right({ resource: ROLLOUTS, metadata, template });
  const kind = workloadKind(workloadRef.kind);
  return kind && workloadRef.name
    ? E.right({ kind, name: workloadRef.name })
    : E.left('spec.workloadRef must name a Deployment, StatefulSet, ReplicaSet or PodTemplate');
}

export const pathOf = ({ resource }: TemplateSource) =>
  resource === POD_TEMPLATES ? '/template' : '/spec/template';

const edit = (source: TemplateSource, operations: readonly Operation[]): Patch => ({
  target: targetOf(source.resource, source),
  manager: TEMPLATE_MANAGER,
  type: 'json',
  body: [test('/metadata/uid', source.metadata.uid), ...operations],
});

const Containers = t.array(t.partial({ name: t.string, image: t.string }));

/** The container `*` stands for every one. There is no patch if they have those images already. */
export function setImage(
  source: TemplateSource,
  images: readonly { readonly container: string; readonly image: string }[],
): E.Either<string, Patch | undefined> {
  const containers = ['initContainers', 'containers', 'ephemeralContainers'].flatMap(field => {
    const list = source.template.spec?.[field];
    return Containers.is(list)
      ? list.map(({ name, image }, at) => ({ name, image, path: `${pathOf(source)}/spec/${field}/${at}` }))
      : [];
  });
  const operations: Operation[] = [];
  let isChange = false;
  for (const { container, image } of images) {
    const chosen = containers.filter(({ name }) => container === '*' || name === container);
    if (chosen.length === 0)
      return E.left(
        `no container is named "${container}"; there are: ${containers.map(({ name }) => name).join(', ')}`,
      );
    isChange ||= chosen.some(each => each.image !== image);
    operations.push(
      ...chosen.flatMap(({ name, path }) => [test(`${path}/name`, name), set(`${path}/image`, image)]),
    );
  }
  return E.right(isChange ? edit(source, operations) : undefined);
}

/** A ReplicaSet's template without what the controller added: the hash, a role's metadata and anti-affinity. */
export function usersTemplate(rollout: Rollout, revision: Revision): PodTemplate {
  const { template } = revision;
  if (!isReplicaSet(revision)) return template;
  const { spec } = template;
  const { labels, annotations } = metadataBeforeRoles(rollout.spec, revision);
  const { [POD_HASH_LABEL]: hash, ...usersLabels } = labels;
  const unlessEmpty = (map: Labels): Labels | undefined => (Object.keys(map).length > 0 ? map : undefined);
  return {
    metadata: { labels: unlessEmpty(usersLabels), annotations: unlessEmpty(annotations) },
    spec: { ...spec, affinity: withoutAvoidance(spec?.affinity) },
  };
}

export const isTemplateOf = (revision: Revision, pods: PodTemplate): boolean =>
  isReplicaSet(revision) ? runsTemplate(revision, pods) : isRevisionOf(revision, pods);

/** Whether the template, as it is now, is that revision's. */
export const hasPresentTemplate = (revision: Revision, rollout: Rollout, source: TemplateSource): boolean =>
  isTemplateOf(
    revision,
    isReplicaSet(revision)
      ? withCopies(podTemplateOf(rollout.spec, source) ?? source.template, revision, rollout, source.configs)
      : source.template,
  );

/** There is no patch if the template is that revision's already. */
export const restoreTemplate = (
  rollout: Rollout,
  source: TemplateSource,
  revision: Revision,
): Patch | undefined =>
  hasPresentTemplate(revision, rollout, source)
    ? undefined
    : edit(source, [
        set(pathOf(source), withSources(usersTemplate(rollout, revision), revision, rollout, source.configs)),
      ]);

/**
 * Helm 4 and `kubectl apply --server-side` refuse to change a field that another manager has set. So once an edit is
 * made, this gives up the claim to it.
 */
export function giveUpTemplate({ resource }: TemplateSource, edited: KubeObject): Patch | undefined {
  const [write] = edited.metadata.appliers.length > 0 ? giveUpFields(resource, edited, TEMPLATE_MANAGER) : [];
  return write?.verb === 'patch' ? { target: write.target, type: 'json', body: write.operations } : undefined;
}
