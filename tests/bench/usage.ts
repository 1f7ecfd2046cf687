/** What processes have used, from Linux's /proc. */
import { readdirSync, readFileSync } from 'node:fs';

const TICKS_PER_SECOND = 100;
const CONTROL_PLANE = /^(etcd|kube-)/;

function read(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    // A thread or a process may end at any time.
    return '';
  }
}

function statOf(pid: number | string) {
  const [, name = '', rest = ''] = /\((.*)\) (.*)/.exec(read(`${pid}/stat`)) ?? [];
  const fields = rest.split(' ').map(Number);
  return { name, parent: fields[1], seconds: (fields[11] + fields[12]) / TICKS_PER_SECOND };
}

export const cpuSeconds = (pid: number): number => statOf(pid).seconds;

/** Of etcd, the API server and the controller manager, and of this process, which is the node and the users. */
export const sandboxCpuSeconds = (): number =>
  readdirSync('/proc')
    .filter(entry => /^\d+$/.test(entry))
    .map(statOf)
    .filter(({ name, parent }) => parent === process.pid && CONTROL_PLANE.test(name))
    .reduce((sum, { seconds }) => sum + seconds, cpuSeconds(process.pid));

/** Time spent running or waiting for a core, so that a process on a busy machine does not pass for idle. */
export const runnableSeconds = (pid: number): number =>
  readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => {
    const [running = 0, waiting = 0] = read(`${pid}/task/${thread}/schedstat`).split(' ').map(Number);
    return sum + (running + waiting) / 1e9;
  }, 0);

export const peakMiB = (pid: number): number =>
  Number(/VmHWM:\s*(\d+)/.exec(read(`${pid}/status`))[1]) / 1024;
