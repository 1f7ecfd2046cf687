import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Failure } from '../dsl/action.js';
import type { ApiCall } from './client.js';
import { NotLeader } from './gate.js';

const MAX_RETRY_AFTER_S = 30;
const START_UP_MS = 30_000;

/** How long to wait after this many earlier failures in a row. It doubles, less a random part of up to half. */
export const backoff = (ms: { readonly first: number; readonly max: number }, failures: number): number =>
  Math.min(ms.max, ms.first * 2 ** failures) * (0.5 + Math.random() / 2);

/** Any other write may have landed, so its caller reads the object before it tries again. */
export const isIdempotent = ({ method, contentType = '' }: ApiCall): boolean =>
  method === 'GET' || method === 'DELETE' || contentType.startsWith('application/apply-patch');

/** How long a server that is overloaded, starting or stopping asks us to wait before we send `call` again. */
function retryAfterMs(call: ApiCall, { statusCode = 0, headers }: IncomingMessage): number | undefined {
  const seconds = Number(headers['retry-after']);
  const asked = seconds >= 0 ? Math.min(seconds, MAX_RETRY_AFTER_S) * 1000 : undefined;
  if (statusCode >= 500) return call.method === 'GET' ? asked : undefined;
  // An eviction's 429 is a PodDisruptionBudget's answer.
  if (statusCode !== 429 || (call.method === 'POST' && call.path.endsWith('/eviction'))) return undefined;
  return asked ?? 1000;
}

/** Waits as long as the reply asks, and says whether it did ask. */
export async function honourRetryAfter(call: ApiCall, response: IncomingMessage): Promise<boolean> {
  const waitMs = retryAfterMs(call, response);
  if (waitMs !== undefined) await sleep(waitMs, undefined, { signal: call.signal });
  return waitMs !== undefined;
}

const isTimeout = (reason: unknown): boolean =>
  reason instanceof DOMException && reason.name === 'TimeoutError';

/**
 * An API server listens before it has read its roles, and until then forbids everything. Taken at its word,
 * that would make a Rollout invalid or fail its Experiment.
 */
export class StartUp {
  private unreachableAt = -Infinity;

  /** A server that restarts may refuse no connection: it can break the old ones, and hold the new. */
  notice(error: Error): void {
    const isCancelled = error.name === 'AbortError' && !isTimeout(error.cause);
    if (!isCancelled && !(error instanceof NotLeader)) this.unreachableAt = performance.now();
  }

  /** Turns a 403 that closely follows an outage into a failure that may pass. */
  excuse(failure: Failure): Failure {
    if (failure.code !== 403 || performance.now() - this.unreachableAt > START_UP_MS) return failure;
    return { code: 503, message: `the API server may still be starting: ${failure.message}` };
  }
}
