/** What the chart renders for the dashboard. `installed.test.ts` runs it. */
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { dashboardCommand } from '../../../src/cli/dashboard/command.js';
import { settingsOf } from '../../../src/cli/dashboard/settings.js';
import { findTool, HELM } from '../../../src/sandbox/tools.js';
import { CHART, output } from '../support/helm.js';
import { objectsIn } from '../support/index.js';

jest.setTimeout(300_000);

async function template(values, { release = 'glidepath', chart = CHART } = {}) {
  const input = JSON.stringify({ installCRDs: false, ...values });
  return output(await findTool(HELM), ['template', release, chart, '--namespace=ops', '--values=-'], {
    input,
  });
}

async function render(dashboard, values = {}, options = {}) {
  const all = objectsIn(await template({ ...values, dashboard: { enabled: true, ...dashboard } }, options));
  const own = all.filter(
    ({ metadata }) => metadata.labels['app.kubernetes.io/name'] === 'glidepath-dashboard',
  );
  const one = kind => own.find(object => object.kind === kind);
  const pod = one('Deployment').spec.template.spec;
  const command = dashboardCommand();
  expect(command.parseOptions(pod.containers[0].args.slice(1))).toEqual({ operands: [], unknown: [] });
  const rules = own.flatMap(object => object.rules ?? []);
  return { own, others: all.filter(object => !own.includes(object)), one, pod, rules, flags: command.opts() };
}

const HOST = 'rollouts.example.com';
const on = { enabled: true };
const ingress = { ...on, hosts: [HOST], tls: [{ secretName: 'tls', hosts: [HOST] }] };
const oidc = { issuer: 'https://id.example.com', clientId: 'glidepath' };
const withOpenId = { ingress, oidc };
const impersonating = settings => ({ ...withOpenId, impersonation: { ...on, ...settings } });

test("the dashboard changes none of the controller's objects, and neither's selectors match the other", async () => {
  const values = {
    podLabels: { 'app.kubernetes.io/name': 'glidepath' },
    controller: { networkPolicy: on, metrics: { ...on, serviceMonitor: on, grafanaDashboard: on } },
  };
  const { own, others } = await render({ ...withOpenId, pdb: on }, values);
  expect(others).toEqual(objectsIn(await template(values)));

  const selectorsIn = value =>
    Object.entries(value ?? {}).flatMap(([key, field]) => {
      if (typeof field !== 'object') return [];
      return key === 'matchLabels' || (key === 'selector' && !field.matchLabels)
        ? [field]
        : selectorsIn(field);
    });
  const labelsIn = objects => objects.flatMap(o => [o.metadata, o.spec?.template?.metadata ?? []].flat());
  for (const [selecting, selected] of [
    [others, own],
    [own, others],
  ]) {
    expect(selectorsIn(selecting).length).toBeGreaterThan(3);
    for (const selector of selectorsIn(selecting))
      expect(labelsIn(selected).map(({ labels }) => labels)).not.toContainEqual(
        expect.objectContaining(selector),
      );
  }
});

test("the dashboard's account only lists and watches, but for its own empty Secret, and nothing is random", async () => {
  const [first, second] = await Promise.all([render(withOpenId), render(withOpenId)]);
  expect(second.own).toEqual(first.own);
  expect(Object.keys(first.one('Secret')).sort()).toEqual(['apiVersion', 'kind', 'metadata', 'type']);
  const rights = first.rules.flatMap(({ resources, verbs, resourceNames = [] }) =>
    resources.map(resource => [resource, ...resourceNames, ...verbs].join(' ')),
  );
  expect(rights.sort()).toEqual([
    'analysisruns list watch',
    'experiments list watch',
    'leases list',
    'pods list',
    'replicasets list watch',
    'rollouts list watch',
    'secrets glidepath-dashboard-session get patch',
    'statefulsets list watch',
  ]);
});

test("a dashboard for one namespace makes nothing outside it, and a long release's Service has a legal name", async () => {
  const values = { clusterInstall: false, namespaceOverride: 'shop' };
  const { own, one, flags } = await render({}, values, { release: 'a'.repeat(53) });
  expect(new Set(own.map(({ metadata }) => metadata.namespace))).toEqual(new Set(['shop']));
  expect(flags.namespace).toBe('shop');
  expect(one('Service').metadata.name).toHaveLength(63);
});

test("dashboard values written for Argo Rollouts reach our image's pod, and those without effect are named", async () => {
  const { one, others, pod, flags } = await render(
    {
      tokenSignIn: true,
      publicUrl: `https://${HOST}`,
      readonly: false,
      replicas: 2,
      rootPath: '',
      image: { registry: 'quay.io', repository: 'argoproj/kubectl-argo-rollouts', tag: 'v1.9.1' },
      logging: { level: 'debug', kloglevel: '0' },
      resources: { limits: { memory: '1Gi' } },
      podSecurityContext: { runAsUser: 999 },
      containerSecurityContext: { readOnlyRootFilesystem: false },
      topologySpreadConstraints: [{ maxSkew: 1, topologyKey: 'zone' }],
      serviceAccount: { name: 'ui' },
      pdb: { ...on, minAvailable: null, maxUnavailable: 0 },
      service: { type: 'LoadBalancer', port: 443, nodePort: null, loadBalancerSourceRanges: ['10.0.0.0/8'] },
      ingress: { ...on, paths: ['/*'], pathType: 'ImplementationSpecific', extraPaths: [{ path: '/first' }] },
    },
    {
      serviceAnnotations: { 'example.com/internal': true },
      controller: { image: { registry: 'r.example.com' } },
    },
  );
  const controller = others.find(({ kind }) => kind === 'Deployment');
  expect(controller.metadata.annotations['glidepath.dev/values-without-effect']).toBe(
    'dashboard.image, dashboard.logging.kloglevel',
  );
  expect(flags).toMatchObject({ loglevel: 'debug', rootPath: '/rollouts/', port: 3100 });
  expect(one('Deployment').spec.replicas).toBe(2);
  expect(pod).toMatchObject({
    serviceAccountName: 'ui',
    securityContext: { runAsUser: 999, runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
    topologySpreadConstraints: [{ labelSelector: one('Deployment').spec.selector }],
    containers: [
      {
        image: controller.spec.template.spec.containers[0].image,
        resources: { limits: { memory: '1Gi' } },
        securityContext: { readOnlyRootFilesystem: false, capabilities: { drop: ['ALL'] } },
      },
    ],
  });
  expect(controller.spec.template.spec.containers[0].securityContext.readOnlyRootFilesystem).toBe(true);
  expect(one('RoleBinding').subjects).toEqual([{ kind: 'ServiceAccount', name: 'ui', namespace: 'ops' }]);
  expect(one('PodDisruptionBudget').spec.maxUnavailable).toBe(0);
  expect(one('Service')).toMatchObject({
    metadata: { annotations: { 'example.com/internal': 'true' } },
    spec: { loadBalancerSourceRanges: ['10.0.0.0/8'], ports: [{ port: 443 }] },
  });
  expect(one('Ingress').spec.rules).toMatchObject([
    {
      http: { paths: [{ path: '/first' }, { path: '/*', backend: { service: { port: { number: 443 } } } }] },
    },
  ]);
});

test('an upgrade with --reuse-values, from a chart that had no dashboard, renders the same objects', async () => {
  const chart = mkdtempSync(join(tmpdir(), 'glidepath-chart-'));
  try {
    cpSync(CHART, chart, { recursive: true });
    const [{ dashboard: _, ...older }] = objectsIn(readFileSync(join(CHART, 'values.yaml'), 'utf8'));
    writeFileSync(join(chart, 'values.yaml'), JSON.stringify(older));
    for (const values of [{}, { dashboard: { ...on, ...withOpenId, serviceAccount: { create: false } } }])
      expect(await template(values, { chart })).toBe(await template(values));
  } finally {
    rmSync(chart, { recursive: true });
  }
});

test.each([
  ['nothing', {}, 'token', undefined],
  ['OpenID and an Ingress', withOpenId, 'openid', `https://${HOST}/rollouts/`],
  [
    'both ways, at the root',
    { ...withOpenId, tokenSignIn: true, rootPath: '/' },
    'openid,token',
    `https://${HOST}/`,
  ],
  [
    'a wildcard certificate',
    {
      tokenSignIn: true,
      rootPath: '/a/b/',
      ingress: { ...ingress, paths: ['/a'], tls: [{ hosts: ['*.example.com'] }] },
    },
    'token',
    `https://${HOST}/a/b/`,
  ],
  [
    'a copied address',
    { oidc, publicUrl: 'http://localhost:3100/rollouts/' },
    'openid',
    'http://localhost:3100/rollouts/',
  ],
])(
  'given %s, the dashboard accepts its flags, and has the right sign-in and address',
  async (_, values, ways, url) => {
    const { flags } = await render(values);
    expect([flags.signIn.join(), settingsOf(flags, {}).shared.publicUrl?.href]).toEqual([ways, url]);
  },
);

test("OpenID's secret and CA come from the user's own objects", async () => {
  const more = { clientSecret: { name: 'sso' }, ca: { configMap: 'corp' }, scopes: ['email', 'groups'] };
  const { pod, flags } = await render({ ingress, oidc: { ...oidc, ...more } });
  const [{ env, volumeMounts }] = pod.containers;
  expect(env).toEqual([
    {
      name: 'GLIDEPATH_OIDC_CLIENT_SECRET',
      valueFrom: { secretKeyRef: { name: 'sso', key: 'client-secret' } },
    },
  ]);
  expect(pod.volumes).toEqual([{ name: volumeMounts[0].name, configMap: { name: 'corp' } }]);
  expect(flags).toMatchObject({ oidcCaFile: `${volumeMounts[0].mountPath}/ca.crt`, oidcScopes: more.scopes });
});

test("with a session key of the user's own, the dashboard has no Secret and no right to one", async () => {
  const { own, flags } = await render({ extraEnv: [{ name: 'GLIDEPATH_SESSION_KEY', valueFrom: {} }] });
  expect(JSON.stringify(own)).not.toMatch(/secret/i);
  expect(settingsOf(flags, { GLIDEPATH_SESSION_KEY: 'k'.repeat(32) }).shared.key).toHaveLength(32);
});

test.each([
  [{}, { users: undefined }],
  [{ groupsClaim: 'groups' }, { users: undefined, groups: undefined }],
  [{ users: ['ann@example.com'] }, { users: ['ann@example.com'] }],
  [
    { usernamePrefix: 'sso:', users: ['sso:1'], groupsClaim: 'groups', groups: ['dev', 'cn=a, dc=b'] },
    { users: ['sso:1'], groups: ['dev', 'cn=a, dc=b'] },
  ],
])('impersonation with %j may act as no more than it needs', async (settings, names) => {
  const { rules, flags } = await render(impersonating(settings));
  const granted = rules.filter(({ verbs }) => verbs.includes('impersonate'));
  expect(Object.fromEntries(granted.map(rule => [rule.resources, rule.resourceNames]))).toStrictEqual(names);
  expect(settingsOf(flags, {}).shared.openId.impersonate).toMatchObject({
    usernamePrefix: settings.usernamePrefix,
    groupsClaim: settings.groupsClaim,
    groups: settings.groups,
  });
});

const CHOOSE = /would expose the dashboard.*dashboard\.tokenSignIn=true/;

test.each([
  ['readonly', { readonly: true }, /readonly cannot be honoured.*a role that only reads/],
  ['an Ingress and no chosen sign-in', { ingress }, CHOOSE],
  ['an HTTPRoute and no chosen sign-in', { httproute: on }, CHOOSE],
  ['a NodePort and no chosen sign-in', { service: { type: 'NodePort' } }, CHOOSE],
  ['an external IP and no chosen sign-in', { service: { externalIPs: ['192.0.2.1'] } }, CHOOSE],
  ['no way to sign in', { tokenSignIn: false }, /Nobody could sign in/],
  [
    'an Ingress without TLS',
    { tokenSignIn: true, ingress: { ...ingress, tls: [] } },
    /Set dashboard\.publicUrl/,
  ],
  [
    'two hosts',
    { oidc, ingress: { ...ingress, hosts: [HOST, 'b.example.com'] } },
    /Set dashboard\.publicUrl/,
  ],
  ['a plain address', { publicUrl: 'http://localhost.example.com' }, /publicUrl must begin with https/],
  ['a path in the address', { publicUrl: `https://${HOST}/ui` }, /A path goes in dashboard\.rootPath/],
  ['an odd root path', { rootPath: 'a b' }, /rootPath may hold only/],
  [
    'paths that miss the root',
    { oidc, ingress: { ...ingress, paths: ['/roll'] } },
    /none of dashboard\.ingress\.paths/,
  ],
  ['no Gateway', { ...withOpenId, httproute: on }, /dashboard\.httproute\.parentRefs/],
  ['no client', { ingress, oidc: { issuer: oidc.issuer } }, /Set dashboard\.oidc\.clientId/],
  ['impersonation and no issuer', { impersonation: on }, /Set dashboard\.oidc\.issuer/],
  ['names for an impersonation that is off', impersonating({ enabled: false, users: ['a'] }), /enabled=true/],
  ['listed users in any group', impersonating({ users: ['a'], groupsClaim: 'groups' }), /system:masters/],
  ['groups and no claim', impersonating({ groups: ['dev'] }), /Set dashboard\.impersonation\.groupsClaim/],
  [
    'names for a role that is not made',
    { ...impersonating({ users: ['a'] }), createClusterRole: false },
    /resourceNames/,
  ],
  ["the controller's account", { serviceAccount: { name: 'glidepath' } }, /controller's ServiceAccount/],
  [
    'a flag that has a value',
    { extraArgs: ['--root-path', '/ui'] },
    /Take --root-path out.*dashboard\.rootPath/,
  ],
])('a dashboard with %s is refused, with the fix', (_, values, fix) =>
  expect(render(values)).rejects.toThrow(fix),
);

test('an install for one namespace leaves the right to impersonate to a cluster admin', async () => {
  const values = { clusterInstall: false };
  await expect(render(impersonating({}), values)).rejects.toThrow(/dashboard\.createClusterRole=false/);
  const { one, flags } = await render({ ...impersonating({}), createClusterRole: false }, values);
  expect([one('ClusterRole'), flags.impersonate]).toEqual([undefined, true]);
});
