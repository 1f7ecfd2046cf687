import { readdirSync, readFileSync } from 'node:fs';
import { chartSchema } from '../../scripts/chart-schema.js';
import { renderOperatorYaml, renderPrerequisitesYaml } from '../../scripts/operator-yaml.js';
import { controllerCommand } from '../../src/cli/controller/command.js';
import { leaseNames } from '../../src/api/kinds/lease.js';
import { findTool, HELM } from '../../src/sandbox/tools.js';
import { CHART, output } from './support/helm.js';
import { objectsIn } from './support/index.js';

jest.setTimeout(300_000);

const read = file => readFileSync(file, 'utf8');

async function render(values, release = 'glidepath', served = [], kubernetes = '1.30.0') {
  const input = JSON.stringify({ installCRDs: false, ...values });
  const args = [
    'template',
    release,
    CHART,
    '--namespace=ops',
    '--values=-',
    `--kube-version=${kubernetes}`,
    ...served.map(api => `--api-versions=${api}`),
  ];
  const all = objectsIn(await output(await findTool(HELM), args, { input }));
  const one = kind => all.find(object => object.kind === kind);
  const rules = all
    .filter(({ metadata }) => !metadata.name.includes('aggregate'))
    .flatMap(o => o.rules ?? []);
  return { all, one, rules, pod: one('Deployment').spec.template.spec };
}

describe('files that `npm run generate` writes', () => {
  test("the chart's CRDs are those in crds/", () => {
    const contents = directory => readdirSync(directory).map(name => [name, read(`${directory}/${name}`)]);
    expect(contents(`${CHART}/files/crds`)).toEqual(contents('crds'));
  });

  test('the values schema follows values.yaml', () => {
    expect(read(`${CHART}/values.schema.json`)).toBe(chartSchema());
    expect(read(`${CHART}/files/values.schema.json`)).toBe(chartSchema());
  });

  test('operator.yaml and prerequisites.yaml are what the chart renders', async () => {
    // Versions of Helm differ in white space.
    const words = text => text.split(/\s+/).filter(Boolean).join(' ');
    expect(words(read('operator.yaml')) === words(await renderOperatorYaml())).toBe(true);
    expect(words(read('prerequisites.yaml')) === words(await renderPrerequisitesYaml())).toBe(true);
  });
});

test.each([
  [{}, [], undefined],
  [{}, ['v1beta1'], 'v1beta1'],
  [{}, ['v1beta1', 'v1'], 'v1'],
  [{ selectorPolicy: { enabled: false } }, ['v1'], undefined],
  [{ selectorPolicy: { enabled: true } }, [], 'v1beta1'],
  [{ clusterInstall: false }, ['v1'], undefined],
  [{ clusterInstall: false, selectorPolicy: { enabled: true } }, ['v1'], 'v1'],
])(
  'with the values %j, on a cluster that serves %j, the selector policy is made in version %s',
  async (values, versions, expected) => {
    const group = 'admissionregistration.k8s.io';
    const served = versions.map(version => `${group}/${version}/MutatingAdmissionPolicy`);
    const { one, pod } = await render(values, 'glidepath', served);
    expect(one('MutatingAdmissionPolicy')?.apiVersion).toBe(expected && `${group}/${expected}`);
    expect(pod.containers[0].args.includes('--selector-policy')).toBe(expected !== undefined);
  },
);

test.each([
  [null, []],
  [true, ['--standard-status=true']],
  [false, ['--standard-status=false']],
])('standardStatus.enabled=%s gives the controller the flags %j', async (enabled, flags) => {
  const { pod } = await render({ standardStatus: { enabled } });
  expect(pod.containers[0].args.filter(arg => arg.startsWith('--standard-status'))).toEqual(flags);
});

test.each([
  [{}, {}, []],
  [{ versionedConfig: null }, undefined, []],
  [{}, { enabled: true }, ['ClusterRole', 'ValidatingAdmissionPolicy']],
  [{}, { enabled: true, protectCopies: false }, ['ClusterRole']],
  [{ controller: { createClusterRole: false } }, { enabled: true }, []],
  [{ clusterInstall: false }, { enabled: true }, ['Role']],
  [{ clusterInstall: false }, { enabled: true, protectCopies: true }, ['Role', 'ValidatingAdmissionPolicy']],
])(
  'with the values %j, versionedConfig %j adds %j, each with a binding',
  async (values, versionedConfig, kinds) => {
    const { all } = await render({ versionedConfig, ...values });
    const added = all.filter(({ metadata }) => /-(versioned|keep)-config/.test(metadata.name));
    expect(added.map(({ kind }) => kind).sort()).toEqual(kinds.flatMap(kind => [kind, `${kind}Binding`]));
  },
);

test('the policy that protects copies names no account, so it treats every install alike', async () => {
  const policyOf = async (release, name) =>
    (await render({ versionedConfig: { enabled: true }, serviceAccount: { name } }, release)).all.find(
      ({ kind, metadata }) => kind === 'ValidatingAdmissionPolicy' && metadata.name.endsWith('-keep-config'),
    );
  const [one, other] = await Promise.all([policyOf('one', 'a'), policyOf('other', 'b')]);
  expect(one.metadata.name).not.toBe(other.metadata.name);
  expect(one.spec).toEqual(other.spec);
});

test.each([
  [{}, '1.30.2-eks-1552ad0', 'glidepath-keep-partition'],
  [{ statefulSets: null }, '1.34.0', 'glidepath-keep-partition'],
  [{}, '1.29.9', undefined],
  [{ statefulSets: { protectPartition: false } }, '1.34.0', undefined],
  [{ controller: { createClusterRole: false } }, '1.34.0', undefined],
  [
    { clusterInstall: false, statefulSets: { protectPartition: true } },
    '1.34.0',
    'glidepath-keep-partition-ops',
  ],
])(
  'with the values %j, on Kubernetes %s, the policy for StatefulSets is %s',
  async (values, version, name) => {
    const { one } = await render(values, 'glidepath', [], version);
    expect(one('ValidatingAdmissionPolicy')?.metadata.name).toBe(name);
    expect(one('ValidatingAdmissionPolicyBinding')?.spec.policyName).toBe(name);
  },
);

test('with no notification values, the chart renders no ConfigMap', async () => {
  expect((await render({})).one('ConfigMap')).toBeUndefined();
});

test('values written for Argo Rollouts reach the pod, and those without effect are named', async () => {
  const { one, pod } = await render({
    fullnameOverride: 'argo-rollouts',
    dashboard: { enabled: false, image: { tag: 'v1.9.1' } },
    imagePullSecrets: [{ name: 'pull' }],
    serviceAccount: { name: 'rollouts', annotations: { 'example.com/account': 123456789012 } },
    podLabels: { team: 'a', 'app.kubernetes.io/name': 'other' },
    providerRBAC: { providers: { awsAppMesh: true } },
    controller: {
      replcas: 3,
      image: { registry: 'quay.io', repository: 'argoproj/argo-rollouts', tag: 'v1.9.1' },
      podLabels: { team: 'b' },
      tolerations: [{ operator: 'Exists' }],
      topologySpreadConstraints: [{ maxSkew: 1, topologyKey: 'zone' }],
      resources: { limits: { memory: '1Gi' } },
      extraArgs: ['--qps', 50],
      initContainers: [{ name: 'fetch', volumeMounts: [{ name: 'plugin-bin', mountPath: '/bin' }] }],
      volumes: [{ name: 'certs', configMap: { name: 'certs' } }],
      pdb: { maxUnavailable: 0 },
    },
  });
  const { metadata, spec } = one('Deployment');
  expect(metadata.name).toBe('glidepath');
  expect(metadata.annotations['glidepath.dev/values-without-effect'].split(', ')).toEqual([
    'controller.image.registry',
    'controller.image.repository',
    'controller.image.tag',
    'controller.replcas',
    'dashboard.image',
    'fullnameOverride',
    'providerRBAC.providers.awsAppMesh',
  ]);
  expect(spec.template.metadata.labels).toMatchObject({ team: 'b', ...spec.selector.matchLabels });
  expect(pod).toMatchObject({
    serviceAccountName: 'rollouts',
    imagePullSecrets: [{ name: 'pull' }],
    tolerations: [{ operator: 'Exists' }],
    topologySpreadConstraints: [{ labelSelector: spec.selector }],
    volumes: [{ name: 'certs' }, { name: 'plugin-bin', emptyDir: {} }, { name: 'tmp', emptyDir: {} }],
    containers: [{ image: expect.stringMatching(/^glidepath:\d/), resources: { limits: { memory: '1Gi' } } }],
  });
  expect(pod.containers[0].args.slice(-2)).toEqual(['--qps', '50']);
  expect(one('ServiceAccount').metadata.annotations).toEqual({ 'example.com/account': '123456789012' });
  expect(one('PodDisruptionBudget').spec.maxUnavailable).toBe(0);
});

test("notification settings go, unchanged, where Argo Rollouts' chart puts them", async () => {
  const template = 'message: "{{.rollout.metadata.name}} is done"\n';
  const subscriptions = [{ recipients: ['slack:ops'], triggers: ['on-rollout-aborted'] }];
  const secret = { create: true, items: { 'slack-token': 'a: b' } };
  const { one } = await render({
    notifications: { templates: { 'template.done': template }, subscriptions, secret },
  });
  const { metadata, data } = one('ConfigMap');
  expect(metadata.name).toBe('argo-rollouts-notification-configmap');
  expect(data['template.done']).toBe(template);
  expect(objectsIn(data.subscriptions)).toEqual(subscriptions);
  expect(one('Secret')).toMatchObject({
    metadata: { name: 'argo-rollouts-notification-secret', namespace: 'ops' },
    data: { 'slack-token': btoa('a: b') },
  });
});

const ROUTER = {
  name: 'acme/router',
  location: 'https://example.com/r',
  headersFrom: [{ secretRef: { name: 'token' } }],
};

test.each([
  ['a list', [ROUTER]],
  ["a map, as in Argo Rollouts' older charts", { trafficRouterPlugins: JSON.stringify([ROUTER]) }],
  ['text', JSON.stringify([ROUTER])],
])('traffic plugins given as %s are listed, and have their rights', async (_, trafficRouterPlugins) => {
  const { one, rules } = await render({
    controller: { trafficRouterPlugins, metricProviderPlugins: {}, readSecrets: false },
    providerRBAC: { providers: { glooPlatform: false } },
  });
  const { metadata, data } = one('ConfigMap');
  expect([metadata.name, Object.keys(data)]).toEqual(['argo-rollouts-config', ['trafficRouterPlugins']]);
  expect(objectsIn(data.trafficRouterPlugins)).toEqual([ROUTER]);
  expect(one('Deployment').metadata.annotations).toBeUndefined();
  expect(rules).toContainEqual({
    apiGroups: [''],
    resources: ['secrets'],
    resourceNames: ['token'],
    verbs: ['get'],
  });
  expect(rules.flatMap(rule => rule.resources).filter(it => /httpproxies|routetables/.test(it))).toEqual([
    'httpproxies',
  ]);
});

test("a plugin's router is not granted unless a traffic plugin is listed, or the values ask for it", async () => {
  const mayRoute = async values =>
    (await render(values)).rules.some(rule => rule.resources.includes('httpproxies'));
  const builtIn = { trafficRouterPlugins: [{ name: 'argoproj-labs/gatewayAPI' }], stepPlugins: [ROUTER] };
  expect(await mayRoute({ controller: builtIn })).toBe(false);
  expect(await mayRoute({ providerRBAC: { providers: { contour: true } } })).toBe(true);
});

test('values that list only the built-in Gateway API plugin claim no ConfigMap, which may be there already', async () => {
  const builtIn = { name: 'argoproj-labs/gatewayAPI', location: 'https://example.com/gateway' };
  const dataOf = async list =>
    (await render({ controller: { trafficRouterPlugins: list } })).one('ConfigMap')?.data;
  expect(await dataOf([builtIn])).toBeUndefined();
  expect(objectsIn((await dataOf([builtIn, ROUTER])).trafficRouterPlugins)).toEqual([builtIn, ROUTER]);
  expect(await dataOf('- name: [')).toEqual({ trafficRouterPlugins: '- name: [' });
});

test('with createConfigmap false, the list of plugins is left to someone else', async () => {
  const { one } = await render({ controller: { stepPlugins: [ROUTER], createConfigmap: false } });
  expect(one('ConfigMap')).toBeUndefined();
});

test("plugins have a /tmp and Argo Rollouts' working directory, and a /tmp of the user's own is kept", async () => {
  const own = { name: 'scratch', mountPath: '/tmp/' };
  const bin = { name: 'plugin-bin', mountPath: '/home/argo-rollouts/plugin-bin' };
  const containerOf = async controller => (await render({ controller })).pod.containers[0];
  expect(await containerOf({})).toMatchObject({
    workingDir: '/home/argo-rollouts',
    volumeMounts: [bin, { name: 'tmp', mountPath: '/tmp' }],
  });
  expect((await containerOf({ volumeMounts: [own] })).volumeMounts).toEqual([own, bin]);
});

test('no value lets Helm, Argo CD or Flux delete a CRD', async () => {
  const crdAnnotations = { 'argocd.argoproj.io/sync-options': 'Prune=true, ServerSideApply=true' };
  const { all } = await render({ installCRDs: true, keepCRDs: false, crdAnnotations });
  const crds = all.filter(({ kind }) => kind === 'CustomResourceDefinition');
  expect(crds.map(({ metadata }) => metadata.annotations)).toMatchObject(
    Array(6).fill({
      'helm.sh/resource-policy': 'keep',
      'kustomize.toolkit.fluxcd.io/prune': 'disabled',
      'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false,ServerSideApply=true',
    }),
  );
});

test('monitoring objects select the controller, and carry the alerts and the dashboard', async () => {
  const on = { enabled: true };
  const metrics = { ...on, serviceMonitor: on, prometheusRule: on, grafanaDashboard: on };
  const { all, one } = await render({ controller: { metrics, networkPolicy: on } });
  const { selector } = one('Deployment').spec;
  expect(one('Service').spec.selector).toEqual(selector.matchLabels);
  expect(one('Service').metadata.labels).toMatchObject(one('ServiceMonitor').spec.selector.matchLabels);
  expect(one('NetworkPolicy').spec).toMatchObject({ podSelector: selector, policyTypes: ['Ingress'] });
  expect([one('PrometheusRule').spec]).toEqual(objectsIn(read(`${CHART}/files/alerts.yaml`)));
  const dashboard = all.find(({ metadata }) => metadata.labels.grafana_dashboard === '1');
  expect(JSON.parse(dashboard.data['glidepath.json']).uid).toBe('glidepath');
});

test('an install for one namespace makes nothing outside it, and is named for its release', async () => {
  const { all, pod } = await render({ clusterInstall: false, namespaceOverride: 'shop' }, 'pilot');
  expect(new Set(all.map(({ metadata }) => metadata.namespace))).toEqual(new Set(['shop']));
  expect(pod.serviceAccountName).toBe('pilot-glidepath');
  expect(pod.containers[0].args).toContain('--namespaced');
});

test.each([
  [{}, leaseNames()],
  [{ extraArgs: ['--qps', 50, '--instance-id', 'blue'] }, leaseNames('blue')],
  [{ extraArgs: ['--instance-id=blue', '--instance-id=green'] }, leaseNames('green')],
  [{ extraArgs: ['--instance-id=Team_A'] }, undefined],
  [{ extraArgs: ['$(FLAG)'] }, undefined],
])(
  'the controller may update only its own Lease, where the chart can name it: %j',
  async (controller, names) => {
    const { rules } = await render({ controller });
    const updates = rules.filter(rule => rule.resources.includes('leases') && rule.verbs.includes('update'));
    expect(updates.map(rule => rule.resourceNames)).toEqual([names && [names.own, names.spare]]);
  },
);

test('rights over a router and over Secrets can be taken away, and no rule is a wildcard', async () => {
  const groups = ({ rules }) => rules.flatMap(rule => rule.apiGroups);
  const readsAnySecret = ({ rules }) =>
    rules.some(rule => rule.resources.includes('secrets') && !rule.resourceNames);
  const [all, narrow] = await Promise.all([
    render({}),
    render({ providerRBAC: { providers: { istio: false } }, controller: { readSecrets: false } }),
  ]);
  expect(groups(all).filter(group => !groups(narrow).includes(group))).toEqual(['networking.istio.io']);
  expect([all, narrow].map(readsAnySecret)).toEqual([true, false]);
  expect(JSON.stringify(all.rules)).not.toContain('*');
});

test.each([
  [{ replicas: 'two' }, /replicas/],
  [{ logging: { level: 'loud' } }, /level/],
])('%j is refused by name', (controller, message) => expect(render({ controller })).rejects.toThrow(message));

test("awsVerifyTargetGroup sets its flag, and EKS Auto Mode's TargetGroupBindings may be listed too", async () => {
  const { pod, rules } = await render({ controller: { awsVerifyTargetGroup: true } });
  expect(pod.containers[0].args).toContain('--aws-verify-target-group');
  expect(rules).toContainEqual({
    apiGroups: ['elbv2.k8s.aws', 'eks.amazonaws.com'],
    resources: ['targetgroupbindings'],
    verbs: ['list'],
  });
});

test.each([
  [{}, 'link-local,metadata,loopback'],
  [{ initContainers: [{ name: 'fetch' }] }, 'link-local,metadata,loopback'],
  [{ extraContainers: [{ name: 'proxy' }] }, undefined],
  [{ initContainers: [{ name: 'proxy', restartPolicy: 'Always' }] }, undefined],
  [{ extraArgs: ['--denied-addresses', 'metadata'] }, 'metadata'],
  [{ extraContainers: [{ name: 'proxy' }], extraArgs: ['--denied-addresses=loopback'] }, 'loopback'],
])(
  'the chart denies loopback unless it lists a sidecar, and a flag of the user wins: %j',
  async (controller, denied) => {
    const { pod } = await render({ controller });
    const command = controllerCommand();
    command.parseOptions(pod.containers[0].args.slice(1));
    expect(command.opts().deniedAddresses).toBe(denied);
  },
);
