/** Apart from `terminal.ts`, which the controller loads too: `string-width` takes several megabytes. */
import stringWidth from 'string-width';
import { sanitize, spansOf, type Line } from './terminal.js';

/** The columns that a line takes. */
export function widthOf(line: Line): number {
  const text = sanitize(
    spansOf(line)
      .map(span => span.text)
      .join(''),
  ).replaceAll('\n', ' ');
  return stringWidth(text);
}

/** Lines up cells in columns, two spaces apart. */
export function table(rows: readonly (readonly Line[])[]): Line[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, widthOf(cell))));
  return rows.map(row => {
    const last = row.findLastIndex(cell => widthOf(cell) > 0);
    return row
      .slice(0, last + 1)
      .flatMap((cell, at) => [
        ...spansOf(cell).map(span => ({ ...span, text: span.text.replace(/\n/g, ' ') })),
        at < last ? ' '.repeat((widths[at] ?? 0) - widthOf(cell) + 2) : '',
      ]);
  });
}

/** The columns to leave out so that a table fits: as few as will do, in the order given. */
export function columnsToDrop(
  rows: readonly (readonly Line[])[],
  width: number,
  expendable: readonly string[],
): number[] {
  const dropped: number[] = [];
  for (const heading of expendable) {
    if (tableWithout(rows, dropped).every(line => widthOf(line) <= width)) break;
    dropped.push(rows[0]?.indexOf(heading) ?? -1);
  }
  return dropped;
}

export const tableWithout = (rows: readonly (readonly Line[])[], dropped: readonly number[]): Line[] =>
  table(rows.map(row => row.filter((_, at) => !dropped.includes(at))));
