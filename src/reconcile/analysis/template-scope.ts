/**
 * How far a template's `dryRun` and `measurementRetention` reach: over its own metrics and those of the templates
 * that it names. A run has one list of each, so a pattern that would reach further is narrowed to exact names.
 */
import { RE2JS } from 're2js';
import type { AnalysisRunSpec } from '../../api/schema/analysis.js';
import { picks } from './metrics.js';

export type Extras = Pick<AnalysisRunSpec, 'dryRun' | 'measurementRetention'>;

/** One template of an analysis. */
export interface Scope extends Extras {
  readonly title: string;
  /** The analysis itself names it, not only another template. */
  readonly isDirect: boolean;
  /** The titles of the templates that it names. */
  readonly includes: readonly string[];
  /** Named as in the run, with their arguments put in. */
  readonly metrics: readonly Named[];
}

interface Named {
  readonly name: string;
}

interface Pattern {
  readonly metricName: string;
}

/** The metrics of these templates and of those that they name, along the templates that are `open`. */
function reachedFrom(
  starts: readonly Scope[],
  scopes: readonly Scope[],
  isOpen: (scope: Scope) => boolean = () => true,
): Named[] {
  const reached = new Set(starts.filter(isOpen));
  for (const { includes } of reached) {
    for (const scope of scopes) if (includes.includes(scope.title) && isOpen(scope)) reached.add(scope);
  }
  return [...reached].flatMap(({ metrics }) => metrics);
}

const isDryIn = ({ dryRun = [] }: Extras, metric: Named): boolean => dryRun.some(rule => picks(rule, metric));

/** A template may be named in several ways. Its metric counts if any one of them leaves it counting. */
function counts(metric: Named, scopes: readonly Scope[], extras: Extras): boolean {
  const direct = scopes.filter(({ isDirect }) => isDirect);
  return (
    !isDryIn(extras, metric) && reachedFrom(direct, scopes, scope => !isDryIn(scope, metric)).includes(metric)
  );
}

/** The rule as written, unless it picks a metric that it must leave alone. */
function narrowed<R extends Pattern>(rule: R, all: readonly Named[], allowed: readonly Named[]): R[] {
  const picked = allowed.filter(metric => picks(rule, metric));
  if (picked.length === all.filter(metric => picks(rule, metric)).length) return [rule];
  const names = picked.map(({ name }) => RE2JS.quote(name));
  return names.length > 0 ? [{ ...rule, metricName: `^(${names.join('|')})$` }] : [];
}

/** Of two rules with one pattern, the later decides. */
const distinct = <R extends Pattern>(rules: readonly R[]): R[] =>
  rules.filter((rule, index) => rules.findLastIndex(other => other.metricName === rule.metricName) === index);

/** The lists of the run. `extras` are the Rollout's or the Experiment's own, which reach every metric. */
export function scopedRules(scopes: readonly Scope[], extras: Extras): Required<Extras> {
  const all = scopes.flatMap(({ metrics }) => metrics);
  const dry = all.filter(metric => !counts(metric, scopes, extras));
  return {
    dryRun: distinct([
      ...(extras.dryRun ?? []),
      ...scopes.flatMap(({ dryRun = [] }) => dryRun.flatMap(rule => narrowed(rule, all, dry))),
    ]),
    measurementRetention: distinct([
      ...(extras.measurementRetention ?? []),
      ...scopes.flatMap(scope =>
        (scope.measurementRetention ?? []).flatMap(rule => narrowed(rule, all, reachedFrom([scope], scopes))),
      ),
    ]),
  };
}

/** The metrics that count although some template's `dryRun` matches their name. */
export const countedOutOfReach = (scopes: readonly Scope[], extras: Extras): string[] =>
  scopes
    .flatMap(({ metrics }) => metrics)
    .filter(metric => scopes.some(scope => isDryIn(scope, metric)) && counts(metric, scopes, extras))
    .map(({ name }) => name);
