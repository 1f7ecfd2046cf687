/** `api/fleet` over HTTP, with the dashboard in this process and each account's requests passing a proxy. */

import { readFileSync, writeFileSync } from 'node:fs';
import { declaration, leaseNames } from '../../../src/api/kinds/lease.js';
import { INSTANCE_ID_LABEL } from '../../../src/api/names.js';
import { connect } from '../../../src/cli/common/connect.js';
import { dashboardApp } from '../../../src/dashboard/app.js';
import { Rights } from '../../../src/dashboard/common/rights.js';
import { Fleet } from '../../../src/dashboard/fleet/fleet.js';
import { listen } from '../../../src/dashboard/server.js';
import { Api } from '../support/api.js';
import { canary, e2e, HALF_THEN_PAUSE, sleep, waitFor, type Cluster } from '../support/index.js';
import { FaultProxy } from '../support/proxy.js';

const RBAC = 'rbac.authorization.k8s.io';
const rule = (verbs: string[], ...resources: string[]) => ({
  apiGroups: ['', 'apps', 'argoproj.io', 'coordination.k8s.io'],
  resources,
  verbs,
});
const may = (...resources: string[]) => [rule(['list'], ...resources)];
const watching = (...resources: string[]) => [rule(['list', 'watch'], ...resources)];
const DASHBOARD = [
  ...watching('rollouts', 'replicasets', 'analysisruns', 'experiments'),
  ...may('pods', 'leases'),
];
const isReview = ({ path }) => path.endsWith('/selfsubjectaccessreviews');

class Stage {
  readonly logged: string[] = [];
  readonly log = { warn: text => this.logged.push(text), error: text => this.logged.push(text) };
  readonly stopping = new AbortController();
  proxy: FaultProxy;
  private readonly viewers = new Map();
  private readonly undo: (() => unknown)[] = [];
  private config;
  private address: string;

  constructor(private readonly cluster: Cluster) {}

  async open() {
    this.config = JSON.parse(readFileSync(this.cluster.kubeconfig, 'utf8'));
    const { server, 'certificate-authority-data': ca } = this.config.clusters[0].cluster;
    this.proxy = new FaultProxy(server, Buffer.from(ca, 'base64'));
    this.config.clusters[0].cluster = { server: await this.proxy.listen(), 'insecure-skip-tls-verify': true };
    return this;
  }

  async close() {
    this.stopping.abort();
    for (const undo of this.undo) await undo();
    this.proxy.close();
  }

  /** Another namespace, which no controller runs. */
  async namespace(name: string) {
    const api = new Api(this.cluster.client, `${name}-${this.cluster.namespace.slice(5)}`);
    await api.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: api.namespace } });

    return api;
  }

  /** Sets an account's rules in a namespace, or everywhere. */
  async grant(account: string, rules: object[], where?: Api) {
    const { namespace } = this.cluster;
    const [kind, metadata] = [where ? 'Role' : 'ClusterRole', { name: `${namespace}-${account}` }];
    const subjects = [{ kind: 'ServiceAccount', namespace, name: account }];
    await (where ?? this.cluster).apply([
      { apiVersion: `${RBAC}/v1`, kind, metadata, rules },
      {
        apiVersion: `${RBAC}/v1`,
        kind: `${kind}Binding`,
        metadata,
        subjects,
        roleRef: { apiGroup: RBAC, kind, ...metadata },
      },
    ]);
    const [{ resources: [resource], verbs: [verb] } = { resources: [], verbs: [] }] = rules as ReturnType<
      typeof rule
    >[];
    const user = `system:serviceaccount:${namespace}:${account}`;
    const resourceAttributes = { resource, verb, namespace: where?.namespace };
    const review = { method: 'POST', path: '/apis/authorization.k8s.io/v1/subjectaccessreviews' } as const;
    if (resource)
      await waitFor('the role to count', async () => {
        return (await this.cluster.send({ ...review, body: { spec: { user, resourceAttributes } } })).status
          .allowed;
      });
  }

  async account(name: string, namespace?: string) {
    const { cluster, config } = this;
    await cluster.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name } });
    const path = cluster.path('ServiceAccount', name, 'token');
    const { token } = (await cluster.send({ method: 'POST', path, body: { spec: {} } })).status;
    const kubeconfig = `${cluster.kubeconfig}.${name}`;
    writeFileSync(
      kubeconfig,
      JSON.stringify({ ...config, users: [{ ...config.users[0], user: { token } }] }),
    );
    const connection = connect({ kubeconfig, namespace, allNamespaces: !namespace });
    this.undo.push(() => connection.client.close());
    return connection;
  }

  async serve(account: string, namespace?: string) {
    const app = dashboardApp({
      ...{
        connection: await this.account(account, namespace),
        cluster: 'test',
        root: '/',
        pageFolder: 'dist/page',
      },
      signIn: { ways: ['link'], viewerOf: async c => this.viewers.get(c.req.header('Authorization')) },
      log: this.log,
      stopped: this.stopping.signal,
    });
    const server = await listen(app, 0, '127.0.0.1');
    this.address = `http://127.0.0.1:${server.port}`;
    this.undo.push(() => server.stop());
  }

  /** Keeps what a page would. Rights are kept for a second, and not for the 25 s that `sight.test.ts` covers. */
  async page(name: string) {
    if (!this.viewers.has(name)) {
      const connection = await this.account(name);
      const signedOut = new AbortController().signal;
      this.viewers.set(name, { name, connection, rights: new Rights(connection, 1000), signedOut });
    }
    const leaving = new AbortController();
    const init = { headers: { Authorization: name }, signal: leaving.signal };
    const { body } = await fetch(`${this.address}/api/fleet`, init);
    const page = {
      rows: new Map(),
      events: [],
      standing: undefined,
      leave: () => leaving.abort(),
      row: (api: Api, rollout = 'web') => page.rows.get(`${api.namespace}/${rollout}`),
    };
    const take = event => {
      if (event.type === 'beat') return;
      page.events.push(event);
      if (event.type === 'snapshot') page.rows.clear();
      for (const row of event.rows ?? []) page.rows.set(`${row.namespace}/${row.name}`, row);
      for (const id of event.gone ?? []) page.rows.delete(id);
      page.standing = event.standing ?? page.standing;
    };
    const read = async () => {
      let rest = '';
      for await (const text of body.pipeThrough(new TextDecoderStream())) {
        const events = (rest + text).split('\n\n');
        rest = events.pop();
        for (const event of events) take(JSON.parse(event.slice('data: '.length)));
      }
    };
    read().catch(() => undefined);
    await waitFor(
      'a standing',
      () => page.standing && (page.standing.access !== 'loading' || page.standing.trouble),
    );
    return page;
  }
}

const staged = (title: string, body: (cluster: Cluster, stage: Stage) => Promise<unknown>, options?) =>
  e2e(
    title,
    async cluster => {
      const stage = await new Stage(cluster).open();
      await body(cluster, stage).finally(() => stage.close());
    },
    options,
  );

const label = (api: Api, value: string, name = 'web') =>
  api.patch('Rollout', name, { metadata: { labels: { value } } });

staged(
  'each viewer gets the rows of the namespaces that they may list and no sign of others, as rights come and go',
  async (cluster, stage) => {
    const vault = await stage.namespace('vault');
    await cluster.apply(canary());
    await vault.apply(canary({}, {}, 'keys'));
    await stage.grant('dashboard', DASHBOARD);
    await stage.grant('admin', may('rollouts'));
    await stage.grant('ann', may('rollouts'), cluster);
    await stage.serve('dashboard');
    const [admin, ann, nobody] = [
      await stage.page('admin'),
      await stage.page('ann'),
      await stage.page('nobody'),
    ];
    expect(admin.row(vault, 'keys')).toMatchObject({ images: ['web:1'], strategy: 'Canary' });
    expect([[...ann.rows.keys()], ann.standing]).toEqual([
      [`${cluster.namespace}/web`],
      { access: 'granted', notes: [] },
    ]);

    const later = await stage.namespace('vault2');
    await later.apply(canary({}, {}, 'keys'));
    await label(vault, 'a', 'keys');
    await waitFor('both changes', () => admin.row(later, 'keys') && admin.row(vault, 'keys').labels.value);
    await later.delete('Rollout', 'keys');
    await waitFor('the deletion', () => !admin.row(later, 'keys'));
    await label(cluster, 'b');
    await waitFor("Ann's own change", () => ann.row(cluster).labels.value === 'b');
    expect(JSON.stringify(ann.events)).not.toMatch(/vault|keys/);
    expect(ann.events.filter(({ type, rows }) => type !== 'snapshot' && !rows?.length)).toEqual([]);
    expect(nobody.events.at(-1)).toEqual({
      type: 'snapshot',
      rows: [],
      standing: { access: 'forbidden', notes: [] },
    });

    // Other tests' Rollouts can fill a second page of the one list.
    const listed = stage.proxy.matching(
      ({ method, query }) => method === 'GET' && query.limit === '200' && !query.continue,
    );
    expect(listed.filter(({ path }) => path.endsWith('/rollouts'))).toHaveLength(1);

    await stage.grant('ann', [], cluster);
    await stage.grant('nobody', may('rollouts'), vault);
    await waitFor("Ann's rows to go", () => ann.rows.size === 0 && ann.standing.access === 'forbidden');
    await waitFor('a granted row', () => nobody.row(vault, 'keys') && nobody.standing.access === 'granted');
    await vault.delete('Rollout', 'keys');
    await waitFor('the last row to go', () => nobody.rows.size === 0);
    expect(nobody.standing.access).toBe('granted');
  },
  { controller: false },
);

staged(
  'what pods and ReplicaSets tell reaches only a viewer who may list them, and is read only for a viewer',
  async (cluster, stage) => {
    await cluster.deploy(canary({ steps: HALF_THEN_PAUSE }));
    await stage.grant('dashboard', DASHBOARD, cluster);
    await stage.grant('ops', may('rollouts', 'pods', 'replicasets'), cluster);
    await stage.grant('ann', may('rollouts'), cluster);
    await stage.serve('dashboard', cluster.namespace);
    const [ops, ann] = [await stage.page('ops'), await stage.page('ann')];
    expect(ann.row(cluster)).toMatchObject({ state: { label: 'Healthy' }, group: 'settled' });
    expect(ann.standing.notes).toEqual([`This dashboard shows only the namespace ${cluster.namespace}.`]);
    expect(stage.proxy.matching({ path: '/pods' })).toEqual([]);

    await cluster.setImage('web', 'nonexistent:2');
    await waitFor(
      "the pod's fault",
      () => ops.row(cluster).state.label === 'Stuck' && ops.row(cluster).traffic === 0,
    );
    expect(ops.row(cluster).cause).toMatch(
      /^Pod web-\S+: cannot pull image nonexistent:2 \(ImagePullBackOff\)/,
    );
    expect(ann.row(cluster).images).toEqual(['nonexistent:2']);
    expect(JSON.stringify(ann.events)).not.toMatch(/Pod web|ImagePull|"traffic"/);

    ops.leave();
    ann.leave();
    await sleep(1000);
    stage.proxy.reset();
    await sleep(7000);
    expect(stage.proxy.matching(request => isReview(request) || /pods|leases/.test(request.path))).toEqual(
      [],
    );
  },
);

staged(
  'a row needs attention by time alone, and a lapsed Lease is told only to a viewer who may list it',
  async (cluster, stage) => {
    const id = cluster.namespace;
    await stage.grant('dashboard', DASHBOARD);
    await stage.grant('ops', may('rollouts', 'leases'), cluster);
    await stage.grant('ann', may('rollouts'), cluster);
    await cluster.apply({
      ...{ apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' },
      metadata: { name: leaseNames(id).own, annotations: declaration('pod-1', { instanceId: id }) },
      spec: { holderIdentity: 'pod-1', renewTime: '2020-01-01T00:00:00.000000Z' },
    });
    await stage.serve('dashboard', cluster.namespace);
    const [ops, ann] = [await stage.page('ops'), await stage.page('ann')];
    expect([ann.rows.size, ann.standing.access]).toEqual([0, 'granted']);

    await cluster.apply({ ...canary(), metadata: { name: 'web', labels: { [INSTANCE_ID_LABEL]: id } } });
    await waitFor('the Lease', () =>
      ops.standing.notes.some(note => note.includes('controller seems to have stopped')),
    );
    expect(ops.row(cluster).cause).toMatch(/the controller seems to have stopped/);
    await waitFor('the grace to pass', () => ann.row(cluster)?.state.label === 'No controller');
    expect(ann.events.flatMap(({ rows = [] }) => rows.map(({ state }) => state.label))).toEqual([
      'Starting',
      'No controller',
    ]);
    expect(JSON.stringify(ann.events)).not.toContain('stopped');
  },
  { controller: false },
);

staged(
  'an outage leaves the rows in place as out of date, nothing new is shown without a review, and both heal',
  async (cluster, stage) => {
    await cluster.apply([canary(), canary({}, {}, 'old')]);
    // The other kinds are forbidden, which the fleet does without.
    await stage.grant('dashboard', watching('rollouts'), cluster);
    await stage.grant('ann', may('rollouts'), cluster);
    await stage.serve('dashboard', cluster.namespace);
    const ann = await stage.page('ann');
    expect([ann.rows.size, ann.standing.trouble]).toEqual([2, undefined]);

    const allowReviews = stage.proxy.refuse(isReview, 500);
    const allowLists = stage.proxy.refuse({ method: 'GET' }, 500);
    stage.proxy.cutWatches();
    await waitFor('the trouble', () =>
      ann.standing.trouble?.includes('does not answer, so what is shown may be out of date'),
    );
    expect([ann.rows.size, ann.standing.access]).toEqual([2, 'granted']);
    allowLists();
    await waitFor('the other trouble', () => ann.standing.trouble?.includes('nothing new is shown'));
    const stranger = await stage.page('stranger');
    expect([stranger.rows.size, stranger.standing.access]).toEqual([0, 'loading']);
    await label(cluster, 'unseen');
    await sleep(1000);
    expect([ann.rows.size, ann.row(cluster).labels]).toEqual([2, {}]);

    const resume = stage.proxy.holdWatches();
    await cluster.delete('Rollout', 'old');
    stage.proxy.cutWatches();
    resume();
    allowReviews();
    await waitFor(
      'it to heal',
      () => !ann.standing.trouble && ann.rows.size === 1 && ann.row(cluster).labels.value,
    );
    await waitFor("the stranger's answer", () => stranger.standing.access === 'forbidden');
    expect(JSON.stringify(stranger.events)).not.toContain(cluster.namespace);
  },
  { controller: false },
);

staged(
  "a kubeconfig's user who may not list across the cluster gets the namespaces that they may, and is told so",
  async (cluster, stage) => {
    const [side, vault] = [await stage.namespace('side'), await stage.namespace('vault')];
    for (const api of [cluster, side, vault]) await api.apply(canary());
    for (const account of ['ann', 'bob'])
      for (const api of [cluster, side]) await stage.grant(account, DASHBOARD, api);
    await stage.grant('bob', may('namespaces'));
    const shownTo = async account => {
      await stage.serve(account);
      const { rows, standing } = await stage.page(account);
      return { ids: [...rows.keys()].sort(), ...standing };
    };
    expect(await shownTo('ann')).toEqual({
      ...{ ids: [`${cluster.namespace}/web`], access: 'granted' },
      notes: [
        expect.stringContaining(`across the cluster, so it shows only the namespace ${cluster.namespace}.`),
      ],
    });
    expect(await shownTo('bob')).toEqual({
      ...{ ids: [`${side.namespace}/web`, `${cluster.namespace}/web`], access: 'granted' },
      notes: [expect.stringContaining(`only the namespaces ${side.namespace}, ${cluster.namespace}.`)],
    });
    expect(await shownTo('nobody')).toMatchObject({
      ids: [],
      access: 'forbidden',
      notes: [expect.stringContaining('start it with -n')],
    });
  },
  { controller: false },
);

staged(
  "a Rollout's follower hears of its ReplicaSets, runs and experiments, and of an experiment's runs",
  async (cluster, stage) => {
    const rollout = await cluster.apply(canary());
    await stage.grant('dashboard', DASHBOARD, cluster);
    const connection = await stage.account('dashboard', cluster.namespace);
    const fleet = new Fleet({ connection, log: stage.log, stopped: stage.stopping.signal });
    const heard = { web: 0, other: 0 };
    for (const name of Object.keys(heard))
      fleet.follow({ namespace: cluster.namespace, name }, () => heard[name]++, stage.stopping.signal);
    await waitFor('the Rollout', () => heard.web === 1);

    const child = async ({ apiVersion, kind, metadata: { name, uid } }, object) => {
      const ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
      const metadata = {
        name: `of-${name}`,
        labels: { 'rollouts-pod-template-hash': 'abc' },
        ownerReferences,
      };
      const before = heard.web;
      const made = await cluster.apply({ apiVersion: 'argoproj.io/v1alpha1', ...object, metadata });
      await waitFor(`the ${object.kind} of the ${kind}`, () => heard.web > before);
      return made;
    };
    const { selector, template } = rollout.spec;
    const run = { kind: 'AnalysisRun', spec: { metrics: [{ name: 'm', provider: {} }] } };
    await child(rollout, run);
    const experiment = await child(rollout, {
      kind: 'Experiment',
      spec: { templates: [{ name: 'a', selector, template }] },
    });
    await child(experiment, run);
    await child(rollout, {
      apiVersion: 'apps/v1',
      kind: 'ReplicaSet',
      spec: { replicas: 0, selector, template },
    });
    expect([heard.other, stage.logged]).toEqual([0, []]);
  },
  { controller: false },
);
