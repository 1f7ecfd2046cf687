/** Which metrics an entry of `dryRun` or `measurementRetention` picks. */
import { Pattern } from '../../expression/go/pattern.js';
import { Fault, LimitFault, type Budget } from '../../expression/limits.js';

export type Picks = (rule: { readonly metricName: string }, metric: { readonly name: string }) => boolean;
type Test = (name: string) => boolean;

const SPECIAL = /[\\.+*?()|[\]{}^$]/;
/** A search for plain text is much quicker than a step. */
const PLAIN_STEPS = 0.25;

/** The names in `^(a|b\.c)$`, which is how a run lists the metrics that a template's pattern reaches. */
function exactNames(source: string): Set<string> | undefined {
  if (!source.startsWith('^(') || !source.endsWith(')$')) return undefined;
  const names = [''];
  for (const [token, escaped] of source
    .slice(2, -2)
    .matchAll(/\\([\\.+*?()|[\]{}^$])|[^\\.+*?()|[\]{}^$]+|[^]/g)) {
    if (token === '|') names.push('');
    else if (escaped === undefined && SPECIAL.test(token)) return undefined;
    else names.push(`${names.pop() ?? ''}${escaped ?? token}`);
  }
  return new Set(names);
}

/** A pattern that does not compile matches nothing. */
function testFor(source: string, budget: Budget): Test {
  if (!SPECIAL.test(budget.scan(source))) return name => name.includes(source);
  budget.spend(source.length / 4);
  const exact = exactNames(source);
  if (exact) return name => exact.has(name);
  try {
    const pattern = new Pattern(source, budget);
    const known = new Map<string, boolean>();
    return name => {
      const isMatch = known.get(name) ?? pattern.test(name);
      known.set(name, isMatch);
      return isMatch;
    };
  } catch (error) {
    if (error instanceof LimitFault || !(error instanceof Fault)) throw error;
    return () => false;
  }
}

export function picker(budget: Budget): Picks {
  const tests = new Map<string, Test>();
  return ({ metricName }, { name }) => {
    const test = tests.get(metricName) ?? testFor(metricName, budget);
    tests.set(metricName, test);
    budget.spend(PLAIN_STEPS + (name.length >> 6));
    return test(name);
  };
}
