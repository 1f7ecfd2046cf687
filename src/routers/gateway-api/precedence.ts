import { sameJson } from '../../api/json.js';
import type { Match, Rule } from './kinds.js';

/**
 * Of the rules that fit a request, Gateway API picks by path, then by method, then by the number of headers tested,
 * then of query parameters, and only then by their order.
 */

/** The CRD's defaults are spelt out, so that a stored rule equals the wanted one. */
export const matchesOf = (kind: string, { matches }: Rule): Match[] =>
  matches?.length ? matches : [kind === 'HTTPRoute' ? { path: { type: 'PathPrefix', value: '/' } } : {}];

/** Whether only headers, query parameters and order decide between two matches. */
export const areRivals = (a: Match, b: Match): boolean =>
  sameJson(a.path, b.path) && sameJson(a.method, b.method);

/** For rivals: positive if `a` wins, and 0 if their order decides. */
export const compare = (a: Match, b: Match): number =>
  (a.headers?.length ?? 0) - (b.headers?.length ?? 0) ||
  (a.queryParams?.length ?? 0) - (b.queryParams?.length ?? 0);

/** Whether an earlier rule leaves a later one no request at all. */
export const hides = (kind: string, earlier: Rule, later: Rule): boolean =>
  matchesOf(kind, later).every(match => matchesOf(kind, earlier).some(other => sameJson(other, match)));
