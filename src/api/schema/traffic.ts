import {
  described,
  flag,
  integer,
  list,
  longInteger,
  map,
  object,
  openObject,
  required,
  text,
  textMap,
  texts,
  type TypeOf,
} from './codec.js';

export const AlbRouting = object('Splits traffic with the AWS Load Balancer Controller.', {
  ingress: text('The Ingress to manage.'),
  ingresses: texts('Several Ingresses to manage, in place of ingress.'),
  servicePort: required(integer('The Service port that the load balancer forwards to.')),
  rootService: text('The backend name in the Ingress rules, if it is not the stable Service.'),
  annotationPrefix: text('The prefix of the Ingress annotations, if not alb.ingress.kubernetes.io.'),
  stickinessConfig: object('Keeps a client on one target group.', {
    enabled: required(flag('Turns stickiness on.')),
    durationSeconds: required(longInteger('How long a client stays on its target group.')),
  }),
});
export type AlbRouting = TypeOf<typeof AlbRouting>;

const AmbassadorRouting = object('Splits traffic with Ambassador or Emissary.', {
  mappings: required(texts('The Mappings that lead to the stable Service.')),
});

const ApisixRouting = object('Splits traffic with Apache APISIX.', {
  route: object('The ApisixRoute to manage.', {
    name: required(text('Its name.')),
    rules: texts('The rules whose weights are set.'),
  }),
});

const virtualNode = (role: string) =>
  required(object(`The VirtualNode for the ${role} pods.`, { name: required(text('Its name.')) }));

const AppMeshRouting = object('Splits traffic with AWS App Mesh.', {
  virtualService: object('The VirtualService whose router is managed.', {
    name: required(text('Its name.')),
    routes: texts('The routes whose weights are set. All of them if empty.'),
  }),
  virtualNodeGroup: object('The two VirtualNodes that share the traffic.', {
    canaryVirtualNodeRef: virtualNode('canary'),
    stableVirtualNodeRef: virtualNode('stable'),
  }),
});

const VirtualService = object('A VirtualService to manage.', {
  name: required(text('Its name, or name.namespace for one in another namespace.')),
  routes: texts('The HTTP routes whose weights are set. Not needed if there is only one.'),
  tlsRoutes: list(
    object('Picks out a TLS route.', {
      port: longInteger('The port that it matches.'),
      sniHosts: texts('The SNI hosts that it matches.'),
    }),
    'The TLS routes whose weights are set.',
  ),
  tcpRoutes: list(
    object('Picks out a TCP route.', { port: longInteger('The port that it matches.') }),
    'The TCP routes whose weights are set.',
  ),
});

export const IstioRouting = object('Splits traffic with Istio.', {
  virtualService: VirtualService,
  virtualServices: list(VirtualService, 'Several VirtualServices to manage, in place of virtualService.'),
  destinationRule: object('Splits by subset rather than by Service.', {
    name: required(text('The DestinationRule to manage.')),
    canarySubsetName: required(text('The subset that selects the canary pods.')),
    stableSubsetName: required(text('The subset that selects the stable pods.')),
    additionalSubsetNames: texts('Other subsets on the same routes, which keep their weights.'),
  }),
});
export type IstioRouting = TypeOf<typeof IstioRouting>;

export const NginxRouting = object('Splits traffic with ingress-nginx, through a second, canary Ingress.', {
  stableIngress: text('The Ingress that leads to the stable Service.'),
  stableIngresses: texts('Several such Ingresses, in place of stableIngress.'),
  annotationPrefix: text('The prefix of the Ingress annotations, if not nginx.ingress.kubernetes.io.'),
  additionalIngressAnnotations: textMap('Annotations for the canary Ingress. Each key gets the prefix.'),
  canaryIngressAnnotations: textMap('Annotations for the canary Ingress, set as written.'),
});
export type NginxRouting = TypeOf<typeof NginxRouting>;

const SmiRouting = object('Splits traffic with a Service Mesh Interface TrafficSplit.', {
  rootService: text('The Service that clients call. The stable Service if unset.'),
  trafficSplitName: text("The name of the TrafficSplit. The Rollout's name if unset."),
});

const TraefikRouting = object('Splits traffic with Traefik.', {
  weightedTraefikServiceName: required(text('The weighted TraefikService to manage.')),
});

export const TrafficRouting = object(
  'The routers that split traffic. Without one, the share of pods sets the share of traffic.',
  {
    alb: AlbRouting,
    ambassador: AmbassadorRouting,
    apisix: ApisixRouting,
    appMesh: AppMeshRouting,
    istio: IstioRouting,
    nginx: NginxRouting,
    smi: SmiRouting,
    traefik: TraefikRouting,
    plugins: openObject("The settings of router plugins, under each plugin's name."),
    managedRoutes: list(
      object('A route that the controller adds and removes.', { name: required(text('Its name.')) }),
      'The routes that setHeaderRoute and setMirrorRoute steps may use, in order of precedence.',
    ),
    maxTrafficWeight: integer('The weight that stands for all traffic. 100 if unset.'),
  },
);
export type TrafficRouting = TypeOf<typeof TrafficRouting>;

const StringMatch = object('A test of a value. Set one field.', {
  exact: text('The value is this.'),
  prefix: text('The value starts with this.'),
  regex: text('The value matches this regular expression.'),
});

const routeName = text('One of trafficRouting.managedRoutes.');

export const SetHeaderRoute = object('Sends requests with certain headers to the canary.', {
  name: routeName,
  match: list(
    object('A test of one header.', {
      headerName: required(text('The header to test.')),
      headerValue: required(StringMatch),
    }),
    'The requests to send. Leave it out to remove the route.',
  ),
});
export type SetHeaderRoute = TypeOf<typeof SetHeaderRoute>;

export const SetMirrorRoute = object('Sends copies of requests to the canary, and discards its replies.', {
  name: required(routeName),
  match: list(
    object('A kind of request.', {
      method: described(StringMatch, 'A test of the HTTP method.'),
      path: described(StringMatch, 'A test of the path.'),
      headers: map(StringMatch, 'Tests of headers, by name.'),
    }),
    'The requests to copy. Leave it out to remove the route.',
  ),
  percentage: integer('The share of those requests to copy. All of them if unset.'),
});
export type SetMirrorRoute = TypeOf<typeof SetMirrorRoute>;
