import type { Metric } from '../../api/schema/analysis.js';
import type { MetricProvider } from '../../api/schema/providers.js';
import type { Measured } from '../../reconcile/analysis/judge.js';
import type { HttpReply, HttpRequest } from '../http/client.js';

export type Notes = Readonly<Record<string, string>>;

/** All that a provider may touch during one measurement. */
export interface Context {
  readonly metric: Metric;
  /** Epoch milliseconds, as is `runStartedAt`. */
  readonly now: number;
  readonly runStartedAt: number;
  /** The metadata of the Running measurement that is being looked at again. */
  readonly resume?: Notes;
  readonly env: NodeJS.ProcessEnv;
  /** Throws if no reply comes. */
  readonly send: (request: HttpRequest) => Promise<HttpReply>;
  /** Lets other work run. Await it between the stages of reading a reply that may be large. */
  readonly pause: () => Promise<void>;
  /** Throws if the measurement is called off meanwhile. */
  readonly wait: (ms: number) => Promise<void>;
  /** Reads a Secret live, from the controller's namespace or the run's. Undefined if there is none. */
  readonly secret: (name: string, of?: 'run') => Promise<ReadonlyMap<string, string> | undefined>;
  /** Keeps a credential out of the result, and returns it. */
  readonly conceal: (secret: string) => string;
}

export type Finding = { readonly metadata?: Notes } &
  /** `value` is the result as the status shows it. */
  (
    | (Measured & { readonly value: string })
    /** The back end has judged by itself. */
    | {
        readonly phase: 'Successful' | 'Failed' | 'Inconclusive';
        readonly value: string;
        readonly message?: string;
      }
    | {
        readonly phase: 'Running';
        readonly resumeAt: number;
        readonly value?: string;
        readonly message?: string;
      }
  );

export type Settings<Field extends keyof MetricProvider> = NonNullable<MetricProvider[Field]>;

export interface Provider<Field extends keyof MetricProvider = keyof MetricProvider> {
  /** Its field in a metric's `provider`. */
  readonly field: Field;
  /** For a field that it shares: whether a metric is its own. */
  readonly takes?: (metric: Metric) => boolean;
  /** What it throws becomes the message of a measurement in Error. */
  measure(settings: Settings<Field>, context: Context): Promise<Finding>;
  /** Notes on the metric as a whole. */
  describe?(settings: Settings<Field>): Notes;
}
