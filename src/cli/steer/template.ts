/** The commands that edit a pod template, in the Rollout or in the workload that it refers to. */
import * as t from 'io-ts';
import { ReplicaSets } from '../../api/kinds/replica-set.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { workloadKind } from '../../api/kinds/workload.js';
import { POD_HASH_LABEL } from '../../api/names.js';
import { decoder, type Labels, type Metadata, type Resource } from '../../api/object.js';
import { describeProblem } from '../../api/problem.js';
import { POD_TEMPLATES, REPLICA_SETS, ROLLOUTS } from '../../api/resources.js';
import { PodTemplate } from '../../api/schema/pod.js';
import type { Operation } from '../../dsl/action.js';
import { set, test } from '../../dsl/writes.js';
import { JSON_PATCH, pathOf } from '../../kube/client.js';
import { withoutAvoidance } from '../../reconcile/rollout/pods/new-replica-set.js';
import { metadataBeforeRoles } from '../../reconcile/rollout/world/pod-roles.js';
import { runsTemplate } from '../../reconcile/rollout/world/template.js';
import { connect, type Connection } from '../common/connection.js';
import type { ConnectionFlags } from '../common/flags.js';
import { stdout } from '../common/terminal.js';
import { decoded, getRollout } from '../common/rollouts.js';

interface Holder {
  readonly resource: Resource;
  readonly metadata: Metadata;
  readonly template: PodTemplate;
  /** Where the template is, as a JSON Pointer. */
  readonly path: string;
}

async function holderOf(
  connection: Connection,
  { metadata, spec, unreadableSpec }: Rollout,
): Promise<Holder> {
  if (unreadableSpec) throw new Error(`cannot read the Rollout's spec: ${describeProblem(unreadableSpec)}`);
  const { workloadRef, template = {} } = spec;
  if (!workloadRef) return { resource: ROLLOUTS, metadata, template, path: '/spec/template' };
  const kind = workloadKind(workloadRef.kind);
  if (!kind || !workloadRef.name)
    throw new Error('spec.workloadRef must name a Deployment, ReplicaSet or PodTemplate');
  const workload = decoded(kind, await connection.get(kind.resource, workloadRef.name));
  return {
    ...workload,
    resource: kind.resource,
    path: kind.resource === POD_TEMPLATES ? '/template' : '/spec/template',
  };
}

const edit = (connection: Connection, { resource, metadata }: Holder, operations: Operation[]) =>
  connection.send({
    method: 'PATCH',
    path: pathOf(resource, metadata.namespace, metadata.name),
    contentType: JSON_PATCH,
    body: [test('/metadata/uid', metadata.uid), ...operations],
  });

const Containers = t.array(t.partial({ name: t.string }));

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
  const holder = await holderOf(connection, await getRollout(connection, name));
  const containers = ['initContainers', 'containers', 'ephemeralContainers'].flatMap(field => {
    const list = holder.template.spec?.[field];
    return Containers.is(list)
      ? list.map(({ name }, at) => ({ name, path: `${holder.path}/spec/${field}/${at}` }))
      : [];
  });
  const operations = images.flatMap(({ container, image }) => {
    const chosen = containers.filter(({ name }) => container === '*' || name === container);
    if (chosen.length === 0) {
      throw new Error(
        `no container is named "${container}"; there are: ${containers.map(({ name }) => name).join(', ')}`,
      );
    }
    return chosen.flatMap(({ name, path }) => [test(`${path}/name`, name), set(`${path}/image`, image)]);
  });
  await edit(connection, holder, operations);
  stdout.print(`${holder.resource.kind.toLowerCase()} "${holder.metadata.name}" image updated`);
}

const WithTemplate = {
  resource: REPLICA_SETS,
  decode: decoder(t.type({ spec: t.type({ template: PodTemplate }) }), ({ spec }, metadata) => ({
    metadata,
    ...spec,
  })),
};

/** A ReplicaSet's template without what the controller added: the hash, a role's metadata and anti-affinity. */
function usersTemplate(rollout: Rollout, raw: unknown): PodTemplate {
  const { spec } = decoded(WithTemplate, raw).template;
  const { labels, annotations } = metadataBeforeRoles(rollout.spec, decoded(ReplicaSets, raw));
  const { [POD_HASH_LABEL]: hash, ...usersLabels } = labels;
  const unlessEmpty = (map: Labels): Labels | undefined => (Object.keys(map).length > 0 ? map : undefined);
  return {
    metadata: { labels: unlessEmpty(usersLabels), annotations: unlessEmpty(annotations) },
    spec: { ...spec, affinity: withoutAvoidance(spec?.affinity) },
  };
}

export async function undo(
  name: string,
  toRevision: number | undefined,
  flags: ConnectionFlags,
): Promise<void> {
  const connection = connect(flags);
  const rollout = await getRollout(connection, name);
  const holder = await holderOf(connection, rollout);
  const history = (await connection.list(REPLICA_SETS, { labelSelector: POD_HASH_LABEL }))
    .map(raw => ({ raw, ...decoded(ReplicaSets, raw) }))
    .filter(({ metadata }) => metadata.controller?.uid === rollout.metadata.uid)
    .sort((a, b) => b.revision - a.revision);
  const target = toRevision ? history.find(({ revision }) => revision === toRevision) : history[1];
  if (!target) {
    const kept =
      history
        .map(({ revision }) => revision)
        .reverse()
        .join(', ') || 'none';
    throw new Error(
      `rollout '${name}' has no ${toRevision ? `revision ${toRevision}` : 'earlier revision'}; it keeps: ${kept}`,
    );
  }
  if (runsTemplate(target, holder.template)) {
    stdout.print(`skipped rollback (current template already matches revision ${target.revision})`);
    return;
  }
  await edit(connection, holder, [set(holder.path, usersTemplate(rollout, target.raw))]);
  stdout.print(`rollout '${name}' undo`);
}
