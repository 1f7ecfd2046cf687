import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { decode } from '../api/decode.js';
import { DEFAULT_DURATION_S, holderOf, Lease, leaseId, LEASES } from '../api/kinds/lease.js';
import type { Failure } from '../dsl/action.js';
import { pathOf, type ApiCall, type KubeClient } from './client.js';

/** The format of a Lease's times. They are written for people: no decision here reads one. */
export const microTime = (): string => new Date().toISOString().replace('Z', '000Z');

/** The requests of an election. Give it a client with no rate limit and no gate. */
export class LeaseClient {
  constructor(
    private readonly client: KubeClient,
    private readonly timeoutMs: number,
  ) {}

  /** The Leases of this name in one namespace, or in all. */
  async named(name: string, namespace?: string): Promise<E.Either<Failure, Lease[]>> {
    const query = { fieldSelector: `metadata.name=${name}` };
    const list = t.type({ items: t.array(Lease) });
    const reply = await this.send({ method: 'GET', path: pathOf(LEASES, namespace), query }, list);
    return E.isRight(reply) ? E.right(reply.right.items) : reply;
  }

  /** Fails with 409 if anyone has written since `lease` was read. One that was never read is created. */
  save(lease: Lease): Promise<E.Either<Failure, Lease>> {
    const { namespace, name, resourceVersion } = lease.metadata;
    const call: ApiCall = resourceVersion
      ? { method: 'PUT', path: pathOf(LEASES, namespace, name), body: lease }
      : { method: 'POST', path: pathOf(LEASES, namespace), body: lease };
    return this.send(call, Lease);
  }

  async send<T>(call: ApiCall, codec: t.Decoder<unknown, T>): Promise<E.Either<Failure, T>> {
    // A controller for one namespace may not look outside it, and must not wait for that to pass.
    const signal = AbortSignal.timeout(this.timeoutMs);
    const reply = await this.client.send({ ...call, signal, expectsDenial: true });
    if (E.isLeft(reply)) return reply;
    return E.mapLeft((message: string) => ({ code: 0, message }))(decode(codec, reply.right));
  }
}

/** Tells live Leases from abandoned ones by how long we have seen them unchanged, as clocks may disagree. */
export class Sightings {
  private readonly seen = new Map<string, { lease: Lease; expiresAt: number }>();

  /** The Leases that are held at `now`, on a monotonic clock. Deleting one does not stop its holder. */
  live(leases: readonly Lease[], now: number): Lease[] {
    for (const lease of leases) {
      const known = this.seen.get(leaseId(lease));
      const same = known && JSON.stringify(known.lease.spec) === JSON.stringify(lease.spec);
      const seconds = lease.spec?.leaseDurationSeconds ?? DEFAULT_DURATION_S;
      this.seen.set(leaseId(lease), { lease, expiresAt: same ? known.expiresAt : now + seconds * 1000 });
    }
    const present = new Set(leases.map(leaseId));
    for (const [id, { expiresAt }] of this.seen) {
      if (!present.has(id) && expiresAt <= now) this.seen.delete(id);
    }
    return [...this.seen.values()]
      .filter(({ lease, expiresAt }) => holderOf(lease) !== '' && expiresAt > now)
      .map(({ lease }) => lease);
  }
}
