/** Runs work in a worker, under caps on memory, stack and CPU time that no input can talk its way out of. */
import { Worker, parentPort, workerData } from 'node:worker_threads';

export const CAPS = { cpuSeconds: 5, heapMiB: 256 };

/** The whole process's, which is the worker's: the main thread only waits. */
export function cpuSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** In the worker: says which case it is on, so that a crash can be pinned on one. */
export const beginCase = (index: number) => Atomics.store(workerData.progress, 0, index);
export const report = (message: unknown) => parentPort.postMessage(message);

/** Resolves when the worker ends: with the case that broke a cap, if one did. */
export function supervise(
  job: object,
  onReport: (message) => void,
): Promise<{ index: number; fault: string } | undefined> {
  const progress = new Int32Array(new SharedArrayBuffer(4)).fill(-1);
  const worker = new Worker(process.argv[1], {
    workerData: { ...job, progress },
    // A worker's stack would be four times the controller's.
    resourceLimits: { maxOldGenerationSizeMb: CAPS.heapMiB, stackSizeMb: 1 },
  });
  let fault: string | undefined;
  let seen = { index: -1, since: cpuSeconds() };
  const watch = setInterval(() => {
    const index = Atomics.load(progress, 0);
    if (index !== seen.index) seen = { index, since: cpuSeconds() };
    if (cpuSeconds() - seen.since < CAPS.cpuSeconds) return;
    fault = `more than ${CAPS.cpuSeconds} s of CPU time`;
    void worker.terminate();
  }, 100);
  worker.on('message', onReport).on('error', error => (fault = String(error)));
  return new Promise(resolve =>
    worker.on('exit', () => {
      clearInterval(watch);
      resolve(fault ? { index: Atomics.load(progress, 0), fault } : undefined);
    }),
  );
}
