import { fields, hidePath, keepMap, kept, only, part } from '../../api/saved/censor.js';
import type { Router } from '../common/router.js';

const destination = part('host subset', { port: part('number') });
const istioRoute = part('name', {
  match: part('port sniHosts', { uri: fields({}, hidePath) }),
  route: part('weight', { destination }),
  mirror: destination,
  mirrorPercentage: part('value'),
  mirrors: part('', { destination, percentage: part('value') }),
});

const virtualService = fields({
  ...kept('name routes'),
  tlsRoutes: only('port sniHosts'),
  tcpRoutes: only('port'),
});

export const saved: Router['saved'] = {
  settings: fields({
    virtualService,
    virtualServices: virtualService,
    destinationRule: only('name canarySubsetName stableSubsetName additionalSubsetNames'),
  }),
  specs: {
    virtualservices: part('', { http: istioRoute, tls: istioRoute, tcp: istioRoute }),
    destinationrules: part('host', { subsets: part('name', { labels: keepMap }) }),
  },
};
