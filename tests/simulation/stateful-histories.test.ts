import { RECONCILERS } from '../../src/reconcile/reconcilers.js';
import { statefulHistoryOf } from './stateful/histories.js';
import { playStateful } from './stateful/play.js';
import { playSeeds } from './support/batch.js';
import { noteRules, STATEFUL_RULES, unfiredRules, unlistedRules } from './support/coverage.js';
import { failureOf } from './support/play.js';
import { CHECK } from './support/release.js';

const UP = ['run', 120];
const UPDATE = [UP, ['setImage', 2]];

// A seed that fails here can be looked into with `npm run simulation -- --stateful --shrink SEED`.
test('random histories of a StatefulSet keep every promise, and a good image then leads to Healthy', () => {
  const { failures, rules } = playSeeds(1, 20, seed => ({
    ...statefulHistoryOf(seed),
    endsWithRelease: true,
  }));
  expect(failures).toEqual({});
  expect(unlistedRules(Object.keys(rules))).toEqual([]);
  expect(JSON.parse(JSON.stringify(statefulHistoryOf(7)))).toStrictEqual(statefulHistoryOf(7));
});

test('each rule that only a StatefulSet has fires under the checks', () => {
  const fired = new Set();
  const moves = [
    ...UPDATE,
    ...[
      ['run', 30],
      ['abort'],
      ['run', 30],
      ['retry'],
      ['scale', 0],
      ['run', 6],
      ['promoteFull'],
      ['run', 6],
    ],
    ...[['scale', 2], ['run', 30], ['setImage', 6], ['refuseImage'], ['run', 150]],
    ...[['lag', 10], ['setImage', 3], ['run', 30], ['nameAnother'], ['run', 30], ['deleteRollout']],
  ];
  playStateful({ moves }, { onPlan: noteRules(fired) });
  expect(unfiredRules([...fired], STATEFUL_RULES)).toEqual([]);
});

test('a lost status does not make a pod that is restarting pass for a stable revision that never worked', () => {
  const moves = [...UPDATE, ['killPod', 2], ['loseStatus'], ['freeze', 6]];
  expect(playStateful({ moves }).evicted).toEqual(['web-3']);
});

test.each(
  Object.entries({
    'is being made again around its pods': [['remakeSet', 'restored', 2]],
    'has pods that cannot be watched': [
      ['deny', 'Pod'],
      ['run', 6],
    ],
  }),
)('a restart does not pass for done while the StatefulSet %s', (_, mishap) => {
  const scene = playStateful({ replicas: 1, moves: [UP, ['restart'], ...mishap] });
  expect([scene.evicted, scene.status.restartedAt]).toEqual([['web-0'], scene.rollout.spec.restartAt]);
});

test('an eviction is judged by what its pass had read, though the Rollout was made again since', () => {
  const prepare = scene => {
    scene.controller.beforeSending = ({ verb }) => {
      if (verb !== 'evict' || scene.evicted.length > 0) return;
      scene.server.delete(scene.target);
      scene.server.create(scene.target, scene.manifest);
    };
  };
  expect(playStateful({ moves: UPDATE }, { prepare }).pods).toBe('1 1 1 2');
});

describe('the checks allow for', () => {
  const HISTORIES = {
    'someone opened the partition': { moves: [...UPDATE, ['run', 30], ['openPartition', 0], ['syncPods']] },
    'an edit while the partition was open': {
      moves: [...UPDATE, ['awaitOpening'], ['setImage', 3], ['freeze', 6]],
    },
    'a sick stable under Parallel': {
      podManagementPolicy: 'Parallel',
      moves: [UP, ['sicken', 0], ['setImage', 2]],
    },
    'the partition was still open beneath old pods when its own turned available': {
      moves: [
        UP,
        ['sicken', 0],
        ['setImage', 2],
        ['run', 55],
        ['awaitOpening'],
        ['freeze', 6],
        ['freeze', 6],
      ],
    },
    'Kubernetes refilled the place, and deleted that pod itself': {
      podManagementPolicy: 'Parallel',
      moves: [...UPDATE, ['awaitEviction'], ['freeze', 3], ['awaitOpening'], ['lag', 10], ['freeze', 10]],
    },
  };

  test.each(Object.entries(HISTORIES))('the exception "%s"', (name, history) => {
    expect([...playStateful(history).exceptions]).toEqual([name]);
  });
});

describe.each(['OrderedReady', 'Parallel'])('under %s', podManagementPolicy => {
  const history = {
    podManagementPolicy,
    replicas: 2,
    budget: 1,
    steps: [{ setWeight: 50 }, { pause: {} }],
    moves: [],
  };
  const STORY = [
    scene => scene,
    scene => scene.setImage('web:2'),
    scene => scene.abort(),
    scene => scene.promoteFull(),
  ];

  /** The controller dies just after this write, and the next is a while in coming. */
  function story(crashAt, downSeconds = 20) {
    const pods = [];
    let writes = 0;
    const prepare = scene => {
      const { cluster } = scene;
      const { onSent } = scene.controller;
      const crash = new Error('crash');
      scene.controller.onSent = sent => {
        onSent(sent);
        if (!['get', 'list'].includes(sent.action.verb) && ++writes === crashAt) throw crash;
      };
      for (const act of STORY) {
        try {
          act(scene).run();
        } catch (error) {
          if (error !== crash) throw error;
          for (let second = 0; second < downSeconds; second++, cluster.now += 1000) cluster.workloads.step();
          cluster.restartController();
          scene.run();
        }
        pods.push(scene.pods);
      }
    };
    const { status, exceptions } = playStateful(history, { prepare });
    return { writes, outcome: [pods, status.phase, [...exceptions]] };
  }

  test('a controller that crashes at each write of a claim, a step, an abort and a promotion ends the same', () => {
    const { writes, outcome } = story();
    expect(outcome).toEqual([['1 1', '1 2', '1 1', '2 2'], 'Healthy', []]);
    expect(writes).toBeGreaterThan(30);
    for (let crashAt = 1; crashAt <= writes; crashAt++)
      expect([crashAt, story(crashAt).outcome]).toEqual([crashAt, outcome]);
  });
});

describe('the checks of a StatefulSet catch a controller that', () => {
  const [rollouts, experiments, runs] = RECONCILERS;
  const withPlan = change => (observed, now) => change(rollouts.reconcile(observed, now), observed);
  const withActions = change => withPlan(plan => ({ ...plan, actions: plan.actions.flatMap(change) }));
  /** Its pods follow what it is told to see, and its status the truth. */
  const seeing = change => (observed, now) => {
    const plan = rollouts.reconcile(observed, now);
    const isUpdating = observed.rollout?.status?.stableRS !== observed.rollout?.status?.currentPodHash;
    return isUpdating ? { ...plan, actions: rollouts.reconcile(change(observed), now).actions } : plan;
  };
  const withStatus = status => observed => ({
    ...observed,
    rollout: { ...observed.rollout, status: { ...observed.rollout.status, ...status } },
  });
  const withPartition = (rule, partition) =>
    withActions(action => {
      const lower = each => (each.path.endsWith('/partition') ? { ...each, value: partition } : each);
      return action.rule === rule && action.operations
        ? { ...action, operations: action.operations.map(lower) }
        : action;
    });
  const without = rule => withActions(action => (action.rule === rule ? [] : action));

  const aStepAhead = seeing(withStatus({ currentStepIndex: 2 }));
  /** No eviction gives it away, as it goes wrong only once a pod is ending. */
  const aheadOfADeath = (observed, now) =>
    (observed.stateful?.pods.some(({ over }) => over) ? aStepAhead : rollouts.reconcile)(observed, now);

  const FAULTS = {
    'is a step ahead': {
      reconcile: aStepAhead,
      caught: 'a pod was evicted that no step, abort or restart asks for',
    },
    'fills the place of a pod that died from the next step': {
      reconcile: aheadOfADeath,
      history: { moves: [...UPDATE, ['run', 30], ['killPod', 2]] },
      caught: 'the partition was opened beyond the step',
    },
    'gives a step the last pod': {
      reconcile: aheadOfADeath,
      history: {
        replicas: 2,
        steps: [{ setWeight: 100 }, { pause: {} }],
        moves: [...UPDATE, ['run', 30], ['killPod', 0]],
      },
      caught: 'the last pod was let through before the promotion',
    },
    'opens the partition too far': {
      reconcile: withPartition('open-partition', 0),
      caught: 'the partition was opened beneath an old pod',
    },
    'leaves the partition open': {
      reconcile: without('shut-partition'),
      caught: 'promise 8: the partition is not shut at rest',
    },
    'deletes pods': {
      reconcile: withActions(action => (action.verb === 'evict' ? { ...action, verb: 'delete' } : action)),
      caught: 'a pod left by other means than an eviction',
    },
    'writes the size': {
      reconcile: withActions(action =>
        action.rule === 'claim-stateful-set' && action.operations
          ? { ...action, operations: [...action.operations, { op: 'add', path: '/spec/replicas', value: 5 }] }
          : action,
      ),
      caught: 'promise 9: wrote what is not ours of a StatefulSet',
    },
    'ignores minReadySeconds': {
      reconcile: seeing(({ stateful, ...observed }) => ({
        ...observed,
        stateful: { ...stateful, set: { ...stateful.set, minReadySeconds: 0 } },
      })),
      history: { minReadySeconds: 10, steps: [{ setWeight: 50 }] },
      caught: 'a pod was evicted while another was down',
    },
    'passes a failed measurement': {
      reconcileRun: ({ memory, ...observed }, now) => {
        const passed = Object.entries(memory.results).map(([id, result]) => [
          id,
          { ...result, phase: 'Successful' },
        ]);
        return runs.reconcile(
          { ...observed, memory: { ...memory, results: Object.fromEntries(passed) } },
          now,
        );
      },
      history: { steps: [{ analysis: CHECK }], moves: [['measure', 'Failed'], ...UPDATE] },
      caught: 'promise 6: a step passed unmeasured',
    },
    'takes no pod back': {
      reconcile: without('evict-to-stable'),
      history: { moves: [...UPDATE, ['run', 30], ['abort']] },
      caught: 'promise 5: an abort left pods behind',
    },
  };

  test.each(Object.entries(FAULTS))(
    '%s',
    (_, { reconcile = rollouts.reconcile, reconcileRun = runs.reconcile, history, caught }) => {
      const reconcilers = [{ ...rollouts, reconcile }, experiments, { ...runs, reconcile: reconcileRun }];
      expect(failureOf({ stateful: true, moves: UPDATE, ...history }, { reconcilers })?.kind).toBe(caught);
    },
  );
});
