/** Watches updates to their end. What each look means is in `inspect/outcome.ts`. */
import * as t from 'io-ts';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../api/errors.js';
import { AnalysisRuns } from '../../api/kinds/analysis.js';
import { Experiments } from '../../api/kinds/experiment.js';
import { Rollouts, type Rollout } from '../../api/kinds/rollout.js';
import { workloadKind, type Workload } from '../../api/kinds/workload.js';
import type { Kind, KubeObject } from '../../api/object.js';
import { ROLLOUTS } from '../../api/resources.js';
import { SECOND } from '../../api/time.js';
import { memoize } from '../../dsl/memoize.js';
import { gatesOf, NO_RUNS, runNamesOf, type Runs } from '../../inspect/gates.js';
import {
  hasFailed,
  isOver,
  look,
  outOfTime,
  startFollowing,
  type Followed,
  type Look,
  type Report,
  type Until,
} from '../../inspect/outcome.js';
import type { Revision } from '../../inspect/revision.js';
import { listedBy, unseenConfig, type ConfigSight } from '../../inspect/versioned-config.js';
import { named } from '../../kube/informer.js';
import { readConfigSight } from '../../client/config-sight.js';
import { RequestError, type Connection } from '../../client/connection.js';
import { decoded } from '../../client/objects.js';
import { snapshots } from './live.js';

export interface FollowOptions {
  /** Any other revision counts as one that has taken its place. */
  readonly expected?: Revision;
  /** The pod hash of the one update, where the spec may ask for another already. */
  readonly hash?: string;
  readonly until?: Until;
  /** With `false`, it looks once. */
  readonly watch?: boolean;
  /** 0 for never. */
  readonly timeoutMs?: number;
  /** Called for each Rollout at each look, whether or not anything has changed. */
  readonly onReport?: (report: Report) => void;
}

/**
 * Follows the update that `rollout` has open, or that its spec or workload is about to start. After an edit, pass the
 * server's reply. It throws only if the Rollout cannot be watched or read.
 */
export async function followRollout(
  connection: Connection,
  rollout: Rollout,
  options: FollowOptions = {},
): Promise<Report> {
  const { namespace, name } = rollout.metadata;
  const [report] = await followAll(connection, [rollout], { namespace, fieldSelector: named(name) }, options);
  if (!report) throw new Error('a Rollout was followed, and has no report');
  return report;
}

/** Gives a report for each Rollout, in their order. One that leaves the selection counts as deleted. */
export async function followAll(
  connection: Connection,
  rollouts: readonly Rollout[],
  selection: { namespace?: string; labelSelector?: string; fieldSelector?: string },
  { expected, hash, until = 'healthy', watch = true, timeoutMs, onReport }: FollowOptions,
): Promise<Report[]> {
  const followers = rollouts.map(
    rollout => new Follower(connection, { ...startFollowing(rollout, expected), hash }),
  );
  async function lookAt(latest: readonly (Rollout | undefined)[]): Promise<Look[]> {
    const measured = latest.filter(rollout => gatesOf(rollout?.status ?? {}).length > 0).length;
    const freshMs = Math.max(SECOND / 2, (measured * SECOND) / RUN_READS_PER_SECOND);
    const looks = await Promise.all(followers.map((follower, at) => follower.look(latest[at], freshMs)));
    for (const { report } of looks) onReport?.(report);
    return looks;
  }

  let looks = await lookAt(
    watch
      ? await Promise.all(rollouts.map(async (rollout, at) => followers[at]?.settled(rollout)))
      : rollouts,
  );
  const reports = () => looks.map(({ report }) => report);
  if (!watch || isOver(looks, until)) return reports();
  let fineAt = performance.now();
  for await (const [all = []] of snapshots(connection, [{ resource: ROLLOUTS, ...selection }], {
    timeoutMs,
  })) {
    const byUid = new Map(all.filter(HasUid.is).map(raw => [raw.metadata.uid, raw]));
    const latest = rollouts.map(({ metadata }) => byUid.get(metadata.uid));
    looks = await lookAt(latest.map(raw => raw && readRollout(raw)));
    if (!reports().some(report => hasFailed(report, until))) fineAt = performance.now();
    if (isOver(looks, until) || performance.now() - fineAt > CONFIRM_MS) return reports();
  }
  return reports().map(report => outOfTime(report, until));
}

/** How long a failure waits for a controller to confirm it, or to number the revision. None may be running. */
const CONFIRM_MS = 10 * SECOND;
/** Time for a controller to show an edit of a ConfigMap to someone who may not read it. */
const UPTAKE_MS = 3 * SECOND;
const RUN_READS_PER_SECOND = 10;

const HasUid = t.type({ metadata: t.type({ uid: t.string }) });
const readRollout = memoize((raw: object) => decoded(Rollouts, raw));

/** Reads what a look at one Rollout may use. Only a check of its images needs the right to any of that. */
class Follower {
  private workload?: { readonly cue: string; readonly read?: Workload };
  private runs?: { readonly cue: string; readonly at: number; readonly read: Runs };
  private config?: { readonly cue: string; readonly at: number; readonly read?: ConfigSight };

  constructor(
    private readonly connection: Connection,
    private followed: Followed,
  ) {}

  /** The Rollout to begin with. Whoever cannot check its config must not take the last update's end for this one's. */
  async settled(rollout: Rollout): Promise<Rollout> {
    const isChecked = listedBy(rollout).length === 0 || (await this.configOf(rollout, 0));
    if (isChecked || this.followed.hash) return rollout;
    await sleep(UPTAKE_MS);
    return this.get(Rollouts, rollout.metadata.name).catch(() => rollout);
  }

  async look(rollout: Rollout | undefined, freshMs: number): Promise<Look> {
    const sight = rollout && {
      rollout,
      workload: await this.workloadOf(rollout),
      runs: await this.runsOf(rollout, freshMs),
      config: await this.configOf(rollout, freshMs),
    };
    const result = look(this.followed, sight);
    this.followed = result.followed;
    return result;
  }

  /** Just after `set image`, only the workload shows that an update is coming. Status tells of each later edit. */
  private async workloadOf({ spec: { workloadRef }, status }: Rollout): Promise<Workload | undefined> {
    const kind = workloadKind(workloadRef?.kind);
    if (!kind) return undefined;
    const cue = JSON.stringify([workloadRef, status?.workloadObservedGeneration]);
    if (this.workload?.cue === cue) return this.workload.read;
    const read = await this.get(kind, workloadRef?.name ?? '').catch((error: unknown) => {
      // A missing one makes the spec invalid, which status tells.
      const isMissing = error instanceof RequestError && error.code === 404;
      if (isMissing || !this.followed.expected.images) return undefined;
      throw new Error(`cannot check the images: ${messageOf(error)}`, { cause: error });
    });
    this.workload = { cue, read };
    return read;
  }

  /** Status tells of each later edit, but not of one that is taken back before the controller sees it. */
  private async configOf(rollout: Rollout, freshMs: number): Promise<ConfigSight | undefined> {
    const listed = listedBy(rollout);
    if (listed.length === 0) return undefined;
    const { currentPodHash, phase, workloadObservedGeneration } = rollout.status ?? {};
    const cue = JSON.stringify([
      listed,
      rollout.metadata.generation,
      workloadObservedGeneration,
      currentPodHash,
      phase,
    ]);
    const { config } = this;
    if (config?.cue === cue) {
      const isDue = unseenConfig({ rollout, config: config.read }) && performance.now() > config.at + freshMs;
      if (!isDue) return config.read;
    }
    const read = await readConfigSight(this.connection, rollout, await this.workloadOf(rollout));
    this.config = { cue, at: performance.now(), read };
    return read;
  }

  /** A measurement changes nothing in the Rollout, so its runs are read again after a while. */
  private async runsOf({ status = {} }: Rollout, freshMs: number): Promise<Runs> {
    const gates = gatesOf(status);
    if (gates.length === 0) return NO_RUNS;
    const cue = JSON.stringify(gates);
    if (this.runs?.cue === cue && performance.now() < this.runs.at + freshMs) return this.runs.read;
    const namesOf = (kind: string) => gates.filter(gate => gate.kind === kind).map(({ name }) => name);
    const experiments = await this.read(Experiments, namesOf('Experiment'));
    const runs = await this.read(AnalysisRuns, [
      ...namesOf('AnalysisRun'),
      ...experiments.flatMap(runNamesOf),
    ]);
    this.runs = { cue, at: performance.now(), read: { runs, experiments } };
    return this.runs.read;
  }

  private async get<T extends KubeObject>(kind: Kind<T>, name: string): Promise<T> {
    return decoded(kind, await this.connection.get(kind.resource, name, this.followed.namespace));
  }

  private async read<T extends KubeObject>(kind: Kind<T>, names: readonly string[]): Promise<T[]> {
    const results = await Promise.allSettled(names.map(name => this.get(kind, name)));
    return results.flatMap(result => (result.status === 'fulfilled' ? [result.value] : []));
  }
}
