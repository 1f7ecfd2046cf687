import assert from 'node:assert/strict';
import { sameJson } from '../../../../src/api/json.js';
import { INSTANCE_ID_LABEL } from '../../../../src/api/names.js';
import { HPAS, PODS, REPLICA_SETS, SERVICES } from '../../../../src/api/resources.js';
import { HASH, HOUR, imageOf } from '../release.js';
import { routersIn } from '../routers.js';
import { ownerOf } from '../scene.js';
import { hashOf, hasLostRouter, limitsOf, scaleByHand } from './limits.js';
import { nothingIsUntold } from './messages.js';
import { noSpareIsLeft } from './restart.js';
import { pluginsAreCleanedUp } from './step-plugins.js';
import { trafficIn } from './traffic.js';

/** What must hold once the faults have stopped and the cluster has come to rest. */

const limits = scene => limitsOf(scene.rollout, scene.find(HPAS, 'web')?.spec);
const isSick = (scene, set) =>
  ['web:bad', 'web:flaky', ...scene.sick].includes(imageOf(set)) || scene.breaksPod(set.spec.template.spec);
const runningIn = scene => scene.replicaSets.filter(set => set.spec.replicas > 0);
const routesOf = scene => routersIn(scene.rollout.spec).map(router => trafficIn(router, scene.find));

export function restsSoundly(scene) {
  const { rollout, status, sizes } = scene;
  const { replicas, unavailable, settings } = limits(scene);
  const mistakes = {
    progressDeadlineSeconds: rollout.spec.progressDeadlineSeconds === 0,
    trafficRouting: hasLostRouter(rollout),
    canaryService: rollout.spec.strategy.canary?.canaryService === 'typo',
  };
  const faulty = [
    ...Object.keys(mistakes).filter(field => mistakes[field]),
    ...scene.features.flatMap(feature => feature.mistakes?.(scene) ?? []),
  ];
  const isInvalid = faulty.length > 0;
  assert.equal(
    String(status.observedGeneration),
    String(rollout.metadata.generation),
    'promise 8: the spec was never observed',
  );
  assert.equal(/^InvalidSpec/.test(status.message), isInvalid, 'promise 10: InvalidSpec is wrong');
  assert.ok(
    !isInvalid || faulty.some(field => status.message.includes(field)),
    'promise 10: the field is not named',
  );
  nothingIsUntold(scene);
  runsHaveEnded(scene, isInvalid ? heldExperiment(scene) : undefined);
  pluginsAreCleanedUp(scene);
  noSpareIsLeft(scene);
  for (const feature of scene.features) feature.atRest?.(scene, isInvalid);

  const stable = scene.replicaSet(status.stableRS);
  const total = Object.values(sizes).reduce((sum, size) => sum + size, 0);
  assert.ok(replicas > 0 || total === 0, 'promise 5: scaling to 0 did not work');
  // With the stable ReplicaSet deleted, there is nothing to scale or to go back to.
  if (!stable) return;
  stableServiceHasPods(scene);
  assert.ok(
    total >= replicas - unavailable ||
      (settings.dynamicStableScale && scaleByHand(settings, status.currentStepIndex)),
    'promise 5: scaling up did not work',
  );
  const isHeld = scene.features.some(feature => feature.mayWait?.(scene));
  if (!isHeld && replicas > 0 && status.phase === 'Progressing' && status.stableRS !== status.currentPodHash)
    assert.fail('promise 4: no timeout');
  if (isSick(scene, stable)) return;

  if (status.abort) abortHasFinished(scene, isInvalid);
  const mayWait =
    isInvalid ||
    isHeld ||
    replicas === 0 ||
    rollout.spec.paused ||
    runningIn(scene).some(set => isSick(scene, set));
  assert.ok(mayWait || status.phase !== 'Progressing', 'promise 8: stuck');
  if (!mayWait && status.message === 'CanaryPauseStep') routesShowTheStep(scene);
}

function stableServiceHasPods(scene) {
  const { stableService, activeService } = limits(scene).settings;
  const selector = scene.find(SERVICES, stableService ?? activeService)?.spec.selector ?? {};
  const isSelected = ({ metadata }) =>
    Object.entries(selector).every(([key, value]) => metadata.labels[key] === value);
  const pods = scene.server.list(PODS).filter(pod => selector[HASH] && hashOf(pod) === selector[HASH]);
  assert.ok(pods.every(isSelected), 'promise 3: the stable Service has lost its pods to a label');
}

const keepsAbortedPods = scene =>
  scene.status.abort && limits(scene).settings.abortScaleDownDelaySeconds === 0;

function abortHasFinished(scene, isInvalid) {
  const { replicas } = limits(scene);
  const sizes = Object.fromEntries(runningIn(scene).map(set => [hashOf(set), set.spec.replicas]));
  const { [scene.status.currentPodHash]: kept, ...others } = sizes;
  assert.deepEqual(
    keepsAbortedPods(scene) ? others : sizes,
    replicas > 0 ? { [scene.status.stableRS]: replicas } : {},
    'promise 5: the abort did not finish',
  );
  for (const route of replicas > 0 && !isInvalid ? routesOf(scene) : []) {
    assert.equal(
      route.weightOn(scene.status.stableRS),
      route.total,
      'promise 5: the abort left traffic behind',
    );
    assert.deepEqual(route.managed, [], 'promise 5: the abort left a header or mirror route');
  }
}

function routesShowTheStep(scene) {
  const { status } = scene;
  const { settings } = limits(scene);
  const done = settings.steps.slice(0, status.currentStepIndex);
  const byHand = scaleByHand(settings, status.currentStepIndex);
  const hasPods = !byHand || (byHand.replicas ?? byHand.weight) > 0;
  const weight = hasPods ? (done.findLast(step => 'setWeight' in step)?.setWeight ?? 0) : 0;
  const managed = ['setHeaderRoute', 'setMirrorRoute'].filter(
    field => hasPods && done.findLast(step => step[field])?.[field].match,
  );
  for (const route of routesOf(scene)) {
    assert.deepEqual(
      [
        route.weightOn(status.currentPodHash),
        route.weightOn(status.stableRS),
        status.canary.weights.canary.weight,
      ],
      [weight, route.total - weight, weight],
      'promise 8: the route does not show the step',
    );
  }
  if (settings.trafficRouting)
    assert.equal(
      routesOf(scene).flatMap(route => route.managed).length,
      managed.length,
      'promise 8: the header and mirror routes do not show the step',
    );
}

/** An invalid spec may no longer have the step that gives the Experiment its weights. Its clock then waits for the mend. */
function heldExperiment({ rollout: { spec }, status, experiments, server }) {
  const experiment = experiments.find(({ metadata }) => metadata.name === status.canary?.currentExperiment);
  if (!experiment?.metadata.annotations['glidepath.dev/weighted-templates'] || status.abort) return undefined;
  const made = server.history.findIndex(({ object }) => object.metadata.uid === experiment.metadata.uid);
  const isTakenUp = ({ resource, object }) =>
    resource.kind === 'Rollout' &&
    object.metadata.name === 'web' &&
    object.status?.currentStepHash === status.currentStepHash;
  const stepsOf = ({ strategy }) => strategy.canary?.steps;
  const itsSteps = stepsOf(server.history.slice(0, made).findLast(isTakenUp)?.object.spec ?? spec);
  return !experiment.status?.availableAt && !sameJson(itsSteps, stepsOf(spec)) ? experiment : undefined;
}

function runsHaveEnded(scene, held?) {
  const isElsewhere = ({ metadata }) => metadata.labels?.[INSTANCE_ID_LABEL];
  const isGoing = run => !isElsewhere(run) && ['Running', 'Pending', undefined].includes(run.status?.phase);
  assert.ok(
    ![...scene.runs, ...scene.experiments].some(run => run !== held && isGoing(run)),
    'promise 8: a run or an experiment never ended',
  );
  const isOrphan = ({ metadata: { annotations, labels } }) =>
    annotations?.['glidepath.dev/job-owner'] &&
    !scene.runs.some(({ metadata }) => metadata.uid === labels['analysisrun.argoproj.io/uid']);
  assert.ok(!scene.jobs.some(isOrphan), 'promise 8: a Job in another cluster has outlived its run');
}

export function staysSilent(scene) {
  // A restart that a bad revision holds up keeps checking.
  if (scene.rollout.spec.restartAt !== scene.status.restartedAt) return;
  // An open update sets a plugin's weight again and again, and each such pass looks for a stable ReplicaSet that is gone.
  const { stableRS, currentPodHash } = scene.status;
  const isRefreshed =
    stableRS !== currentPodHash && routersIn(scene.rollout.spec).some(({ isHosted }) => isHosted);
  // Only by asking can a new process find that some Jobs belong to a run of another instance.
  const hasForeignRun = scene.runs.some(({ metadata }) => metadata.labels?.[INSTANCE_ID_LABEL]);
  const isExpected = rule =>
    (isRefreshed && rule === 'confirm-lost-stable') || (hasForeignRun && rule === 'look-for-run');
  // Only by asking can a new process find that a stranger holds the name of a ReplicaSet that is gone.
  const hash = scene.status.currentPodHash;
  const isNameTaken = hash && !scene.replicaSet(hash) && scene.find(REPLICA_SETS, `web-${hash}`);
  const [requests, messages] = [scene.sent.length, scene.messages.length];
  const { calls } = scene.aws;
  scene.run(HOUR);
  if (!isNameTaken) scene.lead();
  scene.run(HOUR);
  assert.deepEqual(
    [
      ...scene.sent
        .slice(requests)
        .map(({ action }) => action.rule)
        .filter(rule => !isExpected(rule)),
      ...scene.messages.slice(messages).map(({ trigger }) => trigger),
    ],
    [],
    'promise 7: not quiet at rest',
  );
  assert.equal(scene.aws.calls, calls, 'promise 7: AWS is asked at rest');
}

export function isHealthy(scene) {
  const { replicas, settings } = limits(scene);
  assert.equal(scene.status.phase, 'Healthy', 'promise 8: did not converge');
  assert.deepEqual(scene.sizes, replicas > 0 ? { 'web:good': replicas } : {}, 'promise 8: wrong sizes');
  nothingIsUntold(scene);
  runsHaveEnded(scene);
  pluginsAreCleanedUp(scene);
  noSpareIsLeft(scene);
  for (const feature of scene.features) feature.atRest?.(scene, false);
  const isLeftOver = (object, owner = ownerOf(object)) =>
    owner?.kind === 'Experiment' &&
    !scene.experiments.find(({ metadata }) => metadata.uid === owner.uid).metadata.labels?.[
      INSTANCE_ID_LABEL
    ];
  const running = scene.server.list(REPLICA_SETS).filter(set => set.spec.replicas > 0);
  assert.ok(
    ![...running, ...scene.server.list(SERVICES)].some(object => isLeftOver(object)),
    "promise 8: an experiment's pods or Service are left",
  );
  if (replicas === 0) return;

  for (const route of routesOf(scene)) {
    assert.deepEqual(
      [
        route.weightOn(scene.status.stableRS),
        route.sides.filter(({ weight }) => weight > 0).length,
        route.managed,
        route.experiments,
      ],
      [route.total, 1, [], []],
      'promise 8: the route is not at rest',
    );
  }
  // A plugin is called only while the spec names it.
  for (const { resource, name, spec, swapped, router } of [...scene.routers].flatMap(router =>
    router.isHosted ? [] : router.objects.map(object => ({ ...object, router })),
  )) {
    const isPinned = resource.kind === 'DestinationRule' && settings.trafficRouting?.istio?.destinationRule;
    const live = scene.find(resource, name).spec;
    // While ping-pong is in use, the weight is on the Service that is stable.
    const isSwapped =
      swapped &&
      router.isNamedIn(settings.trafficRouting ?? {}) &&
      scene.status.canary.stablePingPong !== 'ping';
    if (!isPinned)
      assert.deepEqual(live, isSwapped ? swapped : spec, "promise 9: a route is not its user's again");
  }
  const named = Object.values(settings).filter(value => ['stable', 'canary'].includes(value));
  for (const name of ['stable', 'canary']) {
    assert.equal(
      scene.serving(name),
      named.includes(name) ? 'web:good' : undefined,
      'promise 8: a Service selects the wrong pods',
    );
  }
  const role = (settings.stableMetadata ?? settings.activeMetadata)?.labels.role;
  for (const pod of scene.server.list(PODS).filter(pod => hashOf(pod) === scene.status.stableRS))
    assert.equal(pod.metadata.labels.role, role, 'promise 8: pod labels');
}
