import assert from 'node:assert/strict';
import { HPAS, PODS } from '../../../src/api/resources.js';
import { MOVES } from './histories.js';
import { limitsOf, watchPromises } from './promises.js';
import { at, HOUR, imageOf, MINUTE, Release, ROUTED, SECOND } from './release.js';

/** Plays a history with the promises checked after every write, then checks convergence and silence. */
export function play({ spec, warmUpSeconds, moves }, { onPlan, ...options } = {}) {
  const release = new Release(spec, options);
  release.cluster.controller.onPlan = onPlan;
  watchPromises(release);
  try {
    if (warmUpSeconds > 0) release.run(warmUpSeconds * SECOND);
    for (const [name, ...args] of moves) {
      MOVES[name](release, ...args);
    }

    release.run(HOUR);
    restsSoundly(release);
    staysSilent(release);

    if (hasLostRouter(release)) MOVES.setStrategy(release, { canary: ROUTED });

    // Whatever has happened, a good image and a person's promotes must lead to Healthy.
    release
      .edit({ paused: null, progressDeadlineSeconds: 60 })
      .measuring('Successful')
      .setImage('web:good')
      .run(5 * MINUTE);
    for (let round = 0; round < 12 && release.status.phase !== 'Healthy'; round++) {
      if (release.status.abort) release.retry().run(SECOND).promoteFull();
      else if (release.status.pauseConditions) release.promote();
      else if (round > 5) release.promoteFull();
      release.run(5 * MINUTE);
    }
    isHealthy(release.run(HOUR));
    staysSilent(release);
  } catch (error) {
    error.message += `\n${describe(release)}`;
    throw error;
  }
}

const hasLostRouter = ({ rollout, status }) =>
  status.canary?.weights?.canary.weight > 0 && !rollout.spec.strategy.canary?.trafficRouting;

const limits = release => limitsOf(release.rollout, release.server.get(at(HPAS, 'web'))?.spec);

function restsSoundly(release) {
  const { rollout, status, sizes } = release;
  const { replicas, unavailable } = limits(release);
  const isInvalid = rollout.spec.progressDeadlineSeconds === 0 || hasLostRouter(release);
  assert.equal(
    status.observedGeneration,
    String(rollout.metadata.generation),
    'promise 8: the spec was never observed',
  );
  assert.equal(
    /InvalidSpec.*(progressDeadlineSeconds|trafficRouting)/.test(status.message),
    isInvalid,
    'promise 10',
  );
  if (!status.stableRS) return;
  assert.ok(
    release.runs.every(run => !['Running', 'Pending', undefined].includes(run.status?.phase)),
    'promise 8: a run never ended',
  );

  const total = Object.values(sizes).reduce((sum, size) => sum + size, 0);
  assert.ok(total >= replicas - unavailable, 'promise 5: scaling up did not work');
  assert.ok(replicas > 0 || total === 0, 'promise 5: scaling to 0 did not work');
  const stable = imageOf(release.replicaSet(status.stableRS));
  if (stable === 'web:bad') return;
  if (status.abort)
    assert.deepEqual(
      sizes,
      replicas > 0 ? { [stable]: replicas } : {},
      'promise 5: the abort did not finish',
    );
  const mayWait = isInvalid || replicas === 0 || rollout.spec.paused || 'web:bad' in sizes;
  assert.ok(mayWait || status.phase !== 'Progressing', 'promise 8: stuck');
  if (replicas > 0 && status.phase === 'Progressing' && status.stableRS !== status.currentPodHash)
    assert.fail('promise 4: no timeout');
}

function staysSilent(release) {
  // A restart that a bad revision holds up keeps checking.
  if (release.rollout.spec.restartAt !== release.status.restartedAt) return;
  const requests = release.sent.length;
  release.run(HOUR).cluster.restartController();
  release.run(HOUR);
  assert.deepEqual(
    release.sent.slice(requests).map(({ action }) => action.rule),
    [],
    'promise 7: not quiet at rest',
  );
}

function isHealthy(release) {
  const { replicas, settings } = limits(release);
  assert.equal(release.status.phase, 'Healthy', 'promise 8: did not converge');
  assert.deepEqual(release.sizes, replicas > 0 ? { 'web:good': replicas } : {}, 'promise 8: wrong sizes');
  if (replicas === 0) return;
  if (settings.trafficRouting) assert.equal(release.weight, 0, 'promise 8: the route is not at rest');
  const named = Object.values(settings).filter(value => ['stable', 'canary'].includes(value));
  for (const name of ['stable', 'canary']) {
    assert.equal(
      release.serving(name),
      named.includes(name) ? 'web:good' : undefined,
      `promise 8: Service ${name}`,
    );
  }
  const role = (settings.stableMetadata ?? settings.activeMetadata)?.labels.role;
  for (const pod of release.server.list(PODS))
    assert.equal(pod.metadata.labels.role, role, 'promise 8: pod labels');
}

function describe(release) {
  const start = release.sent[0]?.at ?? 0;
  const requests = release.sent
    .slice(-25)
    .map(
      ({ at, action, outcome }) =>
        `${(at - start) / SECOND}s ${action.verb} ${action.target?.name ?? ''} [${action.rule}] ${action.reason}${outcome.ok ? '' : ` -> ${outcome.code}`}`,
    );
  const { conditions, ...status } = release.status;
  return [...requests, JSON.stringify({ sizes: release.sizes, ...status })].join('\n');
}
