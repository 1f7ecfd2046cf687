/** What a command reads. It needs no right but to its own patch: without the others it only says less. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Rollouts, type Rollout } from '../api/kinds/rollout.js';
import { namesStatefulSet } from '../api/kinds/stateful-set.js';
import { workloadKind, type Workload } from '../api/kinds/workload.js';
import { POD_HASH_LABEL } from '../api/names.js';
import type { Target } from '../api/object.js';
import { CONTROLLER_REVISIONS, REPLICA_SETS, ROLLOUTS } from '../api/resources.js';
import { revisionsByOwner, type Seen } from '../inspect/commands/seen.js';
import { statefulRevisionsOf } from '../inspect/stateful.js';
import { listedBy } from '../inspect/versioned-config.js';
import { readConfigSight } from './config-sight.js';
import { RequestError, type Connection } from './connection.js';
import { decoded } from './objects.js';

/** Someone who may patch an object but not get it still sees it, in the reply to a dry run that changes nothing. */
export async function readToPatch(
  connection: Connection,
  target: Target,
  subresource?: 'status',
): Promise<unknown> {
  return connection.get(target.resource, target.name, target.namespace).catch((error: unknown) => {
    if (!(error instanceof RequestError) || error.code !== 403) throw error;
    return connection.patch({ target, subresource, type: 'merge', body: {} }, { dryRun: 'All' });
  });
}

/** Callers share one `load`, which begins only after each of them has asked. One runs at a time. */
function shared<K, V>(load: (keys: readonly K[]) => Promise<V>): (key: K) => Promise<V> {
  let running: Promise<unknown> = Promise.resolve();
  let next: { keys: K[]; result: Promise<V> } | undefined;
  return key => {
    if (!next) {
      const keys: K[] = [];
      const result = running.then(async () => {
        await nextTurn();
        next = undefined;
        return load(keys);
      });
      next = { keys, result };
      running = result.catch(() => undefined);
    }
    next.keys.push(key);
    return next.result;
  };
}

/** Keeps an address short. Past it, every Rollout's ReplicaSets are listed. */
const MAX_HASHES = 200;

export class Reader {
  constructor(
    private readonly connection: Connection,
    private readonly selector: string | undefined,
    /** Where the command's patch goes. */
    private readonly subresource?: 'status',
    /** Where its Rollouts are. */
    private readonly namespace = connection.scope,
  ) {}

  async named(name: string, namespace = this.connection.namespace): Promise<Rollout> {
    const target = { resource: ROLLOUTS, namespace, name };
    return decoded(Rollouts, await readToPatch(this.connection, target, this.subresource));
  }

  /** Those that labels chose are read in one list, however many wait. */
  async again({ metadata: { namespace, name, uid } }: Rollout): Promise<Rollout> {
    const listed = this.selector === undefined ? undefined : (await this.selected(uid)).get(uid);
    const latest = listed ?? (await this.named(name, namespace));
    if (latest.metadata.uid !== uid)
      throw new Error(`rollout '${name}' was deleted, and another has its name`);
    return latest;
  }

  async seen(rollout: Rollout): Promise<Seen> {
    const [beside, revisions] = await Promise.all([this.beside(rollout), this.revisionsOf(rollout)]);
    return { rollout, ...beside, revisions };
  }

  private async revisionsOf(rollout: Rollout): Promise<Seen['revisions']> {
    if (!namesStatefulSet(rollout.spec)) return (await this.revisions(rollout)).get(rollout.metadata.uid);
    return statefulRevisionsOf(rollout, await this.controllerRevisions(rollout)).map(
      ({ hash, revision, template }) => ({ hash, number: revision, template }),
    );
  }

  /** The other objects whose edit starts an update. */
  async beside(rollout: Rollout): Promise<Pick<Seen, 'workload' | 'config'>> {
    const workload = await this.workloadOf(rollout);
    const config =
      listedBy(rollout).length > 0 ? await readConfigSight(this.connection, rollout, workload) : undefined;
    return { workload, config };
  }

  async workloadOf({ metadata, spec: { workloadRef } }: Rollout): Promise<Workload | undefined> {
    const kind = workloadKind(workloadRef?.kind);
    if (!kind || !workloadRef?.name) return undefined;
    return this.connection
      .get(kind.resource, workloadRef.name, metadata.namespace)
      .then(raw => decoded(kind, raw))
      .catch(() => undefined);
  }

  private readonly selected = shared<string, ReadonlyMap<string, Rollout>>(async () => {
    const found = await this.connection.list(ROLLOUTS, { labelSelector: this.selector });
    return new Map(found.map(raw => decoded(Rollouts, raw)).map(rollout => [rollout.metadata.uid, rollout]));
  });

  private readonly controllerRevisions = shared<Rollout, unknown[]>(() =>
    this.connection.list(CONTROLLER_REVISIONS, { namespace: this.namespace }).catch(() => []),
  );

  private readonly revisions = shared(async (rollouts: readonly Rollout[]) => {
    const hashes = [
      ...new Set(
        rollouts.flatMap(({ status }) => [status?.currentPodHash ?? [], status?.stableRS ?? []].flat()),
      ),
    ];
    const labelSelector =
      hashes.length > MAX_HASHES ? POD_HASH_LABEL : `${POD_HASH_LABEL} in (${hashes.join()})`;
    return revisionsByOwner(
      await this.connection.list(REPLICA_SETS, { namespace: this.namespace, labelSelector }).catch(() => []),
    );
  });
}
