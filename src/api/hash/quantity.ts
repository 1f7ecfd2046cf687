/** Kubernetes quantities, such as `500m`, `1.5Gi` and `1e3`. */

export interface Quantity {
  /** The value in billionths, the finest that Kubernetes keeps. */
  readonly nanos: bigint;
  /** How Kubernetes writes it back. */
  readonly canonical: string;
}

const DECIMAL_SUFFIXES = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY_SUFFIXES = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const ONE = 10n ** 9n;
const LARGEST_BINARY = (2n ** 63n - 1n) * ONE;

// The lengths are bounded so that no input can ask for an enormous number.
const SYNTAX = /^([-+]?)0*(?!0)(\d{0,64})(?:\.(\d{0,64}))?(?:([KMGTPE]i)|([numkMGTPE])|[eE]([-+]?\d{1,3}))?$/;

export const divideRoundingUp = (amount: bigint, divisor: bigint): bigint =>
  (amount + divisor - 1n) / divisor;

/** Undefined for anything that is not a quantity. */
export function parseQuantity(raw: unknown): Quantity | undefined {
  if (typeof raw !== 'string' && typeof raw !== 'number') return undefined;
  const text = String(raw).trim();
  const match = text === '' ? null : SYNTAX.exec(text);
  if (!match) return undefined;
  const [, sign, wholeDigits, fraction = '', binary, decimal = '', exponent] = match;
  const whole = wholeDigits === undefined || wholeDigits === '' ? '0' : wholeDigits;
  const digits = whole + fraction;
  const power = BINARY_SUFFIXES.indexOf(binary ?? '');
  const scale = Number(exponent ?? DECIMAL_SUFFIXES.indexOf(decimal) * 3 - 9) - fraction.length;

  const amount = BigInt(digits) * 1024n ** BigInt(power);
  let size =
    scale >= -9 ? amount * 10n ** BigInt(scale + 9) : divideRoundingUp(amount, 10n ** BigInt(-9 - scale));
  if (binary && size > LARGEST_BINARY) size = LARGEST_BINARY;
  const nanos = sign === '-' ? -size : size;

  // Kubernetes keeps the text of a short quantity that looks canonical, even one such as `1.500` or `+1`.
  const keepsText = binary
    ? fraction === '' && whole.length + power * 3 <= 14 && BigInt(digits) % 8n !== 0n
    : digits.length <= 18 && scale >= -9 && scale % 3 === 0 && !/^0|000$/.test(digits);
  if (keepsText) return { nanos, canonical: text };

  const isBinary = binary !== undefined && size >= 1024n * ONE && size % ONE === 0n;
  return { nanos, canonical: isBinary ? inBinary(nanos / ONE) : inDecimal(nanos, exponent !== undefined) };
}

function factorOut(amount: bigint, base: bigint): { rest: bigint; times: number } {
  let rest = amount;
  let times = 0;
  for (; rest % base === 0n; times++) rest /= base;
  return { rest, times };
}

function inBinary(amount: bigint): string {
  const { rest, times } = factorOut(amount, 1024n);
  return String(rest) + (BINARY_SUFFIXES[times] ?? '');
}

function inDecimal(nanos: bigint, withExponent: boolean): string {
  if (nanos === 0n) return '0';
  const { rest, times } = factorOut(nanos, 1000n);
  const exponent = times * 3 - 9;
  return String(rest) + (withExponent && exponent !== 0 ? `e${exponent}` : (DECIMAL_SUFFIXES[times] ?? ''));
}
