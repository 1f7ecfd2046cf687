import type { Argument, Metric } from '../api/schema/analysis.js';

/**
 * I/O with anything but the API server. A plan asks for it, it is made outside the pass, and a later pass finds its
 * result under its id. It may be made again after a crash, and is given up once a plan no longer asks for it.
 */
export type Call = Measure;
export type CallResult = MeasureResult;

/** Asks for one measurement. */
export interface Measure {
  readonly verb: 'measure';
  /** Follows from the stored status, so it stays the same until the result is stored, and never after. */
  readonly id: string;
  /** The run's namespace: the only one from which an argument's Secret may come. */
  readonly namespace: string;
  /** As the spec has it. The arguments are put in when it is measured, so no plan holds a secret. */
  readonly metric: Metric;
  readonly args: readonly Argument[];
  readonly runStartedAt: number;
  /** The metadata of an unfinished measurement that is to be looked at again. */
  readonly resume?: Readonly<Record<string, string>>;
}

/** What came of a `Measure`. It holds no secret. Times are in epoch milliseconds. */
export interface MeasureResult {
  readonly phase: 'Running' | 'Successful' | 'Failed' | 'Inconclusive' | 'Error';
  readonly startedAt: number;
  readonly finishedAt: number;
  readonly value?: string;
  readonly message?: string;
  readonly metadata?: Readonly<Record<string, string>>;
  /** Notes on the metric as a whole, such as its query. */
  readonly metricMetadata?: Readonly<Record<string, string>>;
  /** For a Running one: when to look again. */
  readonly resumeAt?: number;
  /** An argument's Secret or key does not exist, which ends the run. */
  readonly unresolved?: boolean;
}

/** Whether a result may end an update, so that storing it is as urgent as a command. */
export const isBadNews = ({ phase }: CallResult): boolean => phase === 'Failed' || phase === 'Error';
