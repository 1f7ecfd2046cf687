/** Puts some runs of moves among a history's own, after its first. Each entry of `table` is a weight and a draw. */
export function mingle(moves, dice, count, table) {
  const runs = moves.map(move => [move]);
  for (let left = count; left > 0; left--)
    runs.splice(dice.between(1, runs.length), 0, dice.weighted(table)[1]());
  return runs.flat();
}
