/** Builds Rollouts, with their children, in the states in which Argo Rollouts was seen to leave them. */
import { MANAGED_BY, POD_HASH_LABEL } from '../../../src/api/names.js';
import { timestamp } from '../../../src/api/time.js';
import { service, template, workload } from '../support/index.js';
import { GATE, USE_GATE } from './support.js';

export const INGRESSES = { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', plural: 'ingresses' };
export const STRATEGIES = ['basic', 'routed', 'bluegreen'];
export const STATES = ['idle', 'moving', 'paused', 'aborted', 'analysing'];

/** Hashes that no template here has, as if from a version that hashed in another way. */
const [OLD, NEW] = ['55555f5555', '77777f7777'];
const EARLIER = timestamp(Date.now() - 60_000);

/** With the hash that Argo Rollouts stored for them. */
const stepsFor = state =>
  state === 'analysing'
    ? { steps: [{ setWeight: 50 }, { analysis: USE_GATE }], hash: '7777f57dfc' }
    : { steps: [{ setWeight: 50 }, { pause: { duration: '1h' } }], hash: '7cf559d95c' };

const condition = (type, status, reason, message) => ({
  ...{ type, status, reason, message },
  ...{ lastUpdateTime: EARLIER, lastTransitionTime: EARLIER },
});

function conditionsFor(name, state) {
  const isIdle = state === 'idle' ? 'True' : 'False';
  const progressing = {
    idle: ['True', 'NewReplicaSetAvailable', `ReplicaSet "${name}-${NEW}" has successfully progressed.`],
    paused: ['Unknown', 'RolloutPaused', 'Rollout is paused'],
    aborted: ['False', 'RolloutAborted', 'Rollout aborted update to revision 2'],
  }[state] ?? ['True', 'ReplicaSetUpdated', `ReplicaSet "${name}-${NEW}" is progressing.`];
  return [
    condition('Available', 'True', 'AvailableReason', 'Rollout has minimum availability'),
    condition('Healthy', isIdle, 'RolloutHealthy', `Rollout is ${state === 'idle' ? '' : 'not '}healthy`),
    condition('Completed', isIdle, 'RolloutCompleted', 'RolloutCompleted'),
    condition('Progressing', ...progressing),
    // An abort during a pause leaves this true.
    ...(['paused', 'aborted'].includes(state)
      ? [condition('Paused', 'True', 'RolloutPaused', 'Rollout is paused')]
      : []),
  ];
}

const ingress = (name, backend, metadata = {}) => {
  const path = {
    path: '/',
    pathType: 'Prefix',
    backend: { service: { name: backend, port: { number: 80 } } },
  };
  const spec = { ingressClassName: 'nginx', rules: [{ host: 'example.com', http: { paths: [path] } }] };
  return { apiVersion: INGRESSES.apiVersion, kind: 'Ingress', metadata: { name, ...metadata }, spec };
};

function strategyFor(name, kind, state) {
  const [main, side] = [`${name}-main`, `${name}-side`];
  if (kind === 'bluegreen') {
    const hold = state === 'analysing' ? { prePromotionAnalysis: USE_GATE } : { autoPromotionEnabled: false };
    return { blueGreen: { activeService: main, previewService: side, ...hold } };
  }
  const routing = {
    stableService: main,
    canaryService: side,
    trafficRouting: { nginx: { stableIngress: name } },
  };
  return { canary: { steps: stepsFor(state).steps, ...(kind === 'routed' && routing) } };
}

function sizesFor(kind, state) {
  if (state === 'idle') return [0, 2];
  if (state === 'aborted') return [2, 0];
  if (kind === 'bluegreen') return [2, 2];
  return kind === 'basic' && state !== 'moving' ? [1, 1] : [2, 1];
}

/** Leaves the Rollout `<kind>-<state>`. The new pods of one that is `moving` are not ready. */
export async function leaveBehind(cluster, kind, state) {
  const name = `${kind}-${state}`;
  const put = object => cluster.apply(object, { manager: 'rollouts-controller' });
  const podsOf = hash =>
    template(name, { image: hash === OLD ? 'web:1' : state === 'moving' ? 'web:bad' : 'web:2' });
  const revision = number => ({ 'rollout.argoproj.io/revision': String(number) });

  const spec = { replicas: 2, template: podsOf(NEW), strategy: strategyFor(name, kind, state) };
  const rollout = await cluster.apply({
    ...workload('Rollout', name, spec),
    metadata: { name, annotations: revision(2) },
  });
  const { apiVersion, metadata } = rollout;
  const ownerReferences = [{ apiVersion, kind: 'Rollout', name, uid: metadata.uid, controller: true }];

  for (const [index, hash] of [OLD, NEW].entries()) {
    const labels = { app: name, [POD_HASH_LABEL]: hash };
    const annotations = { ...revision(index + 1), 'rollout.argoproj.io/desired-replicas': '2' };
    await put({
      ...workload('ReplicaSet', name, {
        replicas: sizesFor(kind, state)[index],
        selector: { matchLabels: labels },
        template: { ...podsOf(hash), metadata: { labels } },
      }),
      metadata: { name: `${name}-${hash}`, labels, annotations, ownerReferences },
    });
  }

  const isHalfway = ['paused', 'analysing'].includes(state);
  const stable = state === 'idle' ? NEW : OLD;
  const side = kind === 'routed' && !isHalfway ? stable : NEW;
  const weight = isHalfway ? 50 : 0;
  for (const [role, hash] of kind === 'basic' ? [] : Object.entries({ main: stable, side })) {
    const pinned = service(`${name}-${role}`, name);
    Object.assign(pinned.spec.selector, { [POD_HASH_LABEL]: hash });
    await put({ ...pinned, metadata: { ...pinned.metadata, annotations: { [MANAGED_BY]: name } } });
  }
  if (kind === 'routed') {
    const annotations = {
      'nginx.ingress.kubernetes.io/canary': 'true',
      'nginx.ingress.kubernetes.io/canary-weight': String(weight),
    };
    await cluster.apply(ingress(name, `${name}-main`));
    await put(ingress(`${name}-${name}-canary`, `${name}-side`, { annotations, ownerReferences }));
  }

  const isBlueGreen = kind === 'bluegreen';
  const run =
    state === 'analysing'
      ? { name: `${name}-${NEW}-2-${isBlueGreen ? 'pre' : 1}`, status: 'Running' }
      : undefined;
  if (run) {
    const labels = { [POD_HASH_LABEL]: NEW, 'rollout-type': isBlueGreen ? 'PrePromotion' : 'Step' };
    await put({
      ...GATE,
      kind: 'AnalysisRun',
      metadata: { name: run.name, labels, annotations: revision(2), ownerReferences },
      status: { phase: 'Running', startedAt: EARLIER },
    });
  }

  const weights = {
    stable: { podTemplateHash: stable, serviceName: `${name}-main`, weight: 100 - weight },
    canary: { podTemplateHash: NEW, serviceName: `${name}-side`, weight },
  };
  const pause = { reason: isBlueGreen ? 'BlueGreenPause' : 'CanaryPauseStep', startTime: EARLIER };
  await cluster.patchStatus(name, {
    observedGeneration: String(metadata.generation),
    currentPodHash: NEW,
    stableRS: stable,
    phase: { idle: 'Healthy', paused: 'Paused', aborted: 'Degraded' }[state] ?? 'Progressing',
    conditions: conditionsFor(name, state),
    ...(state === 'paused' && { controllerPause: true, pauseConditions: [pause] }),
    ...(state === 'aborted' && { abort: true, abortedAt: EARLIER }),
    ...(isBlueGreen
      ? { blueGreen: { activeSelector: stable, previewSelector: NEW, prePromotionAnalysisRunStatus: run } }
      : {
          currentStepHash: stepsFor(state).hash,
          currentStepIndex: state === 'idle' ? 2 : Number(isHalfway),
          canary: { currentStepAnalysisRunStatus: run, ...(kind === 'routed' && { weights }) },
        }),
  });
  return name;
}
