import { REPLICA_SETS, ROLLOUTS, SERVICES } from '../../../src/api/resources.js';
import { SimulatedCluster, startsIn } from '../../../src/simulation/cluster.js';
import { copy } from '../../../src/simulation/json.js';
import { site } from './fixtures/site.js';

const MINUTE = 60_000;

const templateOf = (app, image) => ({
  metadata: { labels: { app } },
  // Neither the first port nor the one named http is the one that the Services lead to.
  spec: {
    containers: [
      { name: 'app', image, ports: [{ name: 'http', containerPort: 9100 }, { containerPort: 8080 }] },
    ],
  },
});

/** The whole controller on an in-memory cluster that holds one router's fixture. */
export class Shop {
  cluster = new SimulatedCluster({ startAt: Date.UTC(2030, 0, 1), startUp: startsIn(1000) });
  server = this.cluster.server;
  writes = [];
  fixture;
  /** The routing objects as their owner wrote them. */
  objects;
  routeNamespace;

  constructor(fixture, { entries = site(), namespace = 'shop', edit = objects => objects } = {}) {
    this.fixture = fixture;
    this.routeNamespace = namespace;
    this.cluster.controller.onSent = ({ action }) =>
      ['get', 'list'].includes(action.verb) || this.writes.push(action);
    this.objects = copy(fixture.objects(entries));
    const live = copy(this.objects);
    edit(live);
    for (const object of live) this.create(object, namespace);
    this.run();
  }

  create = ({ resource, name, ...body }, namespace = 'shop') =>
    this.server.create({ resource, namespace, name }, copy(body));
  target = id => {
    const [name, namespace = 'shop'] = id.split('.');
    return { resource: ROLLOUTS, namespace, name };
  };
  status = (id = 'web') => this.server.get(this.target(id)).status;

  /** `id` is `name` or `name.namespace`. The Rollout has the Services of `app`. */
  deploy(id, canary = {}, app = id.split('.')[0]) {
    const { namespace, name } = this.target(id);
    const ports = [{ port: 80, targetPort: 8080 }];
    const services = [app, `${app}-stable`, `${app}-canary`].map(name => ({
      resource: SERVICES,
      name,
      spec: { selector: { app }, ports },
    }));
    for (const object of [...services, ...(this.fixture.beside?.(app) ?? [])])
      if (!this.server.get({ ...object, namespace })) this.create(object, namespace);

    const added = (canary.steps ?? []).flatMap(step => step.setHeaderRoute ?? step.setMirrorRoute ?? []);
    const strategy = {
      canary: {
        ...(this.fixture.services?.() ?? { stableService: `${app}-stable`, canaryService: `${app}-canary` }),
        ...canary,
        trafficRouting: {
          ...(canary.trafficRouting ?? this.fixture.routing(app)),
          managedRoutes: added.map(({ name }) => ({ name })),
        },
      },
    };
    const spec = {
      replicas: 4,
      selector: { matchLabels: { app } },
      template: templateOf(app, `${id}:1`),
      strategy,
    };
    this.create({ resource: ROLLOUTS, name, spec }, namespace);
    return this.run();
  }

  /** Long enough for a load balancer's targets to register, and for old pods to go. */
  run() {
    this.cluster.run(4 * MINUTE);
    return this;
  }
  each(ids, act) {
    for (const id of ids.length > 0 ? ids : ['web']) act(this.target(id), id);
    return this.run();
  }
  update = (...ids) =>
    this.each(ids, (target, id) => {
      const { app } = this.server.get(target).spec.selector.matchLabels;
      this.server.update(target, { spec: { template: templateOf(app, `${id}:2`) } });
    });
  promote = (...ids) =>
    this.each(ids, target => this.server.update(target, { status: { pauseConditions: null } }));
  abort = (...ids) => this.each(ids, target => this.server.update(target, { status: { abort: true } }));
  delete = (...ids) => this.each(ids, target => this.server.delete(target));

  routeTarget = ({ resource, name }) => ({ resource, name, namespace: this.routeNamespace });

  /** A person's `kubectl edit`, which begins from the live objects. */
  edit(change) {
    const live = this.objects.map(object => ({
      ...object,
      spec: copy(this.server.get(this.routeTarget(object)).spec),
    }));
    change(live);
    for (const object of live) this.server.update(this.routeTarget(object), { spec: object.spec });
    return this.run();
  }

  /** The owner's objects as they are now, without what the fixture says must stay behind. */
  get routes() {
    return this.objects.map(object => {
      const { metadata, spec } = this.server.get(this.routeTarget(object));
      const annotations = Object.entries(metadata.annotations ?? {}).filter(
        ([key]) => !this.fixture.staysBehind?.includes(key),
      );
      return { spec, marks: { ...Object.fromEntries(annotations), ...metadata.labels } };
    });
  }
  get asWritten() {
    return this.objects.map(({ metadata, spec }) => ({ spec, marks: metadata?.annotations ?? {} }));
  }

  /** The image of the pods that a backend reaches, or the name of a Service that is no Rollout's. */
  reached({ namespace, service: name, subset, port }) {
    const { spec } = this.server.get({ resource: SERVICES, namespace, name }) ?? {};
    if (!spec) return name;
    const used =
      port === undefined && spec.ports.length === 1
        ? spec.ports[0]
        : spec.ports.find(other => other.port === port);
    if (used?.targetPort !== 8080) return `${name} on a wrong port`;
    const selector = Object.entries({ ...spec.selector, ...subset });
    const sets = this.server
      .list(REPLICA_SETS)
      .filter(({ metadata, spec }) => metadata.namespace === namespace && spec.replicas > 0)
      .filter(({ metadata }) => selector.every(([key, value]) => metadata.labels[key] === value));
    const names = sets.map(({ metadata, spec }) =>
      metadata.ownerReferences[0].kind === 'Experiment'
        ? 'experiment'
        : spec.template.spec.containers[0].image,
    );
    return names.sort().join(' and ') || `${name} with no pods`;
  }

  /** Where a request goes, in percent, and what else happens to it. */
  send(url, headers = {}, more = {}) {
    const { pathname: path, searchParams } = new URL(url, 'http://shop.example');
    const request = { path, query: Object.fromEntries(searchParams), headers, method: 'GET', ...more };
    const {
      to,
      treatment,
      mirrors = [],
    } = this.fixture.send(resource => copy(this.server.list(resource)), request);
    const total = to.reduce((sum, { weight }) => sum + weight, 0);
    const shares = {};
    for (const backend of to.filter(({ weight }) => weight > 0))
      shares[this.reached(backend)] = (shares[this.reached(backend)] ?? 0) + (100 * backend.weight) / total;
    return { to: rounded(shares), treatment, mirrors: mirrors.map(backend => this.reached(backend)) };
  }

  podsOf = image =>
    this.server.list(REPLICA_SETS).find(({ spec }) => spec.template.spec.containers[0].image === image)?.spec
      .replicas;

  /** The writes of a while in which nobody does anything. */
  idleWrites() {
    this.writes = [];
    this.run();
    return this.writes;
  }
}

export const rounded = shares =>
  Object.fromEntries(Object.entries(shares).map(([name, share]) => [name, Number(share.toFixed(3))]));
