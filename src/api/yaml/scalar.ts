const TRUE = /^(y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/;
const FALSE = /^(n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/;
const NULL = /^(|~|null|Null|NULL)$/;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;
const OCTAL = /^0[0-7]+$/;
const PREFIXED = /^0(x[\da-f]+|o[0-7]+|b[01]+)$/i;
const DECIMAL = /^(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

export type Scalar = string | number | boolean | null;

/** An unquoted scalar as kubectl reads it: YAML 1.1, except that dates and `1:30` stay text. */
export function plainScalar(text: string): Scalar {
  if (TRUE.test(text)) return true;
  if (FALSE.test(text)) return false;
  if (NULL.test(text)) return null;
  if (NOT_FINITE.test(text)) return NaN;
  if (!/^[-+.\d]/.test(text)) return text;

  const digits = text.replace(/^[-+]|_/g, '');
  const sign = text.startsWith('-') ? -1 : 1;
  if (OCTAL.test(digits)) return sign * parseInt(digits, 8);
  const value = PREFIXED.test(digits) || DECIMAL.test(digits) ? Number(digits) : NaN;
  return Number.isFinite(value) ? sign * value : text;
}
