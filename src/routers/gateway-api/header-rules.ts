import { sameJson } from '../../api/json.js';
import type { SetHeaderRoute } from '../../api/schema/traffic.js';
import type { Changes } from '../common/changes.js';
import { prefixPattern } from '../common/header-tests.js';
import { managedRouteNames } from '../common/objects.js';
import type { RouterContext } from '../common/router.js';
import { DEFAULT_WEIGHT, isSplit, servicesOf, sidesOf } from './backends.js';
import type { Rule } from './kinds.js';

function headerMatches({ match = [] }: SetHeaderRoute) {
  return match.map(({ headerName: name, headerValue: { exact, prefix, regex = '' } }) => {
    if (exact) return { name, type: 'Exact', value: exact };
    const value = prefix ? prefixPattern(prefix) : regex;
    return { name, type: 'RegularExpression', value };
  });
}

/** A copy of every split rule that also tests the headers and leads only to the canary. */
export function headerRules(
  kind: string,
  rules: readonly Rule[],
  { name, header }: { name: string; header: SetHeaderRoute },
  context: RouterContext,
): Rule[] {
  const services = servicesOf(context);
  // The CRD's defaults are spelt out, so that a stored rule equals the wanted one.
  const everything = kind === 'HTTPRoute' ? { path: { type: 'PathPrefix', value: '/' } } : {};
  return rules
    .filter(rule => isSplit(rule, services))
    .map((source, index): Rule => {
      const { namespace, port, filters } = sidesOf(source, services).canary[0] ?? {};
      const matches: Rule['matches'] = source.matches?.length ? source.matches : [everything];
      return {
        name: index === 0 ? name : `${name}-${index}`,
        matches: matches.map(match => ({
          ...match,
          headers: [...(match.headers ?? []), ...headerMatches(header)],
        })),
        filters: source.filters?.length ? source.filters : undefined,
        timeouts: source.timeouts,
        retry: source.retry,
        backendRefs: [
          {
            group: '',
            kind: 'Service',
            name: services.canary,
            namespace,
            port,
            filters,
            weight: DEFAULT_WEIGHT,
          },
        ],
      };
    });
}

const leadsOnlyTo = ({ backendRefs = [] }: Rule, service: string): boolean =>
  backendRefs.length === 1 && backendRefs[0]?.name === service;

/** CRDs before Gateway API 1.4 drop a rule's name, so a nameless rule is known by its matches. */
export const isRecorded = (rule: Rule, { canary, managedRoutes }: Changes): boolean =>
  leadsOnlyTo(rule, canary) &&
  managedRoutes.some(({ name, matches }) =>
    rule.name === undefined ? sameJson(rule.matches, matches) : rule.name === name,
  );

/** Argo Rollouts' plugin does not anchor the pattern of a prefix. */
const unanchored = (matches: Rule['matches'] = []) =>
  matches.map(match => ({
    ...match,
    headers: match.headers?.map(header => ({ ...header, value: header.value?.replace(/^\^/, '') })),
  }));

/** Those that Argo Rollouts' plugin added have no record, and are known by the spec. */
export function ourHeaderRules(
  kind: string,
  rules: readonly Rule[],
  context: RouterContext,
  changes?: Changes,
): Rule[] {
  const ofSteps = (context.canary.steps ?? []).flatMap(({ setHeaderRoute: header }) =>
    header?.match?.length ? headerRules(kind, rules, { name: '', header }, context) : [],
  );
  const fitsSpec = ({ name, matches = [] }: Rule): boolean =>
    name === undefined
      ? ofSteps.some(copy => sameJson(unanchored(copy.matches), unanchored(matches)))
      : matches.some(({ headers }) => headers?.length) &&
        managedRouteNames(context).some(managed => [name, name.replace(/-\d+$/, '')].includes(managed));
  return rules.filter(
    rule =>
      (changes && isRecorded(rule, changes)) || (leadsOnlyTo(rule, context.canaryService) && fitsSpec(rule)),
  );
}

/** Rules that are already as wanted keep their place. */
export function replaceRules(rules: Rule[], live: readonly Rule[], wanted: readonly Rule[]): Rule[] {
  const isLive = (rule: Rule) => live.some(other => sameJson({ name: rule.name, ...other }, rule));
  if (live.length === wanted.length && wanted.every(isLive)) return rules;
  return [...rules.filter(rule => !live.includes(rule)), ...wanted];
}
