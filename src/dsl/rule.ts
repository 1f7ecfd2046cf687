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

export type Rule<World, Change> = (world: World) => Verdict<Change>[];

/** What `when` returns to pass. Anything else fires the rule, and is handed to its other parts. */
type NotFound = undefined | false;

interface Definition<World, Change, Found> {
  readonly when: (world: World) => Found | NotFound;
  readonly because: (world: World, found: Found) => string;
  /** Left out by a rule that only waits. */
  readonly then?: (world: World, found: Found) => readonly Change[];
  readonly wakeAt?: (world: World, found: Found) => number | undefined;
}

/** The rule builders for one kind of world and change. */
export function rulesFor<World, Change>() {
  type R = Rule<World, Change>;

  const rule =
    <Found>(name: string, { when, because, then, wakeAt }: Definition<World, Change, Found>): R =>
    world => {
      const found = when(world);
      if (found === undefined || found === false) return [{ rule: name }];
      const changes = then?.(world, found) ?? [];
      return [
        { rule: name, fired: { reason: because(world, found), changes, wakeAt: wakeAt?.(world, found) } },
      ];
    };

  /** A rule that fires once for each thing that `when` finds. */
  const ruleForEach =
    <Item>(
      name: string,
      definition: Omit<Definition<World, Change, Item>, 'when'> & { when: (world: World) => readonly Item[] },
    ): R =>
    world => {
      const items = definition.when(world);
      if (items.length === 0) return [{ rule: name }];
      return items.flatMap(item => rule(name, { ...definition, when: () => item })(world));
    };

  /** Stops at the first rule that fires, so a waiting rule holds back those below it. */
  const firstOf =
    (...rules: R[]): R =>
    world => {
      const trace: Verdict<Change>[] = [];
      for (const next of rules) {
        const verdicts = next(world);
        trace.push(...verdicts);
        if (verdicts.some(verdict => verdict.fired)) break;
      }
      return trace;
    };

  /** Independent lanes: every one runs. */
  const allOf =
    (...rules: R[]): R =>
    world =>
      rules.flatMap(next => next(world));

  const onlyIf =
    (applies: (world: World) => boolean, inner: R): R =>
    world =>
      applies(world) ? inner(world) : [];

  return { rule, ruleForEach, firstOf, allOf, onlyIf };
}

/** Every change in a trace, in order, with the rule that asked for it. */
export const changesOf = <Change>(trace: readonly Verdict<Change>[]): (Change & Cause)[] =>
  trace.flatMap(
    ({ rule, fired }) => fired?.changes.map(change => ({ ...change, rule, reason: fired.reason })) ?? [],
  );

export function earliest(...times: readonly (number | undefined)[]): number | undefined {
  const known = times.filter(time => time !== undefined);
  return known.length > 0 ? Math.min(...known) : undefined;
}

export const wakeTimeOf = (trace: readonly Verdict<unknown>[]): number | undefined =>
  earliest(...trace.map(verdict => verdict.fired?.wakeAt));
