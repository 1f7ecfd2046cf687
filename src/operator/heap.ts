import { getHeapStatistics, setFlagsFromString } from 'node:v8';

/** A few hundred Rollouts. */
const LARGE_HEAP_BYTES = 44 * 2 ** 20;
const CHECK_EVERY_MS = 1000;

/** Trades memory against time in V8's collector, whose defaults suit a machine with memory to spare. */
export function tuneHeap(): void {
  // It would let the old generation quadruple between collections.
  setFlagsFromString('--heap-growing-percent=20');
  // A full-size young generation adds a third to a small process, and saves a large one a third of its CPU time.
  setFlagsFromString('--semi-space-growth-factor=1');
  const timer = setInterval(() => {
    if (getHeapStatistics().used_heap_size < LARGE_HEAP_BYTES) return;
    setFlagsFromString('--semi-space-growth-factor=2');
    clearInterval(timer);
  }, CHECK_EVERY_MS).unref();
}
