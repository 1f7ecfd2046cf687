import { Catalog } from '../../src/api/catalog.js';
import { Rollouts } from '../../src/api/kinds/rollout.js';
import { digestOf } from '../../src/api/kinds/versioned-config.js';
import { CONFIG_MAPS } from '../../src/api/resources.js';
import { spansOf } from '../../src/cli/common/terminal.js';
import { attemptLines } from '../../src/cli/history/print.js';
import { parseManifests } from '../../src/cli/manifests/parse.js';
import { releaseLines } from '../../src/cli/simulate/chart.js';
import { followRollout } from '../../src/cli/view/follow.js';
import { answering } from '../../src/client/ask.js';
import { readConfigSight } from '../../src/client/config-sight.js';
import { Reader } from '../../src/client/reading.js';
import { findRevisions, sendRollback } from '../../src/client/rollback.js';
import { configRemarks } from '../../src/inspect/commands/config.js';
import { rollback, undo } from '../../src/inspect/commands/go-back.js';
import { promote } from '../../src/inspect/commands/promote.js';
import { lint } from '../../src/inspect/lint/index.js';
import { look, startFollowing } from '../../src/inspect/outcome.js';
import { affectedRollouts } from '../../src/inspect/plan/affected.js';
import { forecast } from '../../src/inspect/plan/forecast.js';
import { rollbackPreview } from '../../src/inspect/preview/preview.js';
import { standingToken } from '../../src/inspect/preview/standing.js';
import { revisionIn } from '../../src/reconcile/history/entries.js';
import { playRelease } from '../../src/simulation/release/play.js';
import { Desk } from './support/desk.js';
import { explained } from './support/explained.js';
import { at, Release, SECOND, templateOf } from './support/release.js';
import { screenOf } from './support/screen.js';

const SETTINGS = at(CONFIG_MAPS, 'settings');
const LISTED = { 'glidepath.dev/versioned-config': 'settings' };
const labels = { 'glidepath.dev/versioned': 'true' };
const DATA = { colour: 'red', DB_PASSWORD: 'hunter2' };
const SIGNATURE = { id: 'a', at: '2030-01-01T00:00:00Z' };
const strategy = { canary: { steps: [{ setWeight: 25 }, { pause: {} }] } };

function mounting(name, image = 'web:1') {
  const { metadata, spec } = templateOf(image);
  return { metadata, spec: { ...spec, volumes: [{ name: 'config', configMap: { name } }] } };
}

function running(annotations: object = LISTED) {
  const objects = [{ resource: CONFIG_MAPS, name: 'settings', metadata: { labels }, data: DATA }];
  const release = new Release({ strategy, template: mounting('settings') }, { objects });
  release.server.update(release.target, { metadata: { annotations } });
  return release.run();
}

function configure(release, data) {
  release.server.update(SETTINGS, { data });
  return release;
}
const releasedBlue = () => configure(running(), { colour: 'blue' }).run().promote().run();
const rolloutIn = release => Rollouts.decode(release.rollout).right;
const mounted = ({ spec }) => spec.template.spec.volumes[0].configMap.name;
const textOf = lines =>
  lines
    .flatMap(line => spansOf(line).map(span => span.text))
    .join(' ')
    .replace(/\s+/g, ' ');

/** Nothing moves while this user reads, and no dry run is theirs to make. */
function connect(release, mayReadConfig = true) {
  const desk = new Desk(release);
  desk.hasController = false;
  desk.onCall = ({ path, query }) => {
    if (query?.dryRun) return { code: 404, message: 'not found' };
    return !mayReadConfig && path.includes('/configmaps') && { code: 403, message: 'forbidden' };
  };
  return desk.viewer.connection;
}
const find = (release, mayReadConfig?) => findRevisions(connect(release, mayReadConfig), rolloutIn(release));

describe('going back', () => {
  test.each([true, false])(
    'a rollback of a config-only release names the old copy and skips the steps (may read ConfigMaps: %s)',
    async mayRead => {
      const release = releasedBlue();
      const found = await find(release, mayRead);
      const way = rollback(found, SIGNATURE).right;
      expect([way.from.revision, way.to.revision]).toEqual([2, 1]);
      expect(rollbackPreview(found).warnings.join()).toContain(
        'edits of it do nothing until the template names it',
      );
      await sendRollback(connect(release), found, way, SIGNATURE);
      release.run();
      expect([release.status.phase, release.status.stableRS]).toEqual(['Healthy', way.to.hash]);
      expect(release.server.get(at(CONFIG_MAPS, mounted(release.rollout))).data.colour).toBe('red');
      expect(explained(release).notes.join()).toContain('so edits of ConfigMap "settings" do nothing');
    },
  );

  test('an undo of an image names the ConfigMap itself, whose content is the same', async () => {
    const release = running()
      .edit({ template: mounting('settings', 'web:2') })
      .run()
      .promote()
      .run();
    const found = await find(release);
    const { edit, to } = undo(found).right;
    await connect(release).patch(edit);
    expect([mounted(release.rollout), release.run().status.currentPodHash]).toEqual(['settings', to.hash]);
    expect(configRemarks(to, found.rollout, found.source.configs)).toEqual([]);
  });

  test('undo and rollback refuse a revision whose copy of a ConfigMap is gone', async () => {
    const release = releasedBlue();
    release.server.delete(at(CONFIG_MAPS, mounted(release.replicaSets.find(set => set.spec.replicas === 0))));
    const found = await find(release);
    for (const refusal of [undo(found).left, rollback(found, SIGNATURE).left, rollbackPreview(found).refusal])
      expect(refusal).toMatch(/evision 1 could start no pod: its ConfigMap web-settings-\w+ is gone/);
  });

  test('a revision from before its ConfigMap was versioned is not passed off as restored', async () => {
    const release = running({});
    release.server.update(release.target, { metadata: { annotations: LISTED } });
    const found = await find(release.run().promote().run());
    for (const refusal of [undo(found).left, rollback(found, SIGNATURE).left])
      expect(refusal).toContain('revision 1 is from before ConfigMap settings was versioned');
    const later = await find(release.edit({ template: mounting('settings', 'web:2') }).run());
    expect(configRemarks(undo(later, 1).right.to, later.rollout, later.source.configs).join()).toContain(
      'released with the present config',
    );
  });
});

test('a full promotion waits for an edit of a ConfigMap that the controller has yet to see', async () => {
  const release = running();
  const planned = async () =>
    promote('full').plan(await new Reader(connect(release), undefined).seen(rolloutIn(release)));
  expect(await planned()).toMatchObject({ passedOver: expect.stringContaining('is stable') });
  configure(release, { colour: 'blue' });
  expect(await planned()).toBe('unseen');
  release.run();
  expect(await planned()).toMatchObject({ patches: [{ subresource: 'status' }] });
});

test("a saved explanation has neither a ConfigMap's digest nor a name that is made from it", () => {
  const release = configure(releasedBlue(), { colour: 'green' }).run();
  const { snapshot } = explained(release);
  const configMaps = release.server.list(CONFIG_MAPS);
  expect(configMaps).toHaveLength(4);
  for (const configMap of configMaps) {
    expect(snapshot).not.toContain(digestOf(configMap));
    expect(snapshot.includes(configMap.metadata.name)).toBe(configMap.metadata.name === 'settings');
  }
});

describe('status', () => {
  const sightOf = async release => ({
    rollout: rolloutIn(release),
    config: await readConfigSight(connect(release), rolloutIn(release)),
  });

  test("an edit of a ConfigMap that the controller has yet to see is not the last revision's Healthy", async () => {
    const release = running();
    const once = mayRead => followRollout(connect(release, mayRead), rolloutIn(release), { watch: false });
    expect([(await once(true)).outcome, (await once(false)).outcome]).toEqual(['Healthy', 'Healthy']);
    configure(release, { colour: 'blue' });
    expect(await once(true)).toMatchObject({
      outcome: 'Progressing',
      revision: undefined,
      message: 'waiting for the edit of ConfigMap settings to be observed',
    });
  });

  test('a config-only update is followed to its end, unless a newer config takes its place', async () => {
    for (const [edit, outcome] of [
      [{}, 'Healthy'],
      [{ colour: 'green' }, 'Superseded'],
    ] as const) {
      const release = configure(running(), { colour: 'blue' });
      const { followed } = look(startFollowing(rolloutIn(release)), await sightOf(release));
      configure(release, edit).run().promote().run();
      expect(look(followed, await sightOf(release)).report.outcome).toBe(outcome);
    }
  });
});

describe('plan', () => {
  const documentOf = ({ apiVersion, kind }, name, body) => ({
    apiVersion,
    kind,
    name,
    object: { apiVersion, kind, ...body },
  });
  const configOf = data => documentOf(CONFIG_MAPS, 'settings', { metadata: { labels }, data });
  function planned(release, document, mayReadConfig?) {
    const documents = new Catalog([document]);
    const application = { answers: new Map(), documents, namespace: 'shop', now: release.cluster.now };
    return answering(
      connect(release, mayReadConfig),
      application.answers,
      () => forecast(application, affectedRollouts(application, document)[0]).right,
    );
  }

  test('a plan of a ConfigMap alone tells of the update and of the keys, and shows no value or copy', async () => {
    const result = await planned(running(), configOf({ DB_PASSWORD: 'hunter3', size: 'large' }));
    expect(result.effects).toMatchObject([{ kind: 'new-revision' }]);
    expect(result.effects[0].details).toContain('ConfigMap settings has other content');
    expect(result.changes.map(({ field, change }) => `${field} ${change}`)).toEqual([
      'data.colour removed',
      'data.DB_PASSWORD changed',
      'data.size added',
    ]);
    expect(JSON.stringify([result.effects, result.changes])).not.toMatch(/hunter|large|web-settings/);
  });

  test('a plan knows an unchanged ConfigMap, a return to the stable config, and a value that is no text', async () => {
    const kinds = async (release, data) =>
      (await planned(release, configOf(data))).effects.map(({ kind }) => kind);
    expect(await kinds(running(), DATA)).toEqual([]);
    expect(await kinds(configure(running(), { colour: 'blue' }).run(), DATA)).toEqual(['rollback']);
    expect(await kinds(running(), { port: 80 })).toEqual(['refused']);
  });

  test('a plan serves a user who may not read ConfigMaps', async () => {
    const release = running();
    const rolloutOf = image =>
      documentOf(release.target.resource, 'web', {
        spec: { ...release.rollout.spec, template: mounting('settings', image) },
      });
    const kinds = async document => (await planned(release, document, false)).effects.map(({ kind }) => kind);
    expect(await kinds(rolloutOf('web:1'))).toEqual([]);
    expect(await kinds(rolloutOf('web:2'))).toEqual(['new-revision']);
    expect(await kinds(configOf(DATA))).toEqual([]);
    expect(await kinds(configOf({ colour: 'blue' }))).toEqual(['new-revision']);
  });
});

test("a snapshot keeps none of a ConfigMap's keys or values, and replays alike all through a config-only release", () => {
  const release = running();
  for (const move of [
    () => release,
    () => configure(release, { colour: 'blue' }),
    () => release.run(SECOND),
    () => release.run(),
    () => release.abort().run(),
    () => release.server.delete(SETTINGS),
    () => release.run(),
  ]) {
    move();
    expect(explained(release).snapshot).not.toMatch(/hunter2|DB_PASSWORD|colour|blue"/);
  }
});

test("the dashboard shows a config-only release's keys, masked, or only its copies to one who may not read them", () => {
  const release = configure(running(), { colour: 'blue', DB_PASSWORD: 'hunter3' }).run();
  expect(screenOf(release).comparison.value.changes).toEqual([
    { field: 'ConfigMap settings: colour', before: 'red', after: 'blue' },
    { field: 'ConfigMap settings: DB_PASSWORD', before: '*****', after: '*****' },
  ]);
  const blind = screenOf(release, plural => ['leases', 'configmaps'].includes(plural));
  expect(blind.comparison.value.changes).toMatchObject([{ field: 'ConfigMap settings (its copy)' }]);
  expect(blind.timeline).toEqual(screenOf(release).timeline);
});

test('the dashboard shows the changed lines of a YAML file with their names, and hides its credentials', () => {
  const file = (timeout, password) => ({
    'app.yaml': `db:\n  timeout: ${timeout}\n  password: ${password}\n`,
  });
  const release = configure(running(), file('30s', 'hunter2')).run().promote().run();
  const { changes } = screenOf(configure(release, file('5s', 'hunter3')).run()).comparison.value;
  expect(changes).toEqual([
    { field: 'ConfigMap settings: app.yaml', before: 'timeout: 30s', after: 'timeout: 5s' },
  ]);
});

test('an abort from a page that was drawn before an edit of config leaves that edit alone', async () => {
  const release = configure(running(), { colour: 'blue' }).run();
  const [desk, seen] = [new Desk(release), standingToken(rolloutIn(release))];
  // The edit comes after the Rollout is read, and before the controller has had its turn.
  desk.afterCall = () => {
    desk.afterCall = () => undefined;
    configure(release, { colour: 'green' });
  };
  expect(await desk.post('/shop/web/commands', { command: 'abort', seen })).toMatchObject({
    result: 'stale',
  });
  expect(desk.writes).toEqual([]);
});

test('the history tells a config-only release from a change to the pod template', async () => {
  const [now, replaces] = (await find(releasedBlue())).revisions.map(revisionIn);
  const text = textOf(attemptLines([{ ...now, replaces, outcome: 'Succeeded' }]));
  expect(text).toMatch(/web:1, as in revision 1 Config.* ConfigMap settings changed/);
});

describe('files', () => {
  const configMap = (name, more = {}) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, labels },
    ...more,
  });
  function read(others, used = 'settings', listed = 'settings') {
    const rollout = {
      apiVersion: 'argoproj.io/v1alpha1',
      kind: 'Rollout',
      metadata: { name: 'web', annotations: { 'glidepath.dev/versioned-config': listed } },
      spec: { selector: { matchLabels: { app: 'web' } }, template: mounting(used), strategy },
    };
    return parseManifests(
      Buffer.from([rollout, ...others].map(each => JSON.stringify(each)).join('\n---\n')),
      'a.yaml',
    );
  }
  const HASHED = 'settings-7g2k9hbd4m';

  test.each([
    ['nothing about a labelled ConfigMap', read([configMap('settings')]), /^$/],
    [
      'of a missing ConfigMap',
      read([]),
      /^warning .*not in these files.*with the label glidepath.dev\/versioned/,
    ],
    [
      'of a missing label',
      read([configMap('', { metadata: { name: 'settings' } })]),
      /^error .*add the label/,
    ],
    ['of a ConfigMap that is not used', read([configMap('settings')], 'other'), /^warning .*does not use/],
    ['of a number', read([configMap('settings', { data: { port: 80 } })]), /^error data.port .*in quotes$/],
    ['of a name that Kustomize changed', read([configMap(HASHED)], HASHED), /error .*disableNameSuffixHash/],
    ["of a listed name with Kustomize's hash", read([configMap(HASHED)], HASHED, HASHED), /^warning .*hash/],
  ])('lint of versioned config tells %s', (_, reading, expected) => {
    const findings = lint(reading).map(({ severity, field, message, fix }) =>
      [severity, field, message, fix].join(' '),
    );
    expect(findings.join('\n')).toMatch(expected);
  });

  test('simulate plays a release with versioned config, and stands in for a ConfigMap that the files lack', () => {
    for (const others of [[configMap('settings', { data: DATA })], []]) {
      const { manifests } = read(others);
      const release = playRelease(manifests[0], manifests, {});
      expect([release.phase, release.standIns.length]).toEqual(['Healthy', 1 - others.length]);
      expect(textOf(releaseLines(release))).toContain('an edit of ConfigMap settings alone is released');
    }
  });
});
