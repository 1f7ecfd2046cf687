import { sameJson } from '../api/json.js';

/** For work on a cached object, which never changes: a pass plans several times on the same one. */
export function memoize<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return key => {
    const found = known.get(key);
    if (found !== undefined) return found;
    const value = compute(key);
    known.set(key, value);
    return value;
  };
}

/** For a fact that many rules ask of one world. Worlds are planned one at a time, so only the last is kept. */
export function oncePerWorld<World extends object, Fact>(
  derive: (world: World) => Fact,
): (world: World) => Fact {
  let last: { readonly world: World; readonly fact: Fact } | undefined;
  return world => {
    if (last?.world !== world) last = { world, fact: derive(world) };
    return last.fact;
  };
}

/** Like `memoize`, for work that takes other plain data too. It is done again whenever that has changed. */
export function memoizeWhileSame<Key extends object, Others extends unknown[], Value>(
  compute: (key: Key, ...others: Others) => Value,
): (key: Key, ...others: Others) => Value {
  const known = new WeakMap<Key, { readonly others: Others; readonly value: Value }>();
  return (key, ...others) => {
    const found = known.get(key);
    const value = found && sameJson(found.others, others) ? found.value : compute(key, ...others);
    known.set(key, { others, value });
    return value;
  };
}
