import * as E from 'fp-ts/lib/Either.js';
import { PODS } from '../../api/resources.js';
import type { Failure } from '../../dsl/action.js';
import { pathOf } from '../../kube/client.js';
import { Sightings, type LeaseClient } from '../../kube/lease.js';
import type { Log } from '../telemetry/log.js';
import {
  assumedCoverage,
  ControllerPod,
  coverageOfPod,
  declaredCoverage,
  leaseNames,
  overlaps,
  yieldsTo,
  type Coverage,
  holderOf,
  leaseId,
  type Lease,
} from '../../api/kinds/lease.js';
import { Tenancies } from './tenancies.js';

export interface Candidate {
  readonly identity: string;
  /** Where our own Lease lives. */
  readonly leaseNamespace: string;
  readonly covers: Coverage;
}

export interface Field {
  /** A live Lease, in any namespace, whose holder runs some of our Rollouts. */
  readonly rival?: Lease;
  /** The Lease that we may take, if there is one. */
  readonly vacant?: Lease;
  /** The namespaces that have a controller of their own, which we leave to it. */
  readonly ceded: ReadonlySet<string>;
  /** A controller of all namespaces may be running ours, and has yet to see our Lease. */
  readonly mayDisplace: boolean;
}

/** Finds out who else is running Rollouts. */
export class Survey {
  private readonly sightings = new Sightings();
  /** By holder. A pod's flags never change, and it may be deleted while its Lease is still live. */
  private coverages = new Map<string, Coverage>();
  private confined = false;
  private readonly tenancies = new Tenancies();

  constructor(
    private readonly leases: LeaseClient,
    private readonly us: Candidate,
    private readonly log: Log,
  ) {}

  async look(): Promise<E.Either<Failure, Field>> {
    const { identity, leaseNamespace: namespace, covers } = this.us;
    const names = leaseNames(covers.instanceId);
    const beganAt = performance.now();
    const lists = await Promise.all([...new Set(Object.values(names))].map(name => this.list(name)));
    const failed = lists.find(E.isLeft);
    if (failed) return failed;
    const all = lists.filter(E.isRight).flatMap(({ right }) => right);
    const others = this.sightings.live(all, performance.now()).filter(lease => holderOf(lease) !== identity);

    const coverages = new Map<string, Coverage>();
    let rival: Lease | undefined;
    for (const lease of others) {
      const coverage = await this.coverageOf(lease);
      if (E.isLeft(coverage)) return coverage;
      coverages.set(holderOf(lease), coverage.right);
      if (overlaps(coverage.right, covers)) rival ??= lease;
    }
    this.coverages = coverages;

    const covering = (lease: Lease) => declaredCoverage(lease) ?? coverages.get(holderOf(lease));
    const ofOthers = all.filter(lease => holderOf(lease) !== identity);
    const tenants = ofOthers.flatMap(lease => {
      const coverage = covering(lease);
      const concernsUs = coverage && (yieldsTo(covers, coverage) || overlaps(covers, coverage));
      return concernsUs && coverage.namespace ? [{ lease, namespace: coverage.namespace }] : [];
    });
    this.tenancies.note(tenants, beganAt, performance.now());
    const ceded = new Set(covers.yields ? this.tenancies.namespaces : []);
    const mayDisplace =
      covers.namespace !== undefined &&
      (this.confined || [...coverages.values()].some(other => yieldsTo(other, covers)));
    if (rival) return E.right({ rival, ceded, mayDisplace });

    const among = (leases: Lease[], name: string) =>
      leases.find(lease => leaseId(lease) === `${namespace}/${name}`);
    const name = [names.own, names.spare].find(name => !among(others, name));
    const vacant = name === undefined ? undefined : (among(all, name) ?? { metadata: { namespace, name } });
    return E.right({ vacant, ceded, mayDisplace });
  }

  /** Whether a controller of all namespaces still leaves ours alone, for the sake of the replica that led before us. */
  inherits(noticeMs: number): boolean {
    return this.tenancies.isKept(this.us.covers.namespace ?? '', noticeMs, performance.now());
  }

  private async list(name: string): Promise<E.Either<Failure, Lease[]>> {
    // A controller for one namespace has no rights outside it, so it does not keep asking.
    if (!this.confined || !this.us.covers.namespace) {
      const everywhere = await this.leases.named(name);
      if (E.isRight(everywhere) || everywhere.left.code !== 403) return everywhere;
    }
    const atHome = await this.leases.named(name, this.us.leaseNamespace);
    // An API server that is starting forbids both.
    if (E.isRight(atHome) && !this.confined) {
      const level = this.us.covers.namespace ? 'info' : 'warn';
      this.log[level]('May not list Leases in other namespaces, so a controller there would go unnoticed');
      this.confined = true;
    }
    return atHome;
  }

  /** Argo Rollouts' Lease does not say what it covers, but its holder is `<pod>_<uuid>`. */
  private async coverageOf(lease: Lease): Promise<E.Either<Failure, Coverage>> {
    const known = declaredCoverage(lease) ?? this.coverages.get(holderOf(lease));
    if (known) return E.right(known);
    const [, podName] = /^([a-z\d][a-z\d.-]*)_/.exec(holderOf(lease)) ?? [];
    if (!podName) return E.right(assumedCoverage(lease));
    const path = pathOf(PODS, lease.metadata.namespace, podName);
    const pod = await this.leases.send({ method: 'GET', path }, ControllerPod);
    if (E.isRight(pod)) return E.right(coverageOfPod(pod.right, lease));
    return [403, 404].includes(pod.left.code) ? E.right(assumedCoverage(lease)) : pod;
  }
}
