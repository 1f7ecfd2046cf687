export const SECOND = 1000;

const [EARLIEST, LATEST] = [Date.parse('0000-01-01T00:00:00Z'), Date.parse('9999-12-31T23:59:59Z')];

/** Kubernetes' timestamp: RFC 3339 in whole seconds. A delay that outlasts its calendar ends with it. */
export const timestamp = (epochMs: number): string =>
  `${new Date(Math.min(Math.max(epochMs, EARLIEST), LATEST)).toISOString().slice(0, 19)}Z`;

/** Epoch milliseconds, or undefined for a missing or unreadable timestamp. */
export function parseTime(text: string | null | undefined): number | undefined {
  const time = text ? Date.parse(text) : NaN;
  return Number.isNaN(time) ? undefined : time;
}

const UNIT_MS: Readonly<Record<string, number>> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  ms: 1,
  s: SECOND,
  m: 60 * SECOND,
  h: 3600 * SECOND,
};

/** Milliseconds in a duration as Go writes it (`90s`, `1h30m`, `1.5h`), or undefined. */
export function parseDuration(text: string): number | undefined {
  const unsigned = text.replace(/^[-+]/, '');
  if (unsigned === '0') return 0;
  let total = 0;
  let length = 0;
  for (const [part, amount, unit = ''] of unsigned.matchAll(/(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/gy)) {
    total += Number(amount) * (UNIT_MS[unit] ?? 0);
    length += part.length;
  }
  if (length === 0 || length < unsigned.length) return undefined;
  return text.startsWith('-') ? -total : total;
}
