import type { Resource } from '../../api/object.js';
import { LEASES } from '../../api/kinds/lease.js';
import { PODS, REPLICA_SETS, STATEFUL_SETS } from '../../api/resources.js';
import type { KeptRollout } from '../../inspect/fleet/kept.js';
import { rowOf, type RowSurroundings } from '../../inspect/fleet/row.js';

/** Something besides the Rollout that its row draws on, and what a viewer must be allowed to list to be told of it. */
export interface Source {
  readonly resource: Resource;
  readonly namespaces: readonly string[];
  readonly gives: Partial<RowSurroundings>;
}

/** One Rollout's row as of one moment, in the forms that viewers with different rights get. Each is made once. */
export class Rows {
  readonly sources: readonly Source[];
  /** Some form of it may change by time alone. */
  isRestless = false;
  private readonly forms: (string | undefined)[] = [];
  private readonly editedAt: number;

  constructor(
    private readonly kept: KeptRollout,
    { editedAt, faults, replicaSets, statefulSet, leaders }: RowSurroundings,
    private readonly now: number,
  ) {
    const own = [kept.metadata.namespace];
    const ofLeases = leaders?.map(({ lease }) => lease.split('/')[0] ?? '');
    this.editedAt = editedAt;
    this.sources = [
      ...(faults ? [{ resource: PODS, namespaces: own, gives: { faults } }] : []),
      ...(replicaSets ? [{ resource: REPLICA_SETS, namespaces: own, gives: { replicaSets } }] : []),
      ...(statefulSet ? [{ resource: STATEFUL_SETS, namespaces: own, gives: { statefulSet } }] : []),
      ...(ofLeases ? [{ resource: LEASES, namespaces: ofLeases, gives: { leaders } }] : []),
    ];
  }

  /** As JSON, drawn from only these of its sources. */
  from(sources: readonly Source[]): string {
    const form = sources.reduce((bits, source) => bits | (1 << this.sources.indexOf(source)), 0);
    return (this.forms[form] ??= this.write(sources));
  }

  private write(sources: readonly Source[]): string {
    const around = sources.reduce<RowSurroundings>((all, { gives }) => ({ ...all, ...gives }), {
      editedAt: this.editedAt,
    });
    const row = rowOf(this.kept, around, this.now);
    this.isRestless ||= row.group !== 'settled';
    return JSON.stringify(row);
  }
}
