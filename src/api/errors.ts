import { types } from 'node:util';

/** The text of anything thrown. A failed connection to several addresses has none of its own. */
export function messageOf(error: unknown): string {
  if (error instanceof AggregateError) return error.errors.map(messageOf).join('; ');
  return types.isNativeError(error) ? error.message : String(error);
}

// The API server tells these refusals from others of the same code only in words.

interface Refusal {
  readonly code?: number;
  readonly message?: string;
}

/** A 404 for the whole resource, as when its CRD is missing, and not for one object. */
export const isUnserved = ({ code, message = '' }: Refusal): boolean =>
  code === 404 && !message.endsWith('" not found');

/** A 400 for a field that the schema lacks. */
export const isUnknownField = ({ code, message = '' }: Refusal): boolean =>
  code === 400 && message.includes('strict decoding');

/** A 403 from RBAC, and not from admission. */
export const lacksRightToWrite = ({ code, message = '' }: Refusal): boolean =>
  code === 403 && /cannot (patch|create) resource/.test(message);
