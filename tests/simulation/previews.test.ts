/** What the dashboard says that a command will do, beside what the rules then do. */
import { DEPLOYMENTS, PODS } from '../../src/api/resources.js';
import { Desk } from './support/desk.js';
import { recorded } from './support/recording.js';
import { at, CHECK, HOUR, imageOf, MINUTE, ROUTED, SECOND, templateOf } from './support/release.js';

const STEPS = [{ setWeight: 25 }, { pause: {} }, { setWeight: 50 }, { analysis: CHECK }, { pause: {} }];
const canary = (settings = {}, spec = {}) => ({
  strategy: { canary: { steps: STEPS, ...settings } },
  ...spec,
});
const routed = (settings = {}, spec = {}) => canary({ ...ROUTED, ...settings }, spec);
const blueGreen = (settings = {}) => ({
  strategy: {
    blueGreen: {
      activeService: 'stable',
      previewService: 'canary',
      autoPromotionEnabled: false,
      ...settings,
    },
  },
});
const GATED = { prePromotionAnalysis: CHECK, postPromotionAnalysis: CHECK };

const updating = (spec, verdict = 'Successful') => recorded(spec).measuring(verdict).setImage('web:2').run();
const confirm = (release, command, wish?) => new Desk(release).confirm(command, wish);
const placeOf = ({ status }) => [status.phase, status.currentStepIndex + 1];

const FINISH = 'revision 2 takes all the traffic as its pods become ready, and becomes the stable revision.';
const LIFTED = 'The pause that someone put on web is lifted too.';
const STAYS_ABORTED =
  'Revision 2 stays aborted until someone retries it, rolls back, or deploys another revision.';
const SWITCH =
  'Once revision 2 has all its pods, the Service stable switches to it, which moves all the traffic at once.';

describe('a promote', () => {
  test('behind a router names the pause that ends, and each step up to the next one', async () => {
    const release = updating(routed());
    expect(await confirm(release, 'promote')).toEqual([
      'Promote revision 2 of web',
      'The pause at step 2 of 5 ends.',
      'Step 3 sends 50% of the traffic to revision 2.',
      'Step 4 waits for the analysis "check" to pass.',
      'Step 5 waits until someone promotes it.',
    ]);
    release.run(HOUR);
    expect([placeOf(release), release.weight, release.runs.length]).toEqual([['Paused', 5], 50, 1]);

    expect((await confirm(release, 'promote')).slice(1)).toEqual([
      'The pause at step 5 of 5 ends.',
      `Then ${FINISH}`,
    ]);
    expect(release.run(HOUR).sizes).toEqual({ 'web:2': 4 });
  });

  test('without a router speaks of pods', async () => {
    const release = updating(canary());
    expect(await confirm(release, 'promote')).toContain(
      'Step 3 gives revision 2 about 50% of the pods, and so of the traffic.',
    );
    expect(release.run(HOUR).sizes).toEqual({ 'web:1': 2, 'web:2': 2 });
  });

  test('of a timed pause says that no other promote is needed', async () => {
    const release = updating(
      routed({ steps: [{ pause: { duration: '1h' } }, { pause: { duration: 600 } }] }),
    );
    expect((await confirm(release, 'promote')).slice(1)).toEqual([
      'The timed pause at step 1 of 2 ends now.',
      'Step 2 waits 10 minutes.',
      `Then, with no further promote, ${FINISH}`,
    ]);
    expect(placeOf(release.run(9 * MINUTE))).toEqual(['Paused', 2]);
    expect(release.run(5 * MINUTE).sizes).toEqual({ 'web:2': 4 });
  });

  test('before many steps gives the last weight, and where it stops', async () => {
    const weights = [10, 20, 30, 40, 50, 60, 70].map(setWeight => ({ setWeight }));
    const release = updating(routed({ steps: [{ pause: {} }, ...weights, { pause: {} }] }));
    expect((await confirm(release, 'promote')).slice(-2)).toEqual([
      'Steps 6 to 8 follow by themselves. Step 8 sends 70% of the traffic to revision 2.',
      'Step 9 waits until someone promotes it.',
    ]);
    expect([placeOf(release.run(HOUR)), release.weight]).toEqual([['Paused', 9], 70]);
  });

  test('after an inconclusive step measures it again, and passes nothing', async () => {
    const release = updating(routed({ steps: [{ analysis: CHECK }, { pause: {} }] }), 'Inconclusive');
    expect(await confirm(release.measuring('Failed'), 'promote')).toEqual([
      'Measure revision 2 of web again',
      'The pause at step 1 of 2 ends, and what was inconclusive is measured again.',
      'If that fails, the update is aborted. If it is inconclusive again, the update pauses again.',
      'Step 1 waits for the analysis "check" to pass.',
      'Step 2 waits until someone promotes it.',
    ]);
    expect(release.run().status.abort).toBe(true);
  });

  test('after an inconclusive background analysis leaves the pause of its step to come', async () => {
    const release = updating(routed({ analysis: CHECK }), 'Inconclusive');
    const lines = await confirm(release.measuring('Successful'), 'promote');
    expect(lines.at(-1)).toBe('Step 2 waits until someone promotes it.');
    expect(placeOf(release.run(HOUR))).toEqual(['Paused', 2]);
  });

  test('at a pause step of a paused Rollout ends both pauses', async () => {
    const release = updating(routed()).edit({ paused: true }).run();
    expect(await confirm(release, 'promote')).toEqual(
      expect.arrayContaining(['The pause at step 2 of 5 ends.', LIFTED]),
    );
    expect(placeOf(release.run(HOUR))).toEqual(['Paused', 5]);
  });

  test('that only resumes skips nothing', async () => {
    const release = recorded(routed()).edit({ paused: true }).setImage('web:2').run();
    expect(await confirm(release, 'promote')).toEqual([
      'Resume revision 2 of web',
      'The pause that someone put on web is lifted. The update goes on at step 1 of 5, and skips nothing.',
      'Step 1 sends 25% of the traffic to revision 2.',
      'Step 2 waits until someone promotes it.',
    ]);
    expect([placeOf(release.run(HOUR)), release.weight]).toEqual([['Paused', 2], 25]);
  });

  test('that resumes after another client ended the pause of the step goes on from the next', async () => {
    const release = updating(routed()).edit({ paused: true }).run().promote().run();
    expect((await confirm(release, 'promote')).at(-1)).toBe('Step 5 waits until someone promotes it.');
    expect(placeOf(release.run(HOUR))).toEqual(['Paused', 5]);
  });

  test('of a blue-green preview names the switch, and the analysis after it', async () => {
    const release = updating(blueGreen(GATED));
    expect((await confirm(release.measuring('Failed'), 'promote')).slice(1)).toEqual([
      'The pause of the preview ends.',
      SWITCH,
      'Revision 2 becomes the stable revision once the analysis "check" has passed. If that fails, the traffic goes back.',
    ]);
    expect(release.run(100).serving('stable')).toBe('web:2');
    expect(release.run().serving('stable')).toBe('web:1');
  });

  test('after an inconclusive blue-green analysis switches nothing', async () => {
    const release = updating(blueGreen(GATED), 'Inconclusive');
    const lines = await confirm(release.measuring('Successful'), 'promote');
    expect(lines.slice(-2)).toEqual([
      'It waits for the analysis "check" to pass.',
      'It then waits until someone promotes it.',
    ]);
    expect([release.run(HOUR).serving('stable'), release.status.phase]).toEqual(['web:1', 'Paused']);
  });

  test('that resumes an automatic blue-green update says that it will switch', async () => {
    const spec = blueGreen({ autoPromotionEnabled: true, autoPromotionSeconds: 120 });
    const release = recorded(spec).edit({ paused: true }).setImage('web:2').run();
    expect((await confirm(release, 'promote')).slice(-3)).toEqual([
      'It then waits 2 minutes.',
      SWITCH,
      'Revision 2 then becomes the stable revision.',
    ]);
    expect(release.run().serving('stable')).toBe('web:1');
    expect(release.run(2 * MINUTE).serving('stable')).toBe('web:2');
  });
});

describe('a skip', () => {
  test('of an inconclusive step warns that it has no pass', async () => {
    const release = updating(routed({ steps: [{ analysis: CHECK }, { pause: {} }] }), 'Inconclusive');
    expect(await confirm(release, 'skip-step')).toEqual([
      'Skip step 1 of 2 for revision 2 of web',
      'Step 1 is no longer waited for.',
      'Step 2 waits until someone promotes it.',
      '! The update goes on without a pass from the analysis "check".',
    ]);
    expect([placeOf(release.run(HOUR)), release.runs.length]).toEqual([['Paused', 2], 1]);
  });

  test('of a weight says that the weight still holds', async () => {
    const release = recorded(routed()).setImage('web:2').run(SECOND);
    expect(await confirm(release, 'skip-step')).toContain(
      'What it sets still holds, until a later step changes that.',
    );
    expect(release.run().weight).toBe(25);
  });

  test('warns that an inconclusive background analysis pauses the update again', async () => {
    const release = updating(routed({ analysis: CHECK }), 'Inconclusive');
    expect((await confirm(release, 'skip-step')).at(-1)).toMatch(
      /^! The background analysis stays inconclusive/,
    );
    expect(release.run().status.pauseConditions).toMatchObject([{ reason: 'InconclusiveAnalysisRun' }]);
  });
});

describe('a full promotion', () => {
  test('of a canary names each gate that it skips', async () => {
    const release = updating(routed({ analysis: { ...CHECK, startingStep: 2 } }), 'Failed');
    expect(await confirm(release, 'promote-full')).toEqual([
      'Fully promote revision 2 of web',
      'Step 2 of 5 is skipped, and so is every step after it.',
      FINISH.replace('r', 'R'),
      '! Revision 2 is released without a pass from the background analysis "check" and the analysis "check" at step 4.',
    ]);
    expect([release.run(HOUR).sizes, release.runs]).toEqual([{ 'web:2': 4 }, []]);
  });

  test('of blue-green does not name the analysis that has passed', async () => {
    const release = updating(blueGreen(GATED)).measuring('Failed');
    expect((await confirm(release, 'promote-full')).at(-1)).toBe(
      '! Revision 2 is released without a pass from the analysis "check" after the switch.',
    );
    expect([release.run(HOUR).serving('stable'), release.runs.length]).toEqual(['web:2', 1]);
  });
});

describe('an abort', () => {
  test('behind a router returns the traffic at once, and the pods go later', async () => {
    const release = updating(routed());
    expect(await confirm(release, 'abort')).toEqual([
      'Abort revision 2 of web',
      'All the traffic goes back to revision 1 (web:1) at once.',
      'The pods of revision 2 are removed 30 seconds later.',
      STAYS_ABORTED,
    ]);
    expect(release.run(100).weight).toBe(0);
    expect(release.run(25 * SECOND).sizes).toEqual({ 'web:1': 4, 'web:2': 1 });
    expect(release.run(10 * SECOND).sizes).toEqual({ 'web:1': 4 });
  });

  test('with a stable that has shrunk returns the traffic as its pods come back', async () => {
    const release = updating(routed({ dynamicStableScale: true, steps: [{ setWeight: 75 }, { pause: {} }] }));
    expect((await confirm(release, 'abort')).slice(1, 3)).toEqual([
      'All the traffic goes back to revision 1 (web:1), as fast as its pods come back.',
      'The pods of revision 2 are removed once they are no longer needed.',
    ]);
    expect(release.run(SECOND).weight).toBe(75);
    expect([release.run().weight, release.sizes]).toEqual([0, { 'web:1': 4 }]);
  });

  test('without a router says that the aborted pods serve until they go', async () => {
    const release = updating(canary({ maxUnavailable: 0 }));
    expect((await confirm(release, 'abort')).slice(1, 3)).toEqual([
      'Revision 1 (web:1) gets all its pods back. There is no traffic router, so the traffic follows the pods.',
      'The pods of revision 2 are removed as fast as maxUnavailable allows, and serve until then.',
    ]);
    expect(release.run(SECOND).sizes).toEqual({ 'web:1': 4, 'web:2': 1 });
    expect(release.run().sizes).toEqual({ 'web:1': 4 });
  });

  test('of blue-green after the switch switches back, and keeps the pods if the spec says so', async () => {
    const release = updating(blueGreen({ ...GATED, abortScaleDownDelaySeconds: 0 }))
      .promote()
      .run(SECOND);
    expect(release.serving('stable')).toBe('web:2');
    expect((await confirm(release, 'abort')).slice(1, 3)).toEqual([
      'The Service stable keeps all the traffic on revision 1 (web:1), or switches back to it at once.',
      'The pods of revision 2 are kept, as abortScaleDownDelaySeconds is 0.',
    ]);
    expect(release.run(100).serving('stable')).toBe('web:1');
    expect(release.run(HOUR).sizes).toEqual({ 'web:1': 4, 'web:2': 4 });
  });

  test('warns of an edit that no controller has taken up, which it aborts too', async () => {
    const desk = new Desk(updating(routed()).setImage('web:3'));
    desk.hasController = false;
    expect((await desk.preview('promote')).refusal).toMatch(/has yet to take up/);
    expect((await desk.preview('abort')).warnings).toEqual([expect.stringMatching(/holds for that one too/)]);
    expect((await desk.give('abort')).result).toBe('stored');
    expect(desk.release.run(HOUR).sizes).toEqual({ 'web:1': 4 });
  });
});

test.each([
  [
    'a routed canary',
    routed({ steps: [{ setWeight: 25 }, { pause: { duration: 5 } }, { analysis: CHECK }] }),
  ],
  [
    'a canary without a router',
    canary({ steps: [{ setWeight: 25 }, { pause: { duration: 5 } }, { setWeight: 75 }] }),
  ],
  ['blue-green', blueGreen({ ...GATED, autoPromotionEnabled: true, autoPromotionSeconds: 5 })],
])('the words of an abort and of a pause stay the same while %s moves and scales', async (_, spec) => {
  const desk = new Desk(recorded(spec).setImage('web:2').run(SECOND));
  const [words, tokens] = [new Set(), new Set()];
  for (let round = 0; desk.release.status.stableRS !== desk.release.status.currentPodHash; round++) {
    words.add(JSON.stringify([await desk.preview('abort'), await desk.preview('pause')]));
    tokens.add(await desk.seen());
    desk.release.scale(round === 1 ? 6 : desk.release.rollout.spec.replicas).run(3 * SECOND + 7);
  }
  expect(tokens.size).toBeGreaterThan(1);
  expect(words.size).toBe(1);
});

describe('a retry', () => {
  test('starts from the first step, and recalls why the update was aborted', async () => {
    const release = updating(routed(), 'Failed').promote().run();
    expect(await confirm(release, 'retry')).toEqual([
      'Retry revision 2 of web',
      'The update to revision 2 starts again from step 1 of 5, with the same pod template.',
      'Step 1 sends 25% of the traffic to revision 2.',
      'Step 2 waits until someone promotes it.',
      expect.stringMatching(/^! It may fail in the same way again: .*"errors"/),
    ]);
    expect([placeOf(release.run(HOUR)), release.weight]).toEqual([['Paused', 2], 25]);
  });

  test('of a paused Rollout warns that nothing begins', async () => {
    const release = updating(routed()).abort().edit({ paused: true }).run(HOUR);
    expect((await confirm(release, 'retry')).at(-1)).toMatch(/^! web is paused/);
    expect(release.run(HOUR).sizes).toEqual({ 'web:1': 4 });
  });

  test('within the rollback window warns that no step runs', async () => {
    const spec = routed({}, { rollbackWindow: { revisions: 2 } });
    const release = recorded(spec).ship('web:2').run(HOUR).setImage('web:1').run(SECOND).abort().run();
    expect((await confirm(release, 'retry')).at(-1)).toBe(
      '! Revision 3 goes past every step, pause and analysis.',
    );
    expect(release.run(HOUR).sizes).toEqual({ 'web:1': 4 });
  });
});

describe('a pause', () => {
  test('holds an update past the end of its timed pause, and a failed analysis still aborts it', async () => {
    const steps = [{ setWeight: 25 }, { pause: { duration: 10 } }, { setWeight: 50 }];
    const release = recorded(routed({ steps }))
      .setImage('web:2')
      .run(8 * SECOND);
    expect((await confirm(release, 'pause'))[1]).toBe(
      'The update to revision 2 stays where it is, with the traffic that it has, until someone resumes it.',
    );
    expect(release.run(HOUR).weight).toBe(25);

    const measured = recorded(routed({ analysis: CHECK }))
      .setImage('web:2')
      .run(8 * SECOND);
    expect((await confirm(measured, 'pause'))[2]).toMatch(/an analysis that fails still aborts it/);
    expect(measured.measuring('Failed').run().status.abort).toBe(true);
  });

  test('between updates holds the next one at its start', async () => {
    const release = recorded(routed());
    expect((await confirm(release, 'pause'))[1]).toMatch(/^No update is under way. The next one waits/);
    expect(release.setImage('web:2').run(HOUR).sizes).toEqual({ 'web:1': 4 });
  });
});

describe('a restart', () => {
  afterEach(() => jest.restoreAllMocks());
  const uidsIn = release => release.server.list(PODS).map(({ metadata }) => metadata.uid);
  const readyIn = release =>
    release.replicaSets.reduce((sum, set) => sum + (set.status.availableReplicas ?? 0), 0);

  test.each([
    [8, undefined, 'up to 25% of the pods at a time, or one if that is more', 6, []],
    [2, undefined, 'up to 25% of the pods at a time, or one if that is more', 1, []],
    [4, 0, 'one pod at a time', 3, []],
    [4, 2, 'up to 2 pods at a time', 2, []],
    [1, '100%', 'up to 100% of the pods at a time, or one if that is more', 0, [/runs one pod.*web is down/]],
    [
      4,
      '100%',
      'up to 100% of the pods at a time, or one if that is more',
      0,
      [/all its pods go.*web is down/],
    ],
  ])(
    'of %i pods with maxUnavailable %s takes %s',
    async (replicas, maxUnavailable, pace, fewest, warnings) => {
      const release = recorded(canary({ maxUnavailable }, { replicas }));
      jest.spyOn(Date, 'now').mockImplementation(() => release.cluster.now);
      const old = uidsIn(release);
      const lines = await confirm(release, 'restart');
      expect(lines[2]).toBe(`A pod is removed before its replacement starts: ${pace}.`);
      expect(lines.filter(line => line.startsWith('!'))).toEqual(
        warnings.map(each => expect.stringMatching(each)),
      );
      const counts = Array.from({ length: 30 }, () => readyIn(release.run(SECOND)));
      expect([Math.min(...counts), counts.at(-1)]).toEqual([fewest, replicas]);
      expect(uidsIn(release).filter(uid => old.includes(uid))).toEqual([]);
    },
  );
});

describe('a rollback', () => {
  /** v1 and v2 were stable, v3 was aborted, and v4 is stable. */
  const pastAnAbort = (spec = routed()) =>
    recorded(spec).ship('web:2').setImage('web:3').run().abort().run().ship('web:4').run(HOUR);
  const NOTHING_ELSE = 'Nothing else goes back: ConfigMaps, Secrets and data stay as they are.';

  test('goes to the last stable revision past every gate, and offers no aborted one', async () => {
    const release = pastAnAbort().measuring('Failed');
    expect(await new Desk(release).preview('rollback')).toMatchObject({
      toRevision: 2,
      choices: [
        { revision: 2, text: 'Revision 2 (web:2): was stable' },
        { revision: 1, text: 'Revision 1 (web:1): was stable' },
      ],
    });
    expect(await confirm(release, 'rollback')).toEqual([
      'Roll web back to revision 2',
      'The pod template of web goes back to that of revision 2 (web:2).',
      'Revision 2 goes past every step, pause and analysis. It takes all the traffic as its pods become ready.',
      NOTHING_ELSE,
    ]);
    expect(release.run(HOUR).sizes).toEqual({ 'web:2': 4 });
  });

  test('of a paused update returns to the stable revision, and lifts the pause', async () => {
    const release = updating(routed()).edit({ paused: true }).run();
    expect((await confirm(release, 'rollback')).slice(2)).toEqual([
      'The update to revision 2 ends.',
      'All the traffic goes back to revision 1 (web:1) at once.',
      LIFTED,
      NOTHING_ELSE,
    ]);
    expect(release.run(100).weight).toBe(0);
    expect(release.run(HOUR).status.phase).toBe('Healthy');
  });

  test('of blue-green goes to the revision that was chosen', async () => {
    const release = pastAnAbort(blueGreen(GATED)).measuring('Failed');
    expect((await confirm(release, 'rollback', { toRevision: 1 }))[2]).toMatch(
      /the Service stable switches to it/,
    );
    expect(release.run(HOUR).serving('stable')).toBe('web:1');
  });

  test.each([
    [3, 'Revision 3 was never stable, so it may not skip the steps.'],
    [4, 'web is on revision 4 already, or on its way there.'],
    [9, 'web keeps no revision 9.'],
  ])('to revision %i is refused: %s', async (toRevision, message) => {
    const desk = new Desk(pastAnAbort());
    expect(await desk.preview('rollback', { toRevision })).toMatchObject({
      refusal: message,
      choices: [{}, {}],
    });
    expect(await desk.give('rollback', { toRevision })).toMatchObject({ result: 'refused', message });
    expect(desk.writes).toEqual([]);
  });

  test('after another one asks where to go', async () => {
    const preview = await new Desk(pastAnAbort().rollback().run(HOUR)).preview('rollback');
    expect(preview.refusal).toBe('web has gone back once already. Choose the revision to go to.');
    expect([preview.toRevision, preview.choices.map(({ revision }) => revision)]).toEqual([
      undefined,
      [4, 1],
    ]);
  });

  test('of a workloadRef edits the workload, and warns that the tool which deploys it will undo that', async () => {
    const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'app' };
    const deployment = {
      ...{ resource: DEPLOYMENTS, name: 'app' },
      metadata: { annotations: { 'argocd.argoproj.io/tracking-id': 'shop:apps/Deployment:shop/app' } },
      spec: { replicas: 0, selector: { matchLabels: { app: 'web' } }, template: templateOf('web:1') },
    };
    const release = recorded(routed({}, { template: undefined, workloadRef }), { objects: [deployment] });
    release.server.update(at(DEPLOYMENTS, 'app'), { spec: { template: templateOf('web:2') } });
    const lines = await confirm(release.run().promoteFull().run(HOUR), 'rollback');
    expect(lines[1]).toBe('The pod template of the Deployment app goes back to that of revision 1 (web:1).');
    expect(lines.at(-1)).toMatch(/^! Argo CD's Application "shop" deploys Deployment app. Revert in Git/);
    expect(imageOf(release.server.get(at(DEPLOYMENTS, 'app')))).toBe('web:1');
    expect(release.run(HOUR).sizes).toEqual({ 'web:1': 4 });
  });
});
