import * as t from 'io-ts';
import { sameJson } from '../../api/json.js';
import { ROUTE_WEIGHTS } from '../../api/names.js';
import type { KubeObject } from '../../api/object.js';
import { jsonAnnotation } from './objects.js';
import { namesIn, totalOf, withWeights, Written, type Dialect, type Weighed } from './weights.js';

/**
 * Mid-update, an annotation holds each weighted list of a route as it was last written. All Rollouts share it, as
 * one list may hold the Services of several, and none may take another's write for an edit of the owner's.
 */

const ByList = t.record(t.string, Written);

const writtenLists = (object: KubeObject): [string, Written][] =>
  Object.entries(jsonAnnotation(object, ROUTE_WEIGHTS, ByList) ?? {}).filter(([, { scale }]) => scale >= 1);

/** One list of a route. `id` tells it from the route's others. */
export interface List<Backend> {
  readonly id: string;
  readonly backends: readonly Backend[];
  readonly roles: readonly Weighed[];
}

export interface Reweighed<Backend = unknown> {
  readonly id: string;
  readonly backends: Backend[];
  readonly written: Written;
  /** The sum of its weights, in its owner's numbers. */
  readonly total: number;
}

/** The part of a Rollout's record that tells how far version 0.1.0, which kept no more, had multiplied a list. */
interface Totals {
  readonly totals: Readonly<Record<string, number>>;
}

export function reweighed<Backend extends { weight?: number }>(
  object: KubeObject,
  { id, backends, roles }: List<Backend>,
  dialect: Dialect<Backend>,
  changes?: Totals,
): Reweighed<Backend> {
  const names = namesIn(backends, dialect);
  const weights = Object.fromEntries(names.map((name, index) => [name, roles[index]?.weight ?? 0]));
  const lists = writtenLists(object);
  const own = lists.filter(([other]) => other === id);
  // A list that is known by its place may have moved.
  const [, last] = [...own, ...lists].find(([, list]) => sameJson(list.weights, weights)) ?? own[0] ?? [];

  const scale = totalOf(roles) / (changes?.totals[id] ?? Infinity);
  const wasMultiplied =
    totalOf(roles, 'other') > 0 &&
    totalOf(roles, 'canary') + totalOf(roles, 'experiment') > 0 &&
    Number.isInteger(scale) &&
    scale > 1;
  const next = withWeights(
    backends,
    roles,
    dialect,
    last ?? (wasMultiplied ? { scale, weights, omitted: [] } : undefined),
  );
  const total = Object.values(next.written.weights).reduce((sum, weight) => sum + weight, 0);
  return { ...next, id, total: total / next.written.scale };
}

export const recordLists = (object: KubeObject, lists: readonly Reweighed[]) =>
  lists.length > 0
    ? {
        [ROUTE_WEIGHTS]: JSON.stringify(
          Object.fromEntries([
            ...writtenLists(object),
            ...lists.map(({ id, written }) => [id, written] as const),
          ]),
        ),
      }
    : {};
