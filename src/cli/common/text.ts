import { stringify } from 'yaml';
import { SECOND } from '../../api/time.js';
import { safeJson, stdout, styled, wrap, type Line, type Style } from './terminal.js';

/** `45s`, `4m10s`, `2h5m`, `3d4h`: the two largest units. */
export function span(ms: number): string {
  const seconds = Math.round(Math.abs(ms) / SECOND);
  const parts = [
    [Math.floor(seconds / 86_400), 'd'],
    [Math.floor(seconds / 3600) % 24, 'h'],
    [Math.floor(seconds / 60) % 60, 'm'],
    [seconds % 60, 's'],
  ] as const;
  const first = parts.findIndex(([count]) => count > 0);
  if (first < 0) return '0s';
  return parts
    .slice(first, first + 2)
    .map(([count, unit]) => (count > 0 ? `${count}${unit}` : ''))
    .join('');
}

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

export function printData(data: object, format: string): void {
  stdout.print(
    format === 'json'
      ? safeJson(data)
      : stringify(data, { version: '1.1', aliasDuplicateObjects: false }).trimEnd(),
  );
}
