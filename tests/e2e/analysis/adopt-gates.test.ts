import * as E from 'fp-ts/lib/Either.js';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gatesFor } from '../../../src/cli/adopt/gates.js';
import { SOURCES } from '../../../src/inspect/adopt/gates/sources.js';
import { networkFor } from '../../../src/integrations/http/network.js';
import { take } from '../../../src/integrations/providers/take.js';
import { unless } from '../../support/did-not-run.js';
import { subjectOf } from '../../support/gate-subject.js';
import { linted, rollout } from '../../unit/inspect/support.js';
import { findPromtool, findRecentPrometheus, whyNo } from '../support/debian.js';
import { waitFor } from '../support/index.js';
import { countersOf, VENDORS, type Counter, type Vendor } from './usual-metrics.js';

const IN_CLUSTER = 'http://prometheus.monitoring:9090';
const [OLD, NEW] = ['5d4f8b9c67', '7c6b5d9f84'];

/** The Deployment's pods, the canary's if there is one, and failing neighbours with names like theirs. */
function namespaceOf(namespace: string, vendor: Vendor, stable, canary?): Counter[] {
  const of = (service: string, pod: string, health, ns = namespace) =>
    health ? countersOf(vendor, { namespace: ns, service, pod: `${pod}-x7k2p` }, health) : [];
  return [
    ...of('web', `web-${OLD}`, stable),
    ...of('web-canary', `web-${NEW}`, canary),
    ...of('web-api', `web-api-${NEW}`, 'bad'),
    ...of('web-2', 'web-db', 'bad'),
    ...of('web-canary', `web-${NEW}`, 'bad', `pre-${namespace}`),
  ];
}

const { app, 'traefik-gateway': traefik } = VENDORS;
const withLabels = (vendor: Vendor, more): Vendor => ({
  ...vendor,
  labels: (backend, status) => ({ ...vendor.labels(backend, status), ...more(backend) }),
});
const byHash = withLabels(app, ({ pod }) => ({
  app: pod.split('-').slice(0, -2).join('-'),
  [pod.includes(NEW) ? 'rollouts_pod_template_hash' : 'pod_template_hash']: pod.split('-').at(-2),
}));
/** A StatefulSet's pod has one name in every revision. */
const byRevision = withLabels(app, ({ pod }) => ({
  pod: 'web-0',
  controller_revision_hash: pod.slice(0, pod.lastIndexOf('-')),
}));
const SECONDS = Array.from({ length: 48 }, (_, index) => index * 15);

/** A pod that gets a request in two seconds, and one error at each of `times`, each time on a path of its own. */
function quietPod(namespace: string, hash: string, times: number[]): Counter[] {
  const labels = { namespace, pod: `web-${hash}-x7k2p` };
  return [
    [app.requests, { ...labels, handler: '/', status: '2xx' }, 0.5],
    ...times.map((at): Counter => [app.requests, { ...labels, handler: `/${at}`, status: '5xx' }, 0, at]),
  ];
}

const COUNTERS = [
  ...Object.entries(VENDORS).flatMap(([name, vendor]) => [
    ...namespaceOf(`${name}-today`, vendor, 'good'),
    ...namespaceOf(`${name}-bad-canary`, vendor, 'good', 'bad'),
    ...namespaceOf(`${name}-bad-stable`, vendor, 'bad', 'good'),
    ...namespaceOf(`${name}-idle-canary`, vendor, 'good', 'idle'),
  ]),
  ...namespaceOf('idle', traefik, 'idle'),
  ...namespaceOf(
    'grpc',
    withLabels(traefik, () => ({ protocol: 'grpc' })),
    'good',
  ),
  ...namespaceOf('no-buckets', { ...VENDORS.micrometer, durations: undefined }, 'good'),
  ...namespaceOf(
    'probed',
    withLabels(app, () => ({ handler: '/ready' })),
    'good',
    'good',
  ),
  ...namespaceOf('hashed', byHash, 'good', 'bad'),
  ...namespaceOf('stateful-bad-canary', byRevision, 'good', 'bad'),
  ...namespaceOf('stateful-bad-stable', byRevision, 'bad', 'good'),
  ...quietPod('quiet', OLD, []),
  ...quietPod('first-errors', NEW, SECONDS),
  ...quietPod('past-errors', NEW, [0]),
];

let address: string;
const stops: (() => unknown)[] = [];

async function serve(listener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  stops.push(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

async function start() {
  // Samples every 15 s, from two minutes ago to ten from now, so that no test waits for a scrape.
  const first = Math.floor(Date.now() / 1000) - 120;
  const lines = COUNTERS.flatMap(([metric, labels, rate, bornAt = 0]) => {
    const pairs = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
    const series = `${metric}{${pairs.join(',')}}`;
    return SECONDS.filter(second => second >= bornAt).map(
      second => `${series} ${1 + rate * second} ${first + second}\n`,
    );
  });
  const cwd = mkdtempSync(join(tmpdir(), 'glidepath-gates-'));
  writeFileSync(join(cwd, 'samples'), `${lines.join('')}# EOF\n`);
  writeFileSync(join(cwd, 'prometheus.yml'), '');
  execFileSync(await findPromtool(), ['tsdb', 'create-blocks-from', 'openmetrics', 'samples', 'data'], {
    cwd,
  });
  const flags = [
    '--web.listen-address=127.0.0.1:0',
    '--web.route-prefix=/prom',
    '--web.external-url=http://127.0.0.1/prom',
  ];
  const prometheus = spawn(
    await findRecentPrometheus(),
    ['--config.file=prometheus.yml', '--storage.tsdb.path=data', ...flags],
    { cwd },
  );
  const ended = once(prometheus, 'exit');
  stops.push(async () => {
    prometheus.kill();
    await ended;
    rmSync(cwd, { recursive: true });
  });
  let log = '';
  prometheus.stderr.on('data', text => (log += text));
  await waitFor('Prometheus', async () => prometheus.exitCode !== null || log.includes('ready to receive'));
  expect(log).toContain('ready to receive');
  address = `http://${/Listening on.*address=(\S+)/.exec(log)[1]}/prom`;
}

const adopt = (namespace: string, router?: string, flags = {}) =>
  gatesFor(subjectOf(namespace, router), { prometheus: address, ...flags });

/** The phase of each metric, as the controller measures it in a release. Without data it is `Running`. */
function phases({ template: { spec } }, namespace: string, secret?: Map<string, string>) {
  const given = { namespace, 'pod-hash': NEW };
  const args = (spec.args ?? []).map(arg => ({ value: given[arg.name], ...arg }));
  const around = {
    http: networkFor('test').http,
    env: {},
    ownNamespace: '',
    readSecret: async () => E.right(secret),
  };
  const measure = metric =>
    take({ verb: 'measure', id: '', namespace, metric, args, runStartedAt: 0 }, around);
  return Promise.all(spec.metrics.map(async metric => (await measure(metric)).phase));
}

function lintOf({ template, analysis }) {
  const strategy = { canary: { steps: [{ setWeight: 20 }, { analysis }] } };
  return linted({ 'web.yaml': [template, rollout({ strategy }, template.metadata)] });
}

unless(whyNo('prometheus') ?? whyNo('promtool'), describe)('gates under a real Prometheus', () => {
  beforeAll(start, 600_000);
  afterAll(() => Promise.all(stops.map(stop => stop())));

  test('each of the usual metrics has a vendor here', () => {
    const tested = Object.values(VENDORS).map(({ requests }) => requests);
    expect(SOURCES.filter(({ requests }) => !tested.includes(requests))).toEqual([]);
  });

  test.each(Object.entries(VENDORS))(
    'the gates for %s fail a bad canary, pass a good one beside a bad stable, and pass none without requests',
    async (name, { router, requests }) => {
      const gates = await adopt(`${name}-today`, router, { prometheus: IN_CLUSTER, prometheusVia: address });
      expect(gates.notes[0]).toMatch(new RegExp(`from ${requests} .* reads 0% on the pods that serve now`));
      expect(gates.notes.join('\n')).toMatch(/latency gate.* reads 95ms on the pods that serve now/);
      expect(lintOf(gates)).toEqual([]);

      for (const { provider } of gates.template.spec.metrics) provider.prometheus.address = address;
      // Only Emissary's query is written for one namespace.
      const inRelease = async (namespace: string) =>
        phases(router === 'ambassador' ? await adopt(namespace, router) : gates, namespace);
      expect(await inRelease(`${name}-bad-canary`)).toEqual(['Failed', 'Failed']);
      expect(await inRelease(`${name}-bad-stable`)).toEqual(['Successful', 'Successful']);
      expect(await inRelease(`${name}-idle-canary`)).toEqual(['Running', 'Running']);
      expect(await inRelease(`${name}-today`)).toEqual(['Running', 'Running']);
    },
  );

  test("a gate's pace follows the scrape interval, and it names the canary Service as a word", async () => {
    const { template, analysis } = await adopt('traefik-gateway-today', 'gateway-api');
    const all =
      'service=~"(.+-svc-)?{{args.namespace}}-web-canary-(http-)?[0-9]+@kubernetesgateway", protocol="http"';
    const errors = `traefik_service_requests_total{${all}, code=~"5.."}`;
    expect(template.spec.metrics[0]).toEqual({
      name: 'error-rate',
      initialDelay: '1m',
      interval: '1m',
      count: 3,
      failureLimit: 1,
      successCondition: 'result[0] <= 0.01',
      provider: {
        prometheus: {
          address,
          query:
            '# Requests to web-canary\n' +
            '(sum(\n  # A counter that is new in this window counts in full.\n' +
            `  ${errors}\n` +
            `  unless count_over_time(${errors}[1m] offset 1m)\n` +
            `  or increase(${errors}[1m])\n` +
            ') or vector(0))\n' +
            `/ sum(increase(traefik_service_requests_total{${all}}[1m]))`,
        },
      },
    });
    expect(analysis.args).toEqual([
      { name: 'namespace', valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } },
    ]);
  });

  test('pods that would already fail a gate are reported with the flag that raises its limit', async () => {
    const { notes } = await adopt('nginx-bad-stable', 'nginx', { maxLatency: 2 });
    expect(notes[0]).toMatch(/reads 50% .* already fail its limit of 1%.* --max-error-rate/);
    expect(notes[1]).toMatch(/reads 4.81s .* already fail its limit of 2s.* --max-latency/);
  });

  test('series without requests are accepted, with a warning', async () => {
    expect((await adopt('idle', 'gateway-api')).notes[0]).toContain('had no requests in the last 1m');
  });

  test('an error counts though its counter first appears with it, and no longer once it has left the window', async () => {
    const gates = await adopt('quiet');
    expect(await phases(gates, 'first-errors')).toEqual(['Failed']);
    expect(await phases(gates, 'past-errors')).toEqual(['Successful']);
  });

  test('an app with so few requests that one error is over the limit is told so', async () => {
    const said = async (...args: Parameters<typeof adopt>) => (await adopt(...args)).notes.join('\n');
    expect(await said('quiet')).toContain('about 6 requests in each 1m, so one error is over 1%');
    expect(await said('quiet', undefined, { maxErrorRate: 0.2 })).not.toContain('one error');
    expect(await said('app-today')).not.toContain('one error');
  });

  test.each([
    [
      'nginx',
      { metadata: { name: 'web', annotations: { 'nginx.ingress.kubernetes.io/backend-protocol': 'GRPC' } } },
      'Ingress',
    ],
    ['ambassador', { spec: { grpc: true } }, 'Mapping'],
  ])(
    'a gRPC route of %s gets no gate that would count its failed calls as good',
    async (router, fields, kind) => {
      const [name] = Object.entries(VENDORS).find(([, vendor]) => vendor.router === router);
      const subject = subjectOf(`${name}-today`, router);
      subject.routed.routes = [{ kind, metadata: { name: 'web' }, ...fields }];
      const { template, notes } = await gatesFor(subject, { prometheus: address });
      expect(template.spec.metrics.map(({ name }) => name)).toEqual(['latency']);
      expect(notes[1]).toMatch(
        new RegExp(`only one gate[^]*${kind} "web" carries gRPC[^]*--error-rate-query`),
      );
    },
  );

  test('an app with a port for gRPC is told that its gate does not see failed calls', async () => {
    const subject = subjectOf('app-today');
    subject.services[0].spec.ports.push({ port: 9000, name: 'grpc-api' });
    expect((await gatesFor(subject, { prometheus: address })).notes[1]).toMatch(
      /port for gRPC.* does not see/,
    );
  });

  test('an app whose probes ask for / is told that they count as requests', async () => {
    const subject = subjectOf('app-today');
    subject.workload.spec.template.spec.containers[0].readinessProbe.httpGet.path = '/';
    expect((await gatesFor(subject, { prometheus: address })).notes[1]).toContain('A probe asks for /');
  });

  test("a StatefulSet's gates tell revisions by their label, and are refused for series that lack it", async () => {
    const gatesIn = (namespace: string) => {
      const subject = subjectOf(namespace);
      subject.workload.kind = 'StatefulSet';
      return gatesFor(subject, { prometheus: address });
    };
    const gates = await gatesIn('stateful-bad-canary');
    expect(await phases(gates, 'stateful-bad-canary')).toEqual(['Failed', 'Failed']);
    expect(await phases(gates, 'stateful-bad-stable')).toEqual(['Successful', 'Successful']);
    await expect(gatesIn('app-today')).rejects.toThrow(/no label controller_revision_hash.*podTargetLabels/s);
  });

  test("the kubelet's probes pass no gate", async () => {
    expect(await phases(await adopt('probed'), 'probed')).toEqual(['Running', 'Running']);
  });

  test('an app that no metric matches is refused with the label to blame, its values, and the flags', async () => {
    const { message } = await adopt('grpc', 'gateway-api').catch(error => error);
    expect(message).toContain('has protocol="http"; that label has "grpc"');
    expect(message).toMatch(/no series of http_requests_total has namespace="grpc"; that label has ".*, …/);
    expect(message).toMatch(/--error-rate-query[^]*--latency-query/);
  });

  test('a missing histogram leaves one gate and says so, and is refused if its limit was given', async () => {
    const { template, notes } = await adopt('no-buckets');
    expect(template.spec.metrics.map(({ name }) => name)).toEqual(['error-rate']);
    expect(notes[1]).toMatch(/^There is only one gate. No usual metric gives the latency[^]*--latency-query/);
    await expect(adopt('no-buckets', undefined, { maxLatency: 1 })).rejects.toThrow(
      '--max-latency has nothing to limit',
    );
  });

  test('a limit on latency beyond the last bucket is refused, as it could never fail', () =>
    expect(adopt('istio-today', 'istio', { maxLatency: 5 })).rejects.toThrow('end at 5s'));

  describe("a user's own query", () => {
    const PODS = 'namespace="{{args.namespace}}", pod=~"web-{{ args.pod-hash }}-.+"';
    const rate = (labels: string) => `rate(http_requests_total{${labels}}[1m])`;
    const errors = (labels: string) => `sum(${rate(`${labels}, status="5xx"`)})`;
    const share = (labels: string) => `(${errors(labels)} or vector(0)) / sum(${rate(labels)})`;
    const own = (errorRateQuery: string, namespace = 'app-today') =>
      adopt(namespace, undefined, { errorRateQuery });

    test.each([
      ['a vector', share(PODS)],
      ['a scalar', `scalar(${share(PODS)})`],
      [
        'a series for each pod',
        `1 - sum by (pod) (${rate(`${PODS}, status="2xx"`)}) / sum by (pod) (${rate(PODS)})`,
      ],
    ])(
      'that gives %s is checked on the pods that serve now, and judges only the canary',
      async (_, query) => {
        const gates = await adopt('app-today', undefined, {
          errorRateQuery: query,
          prometheus: IN_CLUSTER,
          prometheusVia: address,
        });
        expect(gates.notes[0]).toContain('reads 0%');
        expect(lintOf(gates)).toEqual([]);
        gates.template.spec.metrics[0].provider.prometheus.address = address;
        gates.template.spec.metrics.pop();
        expect(await phases(gates, 'app-bad-canary')).toEqual(['Failed']);
        expect(await phases(gates, 'app-idle-canary')).toEqual(['Running']);
        expect(await phases(gates, 'app-today')).toEqual(['Running']);
        expect(await phases(gates, 'app-bad-stable')).toEqual(['Successful']);
      },
    );

    test("by the label rollouts_pod_template_hash is checked on the Deployment's own label", async () => {
      const gates = await own(
        share('namespace="hashed", rollouts_pod_template_hash="{{args.pod-hash}}"'),
        'hashed',
      );
      expect(gates.notes[0]).toContain('reads 0%');
      expect((await phases(gates, 'hashed'))[0]).toBe('Failed');
    });

    test('whose errors match nothing now is accepted, with the values that their label has', async () => {
      const { notes } = await own(share(PODS).replace('5xx', '500'));
      expect(notes[1]).toMatch(/matches nothing now.* has status="500"; that label has "2xx"/);
    });

    test('by Service waits until its range holds no earlier canary', async () => {
      const labels =
        'destination_service_namespace="{{args.namespace}}", destination_service_name="{{args.service}}"';
      const latencyQuery = `histogram_quantile(0.5, sum by (le) (rate(istio_request_duration_milliseconds_bucket{${labels}}[2m])))`;
      const inMs = await adopt('istio-today', 'istio', { latencyQuery });
      expect(inMs.notes.join('\n')).toMatch(/reads 50s .* already fail[^]*divide milliseconds by 1000/);
      const gates = await adopt('istio-today', 'istio', { latencyQuery: `${latencyQuery} / 1000` });
      expect(gates.template.spec.metrics[1]).toMatchObject({ initialDelay: '2m', interval: '1m' });
      expect(await phases(gates, 'istio-bad-canary')).toEqual(['Failed', 'Failed']);
      expect(await phases(gates, 'istio-bad-stable')).toEqual(['Successful', 'Successful']);
    });

    test('for latency is refused if its limit is beyond the last bucket', () => {
      const latencyQuery = `histogram_quantile(0.99, sum by (le) (rate(${app.durations}{${PODS}}[1m])))`;
      return expect(adopt('app-today', undefined, { latencyQuery, maxLatency: 10 })).rejects.toThrow(
        'end at 5s',
      );
    });

    test.each([
      [
        'has a wrong label',
        share(`${PODS}, service="web"`),
        /has no label service; it has handler, namespace/,
      ],
      [
        'counts errors by a wrong label',
        share(PODS).replace('status=', 'code='),
        /has no label code; it has/,
      ],
      ['has a wrong value', share(`${PODS}, handler="/cart"`), /has handler="\/cart"; that label has "\/"/],
      ['has a wrong metric', share(PODS).replaceAll('_total', ''), /Prometheus has no http_requests\./],
      [
        'is empty without errors',
        `${errors(PODS)} / sum(${rate(PODS)})`,
        /matches nothing[^]*or vector\(0\)/,
      ],
      ['reads 0 without requests', `${share(PODS)} or vector(0)`, /even for a revision that does not exist/],
      [
        'also matches stable',
        share('pod=~"web-({{args.pod-hash}}|.+)"'),
        /even for a revision that does not exist/,
      ],
      ['does not parse', `sum(${rate(PODS)}`, /--error-rate-query failed: .*parse error/],
    ])('that %s is refused with the cause', (_, query, cause) => expect(own(query)).rejects.toThrow(cause));
  });

  describe('the address of Prometheus', () => {
    test('that has a login is asked with it, and the template takes it from a Secret', async () => {
      const door = await serve(async (request, response) => {
        if (request.headers.authorization !== `Basic ${btoa('me:s3cr@t-word')}`)
          return response.writeHead(401).end(`not ${request.headers.authorization}`);
        const body = request.method === 'POST' ? Buffer.concat(await request.toArray()) : undefined;
        const headers = { 'content-type': 'application/x-www-form-urlencoded' };
        response.end(
          await (await fetch(address + request.url, { method: request.method, headers, body })).text(),
        );
      });
      const gates = await adopt('app-today', undefined, { prometheus: `http://me:s3cr%40t-word@${door}` });
      expect(JSON.stringify(gates)).not.toContain('s3cr');
      const secret = new Map(Object.entries({ username: 'me', password: 's3cr@t-word' }));
      expect(await phases(gates, 'app-bad-canary', secret)).toEqual(['Failed', 'Failed']);
      expect(
        lintOf(
          await adopt('app-today', undefined, {
            prometheus: 'http://me:s3cr%40t-word@prometheus',
            prometheusVia: `http://${door}`,
          }),
        ),
      ).toEqual([]);

      const refused = adopt('app-today', undefined, { prometheus: `http://me:wrong-word@${door}` });
      await expect(refused).rejects.toThrow('401 (not signed in): not Basic *****');
    });

    test('that lacks its path, or is of a web page or a closed port, is refused', async () => {
      const page = await serve((_, response) => response.end(`<html>${'<p>Hello'.repeat(999)}`));
      const closed = await serve(() => undefined);
      await stops.pop()();
      for (const [prometheus, cause] of [
        [new URL(address).origin, /404[^]*any path that comes before/],
        [`http://${page}`, /not JSON: .{0,200}\n/],
        [`http://${closed}`, /ECONNREFUSED[^]*--prometheus-via/],
      ] as const)
        await expect(adopt('app-today', undefined, { prometheus })).rejects.toThrow(cause);
    });
  });
});
