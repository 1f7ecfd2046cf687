/** How long a status write may wait for the next, so that one write serves several changes. */
import type { StatusUpdate } from '../dsl/reconciler.js';

/** For `mayWaitMs`, by what the write tells. */
export const STATUS_WAIT_MS = {
  /** Long enough for the counts of ReplicaSets that were resized together to arrive together. */
  counts: 100,
  /** Pod counts change all the time mid-update, and the next step's write carries them anyway. */
  countsMidUpdate: 5000,
  /** One apply or sync sends its objects one by one, and Helm and Argo CD fail a release that they see Degraded. */
  missingObjects: 10_000,
};

/** For `mayGiveWayMs`. A write of counts also records progress, so it may wait only a small part of the deadline. */
export const giveWayMs = (progressDeadlineMs: number): number => progressDeadlineMs / 10;

/**
 * When hundreds of Rollouts are updated together, each step takes long enough for several writes of counts, which
 * would only make the steps slower still. So beyond the first few, each waiting write adds to the wait of all.
 */
const BACKLOG = { free: 10, msPerWrite: 500, maxMs: 60_000 };

/** How long this write waits in all, while `backlog` objects of its kind have one waiting. */
export function statusWaitMs({ mayWaitMs = 0, mayGiveWayMs = 0 }: StatusUpdate, backlog: number): number {
  const forOthersMs = Math.max(0, backlog - BACKLOG.free) * BACKLOG.msPerWrite;
  return mayWaitMs + Math.min(forOthersMs, mayGiveWayMs, BACKLOG.maxMs);
}
