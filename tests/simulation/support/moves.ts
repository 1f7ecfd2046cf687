import * as E from 'fp-ts/lib/Either.js';
import { podHashes } from '../../../src/api/hash/index.js';
import { INSTANCE_ID_LABEL } from '../../../src/api/names.js';
import { controlledBy } from '../../../src/api/object.js';
import {
  ANALYSIS_RUNS,
  EXPERIMENTS,
  JOBS,
  PODS,
  REPLICA_SETS,
  SERVICES,
} from '../../../src/api/resources.js';
import { timestamp } from '../../../src/api/time.js';
import { targetOfStored } from '../../../src/simulation/api-server.js';
import { FEATURE_MOVES } from './features/index.js';
import { pauseId } from './promises/status.js';
import { at, HASH, SECOND } from './release.js';
import { RESTORES } from './restores.js';
import { routersIn } from './routers.js';
import { METRICS, ownerOf, podsOf, SERVICE, SUBSCRIPTIONS } from './scene.js';

/** What happens in a history. Each move takes the scene and plain arguments, and can be made in any state. */

const nth = (list, index) => list[index % list.length];
const RESOURCES = {
  ReplicaSet: REPLICA_SETS,
  AnalysisRun: ANALYSIS_RUNS,
  Experiment: EXPERIMENTS,
  Job: JOBS,
};
const newest = (scene, kind, index = 0) => nth(scene.server.list(RESOURCES[kind]).toReversed(), index);
const routeObjects = scene => routersIn(scene.rollout.spec).flatMap(({ objects }) => objects);
/** No plugin is called at rest, so its route is then its owner's to keep. */
const repairedRoutes = scene =>
  routeObjects(scene).filter(
    ({ resource }) =>
      resource.kind !== 'Proxy' ||
      (scene.status.stableRS !== scene.status.currentPodHash && !scene.status.abort),
  );

const PEOPLE = {
  setImage: (scene, image) => scene.setImage(image),
  scale: (scene, replicas) => scene.scale(replicas),
  promote(scene) {
    if (scene.status.pauseConditions) scene.promoted.add(pauseId(scene.rollout));
    scene.promote();
  },
  promoteFull: scene => scene.promoteFull(),
  skipStep: scene => scene.skipStep(),
  abort: scene => scene.abort(),
  retry: scene => scene.retry(),
  pause: (scene, paused) => scene.edit({ paused }),
  restart: (scene, inSeconds = 0) =>
    scene.edit({ restartAt: timestamp(scene.cluster.now + inSeconds * SECOND) }),
  setSteps: (scene, steps) =>
    scene.rollout.spec.strategy.canary && scene.edit({ strategy: { canary: { steps } } }),
  setStrategy(scene, strategy) {
    scene.provideFor(strategy);
    const operations = [{ op: 'add', path: '/spec/strategy', value: strategy }];
    scene.server.handle({ verb: 'patch', target: scene.target, manager: 'kubectl', operations });
  },
  breakSpec: (scene, broken) => scene.edit({ progressDeadlineSeconds: broken ? 0 : 60 }),
  misspellService(scene, misspelt) {
    if (scene.rollout.spec.strategy.canary?.canaryService)
      scene.edit({ strategy: { canary: { canaryService: misspelt ? 'typo' : 'canary' } } });
  },
  addHpa: scene => scene.addHpa(2),
  annotate: (scene, value) => scene.annotate({ note: String(value) }),
  setOption: (scene, name, isOn) => scene.annotate({ [`glidepath.dev/${name}`]: String(isOn) }),
  subscribe: (scene, name) => scene.annotate(SUBSCRIPTIONS[name]),
  terminate(scene, kind) {
    const run = newest(scene, kind);
    if (run) scene.server.update(targetOfStored(RESOURCES[kind], run), { spec: { terminate: true } });
  },
  /** One that belongs to no Rollout. */
  createRun(scene, metric) {
    const spec = {
      metrics: metric ? [{ ...METRICS[metric], count: 2, interval: '10s' }] : [],
      measurementRetention: [{ metricName: '.*', limit: 1 }],
      ttlStrategy: { secondsAfterCompletion: 20 },
    };
    if (!scene.find(ANALYSIS_RUNS, 'lone')) scene.server.create(at(ANALYSIS_RUNS, 'lone'), { spec });
  },
  /** One that belongs to no Rollout, and whose analysis template never comes. */
  createExperiment(scene) {
    const spec = {
      templates: [{ name: 'new', selector: { matchLabels: { app: 'web' } }, template: podsOf('web:2') }],
      analyses: [{ name: 'check', templateName: 'typo' }],
      progressDeadlineSeconds: 20,
    };
    if (!scene.find(EXPERIMENTS, 'lone')) scene.server.create(at(EXPERIMENTS, 'lone'), { spec });
  },
  editExperiment(scene) {
    const experiment = newest(scene, 'Experiment');
    if (!experiment) return;
    const templates = experiment.spec.templates.map(each => ({ ...each, template: podsOf('web:edited') }));
    scene.server.update(targetOfStored(EXPERIMENTS, experiment), { spec: { templates } });
  },
  /** Someone else's ReplicaSet has the name that an image's would get. */
  takeName(scene, image) {
    const target = at(REPLICA_SETS, `web-${E.toUnion(podHashes(podsOf(image), undefined)).current}`);
    if (!scene.server.get(target))
      scene.server.create(target, { spec: { replicas: 0, selector: {}, template: podsOf('other') } });
  },
  /** The Rollout goes to another controller instance, and comes back. */
  lend(scene, ...rounds) {
    const before = scene.rival;
    scene.rival = scene.start({ instanceId: 'other' });
    for (const [index, instance] of ['other', null].entries()) {
      scene.server.update(scene.target, { metadata: { labels: { [INSTANCE_ID_LABEL]: instance } } });
      MOVES.overlap(scene, rounds[index]);
    }
    scene.rival = before;
  },
};

const GITOPS = {
  /** The tool's field manager appears on all that the user wrote. */
  deployWith(scene, manager) {
    const routes = routeObjects(scene).map(({ resource, name }) => at(resource, name));
    for (const target of [scene.target, at(SERVICES, 'stable'), at(SERVICES, 'canary'), ...routes]) {
      const body = { metadata: { uid: scene.server.get(target)?.metadata.uid } };
      scene.server.handle({ verb: 'apply', target, manager, body });
    }
  },
  dropReplicas: scene => scene.edit({ replicas: null }),
  unpin: (scene, name) => scene.server.update(at(SERVICES, name), { spec: { selector: { [HASH]: null } } }),
  resetRoute(scene) {
    for (const { resource, name, spec } of repairedRoutes(scene))
      scene.server.update(at(resource, name), { spec });
  },
};

/** An object is deleted, the controller sends some requests, and the object is made again under its name. */
function remake(scene, target, body, requests) {
  if (!scene.server.get(target)) return;
  scene.server.delete(target);
  MOVES.proceed(scene, requests);
  if (!scene.server.get(target)) scene.server.create(target, body);
}

const NAMESAKES = {
  /** `restored` keeps its annotations and orphans its children, as a backup does. */
  remakeRollout(scene, how, requests) {
    const { metadata, spec } = scene.rollout;
    if (how !== 'background') {
      scene.server.update(scene.target, { metadata: { deletionTimestamp: timestamp(scene.cluster.now) } });
      MOVES.proceed(scene, requests);
    }
    const children = scene.server.history.filter(({ object }) => ownerOf(object)?.uid === metadata.uid);
    for (const { resource, object } of how === 'background' ? [] : children) {
      const target = targetOfStored(resource, object);
      if (ownerOf(scene.server.get(target) ?? { metadata: {} })?.uid === metadata.uid)
        scene.server.update(target, { metadata: { ownerReferences: null } });
    }
    const isUsers = ([key]) =>
      how === 'restored' ||
      key.startsWith('notifications.') ||
      scene.features.some(({ annotations }) => annotations?.includes(key));
    const annotations = Object.fromEntries(Object.entries(metadata.annotations ?? {}).filter(isUsers));
    remake(scene, scene.target, { metadata: { annotations }, spec }, requests);
  },
  remakeService: (scene, name, requests) => remake(scene, at(SERVICES, name), SERVICE, requests),
  remakeRoute(scene, index, requests) {
    const route = nth(repairedRoutes(scene), index);
    if (route) remake(scene, at(route.resource, route.name), { spec: route.spec }, requests);
  },
  /** As a restore that brings back the same objects, with no status. */
  loseStatus: scene => scene.server.update(scene.target, { status: null }),
  deleteStable(scene) {
    const stable = scene.replicaSet(scene.status.stableRS);
    if (stable) scene.server.delete(targetOfStored(REPLICA_SETS, stable));
  },
  /** As `kubectl replace --force` does it. */
  replace(scene, kind, index, requests) {
    const { status, ...object } = newest(scene, kind, index) ?? {};
    if (object.metadata) remake(scene, targetOfStored(RESOURCES[kind], object), object, requests);
  },
  /** The controller makes it again, if it still needs it. */
  delete(scene, kind, index) {
    const object = newest(scene, kind, index);
    if (object) scene.server.delete(targetOfStored(RESOURCES[kind], object));
  },
};

const CLUSTER = {
  measure: (scene, verdict) => scene.measuring(verdict),
  killPod: (scene, index) => scene.killPod(index),
  sicken: (scene, image, deaths) => scene.sicken(image, deaths),
  syncPods: ({ cluster }) => cluster.workloads.step(),
  breakJobImage(scene) {
    const job = scene.jobs.find(({ status }) => !status);
    if (!job || scene.podsOfJob(job).length > 0) return;
    const { name } = job.metadata;
    scene.server.create(at(PODS, name), {
      metadata: { labels: { 'job-name': name }, ownerReferences: [controlledBy(JOBS, job)] },
      spec: podsOf('web:bad').spec,
      status: { containerStatuses: [{ state: { waiting: { reason: 'ErrImagePull' } } }] },
    });
  },
  refuseRoutes: scene => (scene.refused = routeObjects(scene)[0]?.resource.kind),
  breakTrafficPlugin: (scene, fault) => (scene.trafficPlugin.fault = fault),
  breakStepPlugin: (scene, fault) => (scene.stepPlugin.fault = fault),
  chatIsDown: (scene, isDown) => (scene.isChatDown = isDown),
  unmarkJobs({ server, jobs }) {
    const metadata = { annotations: { 'glidepath.dev/job-owner': null } };
    for (const job of jobs) server.update(targetOfStored(RESOURCES.Job, job), { metadata });
  },
  awsSays: ({ aws }, verdict) => (aws.verdict = verdict),
};

const CONTROLLER = {
  /** It sends some requests on whatever its cache shows, and the last one may meet a fault. */
  work({ controller }, requests, fault) {
    for (let sent = 1; sent <= requests; sent++) controller.step(sent === requests ? fault : undefined);
  },
  /** All goes well for some requests, or half a minute, and then stops short. The last may meet a fault. */
  proceed({ cluster, controller }, requests, fault) {
    const end = cluster.now + 30 * SECOND;
    for (let left = requests; left > 0;) {
      const changes = cluster.server.history.length;
      controller.deliver();
      if (controller.step(left === 1 ? fault : undefined)) left--;
      else {
        cluster.workloads.step();
        if (cluster.server.history.length > changes) continue;
        const next = cluster.nextEventAt();
        if (!(next <= end)) return;
        cluster.now = next;
      }
    }
  },
  /** A command lands between what a pass observes and what it writes. */
  race(scene, command) {
    MOVES.freeze(scene, 6);
    MOVES.deliver(scene);
    MOVES[command](scene);
    MOVES.work(scene, 5);
  },
  deliver: ({ controller }, count) => controller.deliver(count),
  silence: ({ controller }, kind) => controller.cache.silence(kind),
  silenceRoutes(scene) {
    for (const { resource } of routeObjects(scene)) scene.controller.cache.silence(resource.kind);
  },
  deny: ({ controller }, kind) => controller.cache.refuse(kind, { code: 403, message: 'forbidden' }),
  resume: ({ controller }) => controller.cache.resume(),
  relist: ({ controller }, kind) => controller.cache.relist(kind),
  reply: ({ controller }) => controller.hasten(),
  sendMessage: ({ notifier }) => notifier.send(),
  recordMessages: ({ notifier }) => notifier.record(),
  /** The next leader's clock may differ from the server's. */
  crash: (scene, skewSeconds) => scene.lead(skewSeconds),
  /** The last leader lives on, with its cache and the pass that it had in hand. */
  failOver(scene, skewSeconds) {
    scene.rival = scene.controller;
    // Its plugins end with its Lease.
    scene.rival.trafficPlugin = () => undefined;
    scene.lead(skewSeconds);
  },
  /** The rival acts on what it last saw. */
  rivalWorks({ rival }, requests) {
    for (let sent = 0; sent < requests; sent++) rival?.step();
  },
  /** Both follow the cluster, and take turns. */
  overlap({ cluster, controller, rival }, rounds) {
    for (let round = 0; round < rounds; round++) {
      const acted = [controller, rival].filter(one => (one?.deliver(), one?.step()));
      if (acted.length === 0) cluster.workloads.step();
    }
  },
  /** Time passes while the controller does nothing and sees nothing. */
  freeze({ cluster }, seconds) {
    syncTwice(cluster);
    cluster.now += seconds * SECOND;
    syncTwice(cluster);
  },
  /** All goes well until a run or a Job is under way, or for half a minute. */
  awaitRun({ cluster, server }, kind) {
    const isGoing = ({ status }) => (kind === 'Job' ? !status : status?.phase === 'Running');
    cluster.run(30 * SECOND, () => server.list(RESOURCES[kind]).some(isGoing));
  },
  /** The same, until a step plugin is called. */
  awaitPlugin({ cluster, stepPlugin: { calls } }) {
    const before = calls.length;
    cluster.run(30 * SECOND, () => calls.length > before);
  },
  run: (scene, seconds) => scene.run(seconds * SECOND),
  /** Every fault ends. Sick pods stay sick. */
  heal(scene) {
    Object.assign(scene, { rival: undefined, refused: undefined, isChatDown: false });
    scene.aws.verdict = 'Verified';
    scene.failing.clear();
    scene.trafficPlugin.fault = undefined;
    scene.stepPlugin.fault = undefined;
    scene.controller.cache.resume();
  },
};

/** Once to act, and once more to report it. */
function syncTwice({ workloads }) {
  workloads.step();
  workloads.step();
}

export const MOVES = {
  ...PEOPLE,
  ...GITOPS,
  ...NAMESAKES,
  ...CLUSTER,
  ...CONTROLLER,
  ...RESTORES,
  ...FEATURE_MOVES,
};
