import * as E from 'fp-ts/lib/Either.js';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Failure } from '../../dsl/action.js';
import type { KubeClient } from '../../kube/client.js';
import type { Gate } from '../../kube/gate.js';
import { LeaseClient, microTime } from '../../kube/lease.js';
import type { Log } from '../telemetry/log.js';
import { declaration, holderOf, leaseId, type Lease } from '../../api/kinds/lease.js';
import { Survey, type Candidate } from './survey.js';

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

/** One process's candidacy, and its one term as leader. It is the gate: open only during that term. */
export class Election implements Gate {
  private readonly leases: LeaseClient;
  private readonly survey: Survey;
  private readonly stopped = new AbortController();
  private held?: Lease;
  /** On the monotonic clock, which keeps running while the process is frozen. */
  private openUntil = -Infinity;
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

  isOpen(): boolean {
    return !this.stopped.signal.aborted && performance.now() < this.openUntil;
  }

  /** Stands by until elected, calls `lead`, and resolves when the term ends. Undefined after `resign`. */
  async run(lead: () => void): Promise<Ending | undefined> {
    // Looking twice a period, unevenly, keeps a handover short and parts two candidates that collided.
    while (!(await this.track(this.campaign()))) {
      if (!(await this.pause(this.timing.retryMs * (0.4 + Math.random() / 10)))) return undefined;
    }
    if (this.stopped.signal.aborted) return undefined;
    lead();
    return Promise.race([this.keepRenewing(), this.watchForRivals()]);
  }

  /** Closes the gate. Release the Lease only if no write is under way, as a standby starts at once. */
  async resign({ release }: { release: boolean }): Promise<void> {
    this.stopped.abort();
    await this.writing;
    if (release && performance.now() < this.openUntil) await this.release();
  }

  private async campaign(): Promise<boolean> {
    const before = await this.survey.look();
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
    const after = await this.survey.look();
    if (E.isLeft(after) || after.right.rival) {
      await this.release();
      return false;
    }
    this.openUntil = sentAt + this.timing.renewDeadlineMs;
    if (!this.isOpen()) return false;
    this.log.info('Leading', { lease: leaseId(taken.right), identity: this.us.identity });
    return true;
  }

  private async keepRenewing(): Promise<Ending | undefined> {
    while (await this.pause(Math.min(this.timing.retryMs, this.openUntil - performance.now()))) {
      const reason = this.isOpen() ? await this.track(this.renew()) : 'the Lease was not renewed in time';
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
      renewed = E.isRight(current) && this.isOpen() ? await this.claim(current.right) : renewed;
    }
    if (E.isLeft(renewed)) this.failed(renewed.left);
    // A gate that has closed stays closed: what it refused meanwhile is the next leader's to do.
    else if (performance.now() < this.openUntil) this.openUntil = sentAt + this.timing.renewDeadlineMs;
    return undefined;
  }

  /** Argo Rollouts does not look in other namespaces, so when it starts there it is we who give way. */
  private async watchForRivals(): Promise<Ending | undefined> {
    while (await this.pause(this.timing.retryMs)) {
      const field = await this.survey.look();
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
    const saved = await this.leases.save({ ...current.right, spec });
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

const heldBy = (lease: Lease): string =>
  `Lease ${leaseId(lease)} covers our Rollouts and is held by ${holderOf(lease) || 'nobody'}`;
