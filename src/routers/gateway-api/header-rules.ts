import { sameJson } from '../../api/json.js';
import type { SetHeaderRoute } from '../../api/schema/traffic.js';
import type { Key } from '../../dsl/reconciler.js';
import { changesBy, changesByOthers, type Changes } from '../common/changes.js';
import { prefixPattern } from '../common/header-tests.js';
import { managedRouteNames } from '../common/objects.js';
import type { RouterContext } from '../common/router.js';
import {
  DIALECT,
  isSplit,
  recordedServices,
  serviceOf,
  servicesOf,
  sidesOf,
  type Services,
} from './backends.js';
import type { Header, Match, Route, Rule } from './kinds.js';
import { areRivals, compare, matchesOf } from './precedence.js';

const headerMatches = ({ match = [] }: SetHeaderRoute): Header[] =>
  match.map(({ headerName: name, headerValue: { exact, prefix, regex = '' } }) => {
    if (exact) return { name, type: 'Exact', value: exact };
    const value = prefix ? prefixPattern(prefix) : regex;
    return { name, type: 'RegularExpression', value };
  });

const testOf = ({ headers = [] }: Match, { name }: Header) =>
  headers.find(other => other.name.toLowerCase() === name.toLowerCase());

const excludes = (match: Match, tests: readonly Header[]): boolean =>
  tests.some(test => {
    const { type = 'Exact', value = test.value } = testOf(match, test) ?? {};
    return type === 'Exact' && test.type === 'Exact' && value !== test.value;
  });

/** A match may test a header only once. So this names one that a rule and a step both test, for some same request. */
export const headerInCommon = (kind: string, rule: Rule, header: SetHeaderRoute): string | undefined => {
  const tests = headerMatches(header);
  const matches = matchesOf(kind, rule).filter(match => !excludes(match, tests));
  return tests.find(test => matches.some(match => testOf(match, test)))?.name;
};

/** The match for the requests that also pass `tests`, if there are any. */
const narrowed = (match: Match, tests: readonly Header[]): Match[] =>
  excludes(match, tests)
    ? []
    : [{ ...match, headers: [...(match.headers ?? []), ...tests.filter(test => !testOf(match, test))] }];

export interface AddedRule {
  readonly rule: Rule;
  readonly isGuard?: true;
}

/** For the end of a route: a copy of each split rule that also tests the headers, and leads only to the canary. */
export function headerRules(
  kind: string,
  users: readonly Rule[],
  header: SetHeaderRoute,
  services: Services,
): AddedRule[] {
  const tests = headerMatches(header);
  const sources = users.filter(rule => isSplit(rule, services) && !headerInCommon(kind, rule, header));
  const guarded = guardedMatches(kind, users, sources, tests);
  const added = users.map((rule): AddedRule => {
    if (!sources.includes(rule)) return { rule: { ...rule, matches: guarded.get(rule) }, isGuard: true };
    const { group = '', kind: backendKind = 'Service', ...canary } = sidesOf(rule, services).canary[0] ?? {};
    const backend = {
      ...canary,
      group,
      kind: backendKind,
      name: services.canary,
      weight: DIALECT.defaultWeight,
    };
    const matches = matchesOf(kind, rule).flatMap(match => narrowed(match, tests));
    return { rule: { ...rule, matches, backendRefs: [backend] } };
  });
  return added.filter(({ rule }) => rule.matches?.length);
}

/**
 * A copy tests more headers than its source, so it may win over a rule to which its source loses. Each rule that is
 * ahead of that source then gets a narrowed copy too, with its own backends, which keeps them all in their order.
 */
function guardedMatches(
  kind: string,
  users: readonly Rule[],
  sources: readonly Rule[],
  tests: readonly Header[],
): Map<Rule, Match[]> {
  const all = users.flatMap((rule, place) => matchesOf(kind, rule).map(match => ({ rule, place, match })));
  const guarded = all
    .filter(({ rule }) => sources.includes(rule))
    .flatMap(source => {
      const [copy] = narrowed(source.match, tests);
      const ahead = all.filter(
        ({ rule, place, match }) =>
          !sources.includes(rule) &&
          areRivals(match, source.match) &&
          (compare(match, source.match) || source.place - place) > 0 &&
          !excludes(match, tests),
      );
      return copy && ahead.some(({ match }) => compare(copy, match) > 0) ? ahead : [];
    });
  // One that a rule of the user's already has would never be reached, and could not be told from it without a name.
  const isNew = (match: Match) => !all.some(other => sameJson(other.match, match));
  return new Map(
    users.map(rule => {
      const own = all.filter(entry => entry.rule === rule && guarded.includes(entry));
      return [rule, own.flatMap(({ match }) => narrowed(match, tests)).filter(isNew)];
    }),
  );
}

/** Names them `name`, `name-1` and so on. A rule's name must be the only one of its kind in the route. */
export function named(
  added: readonly AddedRule[],
  name: string,
  taken: Set<string | undefined>,
): AddedRule[] {
  let count = 0;
  return added.map(({ rule, isGuard }) => {
    let free = name;
    while (taken.has(free)) free = `${name}-${++count}`;
    taken.add(free);
    return { rule: { ...rule, name: free }, isGuard };
  });
}

function leadsOnlyToCanary({ backendRefs: [backend, ...others] = [] }: Rule, services: Services): boolean {
  return backend !== undefined && others.length === 0 && serviceOf(backend, services) === services.canary;
}

/** CRDs before Gateway API 1.4 drop a rule's name, so a nameless rule is known by its matches. */
export const recordedRules = (route: Route, changes: Changes | undefined, namespace: string): Rule[] =>
  (route.spec.rules ?? []).filter(rule =>
    changes?.managedRoutes.some(({ name, matches, isGuard }) => {
      const isSame = sameJson(rule.matches, matches);
      if (isGuard) return isSame && (rule.name ?? name) === name;
      return (
        leadsOnlyToCanary(rule, recordedServices(changes, namespace, route)) &&
        (rule.name === undefined ? isSame : rule.name === name)
      );
    }),
  );

export const addedByOthers = (route: Route, rollout: Key): Rule[] =>
  changesByOthers(rollout, route).flatMap(([id, changes]) =>
    recordedRules(route, changes, id.split('/')[0] ?? ''),
  );

/** Argo Rollouts' plugin does not anchor the pattern of a prefix. */
const unanchored = (matches: Rule['matches'] = []) =>
  matches.map(match => ({
    ...match,
    headers: match.headers?.map(header => ({ ...header, value: header.value?.replace(/^\^/, '') })),
  }));

/** Those that Argo Rollouts' plugin added have no record, and are known by the spec. */
export function ourHeaderRules(kind: string, route: Route, context: RouterContext): Rule[] {
  const { rules = [] } = route.spec;
  const { metadata } = context.rollout;
  const services = servicesOf(context, route);
  const ofSteps = (context.canary.steps ?? []).flatMap(({ setHeaderRoute: header }) =>
    header?.match?.length ? headerRules(kind, rules, header, services).filter(({ isGuard }) => !isGuard) : [],
  );
  const fitsSpec = ({ name, matches = [] }: Rule): boolean =>
    name === undefined
      ? ofSteps.some(({ rule }) => sameJson(unanchored(rule.matches), unanchored(matches)))
      : matches.some(({ headers }) => headers?.length) &&
        managedRouteNames(context).some(managed => [name, name.replace(/-\d+$/, '')].includes(managed));
  const recorded = recordedRules(route, changesBy(metadata, route), metadata.namespace);
  const others = addedByOthers(route, metadata);
  return rules.filter(
    rule =>
      recorded.includes(rule) ||
      (!others.includes(rule) && leadsOnlyToCanary(rule, services) && fitsSpec(rule)),
  );
}

/** Rules that are already as wanted keep their place. New ones go last, but ahead of the rules that they must beat. */
export function replaceRules(
  rules: Rule[],
  live: readonly Rule[],
  wanted: readonly Rule[],
  toBeat: readonly Rule[],
): Rule[] {
  const isInPlace = (rule: Rule, index: number) => sameJson({ name: rule.name, ...live[index] }, rule);
  if (live.length === wanted.length && wanted.every(isInPlace)) return rules;
  const kept = rules.filter(rule => !live.includes(rule));
  const place = kept.findIndex(rule => toBeat.includes(rule));
  return kept.toSpliced(place < 0 ? kept.length : place, 0, ...wanted);
}
