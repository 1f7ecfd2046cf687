import * as E from 'fp-ts/lib/Either.js';
import { ANALYSIS_TEMPLATES, PODS } from '../../../src/api/resources.js';
import { timestamp } from '../../../src/api/time.js';
import { copy } from '../../../src/simulation/json.js';
import { at, SECOND } from '../support/release.js';
import { METRICS } from '../support/scene.js';
import { StatefulRelease } from '../support/stateful.js';
import { imageOf, isEnding, isReady, sizeOf } from './objects.js';

export const DEADLINE_SECONDS = 120;

/** A StatefulSet and its Rollout, with a disruption budget, and pods that crash or will not end. */
export class StatefulScene extends StatefulRelease {
  /** Each move, request and change of a pod, in words. */
  diary = [];
  /** The `maxUnavailable` of its PodDisruptionBudget, if it has one. */
  budget;
  /** How long the next pod that is told to end will take over it. */
  stuckSeconds;
  /** When each pod that has crashed is ready again, by uid. */
  recoversAt;
  /** How many measurements have really succeeded, by the uid of their run. */
  successes = new Map();
  /** The pauses that someone has promoted, and that have not ended yet. */
  promoted = new Set();
  /** Who is changing the cluster: `people`, `kubernetes` or `controller`. */
  actor = 'people';
  /** The Rollout as its owner wrote it. */
  manifest;

  constructor(history, options) {
    const {
      stateful,
      moves,
      hooks = [],
      analysis,
      spec,
      budget,
      firstOrdinal,
      partition,
      ...ofSet
    } = history;
    const [sick, recoversAt] = [new Set(['web:bad']), new Map()];
    const startUp = pod =>
      sick.has(imageOf(pod))
        ? Infinity
        : recoversAt.has(pod.metadata.uid)
          ? recoversAt.get(pod.metadata.uid) - Date.parse(pod.metadata.creationTimestamp)
          : 5 * SECOND;
    const objects = [{ resource: ANALYSIS_TEMPLATES, name: 'job', spec: { metrics: [METRICS.job] } }];
    super(
      {
        ...ofSet,
        spec: { progressDeadlineSeconds: DEADLINE_SECONDS, ...spec },
        ordinals: firstOrdinal && { start: firstOrdinal },
        updateStrategy: partition >= 0 ? { type: 'RollingUpdate', rollingUpdate: { partition } } : undefined,
      },
      { startUp, objects, reportsAtOnce: true, ...options },
    );
    Object.assign(this, { sick, recoversAt, budget, startedAt: this.cluster.now });
    const annotations = Object.fromEntries(hooks.map(([hook, name]) => [`glidepath.dev/${hook}`, name]));
    this.server.update(this.target, {
      metadata: { annotations },
      spec: { strategy: { canary: { analysis } } },
    });
    this.manifest = copy({ metadata: { annotations }, spec: this.rollout.spec });

    this.controller.provider = ({ id }, now) => {
      const [uid] = id.split('/');
      if (this.verdict === 'Successful') this.successes.set(uid, (this.successes.get(uid) ?? 0) + 1);
      return { phase: this.verdict, startedAt: now, finishedAt: now + SECOND };
    };
    this.cluster.workloads.jobs = () => ({
      afterMs: 15 * SECOND,
      type: this.verdict === 'Successful' ? 'Complete' : 'Failed',
    });
    this.actAs('kubernetes', this.cluster.workloads, 'step');
    this.actAs('controller', this.server, 'handle');
    this.heedBudget();
    this.letPodsStick();
  }

  get controller() {
    return this.cluster.controller;
  }
  get status() {
    return this.rollout?.status ?? {};
  }
  /** The StatefulSet's own, as they are stored. */
  get livePods() {
    const uid = this.set?.metadata.uid;
    return this.server.list(PODS).filter(pod => uid && pod.metadata.ownerReferences?.[0].uid === uid);
  }
  /** What the checks judge by. */
  get state() {
    return { rollout: this.rollout, set: this.set, pods: this.livePods, now: this.cluster.now };
  }

  wasStable = hash =>
    this.server.history.some(
      ({ resource, object }) => resource.kind === 'Rollout' && object.status?.stableRS === hash,
    );

  note(text) {
    this.diary.push(`${(this.cluster.now - this.startedAt) / SECOND}s ${text}`);
  }

  actAs(actor, owner, method) {
    const act = owner[method].bind(owner);
    owner[method] = (...args) => {
      this.actor = actor;
      const result = act(...args);
      this.actor = 'people';
      return result;
    };
  }

  /** As Kubernetes does: a pod that is Pending or ending may always go, and an unready one while the budget is met. */
  heedBudget() {
    const handle = this.server.handle;
    this.server.handle = request => {
      const pod = request.verb === 'evict' && this.budget !== undefined && this.server.get(request.target);
      if (!pod?.status || isEnding(pod) || !this.set) return handle(request);
      const left = this.livePods.filter(other => other !== pod && isReady(other) && !isEnding(other));
      return left.length >= sizeOf(this.set) - this.budget
        ? handle(request)
        : E.left({ code: 429, message: "it would violate the pod's disruption budget" });
    };
  }

  letPodsStick() {
    const terminate = this.server.terminate.bind(this.server);
    this.server.terminate = target => {
      const pod = this.server.get(at(PODS, target.name));
      if (!pod || isEnding(pod)) return;
      if (!this.stuckSeconds) return terminate(target);
      const deletionTimestamp = timestamp(this.cluster.now + this.stuckSeconds * SECOND);
      this.stuckSeconds = undefined;
      this.server.update(target, { metadata: { deletionTimestamp } });
    };
  }
}
