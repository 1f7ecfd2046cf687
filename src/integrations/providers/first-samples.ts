/**
 * PromQL's `increase` misses what a counter holds at its first sample. A canary's counters of errors are new, and often
 * born at 1 for each pod and code, while its baseline's are old. Left so, a comparison would lean towards a pass.
 */

/** A string that is never closed runs to the end, which keeps the search linear. */
const STRING = String.raw`"(?:[^"\\]|\\[^]?)*(?:"|$)|'(?:[^'\\]|\\[^]?)*(?:'|$)|\x60[^\x60]*(?:\x60|$)`;
const MATCHERS = String.raw`\{(?:${STRING}|[^{}"'\x60])*\}`;
const SELECTOR = String.raw`[a-zA-Z_:][\w:]*(?:\s*${MATCHERS})?|${MATCHERS}`;
/** Strings and comments are matched too, so that nothing is looked for inside them. */
const INCREASE = new RegExp(
  String.raw`${STRING}|#.*|\bincrease\s*\(\s*(${SELECTOR})\s*\[\s*\$elapsed\s*\]\s*\)`,
  'g',
);

/** Long enough that some missed scrapes do not make an old counter look new. */
const UNSEEN_FOR = '1h';

/** Has each `increase(X[$elapsed])` count a new counter in full. One that was reset since is left to `increase`. */
export const withFirstSamples = (query: string): string =>
  query.replace(INCREASE, (found, counter?: string) =>
    counter === undefined
      ? found
      : `(max_over_time(${counter}[$elapsed])` +
        ` unless count_over_time(${counter}[${UNSEEN_FOR}] offset $elapsed)` +
        ` unless resets(${counter}[$elapsed]) > 0 or ${found})`,
  );
