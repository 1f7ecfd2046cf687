/** The fewest insertions, deletions, changes and swaps of neighbours that turn one word into the other. */
function distance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  const at = (i: number, j: number) => rows[i]?.[j] ?? Infinity;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    rows.push(row);
    for (let j = 1; j <= b.length; j++) {
      const swap = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? at(i - 2, j - 2) + 1 : Infinity;
      row.push(
        Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, at(i - 1, j - 1) + Number(a[i - 1] !== b[j - 1]), swap),
      );
    }
  }
  return at(a.length, b.length);
}

/** The known word that this one is most likely a misspelling of. */
export function nearest(word: string, known: Iterable<string>): string | undefined {
  const allowed = word.length > 5 ? 2 : 1;
  return [...known]
    .filter(other => Math.abs(other.length - word.length) <= allowed)
    .map(other => ({ other, edits: distance(word.normalize('NFKC').toLowerCase(), other.toLowerCase()) }))
    .filter(({ edits }) => edits <= allowed)
    .sort((a, b) => a.edits - b.edits)[0]?.other;
}
