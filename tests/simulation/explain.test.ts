import { ANALYSIS_TEMPLATES } from '../../src/api/resources.js';
import { explain } from '../../src/reconcile/explain/explain.js';
import { queryId, Replay, Unanswered } from '../../src/reconcile/explain/replay.js';
import { replayOf, snapshotOf } from '../../src/reconcile/explain/snapshot.js';
import { healthy, HOUR, MINUTE, SECOND, templateOf } from './support/release.js';

const KEY = { namespace: 'shop', name: 'web' };
const LEADER = { lease: 'glidepath/lock', holder: 'pod-1', isLive: true, isGlidepath: true };

/** Explains the in-memory Rollout `laterMs` from now, and checks that its snapshot says the same. */
function explained({ cluster, server }, { laterMs = 0, leaders = [] } = {}) {
  const [answers, now] = [new Map(), cluster.now + laterMs];
  for (;;) {
    const replay = new Replay(answers, KEY.namespace);
    try {
      const explanation = explain(replay, KEY, now, () => leaders);
      const snapshot = snapshotOf(replay, KEY, now);
      expect(explain(replayOf(snapshot), KEY, now, () => leaders)).toEqual(explanation);
      return { ...explanation, snapshot: JSON.stringify(snapshot), asked: [...answers.keys()] };
    } catch (error) {
      if (!(error instanceof Unanswered)) throw error;
      const { query } = error;
      const { objects } =
        query.verb === 'discover' ? { objects: [] } : server.handle({ ...query, target: query });
      answers.set(queryId(query), { objects });
    }
  }
}

const canary = (...steps) => healthy({ strategy: { canary: { steps } } });

test('a Healthy Rollout waits for nothing, and no pod, event or Lease is read', () => {
  const { waitingFor, asked } = explained(canary());
  expect(waitingFor).toBe('nothing');
  expect(asked.join()).not.toMatch(/v1\/pods|events|leases/);
});

test('a timed pause ends at the time that was told', () => {
  const release = canary({ pause: { duration: '1h' } }, { setWeight: 50 }, { pause: {} })
    .setImage('web:2')
    .run();
  const { next, since } = explained(release);
  expect(next).toEqual({ what: 'step 2 (setWeight: 50) begins', at: since + HOUR });
  expect(release.run(next.at - release.cluster.now - SECOND).status.currentStepIndex).toBe(0);
  expect(release.run(SECOND).status.currentStepIndex).toBe(1);
});

test('a pause that should have ended long ago shows an absent or a late controller', () => {
  const release = canary({ pause: { duration: '2m' } })
    .setImage('web:2')
    .run();
  expect(explained(release, { laterMs: MINUTE + SECOND }).waitingFor).toBe(
    'the controller to take its next action',
  );
  expect(explained(release, { laterMs: HOUR })).toMatchObject({
    waitingFor: 'a controller: none is running this Rollout',
    rule: 'end-pause',
  });
  expect(explained(release, { laterMs: HOUR, leaders: [LEADER] }).causes).toEqual([
    expect.stringContaining('pod-1 holds Lease glidepath/lock, but has not acted'),
  ]);
});

test('under Argo Rollouts, what our rules would do is a note and no fault', () => {
  const release = canary({ pause: { duration: '2m' } })
    .setImage('web:2')
    .run();
  const { notes } = explained(release, { laterMs: HOUR, leaders: [{ ...LEADER, isGlidepath: false }] });
  expect(notes).toEqual([
    expect.stringContaining('Argo Rollouts holds'),
    'Glidepath would act now: the pause is over.',
  ]);
});

test('an inconclusive analysis names its metric', () => {
  const spec = { metrics: [{ name: 'latency', provider: { web: { url: 'http://user:s3cret@metrics' } } }] };
  const steps = [{ analysis: { templates: [{ templateName: 'check' }] } }];
  const objects = [{ resource: ANALYSIS_TEMPLATES, name: 'check', spec }];
  const release = healthy({ strategy: { canary: { steps } } }, { objects });
  release.cluster.controller.provider = (_, now) => ({
    phase: 'Inconclusive',
    value: '[250]',
    startedAt: now,
    finishedAt: now,
  });
  const { rule, causes, snapshot } = explained(release.setImage('web:2').run());
  expect(rule).toBe('hold-inconclusive');
  expect(causes[1]).toBe('metric "latency" (1 inconclusive, 0 passed): measured [250]');
  expect(snapshot).not.toContain('s3cret');
});

test('a blue-green preview, a manual pause and an abort each name the command that moves them on', () => {
  const blueGreen = { activeService: 'stable', autoPromotionEnabled: false };
  const release = healthy({ strategy: { blueGreen } }).setImage('web:2').run();
  expect(explained(release)).toMatchObject({
    next: { what: 'after a promote, Service stable switches to the new revision' },
    advice: [{ args: 'promote web' }, { args: 'abort web' }],
  });
  expect(explained(release.edit({ paused: true }).run()).causes).toEqual(['spec.paused is set']);
  expect(explained(release.abort().run())).toMatchObject({
    causes: ['someone aborted the update'],
    advice: [{ args: 'retry rollout web' }, { args: 'undo web --to-revision 1' }],
  });
});

test('a snapshot still tells two revisions apart that differ only in a hidden value', () => {
  const withKey = value => {
    const template = templateOf('web:1');
    Object.assign(template.spec.containers[0], { env: [{ name: 'KEY', value }], args: [`--key=${value}`] });
    return { template };
  };
  const release = healthy({ strategy: { canary: {} }, ...withKey('s3cret-1') }).edit(withKey('s3cret-2'));
  const { rule, snapshot } = explained(release);
  expect(rule).toBe('create-replica-set');
  expect(snapshot).not.toContain('s3cret');
});
