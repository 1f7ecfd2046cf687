/** How large a spec may be. Every plan reads it in one piece, so this is what keeps a plan short. */
import * as E from 'fp-ts/lib/Either.js';
import type * as t from 'io-ts';
import { decodeFields } from './decode.js';
import type { Problem } from './problem.js';

/** The entries of a list or a map, by the name of its field. */
const MAX_ENTRIES = new Map(Object.entries({ steps: 1000, args: 200, templates: 50, analyses: 50 }));
const MAX_OTHER_ENTRIES = 500;
/** Each may name a route, which is then read and compared in every plan. */
const MAX_ROUTING_ENTRIES = 100;
/** These hold what Kubernetes or a back end defines, which only the limit on values bounds. */
const OPAQUE = new Set(['template', 'job', 'jsonBody']);
/** But these are compared with each ReplicaSet's in every plan. */
const LABELS = new Set(['labels', 'annotations']);
const MAX_VALUES = 50_000;
/** Of a field's path in a message. */
const MAX_NAME = 250;

export const tooMany = (field: string, count: number, limit: number, what = 'entries'): Problem => ({
  field,
  message: `has ${count} ${what}, and the limit is ${limit}`,
  fix: 'use fewer',
});

/** The first limit that a spec is past. It looks no further than the limits allow, however large or deep the spec is. */
export function excessIn(spec: object, onValues?: (count: number) => void): Problem | undefined {
  let values = 0;
  const pending = [{ value: spec, field: '', name: '', isOpaque: false }];
  for (const { value, field, name, isOpaque } of pending) {
    const isList = Array.isArray(value);
    const keys = isList ? [] : Object.keys(value);
    const count = isList ? value.length : keys.length;
    const usual = field.startsWith('strategy.canary.trafficRouting')
      ? MAX_ROUTING_ENTRIES
      : MAX_OTHER_ENTRIES;
    const limit = (isList && MAX_ENTRIES.get(name)) || usual;
    if ((!isOpaque || LABELS.has(name)) && count > limit) return tooMany(field || 'value', count, limit);
    values += count;
    if (values > MAX_VALUES)
      return {
        field: field || 'value',
        message: `takes the spec past its limit of ${MAX_VALUES} values`,
        fix: 'use fewer',
      };

    onValues?.(count);
    for (let index = 0; index < count; index++) {
      const key = keys[index];
      const member = (value as Record<string | number, unknown>)[key ?? index];
      if (typeof member !== 'object' || member === null) continue;
      const step = key === undefined ? `[${index}]` : `${field && '.'}${key.slice(0, MAX_NAME)}`;
      const path = (field + step).slice(0, MAX_NAME);
      pending.push({
        value: member,
        field: path,
        name: key ?? '',
        isOpaque: isOpaque || OPAQUE.has(key ?? ''),
      });
    }
  }
  return undefined;
}

/** A spec that is past a limit is not read at all, like one that does not fit its codec. */
export function decodeSpec<A>(codec: t.Decoder<unknown, A>, spec: object): E.Either<Problem, A> {
  const excess = excessIn(spec);
  return excess ? E.left(excess) : decodeFields(codec, spec);
}
