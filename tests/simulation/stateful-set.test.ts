import * as E from 'fp-ts/lib/Either.js';
import { SHUT } from '../../src/api/kinds/stateful-set.js';
import { PODS, ROLLOUTS } from '../../src/api/resources.js';
import { at, CHECK, HOUR, MINUTE, SECOND } from './support/release.js';
import { REFERENCE, SET, StatefulRelease } from './support/stateful.js';

describe.each([
  ['OrderedReady', 3],
  ['OrderedReady', 0],
  ['Parallel', 3],
  ['Parallel', 0],
])('a StatefulSet under %s, whose pods take %i s to end,', (podManagementPolicy, graceSeconds) => {
  const running = (options = {}) =>
    new StatefulRelease({ podManagementPolicy, graceSeconds, ...options }).run();
  const atHalf = (options?) => running(options).setImage('web:2').run().promote().run();

  test('is taken over with no pod restarted', () => {
    const release = running();
    expect([release.pods, release.evicted, release.partition]).toEqual(['1 1 1 1', [], SHUT]);
    expect(release.status).toMatchObject({ phase: 'Healthy', replicas: 4, availableReplicas: 4 });
    expect([release.rollout.spec.replicas, release.replicaSets]).toEqual([undefined, []]);
  });

  test('takes its steps from the highest pod, and then rests', () => {
    const release = running().setImage('web:2').run();
    expect([release.pods, release.status.phase, release.partition]).toEqual(['1 1 1 2', 'Paused', SHUT]);
    expect(release.promote().run().pods).toBe('1 1 2 2');
    expect([release.promote().run().pods, release.status.phase]).toEqual(['2 2 2 2', 'Healthy']);
    expect(release.evicted).toEqual(['web-3', 'web-2', 'web-1', 'web-0']);
    expect(release.set.status.currentRevision).toBe(`web-${release.status.stableRS}`);
    const { length } = release.sent;
    expect(release.run(HOUR).sent).toHaveLength(length);
  });

  test('keeps its last pod from a weight of 100 until the promotion', () => {
    const release = running({ steps: [{ setWeight: 100 }, { pause: {} }] })
      .setImage('web:2')
      .run();
    expect([release.pods, release.abort().run().pods]).toEqual(['1 2 2 2', '1 1 1 1']);
  });

  test('goes back on an abort, and on again with a retry', () => {
    const release = atHalf().abort().run();
    expect([release.pods, release.status.phase]).toEqual(['1 1 1 1', 'Degraded']);
    expect(release.retry().run().pods).toBe('1 1 1 2');
    expect(release.promoteFull().run().pods).toBe('2 2 2 2');
  });

  test('goes back when an analysis fails', () => {
    const release = running({ steps: [{ setWeight: 50 }, { analysis: CHECK }] });
    release
      .measuring('Failed')
      .setImage('web:2')
      .run(5 * MINUTE);
    expect([release.pods, release.status.abort, release.evicted.length]).toEqual(['1 1 1 1', true, 4]);
  });

  test('gives a revision that never starts one pod, and times out', () => {
    const release = running({ steps: [{ setWeight: 75 }] })
      .setImage('web:bad')
      .run(HOUR);
    expect([release.pods, release.status.phase]).toEqual(['1 1 1 bad!', 'Degraded']);
    expect(release.status.message).toContain('waiting for Pod web-3 to be available');
    expect(release.setImage('web:1').run().pods).toBe('1 1 1 1');
    expect(release.status.phase).toBe('Healthy');
  });

  test('takes back canary pods that have all crashed', () => {
    expect(atHalf().crash(2, 3).abort().run().pods).toBe('1 1 1 1');
  });

  test('starts the steps afresh for a third revision', () => {
    expect(atHalf().setImage('web:3').run().pods).toBe('1 1 1 3');
    expect(atHalf().crash(2, 3).setImage('web:3').run().pods).toBe('1 1 1 3');
  });

  test('brings a pod that dies back as the revision that it ran', () => {
    expect(atHalf().deletePod(1).run().deletePod(0).run().deletePod(2).run().pods).toBe('1 1 2 2');
  });

  test("keeps the step's share as it is scaled", () => {
    expect(
      atHalf()
        .scale(6)
        .run(2 * MINUTE)
        .pods.split(' ')
        .toSorted()
        .join(''),
    ).toBe('111222');
    expect(atHalf().scale(2).run().pods).toBe('1 2');
  });

  test('counts from its first ordinal', () => {
    const release = atHalf({ ordinals: { start: 8 } });
    expect([release.pods, release.evicted]).toEqual(['1 1 2 2', ['web-11', 'web-10']]);
  });

  test('is Degraded once a scaling to 0 has promoted an untested template, until that is put back', () => {
    const release = atHalf().scale(0).run();
    expect(release.status.message).toMatch(/^StepsBypassed: .*Put back the pod template of revision 1/);
    expect([release.scale(2).run(HOUR).pods, release.status.phase]).toEqual(['2 2', 'Degraded']);
    expect([release.setImage('web:1').run().pods, release.status.phase]).toEqual(['1 1', 'Healthy']);
    expect(release.reasons.filter(reason => reason === 'StepsBypassed')).toHaveLength(1);
  });

  test('may be fully promoted after a scaling to 0', () => {
    expect(atHalf().scale(0).run().promoteFull().run().status.phase).toBe('Healthy');
  });

  test.each([[[0]], [[0, 1, 2, 3]]])('gets its fix though the stable pods %j have crashed', ordinals => {
    const release = running()
      .crash(...ordinals)
      .setImage('web:2')
      .run();
    expect(
      release
        .run(HOUR)
        .pods.split(' ')
        .filter(tag => tag === '2'),
    ).toHaveLength(1);
    release.promote().run(HOUR).promote().run(HOUR);
    expect([release.pods, release.status.phase]).toEqual(['2 2 2 2', 'Healthy']);
  });

  test('gets a fix at once if its first revision never came up', () => {
    const release = running({ image: 'web:bad', steps: [] })
      .setImage('web:2')
      .run(2 * MINUTE);
    expect([release.pods, release.status.phase]).toEqual(['2 2 2 2', 'Healthy']);
  });

  test('waits for a disruption budget with its partition shut, and says so', () => {
    const release = running();
    const handle = release.server.handle.bind(release.server);
    release.server.handle = request =>
      request.verb === 'evict' ? E.left({ code: 429, message: 'no room' }) : handle(request);
    release.setImage('web:2').run();
    expect([release.pods, release.partition]).toEqual(['1 1 1 1', SHUT]);
    expect(release.status.message).toContain('cannot evict Pod web-3: no room');
    release.server.handle = handle;
    expect(release.run().pods).toBe('1 1 1 2');
  });

  test('aborts an update whose pod Kubernetes cannot make, and gets its old pod back', () => {
    const release = running();
    release.cluster.workloads.refusesPod = ({ spec }) => spec.containers[0].image === 'web:2';
    expect([release.setImage('web:2').run().pods, release.partition]).toEqual(['1 1 1', 3]);
    expect([release.run(2 * MINUTE).pods, release.partition]).toEqual(['1 1 1 1', SHUT]);
    expect(release.status.message).toMatch(/^RolloutAborted: .*Kubernetes has not made Pod web-3 from it/);
  });

  test('is restarted pod by pod', () => {
    const release = running().restart().run();
    expect([release.evicted, release.status.phase]).toEqual([
      ['web-3', 'web-2', 'web-1', 'web-0'],
      'Healthy',
    ]);
  });
});

const running = (options?) => new StatefulRelease(options).run();

test('a StatefulSet with one replica has no canary, and status says so', () => {
  const release = running({ replicas: 1 }).setImage('web:2').run();
  expect([release.pods, release.status.phase]).toEqual(['1', 'Paused']);
  expect(release.status.message).toContain('with one replica there is no canary');
  expect(release.promote().run().promote().run().pods).toBe('2');
});

test.each([
  ['fewer steps', { canary: { steps: [{ pause: {} }] } }],
  ['a strategy that is refused', { canary: null, blueGreen: { activeService: 'web' } }],
])('a revision that has bypassed its steps does not become stable by an edit to %s', (_, strategy) => {
  const release = running().setImage('web:2').run();
  const { stableRS } = release.status;
  release.scale(0).run().edit({ strategy }).run();
  expect(release.status).toMatchObject({ stableRS, phase: 'Degraded' });
});

test("an edit of the steps begins them again, and takes none of a StatefulSet's pods back", () => {
  const release = running().setImage('web:2').run().promote().run();
  release.edit({ strategy: { canary: { steps: [{ setWeight: 10 }, { pause: {} }] } } }).run();
  expect([release.pods, release.status.phase, release.status.currentStepIndex]).toEqual([
    '1 1 2 2',
    'Paused',
    1,
  ]);
});

test("a lost status neither promotes a StatefulSet's canary nor lifts its abort", () => {
  const release = running().setImage('web:2').run();
  const loseStatus = () => release.command(null).run();
  expect([loseStatus().pods, release.status.phase]).toEqual(['1 1 1 2', 'Paused']);
  release.abort().run();
  expect([loseStatus().pods, release.status.abort]).toEqual(['1 1 1 1', true]);
});

test('a partition that someone opens is shut again, with a warning', () => {
  const release = running().setImage('web:2').run();
  release.editSet({ updateStrategy: { rollingUpdate: { partition: 0 } } }).run();
  expect([release.pods, release.partition]).toEqual(['1 1 1 2', SHUT]);
  expect(release.reasons).toContain('PartitionOpened');
});

test('a pod that takes an hour to end does not abort the update of its StatefulSet', () => {
  const release = running({ graceSeconds: 3600 })
    .setImage('web:2')
    .run(HOUR + MINUTE);
  expect([release.pods, release.status.phase, release.evicted]).toEqual(['1 1 1 2', 'Paused', ['web-3']]);
});

test('the partition does not stay open for a pod that never ends', () => {
  const release = running({ graceSeconds: 30 }).setImage('web:2').run(SECOND);
  const remove = release.server.delete.bind(release.server);
  release.server.delete = () => undefined;
  expect([release.partition, release.run(2 * MINUTE).partition]).toEqual([3, SHUT]);
  release.server.delete = remove;
  expect(release.run(5 * MINUTE).pods).toBe('1 1 1 2');
});

test('a deleted Rollout gives its StatefulSet back as it was', () => {
  const release = running({ updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition: 1 } } });
  release.server.delete(release.target);
  const { labels, annotations, managedFields } = release.run().set.metadata;
  expect([release.partition, labels, annotations, managedFields]).toEqual([1, undefined, {}, []]);
});

test('a Rollout that is deleted mid-update leaves the partition shut, and warns', () => {
  const release = running().setImage('web:2').run();
  release.server.delete(release.target);
  expect([release.run().pods, release.partition, release.set.metadata.labels]).toEqual([
    '1 1 1 2',
    SHUT,
    undefined,
  ]);
  expect(release.cluster.controller.events.map(({ reason }) => reason)).toContain('PartitionLeftShut');
});

test.each([{ name: 'wbe' }, { kind: 'Statefulset' }])(
  'an abort works though workloadRef has the mistake %j',
  mistake => {
    const release = running().setImage('web:2').run().edit({ workloadRef: mistake }).run().abort().run();
    expect([release.pods, release.partition, release.rollout.spec.replicas]).toEqual([
      '1 1 1 1',
      SHUT,
      undefined,
    ]);
  },
);

test('a second Rollout of one StatefulSet is refused, and touches nothing', () => {
  const release = running();
  release.server.create(at(ROLLOUTS, 'other'), {
    spec: { workloadRef: REFERENCE, strategy: { canary: {} } },
  });
  expect(release.run().setImage('web:2').run().pods).toBe('1 1 1 2');
  expect(release.server.get(at(ROLLOUTS, 'other')).status.message).toContain(
    'managed by another Rollout, "web"',
  );
});

test('a StatefulSet that is made again with another template is taken as it is', () => {
  const release = running();
  const { spec } = release.set;
  release.server.delete(SET);
  release.run(SECOND).server.create(SET, { spec: { ...spec, template: release.templateOf('web:2') } });
  expect([release.run().pods, release.status.phase]).toEqual(['2 2 2 2', 'Healthy']);
});

test.each([
  ['spec.replicas', { spec: { replicas: 3 } }],
  ['spec.strategy.blueGreen', { spec: { strategy: { blueGreen: { activeService: 'web' } } } }],
  [
    'spec.strategy.canary.trafficRouting',
    { spec: { strategy: { canary: { trafficRouting: { smi: {} } } } } },
  ],
  ['steps[0].experiment', { steps: [{ experiment: { templates: [{ name: 'a', specRef: 'canary' }] } }] }],
  ['steps[1].setWeight', { steps: [{ setWeight: 50 }, { setWeight: 25 }] }],
  [
    'workloadRef.apiVersion',
    { spec: { workloadRef: { ...REFERENCE, apiVersion: 'apps.kruise.io/v1beta1' } } },
  ],
  ['OnDelete', { updateStrategy: { type: 'OnDelete' } }],
])('%s is refused for a StatefulSet, whose pods stay as they are', (field, options) => {
  const release = running(options).setImage('web:2').run();
  expect(release.status.message).toContain(field);
  expect([release.pods, release.status.phase]).toEqual(['1 1 1 1', 'Degraded']);
  expect(release.server.list(PODS)).toHaveLength(4);
});
