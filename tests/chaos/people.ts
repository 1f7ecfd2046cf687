import { JSON_PATCH } from '../../src/kube/client.js';
import { imageOf, type Api } from '../e2e/support/api.js';
import type { Dice } from '../support/dice.js';
import { gatesOf } from './fleet.js';
import type { Record, Version } from './record.js';

export type Command = 'update' | 'promote' | 'promoteFull' | 'abort' | 'retry' | 'pause' | 'resume';

const set = (path: string, value: unknown) => ({ op: 'add', path, value });

/** The same fields as the kubectl plugin changes. */
const EDITS = {
  update: (image: string) => set('/spec/template/spec/containers/0/image', image),
  promote: () => ({ op: 'remove', path: '/status/pauseConditions' }),
  promoteFull: () => set('/status/promoteFull', true),
  abort: () => set('/status/abort', true),
  retry: () => set('/status/abort', false),
  pause: () => set('/spec/paused', true),
  resume: () => set('/spec/paused', false),
};

/** What a person who saw this might do. A command that is listed more often is given more often. */
function choicesAt({ spec, status }: Version, isTakenUp: boolean): Command[] {
  if (spec.paused) return ['resume'];
  if (!isTakenUp) return ['pause'];
  if (status.abort) return ['retry', 'retry', 'retry', 'update'];
  if (status.currentPodHash === status.stableRS) return ['update'];
  const anyTime: Command[] = ['abort', 'abort', 'pause', 'update'];
  if (!status.promoteFull) anyTime.push('promoteFull');
  const isAtGate = status.pauseConditions?.length && gatesOf(spec).includes(status.currentStepIndex ?? 0);
  return isAtGate ? [...anyTime, ...Array<Command>(12).fill('promote')] : anyTime;
}

/** Updates images, gives commands and resizes HPAs, straight at the API server. */
export class People {
  /** By the revision that each one made. */
  readonly commands = new Map<number, Command>();
  /** A command that failed in this way may have landed, and would be blamed on the controller. */
  readonly errors: string[] = [];
  resizes = 0;
  private images = 1;
  private readonly underWay = new Set<Promise<void>>();
  private away = false;

  constructor(
    private readonly apiOf: (namespace: string) => Api,
    private readonly record: Record,
    private readonly dice: Dice,
  ) {}

  /** Mostly on a Rollout that is in the middle of something. */
  actOnAny() {
    const all = this.record.latest();
    const busy = all.filter(({ status }) => status.phase !== 'Healthy');
    return this.actOn(
      this.dice.oneOf(...(busy.length > 0 && this.dice.chance(0.7) ? busy : all)).metadata.name,
    );
  }

  actOn(name: string) {
    const history = this.record.histories.get(name);
    const seen = history.at(-1);
    const updated = history.find(version => imageOf(version) === imageOf(seen));
    const isTakenUp = Number(seen.status.observedGeneration) >= updated.metadata.generation;
    const command = this.dice.oneOf(...choicesAt(seen, isTakenUp));
    const edit = EDITS[command](`web:${++this.images}`);
    const api = this.apiOf(seen.metadata.namespace);
    const path = api.path('Rollout', name, ...(edit.path.startsWith('/status') ? ['status'] : []));
    // With the version, a command that is accepted always changes something, and makes a revision of its own.
    const body = [set('/metadata/resourceVersion', String(seen.revision)), edit];
    return this.track(async () => {
      const { metadata } = await api.send({ method: 'PATCH', path, contentType: JSON_PATCH, body });
      this.commands.set(Number(metadata.resourceVersion), command);
    });
  }

  /** The HPA controller then writes `/scale`. */
  resizeAny() {
    const { metadata, spec } = this.dice.oneOf(...this.record.latest());
    const size = this.dice.oneOf(...[1, 2, 3].filter(other => other !== spec.replicas));
    const body = { spec: { minReplicas: size, maxReplicas: size } };
    return this.track(async () => {
      await this.apiOf(metadata.namespace).patch('HorizontalPodAutoscaler', metadata.name, body);
      this.resizes++;
    });
  }

  /** A command whose reply is lost could not be told from a write of the controller's. */
  async stayAwayDuring(outage: () => Promise<unknown>) {
    await this.leave();
    await outage();
    this.away = false;
  }

  async leave() {
    this.away = true;
    await Promise.all(this.underWay);
  }

  private async track(act: () => Promise<void>) {
    if (this.away) return;
    const acting = act().catch(error => {
      // The Rollout has moved on since it was seen.
      if (error.code !== 409 && error.code !== 422) this.errors.push(error.message);
    });
    this.underWay.add(acting);
    await acting;
    this.underWay.delete(acting);
  }
}
