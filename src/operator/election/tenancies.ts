import { DEFAULT_DURATION_S, leaseId, type Lease } from '../../api/kinds/lease.js';
import { parseTime } from '../../api/time.js';

/** The Lease of a controller that runs one namespace. */
export interface Tenant {
  readonly lease: Lease;
  readonly namespace: string;
}

interface Tenancy extends Tenant {
  /** When it was first seen as it is now. */
  readonly seenAt: number;
  /** It was last written no earlier than this, if that was seen to happen. */
  readonly writtenAfter: number;
}

/** A namespace is kept this long after its Lease has ended, for a standby to take that. Every controller counts on it. */
const HANDOVER_MS = 10_000;

const keptMs = ({ spec }: Lease): number =>
  (spec?.leaseDurationSeconds ?? DEFAULT_DURATION_S) * 1000 + HANDOVER_MS;

/** Which namespaces have a controller of their own. All times are on a monotonic clock. */
export class Tenancies {
  private readonly known = new Map<string, Tenancy>();
  private lastLookAt = -Infinity;

  /** As of the last look. Only one that began after a tenancy's time was up ends it. */
  get namespaces(): string[] {
    return [...this.known.values()]
      .filter(({ lease, seenAt }) => this.lastLookAt < seenAt + keptMs(lease))
      .map(({ namespace }) => namespace);
  }

  /** Takes in one look at the Leases. Deleting a Lease does not stop its holder. */
  note(tenants: readonly Tenant[], beganAt: number, now: number): void {
    for (const tenant of tenants) {
      const before = this.known.get(leaseId(tenant.lease));
      if (JSON.stringify(before?.lease.spec) === JSON.stringify(tenant.lease.spec)) continue;
      this.known.set(leaseId(tenant.lease), { ...tenant, seenAt: now, writtenAfter: this.lastLookAt });
    }
    this.lastLookAt = beganAt;
    const present = new Set(tenants.map(({ lease }) => leaseId(lease)));
    for (const [id, { lease, seenAt }] of this.known)
      if (!present.has(id) && beganAt >= seenAt + keptMs(lease)) this.known.delete(id);
  }

  /** Whether every other controller still keeps the namespace for a holder that has outlasted its notice. */
  isKept(wanted: string, noticeMs: number, now: number): boolean {
    return [...this.known.values()].some(({ lease, namespace, writtenAfter }) => {
      const heldMs = (parseTime(lease.spec?.renewTime) ?? NaN) - (parseTime(lease.spec?.acquireTime) ?? NaN);
      return namespace === wanted && heldMs >= noticeMs && now < writtenAfter + keptMs(lease);
    });
  }
}
