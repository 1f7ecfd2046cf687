import * as t from 'io-ts';
import { childrenOf, type Kind } from '../../api/object.js';
import { ROLLOUTS } from '../../api/resources.js';
import { byController, routeKind, type RouteObject } from '../common/objects.js';

const Service = t.intersection([
  t.type({ name: t.string }),
  t.partial({ port: t.partial({ name: t.string, number: t.number }) }),
]);
export type Service = t.TypeOf<typeof Service>;
const Backend = t.partial({ service: Service });
const Path = t.intersection([
  t.type({ backend: Backend }),
  t.partial({ path: t.string, pathType: t.string }),
]);
const Spec = t.partial({
  ingressClassName: t.string,
  tls: t.UnknownArray,
  defaultBackend: Backend,
  rules: t.array(t.partial({ host: t.string, http: t.type({ paths: t.array(Path) }) })),
});
export type Ingress = RouteObject<t.TypeOf<typeof Spec>>;

export const CLASS = 'kubernetes.io/ingress.class';

export const isMarkedCanary = ({ metadata }: Ingress): boolean =>
  Object.entries(metadata.annotations).some(([key, value]) => key.endsWith('/canary') && value === 'true');

/** Each path that leads to a Service. `location` is the key under which canary Ingresses for that path are found. */
export const pathsOf = ({ metadata, spec }: Ingress): { location: string; service: Service }[] =>
  (spec.rules ?? []).flatMap(({ host = '', http }) =>
    (http?.paths ?? []).flatMap(({ path = '', pathType = '', backend: { service } }) =>
      service ? { location: `${metadata.namespace}/Path/${pathType} ${host}${path}`, service } : [],
    ),
  );

export const leadingTo = (namespace: string, service: string): string =>
  childrenOf('Service', namespace, service);

export const INGRESSES = { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', plural: 'ingresses' };

export const Ingresses: Kind<Ingress> = {
  ...routeKind(INGRESSES, Spec),
  indexes(ingress) {
    const paths = pathsOf(ingress);
    const services = [ingress.spec.defaultBackend?.service ?? [], paths.map(({ service }) => service)].flat();
    return [
      ...byController(ingress),
      ...new Set(services.map(({ name }) => leadingTo(ingress.metadata.namespace, name))),
      // A Rollout's own canary Ingress is only for paths that lead to its stable Service.
      ...new Set(
        isMarkedCanary(ingress) && ingress.metadata.controller?.kind !== ROLLOUTS.kind
          ? paths.map(({ location }) => location)
          : [],
      ),
    ];
  },
};
