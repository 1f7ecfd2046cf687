/** The commands that edit a pod template, in the Rollout or in the workload that it refers to. */
import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { ReplicaSets, type ReplicaSet } from '../../api/kinds/replica-set.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { workloadKind, type Workload } from '../../api/kinds/workload.js';
import { POD_HASH_LABEL } from '../../api/names.js';
import { targetOf, type Kind, type Labels, type Metadata, type Resource } from '../../api/object.js';
import { describeProblem } from '../../api/problem.js';
import { POD_TEMPLATES, ROLLOUTS } from '../../api/resources.js';
import { PodTemplate } from '../../api/schema/pod.js';
import type { Operation } from '../../dsl/action.js';
import { set, test } from '../../dsl/writes.js';
import { withoutAvoidance } from '../../reconcile/rollout/pods/new-replica-set.js';
import { metadataBeforeRoles } from '../../reconcile/rollout/world/pod-roles.js';
import { runsTemplate } from '../../reconcile/rollout/world/template.js';
import type { Patch } from './patch.js';

/** The object that holds a Rollout's pod template. */
export interface TemplateSource {
  readonly resource: Resource;
  readonly metadata: Metadata;
  readonly template: PodTemplate;
}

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
    : E.left('spec.workloadRef must name a Deployment, ReplicaSet or PodTemplate');
}

const pathOf = ({ resource }: TemplateSource) =>
  resource === POD_TEMPLATES ? '/template' : '/spec/template';

const edit = (source: TemplateSource, operations: readonly Operation[]): Patch => ({
  target: targetOf(source.resource, source),
  type: 'json',
  body: [test('/metadata/uid', source.metadata.uid), ...operations],
});

const Containers = t.array(t.partial({ name: t.string }));

/** The container `*` stands for every one. */
export function setImage(
  source: TemplateSource,
  images: readonly { readonly container: string; readonly image: string }[],
): E.Either<string, Patch> {
  const containers = ['initContainers', 'containers', 'ephemeralContainers'].flatMap(field => {
    const list = source.template.spec?.[field];
    return Containers.is(list)
      ? list.map(({ name }, at) => ({ name, path: `${pathOf(source)}/spec/${field}/${at}` }))
      : [];
  });
  const operations: Operation[] = [];
  for (const { container, image } of images) {
    const chosen = containers.filter(({ name }) => container === '*' || name === container);
    if (chosen.length === 0)
      return E.left(
        `no container is named "${container}"; there are: ${containers.map(({ name }) => name).join(', ')}`,
      );
    operations.push(
      ...chosen.flatMap(({ name, path }) => [test(`${path}/name`, name), set(`${path}/image`, image)]),
    );
  }
  return E.right(edit(source, operations));
}

/** A cached ReplicaSet has only a digest of its pod spec. */
type Revision = ReplicaSet & { readonly template: PodTemplate };
const WithTemplate = t.type({ spec: t.type({ template: PodTemplate }) });

/** Newest first. */
const historyOf = ({ metadata: { uid } }: Rollout, replicaSets: readonly unknown[]): Revision[] =>
  replicaSets
    .filter(WithTemplate.is)
    .flatMap(raw => {
      const decoded = ReplicaSets.decode(raw);
      return E.isRight(decoded) ? [{ ...decoded.right, template: raw.spec.template }] : [];
    })
    .filter(({ metadata }) => metadata.controller?.uid === uid)
    .sort((a, b) => b.revision - a.revision);

/** A ReplicaSet's template without what the controller added: the hash, a role's metadata and anti-affinity. */
function usersTemplate(rollout: Rollout, revision: Revision): PodTemplate {
  const { spec } = revision.template;
  const { labels, annotations } = metadataBeforeRoles(rollout.spec, revision);
  const { [POD_HASH_LABEL]: hash, ...usersLabels } = labels;
  const unlessEmpty = (map: Labels): Labels | undefined => (Object.keys(map).length > 0 ? map : undefined);
  return {
    metadata: { labels: unlessEmpty(usersLabels), annotations: unlessEmpty(annotations) },
    spec: { ...spec, affinity: withoutAvoidance(spec?.affinity) },
  };
}

/** `replicaSets` are as the API server lists them. There is no patch if the template is that revision's already. */
export function undo(
  rollout: Rollout,
  source: TemplateSource,
  replicaSets: readonly unknown[],
  toRevision?: number,
): E.Either<string, { readonly revision: number; readonly patch?: Patch }> {
  const history = historyOf(rollout, replicaSets);
  const target = toRevision ? history.find(({ revision }) => revision === toRevision) : history[1];
  if (!target) {
    const wanted = toRevision ? `revision ${toRevision}` : 'earlier revision';
    const kept = history.map(({ revision }) => revision).reverse();
    return E.left(
      `rollout '${rollout.metadata.name}' has no ${wanted}; it keeps: ${kept.join(', ') || 'none'}`,
    );
  }
  const { revision } = target;
  if (runsTemplate(target, source.template)) return E.right({ revision });
  return E.right({ revision, patch: edit(source, [set(pathOf(source), usersTemplate(rollout, target))]) });
}
