import { listAndWatch } from '../../../src/kube/watch.js';
import { ROLLOUTS } from '../../../src/api/resources.js';
import type { KubeClient } from '../../../src/kube/client.js';
import { Api, isReady, type Json } from './api.js';
import type { Controller } from './controller.js';
import type { FaultProxy, Request } from './proxy.js';
import { sleep, waitFor } from './wait.js';

const describeRequest = ({ method, path, status, dropped }: Request) =>
  `${method} ${path} ${status ?? '-'}${dropped ? ` (dropped ${dropped})` : ''}`;

/** What one test has: a namespace, a controller for it, and the proxy between them. */
export class Cluster extends Api {
  private readonly ended = new AbortController();

  constructor(
    client: KubeClient,
    namespace: string,
    readonly proxy: FaultProxy,
    readonly controller: Controller,
    /** An administrator's kubeconfig, which bypasses the proxy. Its namespace is this test's. */
    readonly kubeconfig: string,
  ) {
    super(client, namespace);
  }

  rollout(name: string) {
    return this.get('Rollout', name);
  }

  /** As the kubectl plugin does it: ends the pause, or else skips the current step. */
  async promote(name: string) {
    const { spec, status = {} } = await this.rollout(name);
    const steps = spec.strategy?.canary?.steps?.length ?? 0;
    if (status.pauseConditions?.length) await this.patchStatus(name, { pauseConditions: null });
    else if (steps > 0) {
      const currentStepIndex = Math.min((status.currentStepIndex ?? 0) + 1, steps);
      await this.patchStatus(name, { pauseConditions: null, currentStepIndex });
    }
    if (spec.paused) await this.patch('Rollout', name, { spec: { paused: false } });
  }

  async promoteFull(name: string) {
    const { spec, status = {} } = await this.rollout(name);
    if (status.currentPodHash !== status.stableRS) await this.patchStatus(name, { promoteFull: true });
    if (spec.paused) await this.patch('Rollout', name, { spec: { paused: false } });
  }

  abort(name: string) {
    return this.patchStatus(name, { abort: true });
  }

  retry(name: string) {
    return this.patchStatus(name, { abort: false });
  }

  patchStatus(name: string, status: object) {
    return this.patch('Rollout', name, { status }, 'status');
  }

  /** Returns the Rollout once its status is of the current generation and passes `check`. */
  waitForRollout(name: string, what: string, check: (rollout: Json) => unknown, timeoutMs?: number) {
    const passing = async () => {
      const rollout = await this.rollout(name);
      const current = rollout.status?.observedGeneration === String(rollout.metadata.generation);
      return current && (await check(rollout)) && rollout;
    };
    return waitFor(`Rollout ${name}: ${what}`, passing, timeoutMs);
  }

  /** A promote changes no generation, so name the `step` to tell one pause from the next. */
  waitForPhase(name: string, phase: string, { step, timeoutMs }: { step?: number; timeoutMs?: number } = {}) {
    const reached = ({ status }) =>
      status.phase === phase && (step === undefined || status.currentStepIndex === step);
    return this.waitForRollout(
      name,
      step === undefined ? phase : `${phase} at step ${step}`,
      reached,
      timeoutMs,
    );
  }

  /** An array that grows by every version of the object from now until the test ends. */
  async history(name: string, resource = ROLLOUTS): Promise<Json[]> {
    const versions = [];
    const selection = { resource, namespace: this.namespace, fieldSelector: `metadata.name=${name}` };
    await new Promise((listed, failed) => {
      const page = items => versions.push(...items);
      const changed = (_type, object) => versions.push(object);
      void listAndWatch(this.client, selection, { page, listed, changed, failed }, this.ended.signal);
    });
    return versions;
  }

  /** Waits until the controller has sent nothing but watches for `ms`. */
  settle(ms = 1000) {
    const since = Date.now();
    const lastAt = () => Math.max(since, this.proxy.requests.findLast(request => !request.watch)?.at ?? 0);
    return waitFor('the controller to settle', () => Date.now() - lastAt() >= ms);
  }

  /** Fails if in the next `ms` the controller logs, exits, or sends anything but a watch. */
  async staysQuiet(ms: number) {
    const [sent, logged] = [this.proxy.requests.length, this.controller.logs().length];
    await sleep(ms);
    const requests = this.proxy.requests.slice(sent).filter(request => !request.watch);
    expect({
      requests: requests.map(describeRequest),
      logs: this.controller.logs().slice(logged),
      running: this.controller.running(),
    }).toEqual({ requests: [], logs: '', running: true });
  }

  /** The state of the namespace, which is added to every failure. */
  async dump() {
    const section = (title, lines) => `\n\n${title}:\n  ${lines.slice(-25).join('\n  ') || 'none'}`;
    const rollout = ({ metadata, status }) =>
      `${metadata.name} (generation ${metadata.generation}) ${JSON.stringify(status)}`;
    const replicaSet = ({ metadata, spec, status }) =>
      `${metadata.name} ${status.availableReplicas ?? 0}/${spec.replicas} ${spec.template.spec.containers[0].image}`;
    const pod = pod => `${pod.metadata.name} ${pod.status.phase} ${isReady(pod) ? 'ready' : 'unready'}`;
    const event = ({ reason, message }) => `${reason}: ${message}`;
    const controller = `Controller (${this.controller.running() ? 'running' : 'not running'})`;
    return [
      section('Rollouts', (await this.list('Rollout')).map(rollout)),
      section('ReplicaSets (available/wanted)', (await this.replicaSets()).map(replicaSet)),
      section('Pods', (await this.pods()).map(pod)),
      section('Events', (await this.events()).map(event)),
      section('Requests', this.proxy.requests.map(describeRequest)),
      section(controller, this.controller.logs().trimEnd().split('\n')),
    ].join('');
  }

  /** Deleting a namespace costs hundreds of requests, so only what would keep working is removed. */
  async close() {
    await this.controller.kill();
    this.proxy.close();
    await this.send({ method: 'DELETE', path: this.path('HorizontalPodAutoscaler') });
    this.disconnect();
  }

  disconnect() {
    this.ended.abort();
    this.client.close();
  }
}
