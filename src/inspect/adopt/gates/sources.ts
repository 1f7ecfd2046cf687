/** The usual metrics that tell a new revision's requests from stable's, in the order in which they are tried. */
import * as t from 'io-ts';
import { createHash } from 'node:crypto';
import { literal, matcher, type Matcher } from './promql.js';
import { hasHashInPodNames, losesHash, type Placed, type Revision } from './revision.js';

/** One test of a label, under each name that the label may have. The first that matches is used. */
export type Choice = readonly Matcher[];

export interface Source {
  readonly name: string;
  /** The routers whose canary Service it measures. Without any, it measures pods. */
  readonly routers?: readonly string[];
  /** A counter. */
  readonly requests: string;
  /** The names that the label of a request's outcome may have. */
  readonly status: readonly string[];
  /** The buckets of a histogram. */
  readonly durations: string;
  readonly unitsPerSecond: 1 | 1000;
  /** It counts the kubelet's probes too. */
  readonly isOfApp?: boolean;
  /** It tells a failed gRPC call from a good one. */
  readonly seesGrpc?: boolean;
  /** Others report its requests, and know the pod only by its name. */
  readonly needsPodNames?: boolean;
  select(revision: Revision, subject: Placed): Choice[];
}

const is = (labels: string | string[], value: string): Choice =>
  [labels].flat().map(label => matcher(label, '=', value));
const like = (labels: string | string[], pattern: string): Choice =>
  [labels].flat().map(label => matcher(label, '=~', pattern));

/** Prometheus renames a proxy's label if the proxy's own pod has one of that name. */
const exported = (label: string) => [`exported_${label}`, label];

const ofPods = ({ namespace, pods, podLabels }: Revision) => [
  is(['namespace', 'kubernetes_namespace', 'exported_namespace', 'k8s_namespace_name'], namespace),
  like([...podLabels], pods),
];

const Ports = t.type({ ports: t.array(t.partial({ port: t.number, name: t.string })) });
const Rules = t.type({
  routes: t.array(t.partial({ match: t.string, services: t.array(t.partial({ name: t.string })) })),
});

function portsOf({ routed }: Placed): string {
  const spec = routed?.app.service.spec;
  const ports = Ports.is(spec) ? spec.ports.flatMap(({ port, name }) => [port, name]) : [];
  return ports.flatMap(port => (port ? literal(String(port)) : [])).join('|');
}

/** Traefik counts a rule that leads straight to one Service under the name of the route and a hash of the rule. */
const directRules = ({ routed }: Placed, { namespace, service }: Revision): string[] =>
  (routed?.routes ?? []).flatMap(({ metadata, spec }) =>
    (Rules.is(spec) ? spec.routes : [])
      .filter(({ services = [] }) => services.length === 1 && services[0]?.name === service)
      .map(({ match = '' }) => {
        const hash = createHash('sha256').update(match).digest('hex').slice(0, 20);
        return `${metadata.namespace ?? namespace}-${metadata.name}-${hash}`.replace(/[^a-z\d]+/g, '-');
      }),
  );

const TRAEFIK = {
  name: 'Traefik',
  requests: 'traefik_service_requests_total',
  status: ['code'],
  durations: 'traefik_service_request_duration_seconds_bucket',
  unitsPerSecond: 1,
} as const;

const ISTIO = {
  requests: 'istio_requests_total',
  status: ['response_code'],
  durations: 'istio_request_duration_milliseconds_bucket',
  unitsPerSecond: 1000,
} as const;

const OF_APP = { unitsPerSecond: 1, isOfApp: true, select: ofPods } as const;

// Each proxy's gRPC calls are left out where a label allows it, as a failed one has no 5xx status and would count as good.
export const SOURCES: readonly Source[] = [
  {
    ...TRAEFIK,
    routers: ['gateway-api'],
    select: ({ namespace, service }) => [
      // NAMESPACE-SERVICE-http-PORT, or from 3.7.6 on RULE-svc-NAMESPACE-SERVICE-INDEX.
      like(
        exported('service'),
        `(.+-svc-)?${namespace}-${literal(service)}-(http-)?[0-9]+@kubernetesgateway`,
      ),
      is('protocol', 'http'),
    ],
  },
  {
    ...TRAEFIK,
    routers: ['traefik'],
    select(revision, subject) {
      const { isNew, namespace, service } = revision;
      // NAMESPACE-SERVICE-PORT, which 3.7.11 puts between its parent's name and a hash.
      const weighted = `(.+-wrr-[0-9]+-)?${namespace}-${literal(service)}-(${portsOf(subject)})(-[0-9a-f]{20})?`;
      const names = isNew ? weighted : `(${[weighted, ...directRules(subject, revision)].join('|')})`;
      return [like(exported('service'), `${names}@kubernetescrd`), is('protocol', 'http')];
    },
  },
  {
    name: 'ingress-nginx',
    routers: ['nginx'],
    requests: 'nginx_ingress_controller_requests',
    status: ['status'],
    durations: 'nginx_ingress_controller_request_duration_seconds_bucket',
    unitsPerSecond: 1,
    // A canary's request has the labels of the stable Ingress, and its own upstream in `canary`.
    select: ({ isNew, namespace, service }, subject) => [
      is(exported('namespace'), namespace),
      is(exported('service'), subject.routed?.app.service.metadata.name ?? ''),
      isNew ? like('canary', `${namespace}-${literal(service)}-(${portsOf(subject)})`) : is('canary', ''),
    ],
  },
  {
    ...ISTIO,
    name: 'Istio',
    routers: ['istio', 'gateway-api'],
    select: ({ namespace, service }) => [
      // Both ends report a request, and only the sender reports one that no pod answered.
      like('reporter', 'source|waypoint'),
      is('destination_service_namespace', namespace),
      is('destination_service_name', service),
      is('request_protocol', 'http'),
    ],
  },
  {
    name: 'Emissary',
    routers: ['ambassador'],
    requests: 'envoy_cluster_upstream_rq',
    status: ['envoy_response_code'],
    durations: 'envoy_cluster_upstream_rq_time_bucket',
    unitsPerSecond: 1000,
    // A name without its namespace could be another's, so it is not matched.
    select({ service }, { namespace }) {
      const name = `${service}.${namespace}`.replace(/\W/g, '_');
      return [like('envoy_cluster_name', `(https?___)?${name}(_svc(_cluster_local)?)?(_[0-9]+)?`)];
    },
  },
  {
    name: 'Linkerd',
    requests: 'response_total',
    status: ['classification'],
    seesGrpc: true,
    needsPodNames: true,
    durations: 'response_latency_ms_bucket',
    unitsPerSecond: 1000,
    // What a pod receives includes its probes.
    select: ({ namespace, pods }) => [
      is('direction', 'outbound'),
      is('dst_namespace', namespace),
      like('dst_pod', pods),
    ],
  },
  {
    ...ISTIO,
    name: "Istio's sidecars",
    select: revision => [is('reporter', 'destination'), ...ofPods(revision), is('request_protocol', 'http')],
  },
  {
    ...OF_APP,
    name: 'the app',
    requests: 'http_requests_total',
    status: ['status', 'code', 'status_code'],
    durations: 'http_request_duration_seconds_bucket',
  },
  {
    ...OF_APP,
    name: 'the app (Micrometer)',
    requests: 'http_server_requests_seconds_count',
    status: ['status'],
    durations: 'http_server_requests_seconds_bucket',
  },
  {
    ...OF_APP,
    name: 'the app (OpenTelemetry)',
    requests: 'http_server_request_duration_seconds_count',
    status: ['http_response_status_code'],
    durations: 'http_server_request_duration_seconds_bucket',
  },
];

export function sourcesFor(subject: Placed): Source[] {
  const router = subject.strategy === 'canary' ? subject.routed?.router : undefined;
  return SOURCES.filter(({ routers, needsPodNames }) =>
    routers
      ? routers.includes(router ?? '')
      : !losesHash(subject) && (!needsPodNames || hasHashInPodNames(subject)),
  );
}

/** Linkerd says whether a request failed. The others give its status, as `503` or `5xx`. */
const outcomesIn = (label: string) =>
  label === 'classification' ? { any: 'success|failure', bad: 'failure' } : { any: '[1-5]..', bad: '5..' };

export const anyStatus = ({ status }: Source): Choice =>
  status.map(label => matcher(label, '=~', outcomesIn(label).any));

export const badStatus = (label: string): Matcher => matcher(label, '=~', outcomesIn(label).bad);

export const ANY_PATH = like(['handler', 'path', 'uri', 'route', 'http_route', 'url'], '/.*');

const Probe = t.type({ httpGet: t.partial({ path: t.string }) });
const Workload = t.type({ template: t.type({ spec: t.type({ containers: t.array(t.UnknownRecord) }) }) });

export const probedPaths = ({ workload: { spec } }: Placed): string[] =>
  (Workload.is(spec) ? spec.template.spec.containers : [])
    .flatMap(container => [container.readinessProbe, container.livenessProbe, container.startupProbe])
    .flatMap(probe =>
      Probe.is(probe) ? (probe.httpGet.path ?? '').replace(/\?.*/, '').replace(/^\/?/, '/') : [],
    );

/** Leaves out probes and scrapes, which would pass a revision that no user reaches. `/` may be all that users ask for. */
export function withoutProbes(label: string, subject: Placed): Matcher {
  const probed = probedPaths(subject).filter(path => path !== '/' && !path.startsWith('/actuator'));
  return matcher(label, '!~', [...new Set(['/metrics', '/actuator.*', ...probed.map(literal)])].join('|'));
}
