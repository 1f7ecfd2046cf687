/** The smallest history that could be found which still fails. */
export function shrink(history, stillFails) {
  for (const smaller of simplerThan(history)) if (stillFails(smaller)) return shrink(smaller, stillFails);
  return history;
}

/** Without these, a spec would be invalid, or no longer the kind that the checks know. */
const ESSENTIAL =
  /^(way|features|canaries|spec|replicas|strategy|canary|blueGreen|progressDeadlineSeconds|\w+Service|trafficRouting|pingPong|max\w+)$/;
const OPENED = /^(spec|strategy|canary|blueGreen)$/;

function* simplerThan({ moves, ...rest }) {
  for (const fewer of shorterThan(moves)) yield { ...rest, moves: fewer };
  for (const simpler of withFewerFields(rest)) yield { ...simpler, moves };
  for (const [index, [name, given]] of moves.entries()) {
    const simpler =
      name === 'setStrategy' ? withFewerFields(given) : name === 'setSteps' ? shorterThan(given) : [];
    for (const argument of simpler) yield { ...rest, moves: moves.with(index, [name, argument]) };
  }
}

function* shorterThan(list) {
  for (let size = Math.ceil(list.length / 2); size > 0; size = Math.floor(size / 2)) {
    for (let start = list.length - size; start >= 0; start -= size) yield list.toSpliced(start, size);
  }
}

function* withFewerFields(object) {
  for (const [key, value] of Object.entries(object)) {
    const { [key]: dropped, ...others } = object;
    if (!ESSENTIAL.test(key)) yield others;
    const simpler = key === 'steps' ? shorterThan(value) : OPENED.test(key) ? withFewerFields(value) : [];
    for (const member of simpler) yield { ...object, [key]: member };
  }
}
