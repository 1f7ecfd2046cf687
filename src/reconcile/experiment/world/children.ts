/** The names and bodies of what an Experiment creates. */
import * as E from 'fp-ts/lib/Either.js';
import * as J from 'fp-ts/lib/Json.js';
import * as t from 'io-ts';
import type { Experiment } from '../../../api/kinds/experiment.js';
import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import { ServicePort } from '../../../api/kinds/service.js';
import * as names from '../../../api/names.js';
import { withoutNulls } from '../../../api/nulls.js';
import { controlledBy, type Labels, type Target } from '../../../api/object.js';
import { EXPERIMENTS } from '../../../api/resources.js';
import type { AnalysisRunSpec } from '../../../api/schema/analysis.js';
import type { ExperimentSpec } from '../../../api/schema/experiment.js';
import { withLabel } from '../../../api/selector.js';
import { fitForService } from '../../../api/service-name.js';
import type { Write } from '../../../dsl/action.js';

export type TemplateSpec = ExperimentSpec['templates'][number];
export type AnalysisSpec = NonNullable<ExperimentSpec['analyses']>[number];

export const replicaSetName = ({ metadata }: Experiment, template: TemplateSpec): string =>
  `${metadata.name}-${template.name}`;

export function serviceName(experiment: Experiment, template: TemplateSpec): string {
  const given = template.service?.name ?? '';
  return given || fitForService(replicaSetName(experiment, template));
}

/** `clashes` counts the names that are taken, as by the runs from before a retry. */
export const runName = ({ metadata }: Experiment, analysis: AnalysisSpec, clashes: number): string =>
  `${metadata.name}-${analysis.name}${clashes > 0 ? `.${clashes}` : ''}`;

function create(
  experiment: Experiment,
  target: Target,
  { labels, annotations }: { labels?: Labels; annotations?: Labels },
  spec: object,
): Write {
  const { resource, namespace, name } = target;
  const metadata = {
    name,
    namespace,
    labels: { ...labels, [names.INSTANCE_ID_LABEL]: experiment.metadata.labels[names.INSTANCE_ID_LABEL] },
    annotations,
    ownerReferences: [controlledBy(EXPERIMENTS, experiment)],
  };
  const body = { apiVersion: resource.apiVersion, kind: resource.kind, metadata, spec };
  return { verb: 'create', target, manager: names.OUR_MANAGER, body };
}

const madeFor = (experiment: Experiment, template: TemplateSpec): Labels => ({
  [names.EXPERIMENT_NAME]: experiment.metadata.name,
  [names.EXPERIMENT_TEMPLATE]: template.name,
});

/** It starts with no pods, and is scaled like any other. */
export function createReplicaSet(
  experiment: Experiment,
  target: Target,
  template: TemplateSpec,
  hash: string,
): Write {
  const pods = withoutNulls(template.template);
  const labels = { ...pods.metadata?.labels, [names.POD_HASH_LABEL]: hash };
  return create(
    experiment,
    target,
    { labels, annotations: madeFor(experiment, template) },
    {
      replicas: 0,
      minReadySeconds: template.minReadySeconds,
      selector: withLabel(template.selector, names.POD_HASH_LABEL, hash),
      template: { metadata: { labels, annotations: pods.metadata?.annotations }, spec: pods.spec },
    },
  );
}

const Port = t.intersection([
  t.type({ containerPort: t.number }),
  t.partial({ name: t.string, protocol: t.string }),
]);
const Containers = t.array(t.partial({ ports: t.array(Port) }));

const ServicePorts = t.array(ServicePort);

/** A route reaches a weighted template on the ports of the Rollout's stable Service. */
function stablePorts({ metadata: { annotations } }: Experiment, template: TemplateSpec): ServicePort[] {
  if (!annotations[names.WEIGHTED_TEMPLATES]?.split(',').includes(template.name)) return [];
  const parsed = J.parse(annotations[names.STABLE_PORTS] ?? '[]');
  return E.isRight(parsed) && ServicePorts.is(parsed.right) ? parsed.right : [];
}

/** One Service port for each port that a container declares, after those that routes need. */
export function servicePorts(template: TemplateSpec, experiment?: Experiment): ServicePort[] {
  const containers = withoutNulls(template.template.spec?.containers);
  const declared = (Containers.is(containers) ? containers.flatMap(({ ports = [] }) => ports) : []).map(
    ({ name, protocol, containerPort: port }) => ({ name, protocol, port, targetPort: port }),
  );
  const idOf = ({ protocol = 'TCP', port }: ServicePort) => `${protocol}-${port}`.toLowerCase();
  const routed = experiment ? stablePorts(experiment, template) : [];
  const own = [...new Map(declared.map(port => [idOf(port), port])).values()]
    .filter(port => !routed.some(other => idOf(other) === idOf(port)))
    .map(port => (routed.some(({ name }) => name === port.name) ? { ...port, name: undefined } : port));
  if (routed.length + own.length === 1) return [...routed, ...own];
  // A Service with several ports must name each. A mesh would take a name that begins with `tcp` for the protocol.
  return [
    ...routed.map(port => ({ ...port, name: port.name ?? `port-${port.port}` })),
    ...own.map(port => ({ ...port, name: port.name ?? idOf(port) })),
  ];
}

export const createService = (
  experiment: Experiment,
  target: Target,
  template: TemplateSpec,
  set: ReplicaSet,
): Write =>
  create(
    experiment,
    target,
    { annotations: madeFor(experiment, template) },
    {
      selector: set.podLabels,
      ports: servicePorts(template, experiment),
    },
  );

export function createRun(experiment: Experiment, target: Target, spec: AnalysisRunSpec): Write {
  const { labels, annotations } = experiment.spec.analysisRunMetadata ?? {};
  const attempt = { [names.EXPERIMENT_AVAILABLE_AT]: experiment.status?.availableAt ?? '' };
  return create(experiment, target, { labels, annotations: { ...annotations, ...attempt } }, spec);
}
