import * as t from 'io-ts';
import { reusing } from '../json.js';
import { decoder, type Kind, type Metadata } from '../object.js';
import { DEPLOYMENTS, POD_TEMPLATES, REPLICA_SETS } from '../resources.js';
import { LabelSelector, PodTemplate } from '../schema/pod.js';

/** What a `workloadRef` points at. */
export interface Workload {
  readonly metadata: Metadata;
  readonly template: PodTemplate;
  readonly selector?: LabelSelector;
  readonly replicas?: number;
}

const decodeController = decoder(
  t.type({ spec: t.type({ template: PodTemplate, selector: LabelSelector, replicas: t.number }) }),
  ({ spec: { template, selector, replicas } }, metadata, earlier?: Workload): Workload => ({
    metadata,
    template: reusing(earlier?.template, template),
    selector,
    replicas,
  }),
);

export const Deployments: Kind<Workload> = { resource: DEPLOYMENTS, decode: decodeController };

const WORKLOAD_KINDS: readonly Kind<Workload>[] = [
  Deployments,
  { resource: REPLICA_SETS, decode: decodeController },
  {
    resource: POD_TEMPLATES,
    decode: decoder(t.type({ template: PodTemplate }), ({ template }, metadata) => ({ metadata, template })),
  },
];

export const workloadKind = (kind: string | undefined): Kind<Workload> | undefined =>
  WORKLOAD_KINDS.find(({ resource }) => resource.kind === kind);
