import * as E from 'fp-ts/lib/Either.js';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Failure } from '../../dsl/action.js';
import type { KubeClient } from '../../kube/client.js';
import type { Gate } from '../../kube/gate.js';
import { LeaseClient, microTime } from '../../kube/lease.js';
import type { Log } from '../telemetry/log.js';
import { declaration, holderOf, leaseId, type Lease } from '../../api/kinds/lease.js';
import { Survey, type Candidate, type Field } from './survey.js';

export interface Timing {
  /** How long others wait after the last renewal that they saw. */
  readonly leaseMs: number;
  /** How long we act after sending our last good renewal. The rest of `leaseMs` is the safety margin. */
  readonly renewDeadlineMs: number;
  readonly retryMs: number;
}

/** Why a term ended. After `rival` the Lease is still ours, and can be released. */
export interface Ending {
  readonly cause: 'lost' | 'rival';
  readonly reason: string;
}

/** What an election tells the controller. */
export interface Follower {
  lead(): void;
  /** These namespaces have a controller of their own. */
  leave(namespaces: ReadonlySet<string>): void;
  restored(sign: string): void;
}

/** One process's candidacy, and its one term as leader. It is the gate: open only during that term. */
export class Election implements Gate {
  private readonly leases: LeaseClient;
  private readonly survey: Survey;
  private readonly stopped = new AbortController();
  private held?: Lease;
  /** On the monotonic clock, which keeps running while the process is frozen. */
  private openUntil = -Infinity;
  /** We act only so long after the start of our last good look, as a team's controller may have come since. */
  private informedUntil = Infinity;
  /** A controller of all namespaces must first have the time to see our Lease. */
  private needsNotice = false;
  private isLeading = false;
  private ceded: ReadonlySet<string> = new Set();
  private follower?: Follower;
  private writing: Promise<unknown> = Promise.resolve();
  private said?: string;

  constructor(
    client: KubeClient,
    private readonly us: Candidate,
    private readonly timing: Timing,
    private readonly log: Log,
  ) {
    this.leases = new LeaseClient(client, Math.ceil(timing.renewDeadlineMs / 2));
    this.survey = new Survey(this.leases, us, log);
  }

  isOpen(namespace = ''): boolean {
    return this.isLeading && this.holds() && !this.ceded.has(namespace);
  }

  /** Stands by until elected, calls `lead`, and resolves when the term ends. Undefined after `resign`. */
  async run(follower: Follower): Promise<Ending | undefined> {
    this.follower = follower;
    // Looking twice a period, unevenly, keeps a handover short and parts two candidates that collided.
    while (!(await this.track(this.campaign()))) {
      if (!(await this.pause(this.timing.retryMs * (0.4 + Math.random() / 10)))) return undefined;
    }
    if (this.stopped.signal.aborted) return undefined;
    const term = Promise.race([this.keepRenewing(), this.watchForRivals()]);
    const hasEnded = this.needsNotice && (await this.giveNotice(term));
    if (!hasEnded && this.holds()) {
      this.isLeading = true;
      this.log.info('Leading', { lease: this.held && leaseId(this.held), identity: this.us.identity });
      follower.lead();
    }
    return term;
  }

  /** Closes the gate. Release the Lease only if no write is under way, as a standby starts at once. */
  async resign({ release }: { release: boolean }): Promise<void> {
    this.stopped.abort();
    await this.writing;
    if (release && performance.now() < this.openUntil) await this.release();
  }

  private holds(): boolean {
    return !this.stopped.signal.aborted && performance.now() < Math.min(this.openUntil, this.informedUntil);
  }

  /** With the default timing, a leader that has not looked for this long has stopped. One that works looks five times. */
  private get noticeMs(): number {
    return Math.min(this.timing.renewDeadlineMs, 5 * this.timing.retryMs);
  }

  /** Resolves with the ending, if the term does not last that long. */
  private giveNotice(term: Promise<Ending | undefined>): Promise<Ending | undefined> {
    this.log.info('Waiting for any controller of all namespaces to leave ours', {
      seconds: this.noticeMs / 1000,
    });
    return Promise.race([this.pause(this.noticeMs).then(() => undefined), term]);
  }

  private async look(): Promise<E.Either<Failure, Field>> {
    const beganAt = performance.now();
    const field = await this.survey.look();
    if (E.isLeft(field)) return field;
    this.cede(field.right.ceded);
    // As with a renewal, a gate that has closed stays closed.
    if (this.us.covers.yields && (this.openUntil === -Infinity || this.holds()))
      this.informedUntil = beganAt + this.timing.renewDeadlineMs;
    return field;
  }

  private cede(namespaces: ReadonlySet<string>): void {
    const left = [...namespaces].filter(namespace => !this.ceded.has(namespace));
    const regained = [...this.ceded].filter(namespace => !namespaces.has(namespace));
    if (left.length + regained.length === 0) return;
    this.ceded = namespaces;
    for (const namespace of left) this.log.info('Leaving a namespace to its own controller', { namespace });
    for (const namespace of regained)
      this.log.info('Taking back a namespace whose controller is gone', { namespace });
    this.follower?.leave(namespaces);
  }

  private async campaign(): Promise<boolean> {
    this.openUntil = -Infinity;
    const before = await this.look();
    if (E.isLeft(before)) return this.failed(before.left);
    const { rival, vacant } = before.right;
    if (!vacant) {
      this.say(
        'info',
        'Standing by',
        rival ? heldBy(rival) : 'controllers of other Rollouts hold our Leases',
      );
      return false;
    }
    const sentAt = performance.now();
    const taken = await this.claim(vacant);
    if (E.isLeft(taken)) return taken.left.code !== 409 && this.failed(taken.left);

    // Candidates in two namespaces take different Leases. Of two that write and then look, one sees the other.
    const isHeir = this.survey.inherits(this.noticeMs);
    const after = await this.look();
    if (E.isLeft(after) || after.right.rival) {
      await this.release();
      return false;
    }
    this.openUntil = sentAt + this.timing.renewDeadlineMs;
    this.needsNotice = after.right.mayDisplace && !isHeir;
    return this.holds();
  }

  private async keepRenewing(): Promise<Ending | undefined> {
    while (await this.pause(Math.min(this.timing.retryMs, this.openUntil - performance.now()))) {
      const lapse =
        performance.now() < this.openUntil
          ? 'other Leases could not be read in time'
          : 'the Lease was not renewed in time';
      const reason = this.holds() ? await this.track(this.renew()) : lapse;
      if (reason === undefined) continue;
      this.openUntil = -Infinity;
      return { cause: 'lost', reason };
    }
    return undefined;
  }

  /** Returns a reason if the Lease has become someone else's. */
  private async renew(): Promise<string | undefined> {
    if (!this.held) return 'the Lease was released';
    const sentAt = performance.now();
    let renewed = await this.claim(this.held);
    if (E.isLeft(renewed) && [404, 409].includes(renewed.left.code)) {
      const current = await this.reread(this.held);
      if (E.isRight(current) && holderOf(current.right) !== this.us.identity) return heldBy(current.right);
      if (E.isRight(current) && isEarlier(current.right, this.held))
        this.follower?.restored('our Lease has gone back to an earlier renewal');
      renewed = E.isRight(current) && this.holds() ? await this.claim(current.right) : renewed;
    }
    if (E.isLeft(renewed)) this.failed(renewed.left);
    // A gate that has closed stays closed: what it refused meanwhile is the next leader's to do.
    else if (performance.now() < this.openUntil) this.openUntil = sentAt + this.timing.renewDeadlineMs;
    return undefined;
  }

  /** Argo Rollouts does not look in other namespaces, so when it starts there it is we who give way. */
  private async watchForRivals(): Promise<Ending | undefined> {
    while (await this.pause(this.timing.retryMs)) {
      const field = await this.look();
      const rival = E.isRight(field) ? field.right.rival : undefined;
      if (!rival || !this.held || leaseId(rival) === leaseId(this.held)) continue;
      return { cause: 'rival', reason: heldBy(rival) };
    }
    return undefined;
  }

  private async claim(lease: Lease): Promise<E.Either<Failure, Lease>> {
    const { identity, covers } = this.us;
    const { metadata, spec } = lease;
    const now = microTime();
    const leaseTransitions = spec ? (spec.leaseTransitions ?? 0) + 1 : 0;
    const saved = await this.leases.save({
      metadata: { ...metadata, annotations: { ...metadata.annotations, ...declaration(identity, covers) } },
      spec: {
        ...spec,
        ...(holderOf(lease) !== identity && { holderIdentity: identity, acquireTime: now, leaseTransitions }),
        leaseDurationSeconds: Math.ceil(this.timing.leaseMs / 1000),
        renewTime: now,
      },
    });
    if (E.isRight(saved)) [this.held, this.said] = [saved.right, undefined];
    return saved;
  }

  /** Our last write may have landed without a reply, or someone has edited or deleted the Lease. */
  private async reread({ metadata: { namespace, name }, spec }: Lease): Promise<E.Either<Failure, Lease>> {
    const found = await this.leases.named(name, namespace);
    return E.isRight(found) ? E.right(found.right[0] ?? { metadata: { namespace, name }, spec }) : found;
  }

  private async release(): Promise<void> {
    const current = this.held && (await this.reread(this.held));
    this.held = undefined;
    if (!current || E.isLeft(current) || holderOf(current.right) !== this.us.identity) return;
    const spec = { ...current.right.spec, holderIdentity: '', leaseDurationSeconds: 1 };
    // It still tells which namespace to keep for our standby.
    const { metadata } = current.right;
    const annotations = { ...metadata.annotations, ...declaration('', this.us.covers) };
    const saved = await this.leases.save({ metadata: { ...metadata, annotations }, spec });
    if (E.isLeft(saved)) this.failed(saved.left);
    else this.log.info('Released the Lease', { lease: leaseId(saved.right) });
  }

  /** Lets `resign` wait for a write to the Lease. */
  private track<T>(writing: Promise<T>): Promise<T> {
    this.writing = writing;
    return writing;
  }

  private pause(ms: number): Promise<boolean> {
    return sleep(Math.max(ms, 0), true, { signal: this.stopped.signal }).catch(() => false);
  }

  private failed({ code, message }: Failure): false {
    const hint = code === 404 ? '; set POD_NAMESPACE to the namespace for the Lease' : '';
    this.say('warn', 'Cannot use the Lease; will keep trying', message + hint);
    return false;
  }

  /** Once, until there is something else to say. */
  private say(level: keyof Log, text: string, reason: string): void {
    if (this.said !== reason) this.log[level](text, { reason });
    this.said = reason;
  }
}

const isEarlier = (a: Lease, b: Lease): boolean =>
  Number(a.metadata.resourceVersion) < Number(b.metadata.resourceVersion);

const heldBy = (lease: Lease): string =>
  `Lease ${leaseId(lease)} covers our Rollouts and is held by ${holderOf(lease) || 'nobody'}`;
