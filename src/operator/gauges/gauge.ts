import type { Kind, KubeObject } from '../../api/object.js';

export type Sample = readonly [labels: Readonly<Record<string, string>>, value: number];

/** The cached objects of a kind. */
export type Cached = <T extends KubeObject>(kind: Kind<T>) => readonly T[];

/** A gauge that is worked out at each scrape, so its series go with their objects and hold no memory. */
export interface ObjectGauge {
  readonly name: string;
  readonly help: string;
  samples(cached: Cached): Sample[];
}

/** Declares gauges over some kinds. Each series gets its object's namespace and name. */
export const gaugesOver =
  <T extends KubeObject>(...kinds: Kind<T>[]) =>
  (name: string, help: string, samplesOf: (object: T) => Sample[]): ObjectGauge => ({
    name,
    help,
    samples: cached =>
      kinds.flatMap(cached).flatMap(object => {
        const key = { namespace: object.metadata.namespace, name: object.metadata.name };
        return samplesOf(object).map(([labels, value]): Sample => [{ ...key, ...labels }, value]);
      }),
  });

/** A series for every phase: 1 for the current one, and 0 for the others. */
export const perPhase = (phases: readonly string[], current: string, labels: Sample[0] = {}): Sample[] =>
  phases.map(phase => [{ ...labels, phase }, Number(phase === current)]);
