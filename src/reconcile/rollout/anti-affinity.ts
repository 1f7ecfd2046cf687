import * as t from 'io-ts';
import { POD_HASH_LABEL } from '../../api/names.js';
import type { AntiAffinity } from '../../api/schema/rollout.js';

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
    const terms = [
      ...(users.podAntiAffinity?.[form] ?? []).filter(other => avoidedBy(other) === undefined),
      ...ours,
    ];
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
