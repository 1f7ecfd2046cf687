import { SERVICES } from '../../../src/api/resources.js';
import { copy } from '../../../src/simulation/json.js';
import { ROUTERS } from '../../../src/routers/index.js';
import { FIXTURES } from '../../unit/routers/fixtures/index.js';
import { sides, site } from '../../unit/routers/fixtures/site.js';
import { Shop } from '../../unit/routers/shop.js';
import { MINUTE } from '../support/release.js';

export const APPS = ['web', 'api'];
export const STAGING = 'web.staging';

/** By name, each router's fixture from the suite that all routers pass, so that a new router is played here too. */
export const WAYS = Object.fromEntries(
  ROUTERS.flatMap(({ field, features }) =>
    Object.entries(FIXTURES[field]).map(([name, fixture]) => [name, { fixture, features }]),
  ),
);

/** With `weights.api`, one list holds both Rollouts' Services. Otherwise each has its paths.
 * With `overlaps`, a query takes some of the requests for one's path to the other. */
function entriesFor({ weights: { web = 100, api, legacy } = {}, isQualified, overlaps }) {
  const namespace = isQualified ? 'shop' : undefined;
  const list = [
    ...sides('web', web, namespace),
    ...(api ? sides('api', api, namespace) : []),
    ...(legacy ? [{ service: 'legacy', weight: legacy }] : []),
  ];
  return site(list)
    .filter(({ name }) => !api || name !== 'api')
    .map(entry => (overlaps && entry.query ? { ...entry, app: 'api', to: sides('api') } : entry));
}

/** Several Rollouts behind one route, whose owner knows what it should say. */
export class SharedRoute extends Shop {
  sent = [];
  /** The pauses that someone has promoted, and that have not ended yet. */
  promoted = new Set();
  /** The version of each routing object after its owner's last edit, by uid. */
  editedAt = new Map();
  /** What the route says of each entry's requests, beside where they go. */
  treatments;

  /** `watch` is given the scene for each new controller. */
  constructor(history, watch) {
    const entries = entriesFor(history);
    super(WAYS[history.way].fixture, { entries });
    Object.assign(this, { history, watch, entries: copy(entries) });
    for (const id of APPS) this.add(id);
    this.run(4 * MINUTE).watch(this);
  }

  get controller() {
    return this.cluster.controller;
  }
  get isOneList() {
    return this.history.weights?.api !== undefined;
  }
  /** For the end of a transcript. */
  get ending() {
    const messages = APPS.map(id => [id, this.rollout(id)?.status?.message]);
    return { ...Object.fromEntries(messages), routes: this.routes };
  }
  rollout = id => this.server.get(this.target(id));
  servicesOf = app =>
    [app, `${app}-stable`, `${app}-canary`].map(name => ({ resource: SERVICES, namespace: 'shop', name }));

  /** Time passes only when a move says so. */
  run(ms = 0) {
    if (ms > 0) this.cluster.run(ms);
    return this;
  }

  /** A new process becomes the leader. */
  lead() {
    this.cluster.restartController();
    this.watch(this);
  }

  add(id) {
    const { fixture, history } = this;
    const [app] = id.split('.');
    const trafficRouting =
      id === STAGING
        ? fixture.elsewhere('shop', app)
        : this.isOneList
          ? fixture.routing('web', app)
          : undefined;
    this.deploy(id, { ...history.canaries[app], trafficRouting });
    // One that is made again comes from the same chart as the Services that it finds.
    const { chart } = this.server.get({ ...this.servicesOf(app)[0], namespace: this.target(id).namespace })
      .spec.selector;
    if (chart)
      this.server.update(this.target(id), { spec: { template: { metadata: { labels: { chart } } } } });
  }

  /** The owner changes the entries. `inPlace` makes the same change to a live spec; without it, all is applied again. */
  rewrite(change, inPlace?) {
    const before = this.objects;
    change(this.entries);
    this.objects = copy(this.fixture.objects(this.entries));
    for (const object of this.objects) {
      const target = this.routeTarget(object);
      const live = this.server.get(target);
      if (!live) this.create(object);
      else {
        const spec = copy(inPlace ? live.spec : object.spec);
        inPlace?.(
          spec,
          before.find(({ name, resource }) => name === object.name && resource.kind === object.resource.kind)
            .spec,
          object.spec,
        );
        this.server.update(target, { spec });
        this.editedAt.set(live.metadata.uid, Number(this.server.get(target).metadata.resourceVersion));
      }
    }
  }
}
