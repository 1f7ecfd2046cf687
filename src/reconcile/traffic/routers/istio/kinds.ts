import * as t from 'io-ts';
import { MANAGED_BY } from '../../../../api/names.js';
import { childrenOf, type Kind } from '../../../../api/object.js';
import { DESTINATION_RULES, VIRTUAL_SERVICES } from '../../../../api/resources.js';
import { routeKind, type RouteObject } from '../../objects.js';
import { changedKind } from '../changes.js';

const Destination = t.partial({
  destination: t.partial({ host: t.string, subset: t.string, port: t.partial({ number: t.number }) }),
  weight: t.number,
});
export type Destination = t.TypeOf<typeof Destination>;

/** What HTTP, TLS and TCP routes have between them. */
const Route = t.partial({
  name: t.string,
  match: t.array(t.partial({ port: t.number, sniHosts: t.array(t.string) })),
  route: t.array(Destination),
  mirror: t.unknown,
});
export type Route = t.TypeOf<typeof Route>;

const VirtualServiceSpec = t.partial({ http: t.array(Route), tls: t.array(Route), tcp: t.array(Route) });
export type VirtualService = RouteObject<t.TypeOf<typeof VirtualServiceSpec>>;
export const VirtualServices = changedKind(VIRTUAL_SERVICES, VirtualServiceSpec);

const Subset = t.partial({ name: t.string, labels: t.record(t.string, t.string) });
export type Subset = t.TypeOf<typeof Subset>;

const DestinationRuleSpec = t.partial({ host: t.string, subsets: t.array(Subset) });
export type DestinationRule = RouteObject<t.TypeOf<typeof DestinationRuleSpec>>;
export const DestinationRules: Kind<DestinationRule> = {
  ...routeKind(DESTINATION_RULES, DestinationRuleSpec),
  indexes: ({ metadata: { namespace, annotations } }) =>
    annotations[MANAGED_BY] ? [childrenOf('Rollout', namespace, annotations[MANAGED_BY])] : [],
};
