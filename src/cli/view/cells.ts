import { parseTime } from '../../api/time.js';
import { styled, table, widthOf, type Line, type Span, type Style } from '../common/terminal.js';

const UNITS = { y: 365 * 86400, d: 86400, h: 3600, m: 60, s: 1 };
type Unit = keyof typeof UNITS;

/** Below each number of seconds, the units that kubectl shows. */
const PRECISION: readonly (readonly [number, Unit, Unit?])[] = [
  [2 * UNITS.m, 's'],
  [10 * UNITS.m, 'm', 's'],
  [3 * UNITS.h, 'm'],
  [8 * UNITS.h, 'h', 'm'],
  [2 * UNITS.d, 'h'],
  [8 * UNITS.d, 'd', 'h'],
  [2 * UNITS.y, 'd'],
  [8 * UNITS.y, 'y', 'd'],
];

export function shortDuration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const [, large, small] = PRECISION.find(([limit]) => seconds < limit) ?? [0, 'y'];
  const rest = small ? Math.floor((seconds % UNITS[large]) / UNITS[small]) : 0;
  return `${Math.floor(seconds / UNITS[large])}${large}${rest > 0 ? `${rest}${small ?? ''}` : ''}`;
}

export const ageOf = (since: string | null | undefined, now: number): string =>
  shortDuration(now - (parseTime(since) ?? now));

const ICONS: readonly (readonly [RegExp, string, Style?])[] = [
  [/^(Healthy|Successful|Completed)$/, '✔', 'green'],
  [/^(Progressing|Running|Terminating|ContainerCreating|PodInitializing|Init:\d.*)$/, '◌', 'blue'],
  [/^Pending$/, '◷', 'yellow'],
  [/^Paused$/, '॥', 'yellow'],
  [/^ScaledDown$/, '•'],
  [/^(Inconclusive|Unknown)$/, '?', 'yellow'],
  [/Err|ImagePull/, '⚠', 'red'],
  [/./, '✖', 'red'],
];

export function iconOf(status: string): Span {
  const [, icon = ' ', style] = ICONS.find(([pattern]) => pattern.test(status)) ?? [];
  return styled(style, icon);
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
