import { RE2JS } from 're2js';
import { type Budget, checkLength, fail, LIMITS } from '../limits.js';

/** A regular expression that matches in linear time and pays for each search. */
export class Pattern {
  private static readonly compiled = new WeakMap<Budget, Map<string, RE2JS>>();
  private readonly program: RE2JS;

  constructor(
    source: string,
    private readonly budget: Budget,
  ) {
    const known = Pattern.compiled.get(budget) ?? new Map<string, RE2JS>();
    this.program = known.get(source) ?? compile(source, budget);
    Pattern.compiled.set(budget, known.set(source, this.program));
  }

  test(text: string): boolean {
    return this.find(text, 1).length > 0;
  }

  /** Up to `most` matches; all of them if it is negative. */
  find(text: string, most = -1): Match[] {
    const matcher = this.program.matcher(text);
    const names = this.program.namedGroups();
    const matches: Match[] = [];
    while (matches.length !== most) {
      const from = matches.at(-1)?.end;
      // A search may read all the remaining text, however early it matches.
      this.budget.spend(
        SEARCH_STEPS + Math.ceil(((text.length - (from ?? 0) + 1) * this.program.programSize()) / 32),
      );
      if (!matcher.find()) break;
      if (matcher.end() === from) continue;
      const groups = new Map<string, string>();
      for (let i = 0; i <= matcher.groupCount(); i++) groups.set(String(i), matcher.group(i) ?? '');
      for (const [name, i] of Object.entries(names)) groups.set(name, matcher.group(i) ?? '');
      matches.push({ start: matcher.start(), end: matcher.end(), groups });
    }
    return matches;
  }
}

export interface Match {
  start: number;
  end: number;
  groups: Map<string, string>;
}

const SEARCH_STEPS = 10;
/** Go refuses more. */
const MOST_REPEATS = 1000;
const INSTRUCTION_STEPS = 20;
const UNICODE_CLASS_STEPS = 1000;
const FOLDED_RANGE_STEPS = 20_000;

/** Compiling copies the table of each Unicode class, and under `(?i)` visits every character of a range. */
function stepsForClasses(source: string): number {
  const count = (pattern: RegExp) => source.match(pattern)?.length ?? 0;
  const foldedRanges = /\(\?[msU]*i/.test(source) ? count(/-(?:\\x\{|[\u0100-\uffff])/g) : 0;
  return count(/\\p/gi) * UNICODE_CLASS_STEPS + foldedRanges * FOLDED_RANGE_STEPS;
}

const TOKENS = /\\[pPx]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])+\]|\{(?:\d+,)?(\d+),?\}|[^]/g;

/** About how many instructions it compiles to, once each `{n}` is written out. */
function expandedSize(source: string): number {
  const outer: number[] = [];
  let [size, last] = [0, 0];
  for (const [token, times] of source.matchAll(TOKENS)) {
    if (token === '(') {
      outer.push(size);
      [size, last] = [0, 0];
    } else if (token === ')') [size, last] = [size + (outer.pop() ?? 0), size];
    else if (times) size += last * Math.min(Number(times), MOST_REPEATS);
    else [size, last] = [size + 1, 1];
  }
  return outer.reduce((sum, each) => sum + each, size);
}

function compile(source: string, budget: Budget): RE2JS {
  checkLength(source.length, 'regular expression', LIMITS.pattern);
  budget.spend(stepsForClasses(source) + INSTRUCTION_STEPS * (source.length + expandedSize(source)));
  try {
    return RE2JS.compile(source);
  } catch (error) {
    return fail(error instanceof Error ? error.message : 'invalid regular expression');
  }
}
