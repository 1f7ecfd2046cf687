import type { Cause } from './action.js';

/** What one rule said in one pass. `explain` and the executor read the same trace. */
export interface Verdict<Change> {
  readonly rule: string;
  readonly fired?: {
    readonly reason: string;
    readonly changes: readonly Change[];
    /** When to look again, in epoch milliseconds, if nothing else happens first. */
    readonly wakeAt?: number;
  };
}

export type Trace<Change> = readonly Verdict<Change>[];

export interface Rule<World, Change> {
  (world: World): Trace<Change>;
  /** The name of every rule that it is made of. */
  readonly names: readonly string[];
}

/** What `when` returns to pass. Anything else fires the rule, and is handed to its other parts. */
type NotFound = undefined | false;

interface Response<World, Change, Found> {
  readonly because: (world: World, found: Found) => string;
  /** Left out by a rule that only waits. */
  readonly then?: (world: World, found: Found) => readonly Change[];
  readonly wakeAt?: (world: World, found: Found) => number | undefined;
}

const fire = <World, Change, Found>(
  rule: string,
  { because, then, wakeAt }: Response<World, Change, Found>,
  world: World,
  found: Found,
): Verdict<Change> => ({
  rule,
  fired: {
    changes: then?.(world, found) ?? [],
    reason: because(world, found),
    wakeAt: wakeAt?.(world, found),
  },
});

export const hasFired = (trace: Trace<unknown>): boolean => trace.some(verdict => verdict.fired);

/** The rule builders for one kind of world and change. */
export function rulesFor<World, Change>() {
  type R = Rule<World, Change>;

  const named = (names: readonly string[], run: (world: World) => Trace<Change>): R =>
    Object.assign(run, { names });

  function rule<Found>(
    name: string,
    definition: { when: (world: World) => Found | NotFound } & Response<World, Change, Found>,
  ): R {
    const passed = [{ rule: name }];
    return named([name], world => {
      const found = definition.when(world);
      return found === undefined || found === false ? passed : [fire(name, definition, world, found)];
    });
  }

  /** A rule that fires once for each thing that `when` finds. */
  function ruleForEach<Item>(
    name: string,
    definition: { when: (world: World) => readonly Item[] } & Response<World, Change, Item>,
  ): R {
    const passed = [{ rule: name }];
    return named([name], world => {
      const items = definition.when(world);
      return items.length === 0 ? passed : items.map(item => fire(name, definition, world, item));
    });
  }

  /** Runs rules in order, and stops after one whose verdicts are `enough`. */
  const until = (enough: (verdicts: Trace<Change>) => boolean, ...rules: R[]): R =>
    named(
      rules.flatMap(({ names }) => names),
      world => {
        const trace: Verdict<Change>[] = [];
        for (const next of rules) {
          const verdicts = next(world);
          for (const verdict of verdicts) trace.push(verdict);
          if (enough(verdicts)) break;
        }
        return trace;
      },
    );

  /** Stops at the first rule that fires, so a waiting rule holds back those below it. */
  const firstOf = (...rules: R[]): R => until(hasFired, ...rules);

  /** Independent lanes: every one runs. */
  const allOf = (...rules: R[]): R => until(() => false, ...rules);

  const onlyIf = (applies: (world: World) => boolean, inner: R): R =>
    named(inner.names, world => (applies(world) ? inner(world) : []));

  return { rule, ruleForEach, firstOf, allOf, until, onlyIf };
}

/** Every change in a trace, in order, with the rule that asked for it. */
export const changesOf = <Change>(trace: Trace<Change>): (Change & Cause)[] =>
  trace
    .filter(({ fired }) => fired?.changes.length)
    .flatMap(
      ({ rule, fired }) => fired?.changes.map(change => ({ ...change, rule, reason: fired.reason })) ?? [],
    );

export function earliest(...times: readonly (number | undefined)[]): number | undefined {
  const known = times.filter(time => time !== undefined);
  return known.length > 0 ? Math.min(...known) : undefined;
}

export const wakeTimeOf = (trace: Trace<unknown>): number | undefined =>
  earliest(...trace.map(verdict => verdict.fired?.wakeAt));
