import { types } from 'node:util';

/** The text of anything thrown. A failed connection to several addresses has none of its own. */
export function messageOf(error: unknown): string {
  if (error instanceof AggregateError) return error.errors.map(messageOf).join('; ');
  return types.isNativeError(error) ? error.message : String(error);
}
