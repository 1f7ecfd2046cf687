/** What people see of a Rollout that releases a StatefulSet. */
import { recordsIn } from '../../src/api/kinds/release-record.js';
import { Rollouts } from '../../src/api/kinds/rollout.js';
import { StatefulSets } from '../../src/api/kinds/stateful-set.js';
import { RELEASE_RECORDS } from '../../src/api/resources.js';
import { rolloutScreen } from '../../src/cli/view/screens.js';
import { History } from '../../src/dashboard/demo/history.js';
import { warning } from '../../src/dsl/action.js';
import { revisionsOf } from '../../src/inspect/commands/revisions.js';
import { KeptRollouts } from '../../src/inspect/fleet/kept.js';
import { rowOf } from '../../src/inspect/fleet/row.js';
import { historyOf } from '../../src/inspect/history/attempts.js';
import { isFailure, look, startFollowing } from '../../src/inspect/outcome.js';
import { dependentLists, dependentsOf } from '../../src/inspect/tree/dependents.js';
import { renderGauges } from '../../src/operator/gauges/index.js';
import { renderMessage } from '../../src/reconcile/notify/render.js';
import { variablesOf } from '../../src/reconcile/notify/variables.js';
import { configOf } from '../unit/notify/fixtures.js';
import { Desk } from './support/desk.js';
import { HOUR, MINUTE } from './support/release.js';
import { screenOf, withContainers } from './support/screen.js';
import { SET, StatefulRelease } from './support/stateful.js';

class Shown extends StatefulRelease {
  private history = new History(this.server);

  constructor(options?) {
    super(options);
    this.history.listenTo(this.cluster.controller);
  }
  override run(ms?) {
    super.run(ms).history.step();
    return this;
  }
  get decoded() {
    return Rollouts.decode(this.rollout).right;
  }
  get stored() {
    return this.server.list(RELEASE_RECORDS);
  }
  get records() {
    return recordsIn(this.stored).map(({ record }) => record);
  }
}

const updating = (options?) => new Shown(options).run().setImage('web:2').run();
const bypassed = () => updating().scale(0).run().scale(2).run();
const rowIn = ({ rollout, cluster }) =>
  rowOf(KeptRollouts.decode(rollout).right, { editedAt: 0 }, cluster.now);
const reportOf = ({ decoded }) => look(startFollowing(decoded), { rollout: decoded }).report;
const gaugesOf = async ({ cluster }) =>
  (await renderGauges(cluster.controller.cache, [], { isOpen: () => true }))
    .replaceAll('namespace="shop",name="web"', '')
    .split('\n');

test("get shows each revision with its pods, and the StatefulSet's size", () => {
  const { decoded, server, cluster } = updating();
  const [revisions, pods] = dependentLists(true).map(({ resource }) => server.list(resource));
  const lines = rolloutScreen(
    decoded,
    dependentsOf([revisions, pods.map(withContainers)], true),
    cluster.now,
    200,
  )
    .map(line => [line].flat().map(span => span.text ?? span))
    .map(spans =>
      spans
        .join('')
        .replace(/[\s│├└─]+/g, ' ')
        .trim(),
    );
  expect(lines).toEqual(
    expect.arrayContaining([
      'StatefulSet: web',
      'ActualWeight: 25',
      'Images: web:1 (stable)',
      'web:2 (canary)',
      'Desired: 4',
    ]),
  );
  expect(lines.slice(-8)).toEqual(
    [
      /^# revision:2$/,
      /ControllerRevision ✔ Healthy \w+ canary$/,
      /web-3 Pod ✔ Running/,
      /^# revision:1$/,
      /ControllerRevision ✔ Healthy \w+ stable$/,
      ...[/web-0 Pod/, /web-1 Pod/, /web-2 Pod/],
    ].map(pattern => expect.stringMatching(pattern)),
  );
});

test('the row and the gauges have the size that is asked for, though Kubernetes cannot make the pods', async () => {
  const release = new Shown().run().crash(0).scale(6).run();
  expect(rowIn(release)).toMatchObject({
    state: { label: 'Short of pods' },
    cause: expect.stringContaining('3 of 6 pods available'),
    pods: { available: 3, desired: 6 },
  });
  expect(await gaugesOf(release)).toContain('rollout_info_replicas_desired{} 6');
  expect(rowIn(new Shown({ replicas: 0 }).run()).state.label).toBe('Scaled to zero');
});

test("mid-update, the row and the gauges count the new revision's pods", async () => {
  const release = updating().promote().run();
  expect(rowIn(release)).toMatchObject({
    state: { label: 'Needs a promote' },
    updated: 2,
    traffic: undefined,
  });
  expect(await gaugesOf(release)).toContain('glidepath_rollout_actual_weight_ratio{} 0.5');
});

test('bypassed steps fail status, and show in the row, the page and the gauges, until a full promotion', async () => {
  const release = bypassed();
  const { outcome } = reportOf(release);
  expect([outcome, isFailure(outcome)]).toEqual(['StepsBypassed', true]);
  expect(rowIn(release)).toMatchObject({ state: { label: 'Steps bypassed' }, group: 'attention' });
  expect(screenOf(release).timeline.map(({ progress }) => progress)).toContain('failed');
  expect(await gaugesOf(release)).toContain('rollout_phase{,strategy="canary",phase="Error"} 1');
  expect(reportOf(release.promoteFull()).outcome).toBe('Progressing');
  expect(reportOf(release.run()).outcome).toBe('Healthy');
});

test("the history has each attempt's images, and the change cause of the StatefulSet", () => {
  const release = updating().abort().run();
  release.server.update(SET, { metadata: { annotations: { 'kubernetes.io/change-cause': 'Mend it' } } });
  release.setImage('web:3').run().promoteFull().run();
  release.setImage('web:1').run().promoteFull().run();
  expect(release.records).toMatchObject([
    { revision: 1, images: ['web:1'], outcome: 'Succeeded' },
    { revision: 2, images: ['web:2'], outcome: 'Aborted', step: 2, replaces: { images: ['web:1'] } },
    { revision: 3, images: ['web:3'], outcome: 'Succeeded', changeCause: 'Mend it' },
    { revision: 4, images: ['web:1'], outcome: 'Succeeded', rollbackTo: 1 },
  ]);
  const unrecorded = historyOf([], release.decoded, revisionsOf(release.decoded, release.revisions));
  expect(unrecorded.map(({ source, revision, outcome }) => `${source} ${revision} ${outcome}`)).toEqual([
    'ControllerRevision 2 Aborted',
    'ControllerRevision 3 Succeeded',
    'ControllerRevision 4 Succeeded',
  ]);
});

test("a message has the StatefulSet's images and size", () => {
  const { decoded, set } = updating().crash(0, 1).run();
  const event = warning('StepsBypassed', 'no pod can go back');
  const snapshot = { rollout: decoded, workload: StatefulSets.decode(set).right, analysisRuns: [], event };
  const variables = variablesOf(snapshot, configOf({}), { service: '', recipient: '' });
  const render = name =>
    JSON.stringify(renderMessage(configOf({}), [name], { section: ['email'] }, variables, 0).right);
  expect(render('rollout-unavailable')).toMatch(/available \(2 of 4\).*Images: web:2/);
  expect(render('steps-bypassed')).toContain('revision 2 has got past its steps: no pod can go back');
});

describe("the dashboard's page", () => {
  test('has the steps in pods, the revisions, the pods and what changed', () => {
    const screen = screenOf(updating({ steps: [{ setWeight: 30 }, { pause: {} }, { setWeight: 100 }] }));
    expect(screen).toMatchObject({ statefulSet: 'web', pods: { available: 4, desired: 4 } });
    expect(
      screen.timeline.map(({ title, traffic, progress }) => `${title}, ${traffic}, ${progress}`),
    ).toEqual([
      '1 of 4 pods, 25, done',
      'Wait for a promote, 25, current',
      '3 of 4 pods, 75, ahead',
      'Becomes stable, 100, ahead',
    ]);
    expect(screen.revisions.value).toMatchObject([
      { revision: 2, roles: ['canary'], images: ['web:2'], traffic: 25, pods: { available: 1 } },
      { revision: 1, roles: ['stable'], images: ['web:1'], traffic: 75, pods: { available: 3 } },
    ]);
    expect(screen.podList.value.map(({ name, revision }) => `${name} ${revision}`).join()).toBe(
      'web-3 2,web-2 1,web-1 1,web-0 1',
    );
    expect(screen.comparison.value).toMatchObject({
      from: 'revision 1 (stable)',
      changes: [{ before: 'web:1', after: 'web:2' }],
    });
    const lists = screen.asked.filter(({ resource }) =>
      ['pods', 'controllerrevisions'].includes(resource?.plural),
    );
    expect(lists.filter(({ labelSelector = '' }) => !labelSelector.startsWith('app=web'))).toEqual([]);
  });

  test('names the pod that cannot start, and calls the update stuck', () => {
    const release = new Shown()
      .run()
      .setImage('web:bad')
      .run(5 * MINUTE);
    const { state, why, podList } = screenOf(release);
    expect([state.label, podList.value[0].name]).toEqual(['Stuck', 'web-3']);
    expect(JSON.stringify(why)).toContain('web-3');
  });

  test.each(['statefulsets', 'controllerrevisions', 'pods'])(
    'counts no revision for a viewer who may not read %s, and names that right',
    denied => {
      const screen = screenOf(updating(), plural => [denied, 'leases'].includes(plural));
      expect(screen.revisions.missing).toContain(denied);
      expect(screen.pods).toEqual({ available: 4, desired: 4 });
      expect(screen.why.headline).toBe('Waiting for someone to promote it.');
      expect(screen.timeline.map(({ progress }) => progress).join(' ')).toBe(
        'done current ahead ahead ahead',
      );
    },
  );
});

describe('a preview', () => {
  const NO_RETURN = expect.stringMatching(/^! The last pod is the point of no return/);

  test('of a promote warns of the last pod only when no pause is left before it', async () => {
    const release = updating();
    expect((await new Desk(release).confirm('promote')).slice(2)).toEqual([
      'Step 3 gives revision 2 about 50% of the pods, one at a time.',
      'Step 4 waits until someone promotes it.',
    ]);
    expect((await new Desk(release.run()).confirm('promote')).slice(2)).toEqual([
      'Then revision 2 takes the remaining pods, one at a time, and becomes the stable revision.',
      NO_RETURN,
    ]);
    expect(release.run().pods).toBe('2 2 2 2');
    expect(await new Desk(updating()).confirm('promote-full')).toContainEqual(NO_RETURN);
  });

  test('of an abort says that the pods go back one at a time, and the volumes do not', async () => {
    const release = updating();
    expect((await new Desk(release).confirm('abort')).join(' ')).toMatch(
      /go back to revision 1 \(web:1\), one at a time.*! The volumes do not go back/,
    );
    expect(release.run().pods).toBe('1 1 1 1');
  });

  test('offers no abort of bypassed steps, and its rollback is the way out', async () => {
    const release = bypassed();
    expect((await new Desk(release).preview('abort')).refusal).toContain('past the point');
    expect((await new Desk(release).confirm('rollback')).join(' ')).toMatch(
      /StatefulSet web goes back to that of revision 1.*! The volumes do not go back/,
    );
    expect([release.run(HOUR).pods, release.status.phase]).toEqual(['1 1', 'Healthy']);
  });

  test('of a restart warns that an only pod is down meanwhile', async () => {
    const { warnings } = await new Desk(new Shown({ replicas: 1 }).run()).preview('restart');
    expect(warnings).toEqual(['web runs one pod, so it is down until the replacement is ready.']);
    expect((await new Desk(new Shown().run()).preview('restart')).warnings).toEqual([]);
  });
});
