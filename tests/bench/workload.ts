import type { Cluster } from './cluster.js';
import type { Side } from './contender.js';

/** What one run of one side measured. */
export type Sample = Readonly<Record<string, number>>;

export interface Bench {
  readonly cluster: Cluster;
  readonly runs: number;
  /** Ours and the peer, if there is one, once for each run. They take turns to go first. */
  readonly turns: readonly Side[];
  /** A full-size count at the chosen scale. */
  scaled(count: number): number;
  /** `side` is `ours`, `peer`, or whatever else ours is compared with. */
  record(side: string, sample: Sample): void;
}

export interface Row {
  readonly label: string;
  /** The key of the samples. */
  readonly figure: string;
  /** The most that the ratio of the medians may be, ours to the other side's. */
  readonly ratio?: number;
  /** The most that ours may be in any run. It may follow from our other figures. */
  readonly limit?: number | ((medianOf: (figure: string) => number) => number);
}

export interface Workload {
  readonly name: string;
  /** At full size. */
  readonly title: string;
  /** What both controllers are given, besides a kubeconfig, ports and the Lease's times. */
  readonly flags?: readonly string[];
  /** It needs the garbage collector. */
  readonly deletesOwners?: true;
  readonly rows: readonly Row[];
  run(bench: Bench): Promise<void>;
}
