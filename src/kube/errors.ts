import { types } from 'node:util';
import type { Failure } from '../dsl/action.js';

/** The text of anything thrown. A failed connection to several addresses has none of its own. */
export function messageOf(error: unknown): string {
  if (error instanceof AggregateError) return error.errors.map(messageOf).join('; ');
  return types.isNativeError(error) ? error.message : String(error);
}

/** A create was forbidden because the namespace is being deleted. */
export const isNamespaceEnding = ({ code, message }: Failure): boolean =>
  code === 403 && message.includes('because it is being terminated');
