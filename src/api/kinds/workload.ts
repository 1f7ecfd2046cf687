import * as t from 'io-ts';
import { jsonIn } from '../decode.js';
import { reusing } from '../json.js';
import { DRAIN, DRAINED_LABEL } from '../names.js';
import { childrenOf, decoder, type Kind, type KubeObject, type Metadata } from '../object.js';
import { DEPLOYMENTS, POD_TEMPLATES, REPLICA_SETS } from '../resources.js';
import { LabelSelector, PodTemplate } from '../schema/pod.js';
import type { RolloutSpec } from '../schema/rollout.js';
import { selectorKeys, selects } from '../selector.js';
import type { Rollout } from './rollout.js';
import { StatefulSets } from './stateful-set.js';

/** What a `workloadRef` points at. */
export interface Workload {
  readonly metadata: Metadata;
  readonly template: PodTemplate;
  readonly selector?: LabelSelector;
  readonly replicas?: number;
}

/** The selector of a Rollout's pods. Its own comes first, unless that is empty. */
export const podSelectorOf = ({ selector }: RolloutSpec, workload?: Workload): LabelSelector | undefined =>
  selector && selectorKeys(selector).length > 0 ? selector : (workload?.selector ?? selector ?? undefined);

/**
 * The template of a Rollout's pods, wherever it is. Kustomize adds a label to both the selector and the template of a
 * Rollout, even one with a `workloadRef`. Its pods get such a label only if they cannot be selected without it.
 */
export function podTemplateOf(
  { workloadRef, template: own, selector }: RolloutSpec,
  workload?: Pick<Workload, 'template'>,
): PodTemplate | undefined {
  if (!workloadRef) return own;
  const template = workload?.template;
  if (!template || !selector || selects(selector, template.metadata?.labels ?? {})) return template;
  const keys = selectorKeys(selector);
  const needed = Object.entries(own?.metadata?.labels ?? {}).filter(([key]) => keys.includes(key));
  const labels = { ...Object.fromEntries(needed), ...template.metadata?.labels };
  return { ...template, metadata: { ...template.metadata, labels } };
}

/** A Rollout as if it held its template and selector itself, for whatever reads its fields by their paths. */
export function withWorkload(rollout: Rollout, workload?: Workload): Rollout {
  const { spec } = rollout;
  if (!spec.workloadRef) return rollout;
  const borrowed = { template: podTemplateOf(spec, workload), selector: podSelectorOf(spec, workload) };
  return { ...rollout, spec: { ...spec, ...borrowed } };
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

const DrainFacts = t.type({
  rollout: t.string,
  /** The size that its owner last gave it, and the one that we did. */
  from: t.number,
  to: t.number,
  /** The stable revision. */
  replicaSet: t.string,
  templateHash: t.string,
  collisionCount: t.number,
});
const Drain = t.intersection([
  DrainFacts,
  t.partial({
    /** When the Deployment may lose the last pods that its traffic has left. */
    notBefore: t.string,
    /** The stable revision's copies of ConfigMaps. */
    copies: t.record(t.string, t.string),
  }),
]);
export type Drain = t.TypeOf<typeof Drain>;

export const drainOf = ({ metadata }: KubeObject): Drain | undefined =>
  jsonIn(Drain, metadata.annotations[DRAIN]);

/** The record, unless someone has scaled the Deployment since. */
export function standingDrain(deployment: Workload): Drain | undefined {
  const drain = drainOf(deployment);
  return drain?.to === deployment.replicas ? drain : undefined;
}

/** Whether the Rollout takes the place of the Deployment that it names, and not only its template. */
export const replacesDeployment = ({ workloadRef }: RolloutSpec): boolean =>
  workloadRef?.kind === DEPLOYMENTS.kind &&
  ['onsuccess', 'progressively'].includes(workloadRef.scaleDown ?? '');

/** The Rollout that has scaled a Deployment down, and has yet to let go of it. */
export const drainedBy = (deployment: KubeObject): string | undefined =>
  DRAINED_LABEL in deployment.metadata.labels ? drainOf(deployment)?.rollout : undefined;

/** These are always watched, as their Rollout may have been deleted while no controller ran. */
export const DrainedDeployments: Kind<Workload> = {
  ...Deployments,
  labelSelector: DRAINED_LABEL,
  indexes: deployment => {
    const rollout = drainedBy(deployment);
    return rollout ? [childrenOf('Rollout', deployment.metadata.namespace, rollout)] : [];
  },
};

const WORKLOAD_KINDS: readonly Kind<Workload>[] = [
  Deployments,
  { resource: REPLICA_SETS, decode: decodeController },
  {
    resource: POD_TEMPLATES,
    decode: decoder(t.type({ template: PodTemplate }), ({ template }, metadata) => ({ metadata, template })),
  },
  StatefulSets,
];

export const workloadKind = (kind: string | undefined): Kind<Workload> | undefined =>
  WORKLOAD_KINDS.find(({ resource }) => resource.kind === kind);
