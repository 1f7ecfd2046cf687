import { INSTANCE_ID_LABEL } from '../../../src/api/names.js';
import {
  ANALYSIS_TEMPLATES,
  DEPLOYMENTS,
  EXPERIMENTS,
  JOBS,
  PODS,
  REPLICA_SETS,
  SERVICES,
} from '../../../src/api/resources.js';
import { analysisRunReconciler } from '../../../src/reconcile/analysis/index.js';
import { RECONCILERS } from '../../../src/reconcile/reconcilers.js';
import { answerOf } from './aws.js';
import { featuresOf } from './features/index.js';
import { Notifier } from './notifier.js';
import { at, imageOf, Release, SECOND } from './release.js';
import { failRequests } from './restores.js';
import { routersIn } from './routers.js';

const WEB = { web: { url: 'http://metrics' } };
export const METRICS = {
  // Release makes this one.
  check: { name: 'errors', count: 2, interval: '10s', provider: WEB },
  job: { name: 'job', count: 1, provider: { job: { spec: { ttlSecondsAfterFinished: 60 } } } },
  /** Its provider answers only when it is asked again. */
  slow: { name: 'slow', count: 1, provider: WEB },
  /** Its plugin is out of reach at first, and then answers only when it is resumed. */
  plugged: { name: 'plugged', count: 1, provider: { plugin: { 'acme/metrics': {} } } },
  /** Its limit covers its whole count. */
  lenient: { name: 'lenient', count: 1, failureLimit: 1, provider: WEB },
  /** It tests through the canary Service. */
  smoke: { name: 'smoke', count: 1, provider: { web: { url: 'http://canary/health' } } },
};
export const SERVICE = { spec: { selector: { app: 'web' }, ports: [{ port: 80 }] } };
export const SUBSCRIPTIONS = {
  usual: { 'notifications.argoproj.io/subscribe.chat': 'team' },
  custom: { 'notifications.argoproj.io/subscribe.on-healthy.chat': 'team' },
};
/** Its Jobs are on the same server, but it treats them as those of another cluster. */
const forJobCluster = analysisRunReconciler({ isRemote: true, owner: 'us' });
const WITH_JOB_CLUSTER = RECONCILERS.map(each => (each.kind === forJobCluster.kind ? forJobCluster : each));
const DEPLOYMENT = at(DEPLOYMENTS, 'web');

export const podsOf = image => ({
  metadata: { labels: { app: 'web' } },
  spec: { containers: [{ name: 'web', image, ports: [{ containerPort: 80 }] }] },
});
export const ownerOf = object => object.metadata.ownerReferences?.[0];

/** A Release with all that a random history needs around it: routes, rivals, a notifier and sick pods. */
export class Scene extends Release {
  /** A controller that acts beside the leader: the last leader, or that of another instance. */
  rival;
  notifier;
  messages = [];
  isChatDown = false;
  /** What AWS says when it is asked to verify, and how often it has been. */
  aws = { verdict: 'Verified', calls: 0 };
  /** The kind whose writes an admission policy refuses. */
  refused;
  /** How many measurements have really succeeded, by the uid of their run. */
  successes = new Map();
  /** The pauses that someone has promoted, and that have not ended yet. */
  promoted = new Set();
  /** The last strategy that had a router. */
  lastRouted;
  /** Those that this leader has had a reason to watch. It hands back the routes of no others, as the manual says. */
  routers = new Set();
  versionBeforeWrite = 0;
  snapshot;
  /** By kind: what the server answers the controller with. */
  failing = new Map();
  /** The versions that restores have undone, and by each cached object that stood for one, that version. */
  undone = new Set();
  lost = new WeakMap();
  /** The label that each image after the first brings to the pods and to the Services' selectors, if any. */
  chartOf;
  /** The optional ones that the history has. */
  features;

  /** `watch` is given each new controller. */
  constructor(history, watch, options = {}) {
    const { spec, subscribed, image = 'web:1', isCharted, isVerified, hasJobCluster } = history;
    const sick = new Set();
    const startUp = ({ metadata, spec }) => {
      const { image } = spec.containers[0];
      // Counted past the templates, so that a new one changes no stored history.
      const number = Number(metadata.uid.slice('uid-'.length)) - objects.length;
      const isUnlucky = image === 'web:flaky' && number % 3 === 2;
      return isUnlucky || image === 'web:bad' || sick.has(image) || this.breaksPod(spec)
        ? Infinity
        : 5 * SECOND;
    };
    const objects = ['job', 'slow', 'plugged', 'lenient', 'smoke'].map(name => ({
      resource: ANALYSIS_TEMPLATES,
      name,
      spec: { metrics: [METRICS[name]] },
    }));
    super(
      { ...spec, template: spec.workloadRef ? undefined : podsOf(image) },
      { startUp, objects, reportsAtOnce: true, reconcilers: hasJobCluster && WITH_JOB_CLUSTER, ...options },
    );
    this.sick = sick;
    this.features = featuresOf(history);
    this.watch = watch;
    if (isCharted) this.chartOf = next => (next === image ? null : next.replace(':', '-'));
    if (spec.workloadRef) {
      const selector = { matchLabels: { app: 'web' } };
      this.server.create(DEPLOYMENT, { spec: { replicas: 4, selector, template: podsOf(image) } });
    }
    if (subscribed) this.annotate(SUBSCRIPTIONS[subscribed]);
    if (isVerified) this.annotate({ 'glidepath.dev/verify-target-groups': 'true' });
    this.provideFor(spec.strategy);
    for (const feature of this.features) feature.setUp?.(this, history);
    this.refuse(({ target }) => {
      this.versionBeforeWrite = this.server.history.length;
      return target.resource.kind === this.refused;
    });
    failRequests(this);
    this.cluster.workloads.jobs = job =>
      !this.podsOfJob(job).length && {
        afterMs: 15 * SECOND,
        type: this.verdict === 'Successful' ? 'Complete' : 'Failed',
      };
    this.lead();
  }

  /** The Rollout's, without those of Experiments and of its peers. */
  get replicaSets() {
    return this.server
      .list(REPLICA_SETS)
      .filter(set => ownerOf(set)?.kind === 'Rollout' && ownerOf(set).name === 'web');
  }
  /** By image, which several revisions may share. */
  get sizes() {
    const sizes = {};
    for (const set of this.replicaSets.filter(set => set.spec.replicas > 0))
      sizes[imageOf(set)] = (sizes[imageOf(set)] ?? 0) + set.spec.replicas;
    return sizes;
  }
  get experiments() {
    return this.server.list(EXPERIMENTS);
  }
  get jobs() {
    return this.server.list(JOBS);
  }
  get controller() {
    return this.cluster.controller;
  }

  wasStable = hash =>
    this.server.history.some(
      ({ resource, object }) => resource.kind === 'Rollout' && object.status?.stableRS === hash,
    );
  breaksPod = podSpec => this.features.some(feature => feature.breaksPod?.(this, podSpec));
  find = (resource, name) => this.server.get(at(resource, name));
  podsOfJob = job => this.server.list(PODS).filter(pod => ownerOf(pod).uid === job.metadata.uid);
  annotate = annotations => this.server.update(this.target, { metadata: { annotations } });

  setImage = image => {
    const chart = this.chartOf?.(image) ?? null;
    for (const name of this.chartOf ? ['stable', 'canary', 'ping', 'pong'] : [])
      this.server.update(at(SERVICES, name), { spec: { selector: { chart } } });
    this.server.update(this.rollout.spec.workloadRef ? DEPLOYMENT : this.target, {
      spec: { template: { ...podsOf(image), metadata: { labels: { app: 'web', chart } } } },
    });
    return this;
  };

  /** Makes the objects that a strategy names, as its user would. */
  provideFor(strategy) {
    if (strategy.canary?.trafficRouting) this.lastRouted = strategy;
    for (const name of Object.values(strategy.canary?.pingPong ?? {})) {
      if (!this.find(SERVICES, name)) this.server.create(at(SERVICES, name), SERVICE);
    }
    for (const router of routersIn({ strategy })) {
      for (const { resource, name, spec } of router.objects)
        if (!this.find(resource, name)) this.server.create(at(resource, name), { spec });
    }
  }

  /** Notes what a restore to this version is about to undo. */
  lose(version) {
    for (const { object } of this.server.history.slice(version)) this.undone.add(object);
    for (const { store } of this.controller.cache.watches)
      for (const object of store.all())
        if (object.metadata.resourceVersion > version)
          this.lost.set(
            object,
            this.lost.get(object) ?? this.server.history[object.metadata.resourceVersion - 1]?.object ?? {},
          );
  }

  /** A new process becomes the leader. */
  lead(skewSeconds = 0) {
    // The last one's gate has closed on its messages.
    this.notifier?.stop();
    this.cluster.controller = this.start({ skewMs: skewSeconds * SECOND });
    this.notifier = new Notifier(this, this.controller);
    this.routers.clear();
  }

  start({ instanceId = '', ...options }) {
    const labelSelector = instanceId ? `${INSTANCE_ID_LABEL}=${instanceId}` : `!${INSTANCE_ID_LABEL}`;
    const controller = this.cluster.newController({ labelSelector, ...options });
    controller.provider = (measure, now) => this.measure(measure, now);
    controller.trafficPlugin = this.trafficPlugin.answer;
    controller.loadBalancer = (call, now) => answerOf(this.aws, call, now);
    controller.stepPlugin = this.stepPlugin.answer;
    this.watch(controller, this);
    return controller;
  }

  measure(call, now) {
    const own = this.features.map(feature => feature.measure?.(this, call, now)).find(Boolean);
    if (own) return own;
    const { id, metric, resume, plugin } = call;
    const times = { startedAt: now, finishedAt: now + SECOND };
    if (metric.name === 'slow' && !resume) return { ...times, phase: 'Running', resumeAt: now + 10 * SECOND };
    if (plugin?.operation === 'Run')
      return { ...times, phase: 'Running', resumeAt: now + (resume ? 10 : 2) * SECOND, isHindered: !resume };
    // It has measured nothing, whatever it says.
    if (plugin?.operation === 'Terminate') return { ...times, phase: 'Successful' };
    const [uid] = id.split('/');
    if (this.verdict === 'Successful') this.successes.set(uid, (this.successes.get(uid) ?? 0) + 1);
    return { ...times, phase: this.verdict };
  }

  run(ms) {
    this.notifier.promptly(() => super.run(ms));
    if (this.rollout && this.status.observedGeneration == this.rollout.metadata.generation)
      for (const router of routersIn(this.rollout.spec)) this.routers.add(router);
    return this;
  }
}
