/**
 * A scene is the Rollout `web` of 4 replicas, with its objects, at one instant. A test states how the scene
 * differs from that, and what the rules then plan:
 *
 *   const it = given({ canary: { steps: weights(50) } });
 *   it('adds canary pods', { sets: { v1: 2, v2: 0 } }, { sizes: { v2: 2 } });
 *
 * `v2` stands for the pod hash of the image `web:v2`, whose revision is 2. The rules see the real hash wherever a
 * scene says `v2`, as in `web-v2`, and their plan is read back in the short form.
 *
 * A scene's words:
 *   canary, blueGreen  the strategy; `spec`, `metadata` and `status` hold anything else
 *   sets               each ReplicaSet's size, or its details. `v1` is stable, and the last one is current
 *   image              the revision that the spec asks for, if it is not the current one
 *   step               status.currentStepIndex
 *   services           the revision that each is pinned to, or its details. By default, the stable one
 *   weight             the canary's weight in the route
 *   idle               the seconds since the last progress
 *   peak               the step's most pods so far: [requested, available, stable]. By default, those in `sets`
 *   conditions         those that differ from a Rollout's that is moving, and has been Healthy
 *   before             the changes that give an earlier scene, whose plan has left the status
 *   objects, refuses   any other objects, and the HTTP status with which a request for an object fails
 *
 * A plan's words, beside those of `planOf`:
 *   sizes, annotated   the ReplicaSets that are resized or annotated, by revision
 *   pins, weight       the Services that move to a revision, and the weight that is written to the route
 *   evicted            the pods that a restart evicts
 */
import { routingRecord } from '../../../src/reconcile/rollout/world/routing.js';
import { podHashes, stepHashes } from '../../../src/api/hash/index.js';
import { rolloutReconciler } from '../../../src/reconcile/rollout/index.js';
import { ago, changesIn, defined, object, ownedBy, planOf, received, testsOf } from '../support/plan.js';
import { cached } from '../support/pass.js';

export const HASH = 'rollouts-pod-template-hash';
export const REVISION = 'rollout.argoproj.io/revision';
export const HISTORY = 'rollout.argoproj.io/revision-history';
export const DESIRED = 'rollout.argoproj.io/desired-replicas';
export const DEADLINE = 'scale-down-deadline';
export const MANAGED_BY = 'argo-rollouts.argoproj.io/managed-by-rollouts';
export const STABLE_AT = 'glidepath.dev/stable-at-revision';
export const ABORTED_AT = 'glidepath.dev/aborted-at-revision';
export const TEMPLATE_HASH = 'glidepath.dev/template-hash';
export const INSTANCE = 'argo-rollouts.argoproj.io/controller-instance-id';

export const SERVICES = { stableService: 'stable', canaryService: 'canary' };
export const ROUTED = { ...SERVICES, trafficRouting: { traefik: { weightedTraefikServiceName: 'web' } } };
export const PAUSE = { pause: {} };
export const weights = (...values) => values.flatMap(setWeight => [{ setWeight }, PAUSE]);

export const ABORTED = { abort: true, abortedAt: ago(10) };
export const pausedFor = (reason, seconds = 10) => ({
  controllerPause: true,
  pauseConditions: [{ reason, startTime: ago(seconds) }],
});
/** What a promote leaves of a pause. */
export const PROMOTED = { controllerPause: true };
/** A mistake that has nothing to do with the strategy. */
export const INVALID = { rollbackWindow: { revisions: -1 } };
export const TIMED_OUT = { Progressing: 'False ProgressDeadlineExceeded: It has timed out' };
export const NEVER_HEALTHY = { Healthy: undefined };

export const templateOf = version => ({
  metadata: { labels: { app: 'web' } },
  spec: { containers: [{ name: 'web', image: `web:${version}` }] },
});

const VERSIONS = Array.from({ length: 25 }, (_, number) => `v${number}`);
const HASHES = new Map(VERSIONS.map(name => [name, podHashes(templateOf(name), undefined).right.current]));
const SHORT = new Map([...HASHES].map(([name, hash]) => [hash, name]));
const knownSteps = new Map();
const hashOfSteps = steps => cached(knownSteps, JSON.stringify(steps), () => stepHashes(steps).current);

/** Replaces words in every key and text of a value, except where `v1` is no pod hash. */
function translated(value, words) {
  if (typeof value === 'string') return value.replace(/\w+/g, word => words.get(word) ?? word);
  if (Array.isArray(value)) return value.map(item => translated(item, words));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) =>
      key === 'image' || key === 'apiVersion'
        ? [key, item]
        : [translated(key, words), translated(item, words)],
    ),
  );
}

const numberOf = version => Number(version.slice(1));
const detailsOf = (given, key) => (given && typeof given === 'object' ? given : { [key]: given });

export function replicaSet(
  version,
  given,
  { replicas = 4, stable = undefined, aborted = undefined, routing = undefined } = {},
) {
  const { size, pods = size, available = size, ready = available, ...more } = detailsOf(given, 'size');
  const { hash = version, revision = numberOf(version), image = version, name = `web-${version}` } = more;
  const labels = { app: 'web', [HASH]: hash };
  return object('ReplicaSet', name, {
    unseen: more.unseen,
    metadata: {
      labels: { ...labels, ...more.labels },
      annotations: defined({
        [REVISION]: String(revision),
        [DESIRED]: String(replicas),
        [TEMPLATE_HASH]: image,
        [STABLE_AT]: version === stable || more.wasStable ? String(revision) : undefined,
        [ABORTED_AT]: version === aborted && version !== stable ? `${revision}:${stable}` : undefined,
        'glidepath.dev/routing': routing,
        ...more.annotations,
      }),
      ownerReferences: ownedBy('Rollout', 'web'),
      generation: more.isLagging ? 2 : 1,
      ...more.metadata,
    },
    spec: {
      replicas: size,
      minReadySeconds: more.minReadySeconds,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels: { ...labels, ...more.podLabels }, annotations: more.podAnnotations },
        spec: defined({ ...templateOf(image).spec, affinity: more.affinity }),
      },
    },
    status: {
      observedGeneration: 1,
      replicas: pods,
      readyReplicas: ready,
      availableReplicas: available,
      conditions: more.failure && [{ type: 'ReplicaFailure', reason: 'FailedCreate', message: more.failure }],
    },
  });
}

/** One that is pinned is claimed too. */
export function service(name, given) {
  const { hash, managedBy = hash && 'web', annotations, managers, selector } = detailsOf(given, 'hash');
  return object('Service', name, {
    metadata: {
      annotations: defined({ [MANAGED_BY]: managedBy || undefined, ...annotations }),
      managedFields: managers?.map(manager => ({ manager })),
    },
    spec: { selector: defined({ app: 'web', [HASH]: hash || undefined, ...selector }) },
  });
}

/** `readyFor` and `age` are in seconds. */
export const pod = (name, { readyFor = 3600, age = 3600, phase = 'Running', ...metadata } = {}) => {
  const [version] = name.split('-');
  const conditions =
    readyFor === false ? [] : [{ type: 'Ready', status: 'True', lastTransitionTime: ago(readyFor) }];
  return object('Pod', name, {
    metadata: {
      creationTimestamp: ago(age),
      ownerReferences: ownedBy('ReplicaSet', `web-${version}`),
      ...metadata,
      labels: { app: 'web', [HASH]: version, ...metadata.labels },
    },
    status: { phase, conditions },
  });
};

export const podsOf = (version, count, more = {}) =>
  Array.from({ length: count }, (_, index) => pod(`${version}-${index}`, more));

export const hpa = minReplicas =>
  object('HorizontalPodAutoscaler', 'web', {
    spec: { scaleTargetRef: { kind: 'Rollout', name: 'web' }, minReplicas },
  });

const traefikRoute = weight =>
  object('TraefikService', 'web', {
    spec: {
      weighted: {
        services: [
          { name: 'stable', weight: 100 - weight },
          { name: 'canary', weight },
        ],
      },
    },
  });

const describeCondition = ({ status, reason, message }) => `${status} ${reason}: ${message}`;

function peakOf({ sets = { v1: 4 }, status }, current) {
  const countsOf = version => {
    const { size = 0, available = size } = detailsOf(sets[version], 'size');
    return [size, available];
  };
  const stable = status?.stableRS ?? 'v1';
  return [...countsOf(current), current === stable ? 0 : countsOf(stable)[1]];
}

function conditionsOf(scene, current) {
  const { conditions, idle = 0, peak: [size, available, stable] = peakOf(scene, current) } = scene;
  const texts = defined({
    Progressing: 'True ReplicaSetUpdated: ReplicaSet is progressing.',
    Completed: `False RolloutCompleted: Furthest progress: ${size} new pods requested, ${available} available; ${stable} stable pods back`,
    Healthy: 'False RolloutHealthy: Rollout is not healthy',
    ...conditions,
  });
  return Object.entries(texts).map(([type, text]) => {
    const [, status, reason, message] = /^(\w+) (\w+): (.*)/.exec(text);
    return { type, status, reason, message, lastTransitionTime: ago(3600), lastUpdateTime: ago(idle) };
  });
}

function statusOf(scene, current) {
  const { blueGreen, canary: { steps } = {}, step = current === 'v1' ? steps?.length : 0 } = scene;
  return {
    observedGeneration: '1',
    currentPodHash: current,
    stableRS: 'v1',
    currentStepHash: blueGreen ? undefined : hashOfSteps(steps),
    currentStepIndex: steps?.length && !blueGreen ? step : undefined,
    conditions: conditionsOf(scene, current),
  };
}

function objectsOf(scene) {
  const { canary = {}, blueGreen, sets = { v1: 4 }, before, objects = [] } = scene;
  const current = scene.status?.currentPodHash ?? Object.keys(sets).at(-1) ?? 'v1';
  const { image = current } = scene;
  const stored = before
    ? planFor({ ...scene, before: undefined, ...before }).status
    : statusOf(scene, current);
  const status = scene.status === null ? undefined : defined({ ...stored, ...scene.status });
  const spec = defined({
    replicas: 4,
    selector: { matchLabels: { app: 'web' } },
    template: templateOf(image),
    strategy: blueGreen ? { blueGreen } : { canary },
    ...scene.spec,
  });
  const revision = String(sets[image]?.revision ?? numberOf(image in sets ? image : current));
  const annotations = defined({ [REVISION]: revision, ...scene.metadata?.annotations });
  const { stableService, canaryService, activeService, previewService } = blueGreen ?? canary;
  const named = [stableService, canaryService, activeService, previewService].filter(Boolean);
  const services = { ...Object.fromEntries(named.map(name => [name, status?.stableRS])), ...scene.services };
  return [
    ...(scene.isDeleted
      ? []
      : [object('Rollout', 'web', { metadata: { ...scene.metadata, annotations }, spec, status })]),
    ...Object.entries(sets).map(([version, given]) =>
      replicaSet(version, given, {
        replicas: spec.replicas,
        stable: status?.stableRS,
        aborted: status?.abort && current,
        routing: version === image ? routingRecord(spec) : undefined,
      }),
    ),
    ...Object.entries(services).flatMap(([name, given]) => (given === 'missing' ? [] : service(name, given))),
    ...(scene.weight === 'missing' ? [] : [traefikRoute(scene.weight ?? 0)]),
    ...objects,
  ];
}

/** What each write does to one thing of its object, by the object's short name. Writes that leave it are left out. */
const byName = (actions, kind, read) =>
  defined(
    Object.fromEntries(
      actions
        .filter(({ target }) => target.resource.kind === kind)
        .map(action => [action.target.name.replace(/^web-/, ''), read(action)]),
    ),
  );

export function planFor(scene) {
  const { defaults } = scene;
  const reconciler = {
    ...rolloutReconciler,
    observe: (...given) => ({ ...rolloutReconciler.observe(...given), defaults }),
  };
  const objects = objectsOf(scene);
  const real = {
    objects: translated(objects, HASHES).map(received),
    refuses: translated(scene.refuses, HASHES),
  };
  const plan = translated(planOf(reconciler, 'web', { ...scene, ...real }), SHORT);
  const stored = name => objects.find(({ metadata }) => metadata.name === name);
  const status = plan.status ?? stored('web')?.status ?? {};
  const { conditions = [] } = status;

  function annotationsIn(action) {
    const before = stored(action.target.name)?.metadata.annotations ?? {};
    const patched = Object.entries(changesIn(action))
      .filter(([path]) => path.startsWith('metadata/annotations/'))
      .map(([path, value]) => [path.slice('metadata/annotations/'.length), value]);
    const applied = action.verb === 'apply' && action.body.metadata.annotations;
    const changed = applied
      ? Object.keys({ ...before, ...applied }).map(key => [key, applied[key] ?? null])
      : patched;
    const edits = changed.filter(([key, value]) => value !== (before[key] ?? null));
    return edits.length > 0 ? Object.fromEntries(edits) : undefined;
  }
  const sizeIn = ({ verb, target, body }) =>
    verb === 'apply' && body.spec?.replicas !== stored(target.name).spec.replicas
      ? body.spec?.replicas
      : undefined;

  return {
    ...plan,
    status,
    conditions: Object.fromEntries(conditions.map(item => [item.type, describeCondition(item)])),
    /** The progress deadline starts afresh. */
    restartsClock: conditions.find(({ type }) => type === 'Progressing')?.lastUpdateTime === ago(0),
    first: plan.update?.first ?? false,
    mayWaitMs: plan.update?.mayWaitMs,
    mayGiveWayMs: plan.update?.mayGiveWayMs,
    sizes: byName(plan.actions, 'ReplicaSet', sizeIn),
    annotated: byName(plan.actions, 'ReplicaSet', annotationsIn),
    pins: byName(plan.actions, 'Service', action => changesIn(action)[`spec/selector/${HASH}`]),
    weight: byName(plan.actions, 'TraefikService', changesIn).web?.['spec/weighted']?.services[1].weight,
    evicted: plan.actions.filter(({ verb }) => verb === 'evict').map(({ target }) => target.name),
  };
}

export const given = testsOf(planFor, ['canary', 'blueGreen', 'spec', 'status', 'services', 'conditions']);

/** A ReplicaSet of an earlier revision that has been given a new number. */
export const reused = (first, revision, more = {}) => ({
  size: 0,
  revision,
  ...more,
  annotations: { [HISTORY]: first, ...more.annotations },
});

export const starting = (size, available = 0) => ({ size, available });

/** The weights that a status has on record. */
export const recorded = (weight, { hash = 'v2', services = ['stable', 'canary'] } = {}) => ({
  canary: {
    weights: {
      stable: { weight: 100 - weight, serviceName: services[0], podTemplateHash: 'v1' },
      canary: { weight, serviceName: services[1], podTemplateHash: hash },
    },
  },
});
