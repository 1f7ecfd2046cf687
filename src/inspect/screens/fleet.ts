/** What the dashboard's fleet shows. The page imports this folder, so it holds only types. Times are epoch milliseconds. */

/** How a state is drawn. Each tone has a shape as well as a colour. */
export type Tone = 'good' | 'busy' | 'waiting' | 'bad' | 'idle';

export interface State {
  /** A word or two, such as `Healthy`, `Aborted` or `Needs a promote`. */
  readonly label: string;
  readonly tone: Tone;
}

export type Strategy = 'Canary' | 'BlueGreen' | 'unknown';

/** `attention` needs a person, `updating` goes on by itself, and `settled` has nothing to do. */
export type Group = 'attention' | 'updating' | 'settled';

export interface Row {
  readonly namespace: string;
  readonly name: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly strategy: Strategy;
  readonly state: State;
  readonly group: Group;
  /** Its place in the whole fleet, lowest first. Of two with one rank, the later `since` comes first. */
  readonly rank: number;
  /** Why it needs a person, or what it waits for. A settled one has none. */
  readonly cause?: string;
  /** When it came to this state. */
  readonly since?: number;
  readonly revision?: number;
  /** Of the current revision, without init containers. */
  readonly images: readonly string[];
  /** While an update is at a step. `number` counts from 1. */
  readonly step?: { readonly number: number; readonly count: number };
  /** While an update is open: the percentage of traffic that the new revision has, unless an experiment has some. */
  readonly traffic?: number;
  /** For a StatefulSet, in place of `traffic`: how many pods run the new revision. */
  readonly updated?: number;
  readonly pods: { readonly available: number; readonly desired: number };
}
