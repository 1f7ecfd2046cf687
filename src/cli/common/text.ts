import { parseTime } from '../../api/time.js';
import { stdout, styled, wrap, type Line, type Style } from './terminal.js';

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

/** `90s`, `4m10s`, `12m`, `3d4h`: as kubectl gives an age. */
export function shortDuration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const [, large, small] = PRECISION.find(([limit]) => seconds < limit) ?? [0, 'y'];
  const rest = small ? Math.floor((seconds % UNITS[large]) / UNITS[small]) : 0;
  return `${Math.floor(seconds / UNITS[large])}${large}${rest > 0 ? `${rest}${small ?? ''}` : ''}`;
}

export const ageOf = (since: string | null | undefined, now: number): string =>
  shortDuration(now - (parseTime(since) ?? now));

/** A label and its text, which wraps under itself. */
export const labelled = (label: string, text: string, width: number, style?: Style): Line[] =>
  wrap([styled('dim', `  ${label}`.padEnd(width + 2)), styled(style, text)], stdout.width, width + 2);

export const phaseStyle = (phase?: string): Style =>
  phase === 'Healthy' || phase === 'Successful'
    ? 'green'
    : phase === 'Degraded'
      ? 'red'
      : phase === 'Paused'
        ? 'yellow'
        : 'cyan';
