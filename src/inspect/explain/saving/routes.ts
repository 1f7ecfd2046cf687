/**
 * What is saved of each router's objects. Routers copy and compare whole rules, so an unlisted field is not left
 * out, but hidden.
 */
import { fields, hide, keepIf, keepMap, kept, type Saver } from './censor.js';

const part = (names: string, more: Readonly<Record<string, Saver>> = {}): Saver =>
  fields({ ...(names && kept(names)), ...more }, hide);

const ingress = part('ingressClassName', {
  rules: part('host', {
    http: part('', {
      paths: part('pathType', {
        backend: part('', { service: part('name', { port: part('name number') }) }),
      }),
    }),
  }),
});

const destination = part('host subset', { port: part('number') });
const istioRoute = part('name', {
  match: part('port sniHosts'),
  route: part('weight', { destination }),
  mirror: destination,
  mirrorPercentage: part('value'),
});

export const gatewayMatch = part('', { path: part('type'), headers: part('name type') });
const gatewayRoute = part('', {
  rules: part('name', { matches: gatewayMatch, backendRefs: part('group kind name namespace port weight') }),
});

/** By the plural of the resource. */
export const ROUTE_SPECS: Readonly<Record<string, Saver>> = {
  ingresses: ingress,
  virtualservices: part('', { http: istioRoute, tls: istioRoute, tcp: istioRoute }),
  destinationrules: part('host', { subsets: part('name', { labels: keepMap }) }),
  httproutes: gatewayRoute,
  grpcroutes: gatewayRoute,
  tcproutes: gatewayRoute,
  tlsroutes: gatewayRoute,
  traefikservices: part('', { weighted: part('', { services: part('name namespace weight') }) }),
  trafficsplits: part('service', { backends: part('service weight') }),
  mappings: part('weight', { service: keepIf(/^(\w+:\/\/)?[\w.-]+(:\d+)?$/) }),
  apisixroutes: part('', {
    http: part('name priority', {
      match: part('', { exprs: part('op', { subject: part('scope name') }) }),
      backends: part('serviceName weight'),
    }),
  }),
};
