import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { textOf as yamlOf } from '../../../src/cli/adopt/manifests.js';
import { readManifests } from '../../../src/cli/manifests/index.js';
import { parseManifests } from '../../../src/cli/manifests/parse.js';
import { orThrow } from '../../../src/client/objects.js';
import { appOf, subjectOf } from '../../../src/inspect/adopt/app.js';
import { surveyOfFiles } from '../../../src/inspect/adopt/files.js';
import { addressOf } from '../../../src/inspect/adopt/gates/address.js';
import { ERROR_RATE, gatesOf, LATENCY } from '../../../src/inspect/adopt/gates/gate.js';
import { moveOf } from '../../../src/inspect/adopt/stages.js';
import { lint } from '../../../src/inspect/lint/index.js';
import { merge } from '../../../src/simulation/json.js';
import { adopt, findingsIn, fixture, scratch, textOf } from './adopt-support.js';

const CONTAINER = {
  name: 'app',
  image: 'web:1',
  env: [{ name: 'KEY', value: 'hunter2' }],
  readinessProbe: { tcpSocket: { port: 8080 } },
  lifecycle: { preStop: { sleep: { seconds: 5 } } },
};
const deployment = fixture('apps/v1', 'Deployment', {
  replicas: 4,
  selector: { matchLabels: { app: 'web', tier: 'front' } },
  template: { metadata: { labels: { app: 'web', tier: 'front' } }, spec: { containers: [CONTAINER] } },
});
const withPod = spec => deployment({ spec: { template: { spec } } });
const service = fixture('v1', 'Service', {
  selector: { app: 'web' },
  ports: [{ port: 80, targetPort: 8080 }],
});
const route = fixture('gateway.networking.k8s.io/v1', 'HTTPRoute', {
  parentRefs: [{ name: 'edge' }],
  rules: [{ backendRefs: [{ name: 'web', port: 80 }] }],
});
const routeTo = name => route({ spec: { rules: [{ backendRefs: [{ name, port: 80 }] }] } }, name);
const paths = [
  { path: '/', pathType: 'Prefix', backend: { service: { name: 'web', port: { number: 80 } } } },
];
const ingress = fixture('networking.k8s.io/v1', 'Ingress', { rules: [{ http: { paths } }] });
const TARGET = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
const ROLLOUT = { apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout', name: 'web' };
const hpa = fixture('autoscaling/v2', 'HorizontalPodAutoscaler', { scaleTargetRef: TARGET, maxReplicas: 9 });
const scaledObject = fixture('keda.sh/v1alpha1', 'ScaledObject', { scaleTargetRef: { name: 'web' } });
const kedasHpa = hpa(
  { metadata: { labels: { 'app.kubernetes.io/managed-by': 'keda-operator' } } },
  'keda-hpa-web',
);
const rollout = fixture('argoproj.io/v1alpha1', 'Rollout', {});
const claim = mode => fixture('v1', 'PersistentVolumeClaim', { accessModes: [mode] })({}, 'data');
const VOLUMES = { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };
const sibling = deployment(
  {
    spec: {
      selector: { matchLabels: { tier: 'back' } },
      template: { metadata: { labels: { tier: 'back' } } },
    },
  },
  'worker',
);
const APP = [deployment(), service(), route(), hpa()];
const BLUE_GREEN = { strategy: 'blue-green' };

describe('what adopt writes', () => {
  test('an app with a route and an HPA gets a canary that waits, in a safe order and without its Deployment', async () => {
    const { titles, of, out, guide } = await adopt(APP);
    expect(titles).toEqual([
      'Service/web-canary',
      'HTTPRoute/web',
      'Rollout/web',
      'HorizontalPodAutoscaler/web',
    ]);
    expect(of('Rollout').spec).toEqual({
      workloadRef: { ...TARGET, scaleDown: 'onsuccess' },
      strategy: {
        canary: {
          stableService: 'web',
          canaryService: 'web-canary',
          trafficRouting: { plugins: { 'argoproj-labs/gatewayAPI': { httpRoute: 'web' } } },
          steps: [{ setWeight: 20 }, { pause: {} }],
        },
      },
    });
    expect(of('HorizontalPodAutoscaler')).toEqual(hpa({ spec: { scaleTargetRef: ROLLOUT } }));
    expect(out + guide).not.toMatch(/hunter2|Warning/);
  });

  test.each([
    ['a routed canary', {}],
    ['a canary by share of pods', { router: 'none' }],
    ['blue-green', BLUE_GREEN],
  ])(
    '%s passes lint --strict alone, after its inputs in one stream, and in a folder beside them',
    async (_, flags) => {
      const { out, file } = await adopt(APP, flags);
      const outputDir = join(mkdtempSync(join(scratch, 'out-')), 'rollout');
      await adopt(APP, { ...flags, outputDir });
      const reading = await readManifests([file, outputDir]);
      expect(reading.manifests.map(({ kind }) => kind)).toContain('Rollout');
      expect([findingsIn(out), findingsIn(textOf(APP) + out), lint(reading)]).toEqual([[], [], []]);
    },
  );

  test('lint still misses what the annotation of a Rollout does not name', async () => {
    const { out } = await adopt(APP, BLUE_GREEN);
    expect(findingsIn(out.replace('activeService: web', 'activeService: shop'))).toMatchObject([
      { message: 'Service "shop" is not in these files' },
    ]);
  });

  test('with no route, no Service is pinned, and the Rollout has the size and pace of the Deployment', async () => {
    const pace = { minReadySeconds: 7, revisionHistoryLimit: 2, progressDeadlineSeconds: 90 };
    const rollingUpdate = { maxSurge: 2, maxUnavailable: 0 };
    const { titles, of } = await adopt([
      deployment({ spec: { ...pace, strategy: { rollingUpdate } } }),
      service(),
    ]);
    expect(titles).toEqual(['Rollout/web']);
    expect(of('Rollout').spec).toMatchObject({ replicas: 4, ...pace });
    expect(of('Rollout').spec.strategy.canary).toEqual({ ...rollingUpdate, steps: expect.anything() });
  });

  test('blue-green takes the Service that is not headless, nor for metrics or webhooks, and names the others', async () => {
    const headless = service({ spec: { clusterIP: 'None' } }, 'peers');
    const metrics = service({ spec: { ports: [{ name: 'http-metrics', port: 9090 }] } }, 'stats');
    const { of, guide } = await adopt(
      [deployment(), headless, metrics, service({}, 'web-admission'), service()],
      BLUE_GREEN,
    );
    expect(of('Rollout').spec.strategy).toEqual({
      blueGreen: { activeService: 'web', previewService: 'web-preview', autoPromotionEnabled: false },
    });
    expect(guide).toMatch(
      /^Warning: Service peers is left as it is.*^Note: Service stats is left as it is/ms,
    );
  });

  test('the added Service copies no owner, address or node port, but keeps how a proxy talks to the pods', async () => {
    const scheme = { 'traefik.ingress.kubernetes.io/service.serversscheme': 'h2c' };
    const annotations = {
      ...scheme,
      'meta.helm.sh/release-name': 'shop',
      'external-dns.alpha.kubernetes.io/hostname': 'a.example',
    };
    const port = { name: 'grpc', port: 80, targetPort: 'grpc', appProtocol: 'kubernetes.io/h2c' };
    const balancer = service({
      metadata: { annotations, labels: { 'app.kubernetes.io/instance': 'shop' } },
      spec: {
        type: 'LoadBalancer',
        clusterIP: '10.0.0.7',
        ports: [{ ...port, nodePort: 30080, protocol: 'TCP' }],
      },
    });
    expect((await adopt([deployment(), balancer], BLUE_GREEN)).of('Service')).toEqual(
      service({ metadata: { annotations: scheme }, spec: { ports: [port] } }, 'web-preview'),
    );
  });

  test('the canary Service has node ports of its own behind an ALB that targets nodes', async () => {
    const { of } = await adopt([
      deployment(),
      service({ spec: { type: 'NodePort', ports: [{ port: 80, nodePort: 30080 }] } }),
      ingress({ spec: { ingressClassName: 'alb' } }),
    ]);
    expect(of('Service').spec).toEqual({ type: 'NodePort', selector: { app: 'web' }, ports: [{ port: 80 }] });
  });

  test('the added Service has a free name of at most 63 characters', async () => {
    const long = 'a'.repeat(63);
    const taken = service({ spec: { selector: { app: 'other' } } }, `${'a'.repeat(55)}-preview`);
    const { of } = await adopt([deployment(), service({}, long), taken], BLUE_GREEN);
    expect(of('Service').metadata.name).toBe(`${'a'.repeat(53)}-preview-2`);
  });

  test('a second run, after the stages before the Rollout were applied, writes the same Rollout', async () => {
    const first = await adopt(APP);
    const second = await adopt([...APP, first.of('Service'), first.of('HTTPRoute')]);
    expect([second.of('Rollout').spec, second.of('Service')]).toEqual([
      first.of('Rollout').spec,
      first.of('Service'),
    ]);
  });

  test('a dump loses its status, server fields and defaults, and keeps what is its own', async () => {
    const own = {
      namespace: 'shop',
      labels: { team: 'a' },
      annotations: { 'meta.helm.sh/release-name': 'shop' },
    };
    const stamps = {
      uid: 'u',
      resourceVersion: '7',
      managedFields: [{ manager: 'helm' }],
      finalizers: ['x'],
    };
    const applied = { annotations: { 'kubectl.kubernetes.io/last-applied-configuration': '{}' } };
    const dumped = object => merge(merge(object, { metadata: { ...own, ...stamps } }), { metadata: applied });
    const backendRefs = [{ group: '', kind: 'Service', name: 'web', port: 80, weight: 1 }];
    const filled = route({
      spec: { rules: [{ matches: [{ path: { type: 'PathPrefix', value: '/' } }], backendRefs }] },
      status: { parents: [] },
    });
    const items = [deployment(), service(), filled].map(dumped);
    const { of, guide } = await adopt([{ apiVersion: 'v1', kind: 'List', items }]);
    const split = [
      { name: 'web', port: 80, weight: 100 },
      { name: 'web-canary', port: 80, weight: 0 },
    ];
    expect(of('HTTPRoute')).toEqual(route({ metadata: own, spec: { rules: [{ backendRefs: split }] } }));
    expect(guide).toContain('Helm release shop deploys HTTPRoute web');
    expect(guide).not.toContain('Only now');
  });

  test('a live object keeps the finalizers that kubectl applied, as the next apply would remove them', async () => {
    const applied = JSON.stringify({ metadata: { finalizers: ['example.com/mine'] } });
    const metadata = {
      uid: 'u',
      finalizers: ['example.com/mine', 'example.com/theirs'],
      annotations: { 'kubectl.kubernetes.io/last-applied-configuration': applied },
    };
    const { of } = await adopt([deployment(), hpa({ metadata })]);
    expect(of('HorizontalPodAutoscaler').metadata).toEqual({ name: 'web', finalizers: ['example.com/mine'] });
  });

  test("a ScaledObject and a VPA are aimed at the Rollout, and KEDA's own HPA is left alone", async () => {
    const vpa = fixture('autoscaling.k8s.io/v1', 'VerticalPodAutoscaler', { targetRef: TARGET })();
    const { titles, of } = await adopt([deployment(), kedasHpa, scaledObject(), vpa]);
    expect(titles).toEqual(['Rollout/web', 'ScaledObject/web', 'VerticalPodAutoscaler/web']);
    expect([of('ScaledObject').spec.scaleTargetRef, of('VerticalPodAutoscaler').spec.targetRef]).toEqual([
      ROLLOUT,
      ROLLOUT,
    ]);
  });

  test('a Service and an HPA of another namespace are not taken for those of the app', async () => {
    const away = { metadata: { namespace: 'other' } };
    const { titles } = await adopt([deployment(), service(away), route(), hpa(away)], { namespace: 'shop' });
    expect(titles).toEqual(['Rollout/web']);
  });
});

test.each([
  [
    'it is adopted already',
    [deployment(), rollout({ spec: { workloadRef: TARGET } }, 'shop')],
    {},
    'Rollout shop has adopted it already',
  ],
  ['a Rollout has its name', [deployment(), rollout()], {}, 'There is a Rollout named web'],
  ['it is paused', [deployment({ spec: { paused: true } })], {}, 'It is paused'],
  ['it has no replicas', [deployment({ spec: { replicas: 0 } })], {}, 'It has 0 replicas'],
  [
    'it is mid-update',
    [deployment({ status: { replicas: 5, updatedReplicas: 2 } })],
    {},
    'in the middle of an update',
  ],
  [
    'it is recreated',
    [deployment({ spec: { strategy: { type: 'Recreate' } } })],
    {},
    'Its strategy is Recreate',
  ],
  [
    'its one pod has a ReadWriteOnce volume',
    [merge(withPod(VOLUMES), { spec: { replicas: 1 } }), claim('ReadWriteOnce')],
    {},
    'claim data is ReadWriteOnce',
  ],
  [
    'an operator controls it',
    [
      deployment({
        metadata: {
          ownerReferences: [{ apiVersion: 'a/v1', kind: 'Shop', name: 'a', uid: 'u', controller: true }],
        },
      }),
    ],
    {},
    'Shop a controls it',
  ],
  [
    'its version is no longer served',
    [deployment({ apiVersion: 'extensions/v1beta1' })],
    {},
    'Move it to apps/v1',
  ],
  [
    'its replicas are text',
    [deployment({ spec: { replicas: 'two' } })],
    {},
    'spec.replicas: expected an integer',
  ],
  [
    'the files hold no Deployment',
    [service()],
    {},
    'these files hold no Deployment or StatefulSet, only Service',
  ],
  ['the files hold nothing', [], {}, 'these files hold no Kubernetes object'],
  ['the files hold several', [deployment(), sibling], {}, 'Name deployment/web or deployment/worker'],
  ['another kind is named', APP, { words: ['daemonset/web'] }, 'name one Deployment'],
  [
    '-n names another namespace',
    [deployment({ metadata: { namespace: 'shop' } })],
    { namespace: 'x' },
    'Pass -n shop',
  ],
  [
    'its Service selects other pods too',
    [...APP, sibling],
    { words: ['web'] },
    /also selects the pods of Deployment worker.*--router none/,
  ],
  [
    'two Services have routes',
    [...APP, service({}, 'admin'), routeTo('admin')],
    {},
    'Pass --service web or --service admin',
  ],
  ['--service names none of its Services', APP, { service: 'shop' }, 'Pass --service web'],
  ['--route names none of its routes', APP, { route: ['httproute/shop'] }, 'Pass --route HTTPRoute/web'],
  ['--router names no router', APP, { router: 'envoy' }, /--router takes .*gateway-api.* or none/],
  [
    'its Ingress has no class',
    [deployment(), service(), ingress()],
    {},
    'cannot tell which controller serves Ingress web. Pass --router alb, --router nginx or',
  ],
  [
    'two routers lead to it',
    [...APP, ingress({ spec: { ingressClassName: 'nginx' } })],
    {},
    '--router gateway-api (HTTPRoute web), --router nginx (Ingress web)',
  ],
  ['blue-green has no Service', [deployment()], BLUE_GREEN, 'none selects'],
  [
    "KEDA's HPA comes without its ScaledObject",
    [deployment(), kedasHpa],
    {},
    'KEDA owns HorizontalPodAutoscaler keda-hpa-web',
  ],
  [
    "a trigger reads the pods' environment",
    [deployment(), scaledObject({ spec: { triggers: [{ metadata: { hostFromEnv: 'KEY' } }] } })],
    {},
    'has hostFromEnv',
  ],
])('adopt prints no manifest and says why when %s', async (_, objects, flags, message) => {
  const { error, out } = await adopt(objects, flags);
  expect([error, out]).toEqual([
    typeof message === 'string' ? expect.stringContaining(message) : expect.stringMatching(message),
    '',
  ]);
});

test.each([
  [
    'no readiness probe',
    [withPod({ containers: [{ ...CONTAINER, readinessProbe: undefined }] }), service()],
    'no readinessProbe',
  ],
  [
    'no preStop hook',
    [withPod({ containers: [{ ...CONTAINER, lifecycle: undefined }] }), service()],
    'no preStop hook',
  ],
  [
    'a host port',
    [withPod({ hostNetwork: true, containers: [{ ...CONTAINER, ports: [{ containerPort: 53 }] }] })],
    'port 53 of its node',
  ],
  ['a volume claim that is not in the files', [withPod(VOLUMES)], 'Volume claim data was not read'],
  [
    'a ReadWriteOnce volume that its pods share already',
    [withPod(VOLUMES), claim('ReadWriteOnce')],
    'must share a node',
  ],
  [
    'pods that keep apart',
    [
      withPod({
        affinity: {
          podAntiAffinity: {
            requiredDuringSchedulingIgnoredDuringExecution: [
              { labelSelector: { matchLabels: { app: 'web' } }, topologyKey: 'zone' },
            ],
          },
        },
      }),
    ],
    'one pod for each zone',
  ],
  [
    'a Deployment with the same selector',
    [deployment(), deployment({}, 'old')],
    'Deployment "old" runs beside the Rollout',
  ],
])('adopt goes on, with a warning, for %s', async (_, objects, warning) => {
  const { titles, guide } = await adopt(objects, { words: ['deploy', 'web'] });
  expect([titles, guide.match(/^Warning: .*/gm)]).toEqual([
    ['Rollout/web'],
    [expect.stringContaining(warning)],
  ]);
});

test('a route that --route leaves out is named as one that sends the canary nothing', async () => {
  const { titles, guide } = await adopt([...APP, route({}, 'internal')], { route: ['httproute/web'] });
  expect(titles).not.toContain('HTTPRoute/internal');
  expect(guide).toContain('through HTTPRoute internal, stay on the stable revision');
});

test('adopt refuses a kustomization with patches, which may set the size', async () => {
  const folder = mkdtempSync(join(scratch, 'overlay-'));
  writeFileSync(join(folder, 'web.yaml'), textOf([deployment()]));
  writeFileSync(join(folder, 'size.yaml'), textOf([deployment({ spec: { replicas: 40 } })]));
  writeFileSync(join(folder, 'kustomization.yaml'), 'resources: [web.yaml]\npatches: [{path: size.yaml}]\n');
  expect((await adopt([], { filename: [folder] })).error).toContain('render it first');
});

test('with a route in another namespace, every manifest names its own, as kubectl can then take no -n', async () => {
  const away = fixture('networking.istio.io/v1', 'VirtualService', {
    http: [{ route: [{ destination: { host: 'web.shop.svc.cluster.local' } }] }],
  });
  const { of, guide } = await adopt(
    [deployment(), service(), hpa(), away({ metadata: { namespace: 'edge' } })],
    { namespace: 'shop' },
  );
  const kinds = ['Service', 'VirtualService', 'Rollout', 'HorizontalPodAutoscaler'];
  expect(kinds.map(kind => of(kind).metadata.namespace)).toEqual(['shop', 'edge', 'shop', 'shop']);
  expect(guide).toMatch(/kubectl apply -f FILE$/m);
});

describe("adopt's steps", () => {
  const ofHelm = { metadata: { annotations: { 'meta.helm.sh/release-name': 'shop' } } };

  test('have the changes copied to the manifests that they came from, whose next apply would undo them', async () => {
    expect((await adopt(APP)).guide).toMatch(
      /^\d\. Copy the changes to HTTPRoute web and HorizontalPodAutoscaler web into your own manifests/m,
    );
    expect((await adopt([deployment()])).guide).not.toContain('Copy the changes');
  });

  test("say where kubectl's edits make Helm 4 fail", async () => {
    const [move, wayBack] = (await adopt([deployment(ofHelm), hpa(ofHelm)])).guide.split('To go back');
    expect(move).toMatch(/Helm release shop deploys HorizontalPodAutoscaler web.*Helm 4 fails/s);
    expect(wayBack).toMatch(/helm upgrade.*--force-conflicts/);
  });

  test('do not have a route turned off in a chart without saying how to keep Helm from deleting it', async () => {
    expect((await adopt([deployment(), service(), route(ofHelm)])).guide).toMatch(
      /turn the object off.*deletes it.*helm\.sh\/resource-policy=keep/,
    );
  });

  test('put the replicas back in the manifest before the way back lets go of anything', async () => {
    const [, wayBack] = (await adopt(APP)).guide.split('To go back');
    expect(wayBack).toMatch(/rollout status.*\n2\. .*replicas back.*\n3\. Have the Rollout let go/);
  });

  test('reach the cluster that was read, and hold no token', async () => {
    const flags = { cluster: 'east', server: 'https://127.0.0.1:1', user: 'me', token: 'hunter2' };
    const { guide } = await adopt(APP, flags);
    expect(guide).toContain('delete rollout/web --cluster east --server https://127.0.0.1:1 --user me');
    expect(guide).not.toContain('hunter2');
  });
});

describe('adopt with gates', () => {
  function gated(objects, strategy) {
    const { manifests } = parseManifests(Buffer.from(textOf(objects)), 'app.yaml');
    const app = orThrow(appOf(orThrow(surveyOfFiles(manifests, { name: 'web' }, 'shop')), { strategy }));
    const query = 'sum(errors{namespace="{{args.namespace}}",hash="{{args.pod-hash}}"})';
    const each = [ERROR_RATE, LATENCY].map(kind => ({
      kind,
      query,
      limit: 1,
      windowMs: 60_000,
      delayMs: 60_000,
      result: 'result[0]',
    }));
    const gates = gatesOf(subjectOf(app), orThrow(addressOf('web', 'http://prometheus:9090')), each, []);
    const { stages } = orThrow(moveOf(app, gates));
    const { spec } = stages.find(({ name }) => name === 'rollout').manifests[0].object;
    return { analysis: gates.analysis, spec, text: stages.map(yamlOf).join('---\n') };
  }

  test('a canary is measured at each weight, never waits, and is aborted at its deadline', () => {
    const { analysis, spec, text } = gated(APP, 'canary');
    expect(spec.strategy.canary.steps).toEqual([
      { setWeight: 20 },
      { analysis },
      { setWeight: 50 },
      { analysis },
    ]);
    expect([spec.progressDeadlineAbort, findingsIn(text)]).toEqual([true, []]);
  });

  test('blue-green is measured once it has the traffic', () => {
    const { analysis, spec, text } = gated(APP, 'blue-green');
    expect(spec.strategy.blueGreen).toEqual({
      activeService: 'web',
      previewService: 'web-preview',
      postPromotionAnalysis: analysis,
    });
    expect(findingsIn(text)).toEqual([]);
  });

  test('another AnalysisTemplate of the same name is not overwritten', () => {
    const theirs = fixture('argoproj.io/v1alpha1', 'AnalysisTemplate', { metrics: [] })();
    expect(() => gated([...APP, theirs], 'canary')).toThrow('there is another AnalysisTemplate web already');
  });
});

describe('adopt --output-dir', () => {
  const fresh = () => join(mkdtempSync(join(scratch, 'out-')), 'my rollout');
  const commandsIn = guide => guide.split('To go back')[0].match(/(kubectl apply|glidepath status).*/g);

  test('writes a numbered file for each stage, and gives their commands with the namespace and context', async () => {
    const outputDir = fresh();
    const { out, guide } = await adopt(APP, { outputDir, namespace: 'shop', context: 'prod' });
    const files = ['1-additions.yaml', '2-routes.yaml', '3-rollout.yaml', '4-scaler.yaml'];
    const commands = files.map(file => `kubectl apply -f '${outputDir}/${file}'`);
    commands.splice(3, 0, 'glidepath status web');
    expect([out, readdirSync(outputDir)]).toEqual(['', files]);
    expect(commandsIn(guide)).toEqual(commands.map(command => `${command} -n shop --context prod`));
    expect(guide).toMatch(/^7\. Only now, set the Deployment's replicas to 0/m);
  });

  test('has KEDA let go of the Deployment before the wait, as it would undo the drain', async () => {
    const { guide } = await adopt([deployment(), scaledObject()], { outputDir: fresh() });
    expect(commandsIn(guide).join()).toMatch(/1-rollout.*2-scaler.*status/);
  });

  test('can be repeated, but writes nothing beside a file that differs or is from another run', async () => {
    const outputDir = fresh();
    await adopt(APP, { outputDir });
    expect((await adopt(APP, { outputDir })).error).toBeUndefined();
    expect((await adopt(APP, { outputDir, router: 'none' })).error).toContain('wrote nothing');
    rmSync(join(outputDir, '1-additions.yaml'));
    writeFileSync(join(outputDir, '3-rollout.yaml'), 'mine');
    expect((await adopt(APP, { outputDir })).error).toContain('has 3-rollout.yaml with other content');
    expect(readdirSync(outputDir)).toEqual(['2-routes.yaml', '3-rollout.yaml', '4-scaler.yaml']);
    expect(readFileSync(join(outputDir, '3-rollout.yaml'), 'utf8')).toBe('mine');
  });

  test('leaves no file behind when one cannot be written', async () => {
    const outputDir = fresh();
    mkdirSync(join(outputDir, '4-scaler.yaml'), { recursive: true });
    expect((await adopt(APP, { outputDir })).error).toContain('cannot write to');
    expect(existsSync(join(outputDir, '1-additions.yaml'))).toBe(false);
  });
});
