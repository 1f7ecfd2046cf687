import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { decodeFields } from '../../api/decode.js';
import { describeProblem, supported, unless, within, type Problem } from '../../api/problem.js';
import { LabelSelector } from '../../api/schema/pod.js';
import type { CanaryStrategy } from '../../api/schema/rollout.js';
import { SELECTOR_OPERATORS } from '../../api/selector.js';
import { TYPES, type RouteType } from './kinds.js';

const PLUGIN = 'argoproj-labs/gatewayAPI';
export const FIELD = `plugins["${PLUGIN}"]`;

const ListedRoute = t.intersection([t.type({ name: t.string }), t.partial({ useHeaderRoutes: t.boolean })]);
const Settings = t.partial({
  namespace: t.string,
  httpRoute: t.string,
  grpcRoute: t.string,
  tcpRoute: t.string,
  tlsRoute: t.string,
  httpRoutes: t.array(ListedRoute),
  grpcRoutes: t.array(ListedRoute),
  tcpRoutes: t.array(ListedRoute),
  tlsRoutes: t.array(ListedRoute),
  httpRouteSelector: LabelSelector,
  grpcRouteSelector: LabelSelector,
  tcpRouteSelector: LabelSelector,
  tlsRouteSelector: LabelSelector,
  disableInProgressLabel: t.boolean,
  inProgressLabelKey: t.string,
  inProgressLabelValue: t.string,
});
type Settings = t.TypeOf<typeof Settings>;

export const rawSettings = (canary: CanaryStrategy): unknown => canary.trafficRouting?.plugins?.[PLUGIN];

export function settingsOf(canary: CanaryStrategy): Settings {
  const decoded = decodeFields(Settings, rawSettings(canary));
  return E.isRight(decoded) ? decoded.right : {};
}

/** A route that is named alone takes header routes; one in a list takes them if it says so. */
export function namedRoutes(settings: Settings, { key, hasHeaders }: RouteType) {
  const alone = settings[key];
  return [
    ...(alone ? [{ name: alone, field: key, takesHeaderRoutes: hasHeaders }] : []),
    ...(settings[`${key}s`] ?? []).map(({ name, useHeaderRoutes = false }, index) => ({
      name,
      field: `${key}s[${index}]`,
      takesHeaderRoutes: hasHeaders && useHeaderRoutes,
    })),
  ];
}

export function settingProblems(canary: CanaryStrategy): Problem[] {
  const decoded = decodeFields(Settings, rawSettings(canary));
  if (E.isLeft(decoded)) return [{ ...decoded.left, field: '', message: describeProblem(decoded.left) }];
  const settings = decoded.right;
  const unknown = (value: object, known: readonly string[]) =>
    Object.keys(value).flatMap(key => supported(known.includes(key), key));
  const named = TYPES.flatMap(type => namedRoutes(settings, type));
  return [
    ...unknown(settings, Object.keys(Settings.props)),
    ...TYPES.flatMap(({ key }) => [
      ...(settings[`${key}s`] ?? []).flatMap((route, index) =>
        within(`${key}s[${index}]`, unknown(route, ['name', 'useHeaderRoutes'])),
      ),
      // A misspelt selector would otherwise select every route.
      ...within(
        `${key}Selector`,
        unknown(settings[`${key}Selector`] ?? {}, ['matchLabels', 'matchExpressions']),
      ),
      ...(settings[`${key}Selector`]?.matchExpressions ?? []).flatMap(({ operator }) =>
        unless(SELECTOR_OPERATORS.includes(operator), `${key}Selector`, `has no operator "${operator}"`),
      ),
    ]),
    ...unless(named.length > 0 || TYPES.some(({ key }) => settings[`${key}Selector`]), '', 'names no route'),
  ];
}
