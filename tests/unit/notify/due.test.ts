import { afterSending, subscribersTo, review } from '../../../src/reconcile/notify/due.js';
import { notifiedOf, notifiedWrite, withSent } from '../../../src/reconcile/notify/notified.js';
import { subscriptionsOf } from '../../../src/reconcile/notify/subscriptions.js';
import { conditionsOf, triggerFor } from '../../../src/reconcile/notify/triggers.js';
import { condition, configOf, rolloutOf, SLACK } from './fixtures.js';

const NOW = 1_700_000_000_000;
const progressing = reason => ({ conditions: [condition('Healthy'), condition('Progressing', reason)] });
const UPDATING = { currentPodHash: 'b', phase: 'Progressing' };
const RELEASED = { currentPodHash: 'b', stableRS: 'b' };
const ABORTED = {
  ...UPDATING,
  ...progressing('RolloutAborted'),
  abort: true,
  abortedAt: '2024-01-01T00:00:00Z',
};
const paused = step => ({
  ...UPDATING,
  currentStepIndex: step,
  pauseConditions: [{ reason: 'CanaryPauseStep', startTime: null }],
});
const when = (text, more = {}) => [{ when: text, send: ['rollout-completed'], ...more }];

function subscribedIn(trigger, conditions?) {
  const config = configOf({ ...SLACK, ...(conditions && { [`trigger.${trigger}`]: conditions }) });
  const annotations = { [`notifications.argoproj.io/subscribe.${trigger}.slack`]: 'team' };
  return subscriptionsOf({ annotations, labels: {} }, [config]).subscriptions.flatMap(conditionsOf);
}

/** Shows each version in turn, and sends what is due. Returns how many messages each one caused. */
function tell(conditions, versions, notified = { told: {}, sent: {} }) {
  let previous;
  const counts = versions.map(version => {
    const rollout = version?.metadata ? version : rolloutOf(version);
    const reviewed = review({
      snapshot: { rollout, analysisRuns: [] },
      previous,
      conditions,
      notified,
      now: NOW,
    });
    notified = reviewed.due.reduce((so, due) => afterSending(so, due, NOW), reviewed.notified);
    previous = rollout;
    return reviewed.due.length;
  });
  return { counts: counts.join(''), notified };
}

const FIRST_DEPLOY = { phase: 'Progressing', conditions: [] };
const lagging = status =>
  rolloutOf(status, { generation: 2, annotations: { 'rollout.argoproj.io/revision': '3' } });
const byArgo = status =>
  rolloutOf(status, { managedFields: [{ manager: 'glidepath' }, { manager: 'rollouts-controller' }] });
const TIMED_OUT = { ...UPDATING, ...progressing('ProgressDeadlineExceeded') };

test.each([
  ['a release is told once', 'completed', [{}, UPDATING, RELEASED, RELEASED], '0010'],
  ['a first deploy is told once it has been Healthy', 'completed', [null, FIRST_DEPLOY, {}], '001'],
  ['a first deploy that was under way at the subscription is told', 'completed', [FIRST_DEPLOY, {}], '01'],
  ['going back to the stable revision releases nothing', 'completed', [{}, UPDATING, {}], '000'],
  [
    'going back to the stable revision releases nothing for a subscription made mid-update',
    'completed',
    [UPDATING, {}],
    '00',
  ],
  ['an earlier revision can be released again', 'completed', [{}, RELEASED, {}], '011'],
  ['a status that lags its spec waits', 'completed', [{}, lagging(RELEASED), RELEASED], '001'],
  ['what Argo Rollouts stored in between is not told', 'completed', [{}, byArgo(RELEASED), RELEASED], '000'],
  ['each pause is told', 'paused', [UPDATING, paused(1), paused(1), paused(2)], '0101'],
  [
    'a retry can be aborted again within the second',
    'aborted',
    [UPDATING, ABORTED, UPDATING, ABORTED],
    '0101',
  ],
  ['an abort that is only asked for is not told', 'aborted', [UPDATING, { ...UPDATING, abort: true }], '00'],
  ['a finished Rollout is never aborted', 'aborted', [{}, { ...ABORTED, currentPodHash: 'a' }, {}], '000'],
  ['an abort from before the subscription is old', 'aborted', [ABORTED, ABORTED], '00'],
])('%s', (_, state, versions, counts) => {
  expect(tell(subscribedIn(`on-rollout-${state}`), versions).counts).toBe(counts);
});

test('only an unfinished update misses its deadline', () => {
  const versions = [{}, progressing('ProgressDeadlineExceeded'), TIMED_OUT, TIMED_OUT];
  expect(tell(subscribedIn('on-progress-deadline-exceeded'), versions).counts).toBe('0010');
});

test('a transition stored just before a crash is found from the annotations alone', () => {
  const conditions = subscribedIn('on-rollout-completed');
  const { annotations } = notifiedWrite(rolloutOf(), tell(conditions, [{}]).notified).body.metadata;
  const stored = rolloutOf(RELEASED, { annotations });
  expect(tell(conditions, [stored, stored], notifiedOf(stored)).counts).toBe('10');
});

test('a Rollout restored with its annotations and no status is not released again', () => {
  const conditions = subscribedIn('on-rollout-completed');
  expect(tell(conditions, [null, FIRST_DEPLOY, {}], tell(conditions, [{}]).notified).counts).toBe('000');
});

test('a damaged record sends nothing old', () => {
  const rollout = rolloutOf({}, { annotations: { 'notified.glidepath.dev/told': '[1' } });
  expect(tell(subscribedIn('on-rollout-completed'), [rollout], notifiedOf(rollout)).counts).toBe('0');
});

test.each([[[]], [subscribedIn('on-scaling-replica-set')]])(
  'with no state to tell, nothing is written',
  conditions => {
    expect(notifiedWrite(rolloutOf(), tell(conditions, [null, {}, RELEASED]).notified)).toBeUndefined();
  },
);

describe('a trigger with a condition', () => {
  const HEALTHY = 'rollout.status.phase == "Healthy"';
  const healthy = subscribedIn('on-healthy', when(HEALTHY));
  const perRevision = subscribedIn(
    'on-healthy',
    when(HEALTHY, { oncePer: 'rollout.metadata.annotations["rollout.argoproj.io/revision"]' }),
  );

  test('fires each time that it turns true, but not for what it finds', () => {
    expect(tell(healthy, [{}, UPDATING, {}, {}, UPDATING, {}]).counts).toBe('001001');
  });

  test('fires once for each value of oncePer, and never early for the next one', () => {
    const next = lagging({ observedGeneration: '2' });
    expect(tell(perRevision, [UPDATING, {}, UPDATING, {}, lagging({}), next]).counts).toBe('010001');
  });

  test('added together with a new image, still fires for that revision', () => {
    const versions = [
      lagging({}),
      lagging({ ...UPDATING, observedGeneration: '2' }),
      lagging({ observedGeneration: '2' }),
    ];
    expect(tell(perRevision, versions).counts).toBe('001');
  });

  test("keeps Argo Rollouts' record, and heeds it", () => {
    const always = subscribedIn('on-any', when('true', { oncePer: 'rollout.spec.replicas' }));
    const sent = { '3:on-any:[0].X_5TO4MPCKAyY0ipFgr6_IraRNs:slack:team': NOW / 1000 };
    expect(tell(always, [null, {}])).toMatchObject({ counts: '01', notified: { sent } });
    expect(tell(always, [null, {}], { told: {}, sent }).counts).toBe('00');
  });

  test('does not fire because a false time-out is healed', () => {
    const falselyTimedOut = { phase: 'Degraded', ...progressing('ProgressDeadlineExceeded') };
    expect(tell(healthy, [byArgo(falselyTimedOut), {}, UPDATING, {}]).counts).toBe('0001');
  });

  test('does not fire because its text was edited', () => {
    const { notified } = tell(healthy, [UPDATING, {}]);
    expect(tell(subscribedIn('on-healthy', when(`${HEALTHY} && true`)), [{}], notified).counts).toBe('0');
  });

  test('only narrows down a state or an event that it is named after', () => {
    const narrowed = subscribedIn('on-rollout-completed', when(HEALTHY));
    expect(
      tell(narrowed, [null, {}, UPDATING, {}, { ...RELEASED, phase: 'Progressing' }, RELEASED]).counts,
    ).toBe('010001');

    const scaling = subscribedIn('on-scaling-replica-set', when(HEALTHY));
    const heard = status =>
      subscribersTo(
        { rollout: rolloutOf(status), analysisRuns: [], event: { reason: 'ScalingReplicaSet' } },
        scaling,
        NOW,
      );
    expect([heard({}).length, heard(UPDATING).length, tell(scaling, [UPDATING, {}]).counts]).toEqual([
      1,
      0,
      '00',
    ]);
  });

  test('that cannot be evaluated is named, and holds up no other', () => {
    const conditions = [...subscribedIn('on-odd', when('rollout.status.no.such == 1')), ...healthy];
    const { notified } = tell(conditions, [null]);
    const { due, problems } = review({
      snapshot: { rollout: rolloutOf(), analysisRuns: [] },
      conditions,
      notified,
      now: NOW,
    });
    expect([due.length, problems.map(({ key }) => key)]).toEqual([1, ['trigger.on-odd']]);
  });

  test('that fails on a secret does not quote it', () => {
    const conditions = subscribedIn('on-odd', when('int(secrets.token) == 1')).map(subscribed => ({
      ...subscribed,
      config: { ...subscribed.config, secrets: { token: 'top-secret' } },
    }));
    const snapshot = { rollout: rolloutOf(), analysisRuns: [] };
    const { problems } = review({ snapshot, conditions, notified: { told: {}, sent: {} }, now: NOW });
    expect(problems[0].message).toContain('*****');
  });

  test('can read the time', () => {
    const late = subscribedIn(
      'on-late',
      when('time.Now().Sub(time.Parse("2020-01-01T00:00:00Z")).Hours() > 24'),
    );
    expect(tell(late, [null, {}]).counts).toBe('01');
  });
});

test("Argo Rollouts' record keeps the newest hundred", () => {
  const sent = Array.from({ length: 120 }).reduce(
    (so, _, index) => withSent(so, `key:${index}`, index * 1000),
    {},
  );
  expect(Object.keys(sent)).toEqual(Array.from({ length: 100 }, (_, index) => `key:${index + 20}`));
});

test('an event fires the trigger of its name', () => {
  expect(['AnalysisRunFailed', 'ALBVerified'].map(triggerFor)).toEqual([
    'on-analysis-run-failed',
    'on-alb-verified',
  ]);
});
