import * as t from 'io-ts';
import { revisionOf } from '../../../api/kinds/revision.js';
import type { Rollout } from '../../../api/kinds/rollout.js';
import { copiesRecord } from '../../../api/kinds/versioned-config.js';
import * as names from '../../../api/names.js';
import { POD_HASH_LABEL } from '../../../api/names.js';
import { withoutNulls } from '../../../api/nulls.js';
import { controlledBy, type Labels } from '../../../api/object.js';
import { ROLLOUTS } from '../../../api/resources.js';
import type { AntiAffinity } from '../../../api/schema/rollout.js';
import { withLabel } from '../../../api/selector.js';
import type { Write } from '../../../dsl/action.js';
import { memoize } from '../../../dsl/memoize.js';
import { recoverStable } from '../position/stable.js';
import { encodeMetadata, metadataFor, replacedBy } from '../world/pod-roles.js';
import { replicaSetTarget } from '../world/problems.js';
import { routingRecord } from '../world/routing.js';
import { strategyInForce } from '../world/strategy.js';
import type { Template } from '../world/template.js';
import type { ReplicaSetWorld, World } from '../world/world.js';

/** The annotations in which we keep a ReplicaSet's own state. */
export const OWN_ANNOTATIONS: readonly string[] = [
  names.REVISION,
  names.REVISION_HISTORY,
  names.DESIRED_REPLICAS,
  names.SCALE_DOWN_DEADLINE,
  names.STABLE_AT_REVISION,
  names.ABORTED_AT_REVISION,
  names.REPLACES,
  names.ROUTING,
  names.VERIFIED,
  names.TEMPLATE_HASH,
  names.CONFIG_COPIES,
  names.SPARE_POD,
  names.OF_RELEASE,
];

const isInherited = (key: string): boolean =>
  ![...OWN_ANNOTATIONS, names.EPHEMERAL_METADATA].includes(key) &&
  ![names.OUR_PREFIX, 'notified.'].some(prefix => key.startsWith(prefix));

/** The Rollout's annotations that its newest ReplicaSet carries too, such as a change cause. */
export const inheritedAnnotations = memoize(({ metadata }: Rollout): Labels =>
  Object.fromEntries(Object.entries(metadata.annotations).filter(([key]) => isInherited(key))),
);

export const nextRevision = (w: World): number => Math.max(0, ...w.revisions.map(set => set.revision)) + 1;

/** It starts with no pods: they follow once status names it. */
export function createReplicaSet(w: ReplicaSetWorld, template: Template): Write {
  const { hash } = template;
  const pods = withoutNulls(template.pods);
  const target = replicaSetTarget(w.rollout, hash);
  const strategy = strategyInForce(w.spec, {});
  const stable = w.status.stableRS ? w.stable : recoverStable(w);
  const replaced = w.status.stableRS ?? stable?.hash;
  const role = metadataFor(strategy, stable ? 'candidate' : 'stable');
  const labels = { ...pods.metadata?.labels, [names.POD_HASH_LABEL]: hash };
  // A ReplicaSet that someone deleted comes back as the revision that it was.
  const earlier = hash === w.status.currentPodHash ? revisionOf(w.rollout.metadata) : 0;
  const revision = Math.max(nextRevision(w), earlier);
  const affinity =
    strategy.antiAffinity && stable
      ? avoiding(pods.spec?.affinity, strategy.antiAffinity, target.namespace, stable.hash)
      : pods.spec?.affinity;

  const body = {
    apiVersion: target.resource.apiVersion,
    kind: target.resource.kind,
    metadata: {
      name: target.name,
      namespace: target.namespace,
      labels,
      annotations: {
        ...inheritedAnnotations(w.rollout),
        [names.REVISION]: String(revision),
        [names.DESIRED_REPLICAS]: String(w.replicas),
        [names.TEMPLATE_HASH]: hash,
        [names.CONFIG_COPIES]: copiesRecord(template.copies),
        [names.REPLACES]: replaced === hash ? undefined : replaced,
        [names.ROUTING]: w.isValid ? routingRecord(w.spec) : undefined,
        [names.EPHEMERAL_METADATA]: encodeMetadata(role),
        [names.REPLACED_POD_METADATA]: replacedBy(role, pods.metadata),
      },
      ownerReferences: [controlledBy(ROLLOUTS, w.rollout)],
    },
    spec: {
      replicas: 0,
      minReadySeconds: w.spec.minReadySeconds,
      selector: withLabel(template.selector, names.POD_HASH_LABEL, hash),
      template: {
        metadata: {
          labels: { ...labels, ...role.labels },
          annotations: { ...pods.metadata?.annotations, ...role.annotations },
        },
        spec: { ...pods.spec, affinity },
      },
    },
  };
  return { verb: 'create', target, manager: names.OUR_MANAGER, body };
}

const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';
const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';

const Affinity = t.partial({
  podAntiAffinity: t.partial({ [PREFERRED]: t.UnknownArray, [REQUIRED]: t.UnknownArray }),
});
const Term = t.type({
  labelSelector: t.type({
    matchExpressions: t.tuple([
      t.type({ key: t.literal(POD_HASH_LABEL), operator: t.literal('In'), values: t.array(t.string) }),
    ]),
  }),
});
const WeightedTerm = t.type({ podAffinityTerm: Term });

/** The pod hash that one of our terms keeps away from. */
function avoidedBy(term: unknown): string | undefined {
  const inner = WeightedTerm.is(term) ? term.podAffinityTerm : term;
  return Term.is(inner) ? inner.labelSelector.matchExpressions[0].values[0] : undefined;
}

export function avoids(affinity: unknown, settings: AntiAffinity, hash: string): boolean {
  const terms = Affinity.is(affinity)
    ? affinity.podAntiAffinity?.[settings[PREFERRED] ? PREFERRED : REQUIRED]
    : [];
  return terms?.some(term => avoidedBy(term) === hash) ?? false;
}

/** The user's affinity, from that of a ReplicaSet. */
export function withoutAvoidance(affinity: unknown): unknown {
  if (!Affinity.is(affinity)) return affinity;
  const { podAntiAffinity = {}, ...others } = affinity;
  const lists = Object.entries(podAntiAffinity)
    .map(([form, terms]) => [form, terms.filter(term => avoidedBy(term) === undefined)] as const)
    .filter(([, terms]) => terms.length > 0);
  const users = lists.length > 0 ? { ...others, podAntiAffinity: Object.fromEntries(lists) } : others;
  return Object.keys(users).length > 0 ? users : undefined;
}

/** The user's affinity, with one term that keeps pods off the nodes of a revision, in place of any earlier one. */
export function avoiding(affinity: unknown, settings: AntiAffinity, namespace: string, hash: string): object {
  const users = Affinity.is(affinity) ? affinity : {};
  const term = {
    labelSelector: { matchExpressions: [{ key: POD_HASH_LABEL, operator: 'In', values: [hash] }] },
    namespaces: [namespace],
    topologyKey: 'kubernetes.io/hostname',
  };
  const preferred = settings[PREFERRED];
  const listOf = (form: typeof PREFERRED | typeof REQUIRED, ours: object[]) => {
    const theirs = (users.podAntiAffinity?.[form] ?? []).filter(other => avoidedBy(other) === undefined);
    const terms = [...theirs, ...ours];
    return terms.length > 0 ? { [form]: terms } : {};
  };
  return {
    ...users,
    podAntiAffinity: {
      ...listOf(PREFERRED, preferred ? [{ weight: preferred.weight, podAffinityTerm: term }] : []),
      ...listOf(REQUIRED, preferred ? [] : [term]),
    },
  };
}
