import * as t from 'io-ts';
import { only, part } from '../api/saved/censor.js';
import { sameJson } from '../api/json.js';
import type { Rollout } from '../api/kinds/rollout.js';
import { OUR_MANAGER } from '../api/names.js';
import { controlledBy, type Resource } from '../api/object.js';
import { ROLLOUTS } from '../api/resources.js';
import { applyTo } from '../dsl/writes.js';
import {
  childKind,
  claimedBy,
  createChild,
  deleteChild,
  lookUpChild,
  servedKind,
  type Lookup,
  type RouteObject,
} from './common/objects.js';
import type { Router } from './common/router.js';

const Spec = t.partial({
  service: t.string,
  backends: t.array(t.partial({ service: t.string, weight: t.union([t.string, t.number]) })),
});
type Spec = t.TypeOf<typeof Spec>;
const kindAt = (version: string) =>
  childKind(
    { apiVersion: `split.smi-spec.io/${version}`, kind: 'TrafficSplit', plural: 'trafficsplits' },
    Spec,
  );
/** Oldest first: that is the one which Argo Rollouts writes. */
const KINDS = [kindAt('v1alpha1'), kindAt('v1alpha2'), kindAt('v1alpha3'), kindAt('v1alpha4')] as const;

function splitName({ spec, metadata }: Rollout): string | undefined {
  const settings = spec.strategy?.canary?.trafficRouting?.smi;
  return settings && (settings.trafficSplitName || metadata.name);
}

const weightsOf = ({ backends = [] }: Spec) =>
  backends.map(({ service, weight }) => ({ service, weight: Number(weight) || 0 }));

/** The TrafficSplit is the Rollout's own child, so it is written whole. */
export const smi: Router<Lookup<RouteObject<Spec>> & { readonly resource: Resource }> = {
  field: 'smi',
  label: 'SMI',
  features: ['experimentWeights'],
  isUsed: canary => canary.trafficRouting?.smi !== undefined,
  backends: () => 'services',
  validate: () => [],

  observe: (view, { rollout, canaryService }) => {
    const kind = servedKind(view, KINDS);
    const found = lookUpChild(view, kind, rollout, {
      name: splitName(rollout) ?? '',
      field: 'trafficSplitName',
      mayAdopt: ({ spec }) => weightsOf(spec).some(({ service }) => service === canaryService),
    });
    return { ...found, resource: kind.resource };
  },

  read({ object, problems }, { canaryService }) {
    const canary = weightsOf(object?.spec ?? {}).find(({ service }) => service === canaryService);
    const isKnown = object !== undefined || problems.length === 0;
    return { problems, weights: isKnown ? [canary?.weight ?? 0] : [], hasManagedRoutes: false };
  },

  write({ object, problems, resource }, { rollout, canary, stableService, canaryService }, split) {
    // Only the first version of the API takes a weight as a quantity.
    const written = resource.apiVersion.endsWith('/v1alpha1') ? String : Number;
    const spec = {
      service: canary.trafficRouting?.smi?.rootService || stableService,
      backends: [
        { service: canaryService, weight: written(split.canaryWeight) },
        ...split.extra.map(({ serviceName, weight }) => ({ service: serviceName, weight: written(weight) })),
        { service: stableService, weight: written(split.stableWeight) },
      ],
    };
    if (!object) {
      const name = splitName(rollout) ?? '';
      return problems.length > 0 ? [] : [createChild(resource, rollout, { name }, spec)];
    }
    const isCurrent =
      object.spec.service === spec.service && sameJson(weightsOf(object.spec), weightsOf(spec));
    if (isCurrent && object.metadata.controller) return [];
    const metadata = { ownerReferences: [controlledBy(ROLLOUTS, rollout)] };
    return [applyTo(resource, object, OUR_MANAGER, { metadata, spec })];
  },

  release: (view, key, rollout) =>
    KINDS.flatMap(kind =>
      claimedBy(view, kind, key)
        .filter(({ metadata }) => rollout && metadata.name !== splitName(rollout))
        .map(object => deleteChild(kind.resource, object)),
    ),

  // The controller makes the TrafficSplit.
  standIn: () => undefined,

  saved: {
    settings: only('rootService trafficSplitName'),
    specs: { trafficsplits: part('service', { backends: part('service weight') }) },
  },
};
