import { CONFIG_MAPS, DEPLOYMENTS, EXPERIMENTS, REPLICA_SETS } from '../../src/api/resources.js';
import { targetOfStored } from '../../src/simulation/api-server.js';
import { play } from './support/play.js';
import { at, HOUR, MINUTE, Release, ROUTED, SECOND, templateOf } from './support/release.js';

const SETTINGS = at(CONFIG_MAPS, 'settings');
const LISTED = { 'glidepath.dev/versioned-config': 'settings' };
const PAUSING = { canary: { steps: [{ setWeight: 25 }, { pause: {} }] } };

function mounting(name, image = 'web:1') {
  const { metadata, spec } = templateOf(image);
  return { metadata, spec: { ...spec, volumes: [{ name: 'config', configMap: { name } }] } };
}

class Configured extends Release {
  constructor(spec = {}, annotations = LISTED) {
    const metadata = { labels: { 'glidepath.dev/versioned': 'true', team: 'shop' }, annotations: { a: 'b' } };
    super(
      { strategy: PAUSING, template: mounting('settings'), ...spec },
      { objects: [{ resource: CONFIG_MAPS, name: 'settings', metadata, data: { colour: 'red' } }] },
    );
    this.annotate(annotations);
  }

  annotate(annotations) {
    this.server.update(this.target, { metadata: { annotations } });
    return this;
  }
  paint(colour) {
    this.server.update(SETTINGS, { data: { colour } });
    return this;
  }
  get copies() {
    return this.server.list(CONFIG_MAPS).filter(({ metadata }) => metadata.name !== 'settings');
  }
  copyOf = colour => this.copies.find(({ data }) => data.colour === colour);
  /** By what a pod that started now would read. */
  get colours() {
    const colourOf = ({ spec }) =>
      this.server.get(at(CONFIG_MAPS, spec.template.spec.volumes[0].configMap.name))?.data.colour;
    const running = this.replicaSets.filter(set => set.spec.replicas > 0);
    return Object.fromEntries(running.map(set => [colourOf(set), set.spec.replicas]));
  }
}

const running = (spec?, annotations?) => new Configured(spec, annotations).run();

test('an edit of a versioned ConfigMap takes the steps, and an abort returns to pods with the old config', () => {
  const release = running().paint('blue').run();
  expect([release.status.phase, release.colours]).toEqual(['Paused', { red: 3, blue: 1 }]);
  expect(release.abort().run().colours).toEqual({ red: 4 });
  release.retry().run().promote().run();
  expect([release.status.phase, release.colours]).toEqual(['Healthy', { blue: 4 }]);
});

test("a copy is immutable and the Rollout's own, and has none of its source's labels or annotations", () => {
  const release = running();
  const [{ immutable, metadata }] = release.copies;
  expect(immutable).toBe(true);
  // The name is in the pods' hash, so another would restart them on an upgrade.
  expect(metadata.name).toBe('web-settings-4171584812');
  expect(metadata.labels).toEqual({ 'glidepath.dev/versioned': 'copy' });
  expect(Object.keys(metadata.annotations)).toEqual(['glidepath.dev/copy-of']);
  expect(metadata.ownerReferences[0].uid).toBe(release.rollout.metadata.uid);
  expect(release.rollout.spec.template).toEqual(mounting('settings'));
});

test("an edit of a versioned ConfigMap's labels or annotations causes no request", () => {
  const release = running();
  const before = release.sent.length;
  release.server.update(SETTINGS, { metadata: { labels: { chart: '2' }, annotations: { a: 'c' } } });
  expect(release.run(HOUR).sent).toHaveLength(before);
});

test.each([
  [
    'config',
    release =>
      release
        .paint('blue')
        .run(5 * SECOND)
        .edit({ template: mounting('settings', 'web:2') }),
  ],
  [
    'image',
    release =>
      release
        .edit({ template: mounting('settings', 'web:2') })
        .run(5 * SECOND)
        .paint('blue'),
  ],
])('a sync that writes the %s first starts no pod with only half of it', (_, sync) => {
  const release = sync(running()).run();
  const mixes = release.server.history
    .filter(({ resource, object }) => resource === REPLICA_SETS && object.spec.replicas > 0)
    .map(({ object }) => object.metadata.name);
  expect(new Set(mixes).size).toBe(2);
  expect([release.sizes, release.colours]).toEqual([
    { 'web:1': 3, 'web:2': 1 },
    { red: 3, blue: 1 },
  ]);
});

test("a new image gets the config of its own sync, though the ConfigMaps' watch is silent", () => {
  const release = running();
  release.cluster.controller.cache.silence('ConfigMap');
  release
    .paint('blue')
    .edit({ template: mounting('settings', 'web:2') })
    .run();
  expect(release.colours).toEqual({ red: 3, blue: 1 });
});

test('going back to the stable config is a rollback, with no step and no wait for the sync', () => {
  const release = running()
    .paint('blue')
    .run()
    .paint('red')
    .run(8 * SECOND);
  expect([release.status.phase, release.colours]).toEqual(['Healthy', { red: 4 }]);
});

test('opting in to versioned config is one ordinary update, and so is leaving', () => {
  const release = running({ revisionHistoryLimit: 0 }, {});
  expect(release.annotate(LISTED).run().status.phase).toBe('Paused');
  expect(release.promote().run().copies).toHaveLength(1);
  release.annotate({ 'glidepath.dev/versioned-config': null });
  expect(release.run().status.phase).toBe('Paused');
  expect([release.promote().run().status.phase, release.copies]).toEqual(['Healthy', []]);
});

test('opting in starts an update even where Argo Rollouts made the ReplicaSet', () => {
  const release = running({}, {});
  const annotations = { 'glidepath.dev/template-hash': null };
  release.server.update(targetOfStored(REPLICA_SETS, release.replicaSets[0]), { metadata: { annotations } });
  expect(release.annotate(LISTED).run().status.phase).toBe('Paused');
});

test('a copy goes with the last revision that uses it', () => {
  const release = running({ revisionHistoryLimit: 1, strategy: { canary: {} } });
  for (const colour of ['blue', 'green', 'black']) release.paint(colour).run();
  expect(release.copies.map(({ data }) => data.colour)).toEqual(['green', 'black']);
});

test('a copy outlasts its revision for as long as an Experiment uses it', () => {
  const steps = [{ experiment: { templates: [{ name: 'new', specRef: 'canary' }] } }];
  const release = running({ revisionHistoryLimit: 0, strategy: { canary: { steps } } })
    .paint('blue')
    .run();
  const [experiment] = release.server.list(EXPERIMENTS);
  const { name } = experiment.spec.templates[0].template.spec.volumes[0].configMap;
  expect(name).toBe(release.copyOf('blue').metadata.name);
  release.refuse(({ verb, target }) => verb === 'delete' && target.resource === EXPERIMENTS);
  expect(release.paint('red').run(HOUR).copyOf('blue')).toBeDefined();
});

test.each([
  ['is deleted', release => release.server.delete(SETTINGS)],
  [
    'loses its label',
    release => release.server.update(SETTINGS, { metadata: { labels: { 'glidepath.dev/versioned': null } } }),
  ],
])('a Rollout whose versioned ConfigMap %s is InvalidSpec, and still scales and aborts', (_, mistake) => {
  const release = running({ strategy: { canary: { ...PAUSING.canary, ...ROUTED } } })
    .paint('blue')
    .run();
  mistake(release);
  expect(release.run().status.message).toContain(
    'ConfigMap "settings" is not found, or lacks the label glidepath.dev/versioned: "true"',
  );
  expect(release.scale(8).run().colours).toEqual({ red: 8, blue: 2 });
  expect(release.abort().run(2 * MINUTE).colours).toEqual({ red: 8 });
});

test('without the right to watch ConfigMaps, status names the chart value that grants it', () => {
  const release = new Configured();
  release.run(0).cluster.controller.cache.refuse('ConfigMap', { code: 403, message: 'no', isOutage: false });
  expect(release.run().status.message).toContain('versionedConfig.enabled=true');
});

test('a deleted copy comes back while its source has the same content, and is reported once it has not', () => {
  const release = running();
  const target = targetOfStored(CONFIG_MAPS, release.copyOf('red'));
  release.server.delete(target);
  expect(release.run().colours).toEqual({ red: 4 });
  release.paint('blue').run().server.delete(target);
  expect(release.run().status.message).toContain(
    `revision 1 can start no pod: ConfigMap ${target.name} is missing`,
  );
  expect(release.paint('red').run().colours).toEqual({ red: 4 });
  expect(release.status.message).toBeUndefined();
});

test.each([
  ['its owner', { ownerReferences: null }],
  ['its label', { labels: { 'glidepath.dev/versioned': null } }],
])('a copy that has lost %s is taken up again', (_, metadata) => {
  const release = running();
  const { labels, ownerReferences, uid } = release.copyOf('red').metadata;
  release.server.update(targetOfStored(CONFIG_MAPS, release.copyOf('red')), { metadata });
  expect(release.run().copyOf('red').metadata).toMatchObject({ labels, ownerReferences, uid });
});

test("a stranger's ConfigMap with the name of a copy is never mounted, and status says what is in the way", () => {
  const { name } = running().paint('blue').run().copyOf('blue').metadata;
  const release = running();
  release.server.create(at(CONFIG_MAPS, name), { data: { colour: 'other' } });
  release.paint('blue').run();
  expect([release.status.phase, release.colours]).toEqual(['Progressing', { red: 4 }]);
  expect(release.status.message).toContain(`"${name}" already exists`);
});

test('a template that names a copy, as after an undo, keeps that config without the source', () => {
  const release = running({ revisionHistoryLimit: 1, strategy: { canary: {} } })
    .paint('blue')
    .run();
  const { name } = release.copyOf('red').metadata;
  release.edit({ template: mounting(name) }).server.delete(SETTINGS);
  expect([release.run().status.phase, release.colours, release.replicaSets.length]).toEqual([
    'Healthy',
    { red: 4 },
    2,
  ]);
  for (const image of ['web:2', 'web:3']) release.edit({ template: mounting(name, image) }).run();
  expect([release.status.phase, release.colours]).toEqual(['Healthy', { red: 4 }]);
});

describe('a Deployment that a Rollout with versioned config has replaced', () => {
  const deployment = at(DEPLOYMENTS, 'web');
  function replaced() {
    const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web', scaleDown: 'onsuccess' };
    const release = new Configured({ workloadRef, template: undefined });
    const spec = { replicas: 4, selector: { matchLabels: { app: 'web' } }, template: mounting('settings') };
    release.server.create(deployment, { spec });
    return release.run();
  }
  function sizeAfterDeletion(release) {
    expect(release.server.get(deployment).spec.replicas).toBe(0);
    release.server.delete(release.target);
    return release.run().server.get(deployment).spec.replicas;
  }

  test('gets its pods back when the Rollout goes', () => {
    expect(sizeAfterDeletion(replaced())).toBe(4);
  });

  test('stays down if its ConfigMap holds an edit that never became stable', () => {
    expect(sizeAfterDeletion(replaced().paint('blue').run().abort().run())).toBe(0);
  });
});

test.each([
  [' settings ,\n', 'Healthy'],
  ['settings;other', 'Degraded'],
  ['Settings', 'Degraded'],
])('a Rollout that lists its ConfigMaps as %j is %s', (list, phase) => {
  expect(running({}, { 'glidepath.dev/versioned-config': list }).status.phase).toBe(phase);
});

test('a config update ends the same, whichever of its requests the controller crashes after', () => {
  const strategy = { canary: { ...ROUTED, steps: [{ setWeight: 50 }], scaleDownDelaySeconds: 0 } };
  const spec = { replicas: 2, revisionHistoryLimit: 0, strategy };
  const opening = [
    ['listConfig', 'settings,flags'],
    ['run', 30],
    ['setConfig', 'blue'],
  ];
  const played = (...moves) => play({ spec, features: ['config'], moves: [...opening, ...moves] });
  const endOf = ({ status, sizes, server }) => ({
    phase: status.phase,
    stable: status.stableRS,
    sizes,
    configs: server.list(CONFIG_MAPS).map(({ metadata, data }) => `${metadata.name} ${data.colour}`),
  });
  const calm = played();
  expect(endOf(calm)).toMatchObject({ phase: 'Healthy', sizes: { 'web:1': 2 } });
  expect(endOf(calm).configs.slice(2)).toEqual([
    expect.stringMatching(/^web-flags-\w+ red$/),
    expect.stringMatching(/^web-settings-\w+ blue$/),
  ]);

  const update = calm.sent.filter(({ at }) => at >= calm.sent[0].at + 30 * SECOND);
  expect(update.map(({ action }) => action.rule)).toEqual(
    expect.arrayContaining(['copy-config', 'prune-config-copy']),
  );
  for (let requests = 1; requests <= update.length; requests++)
    expect(endOf(played(['proceed', requests, 'lost-reply'], ['crash', 0]))).toEqual(endOf(calm));
});
