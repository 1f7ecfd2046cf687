import { readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { LEASES } from '../../src/api/kinds/lease.js';
import { pathOf } from '../../src/kube/client.js';
import { freePorts } from '../../src/sandbox/control-plane.js';
import { launch, type Child } from '../../src/sandbox/process.js';
import { HOME } from './audit.js';
import type { Cluster } from './cluster.js';
import { cpuSeconds, peakMiB, runnableSeconds } from './usage.js';

/** A controller to measure. Both take the same flags. */
export interface Side {
  readonly name: 'ours' | 'peer';
  readonly command: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
}

export const OURS: Side = {
  name: 'ours',
  command: [process.execPath, resolve('dist/glidepath.js'), 'controller', '--bind-address=127.0.0.1'],
};

export const NO_RATE_LIMIT = ['--qps=100000', '--burst=100000'];

/** A production API server serves a Lease ahead of a backlog. The sandbox's does not, so both sides get more time. */
const PATIENT_LEASE = ['--leader-election-lease-duration=120s', '--leader-election-renew-deadline=90s'];

/** The defaults, for a workload that is about the Lease. */
export const USUAL_LEASE = ['--leader-election-lease-duration=15s', '--leader-election-renew-deadline=10s'];

const QUIET_MS = 3000;
const POLL_MS = 250;
/** The share of a core above which a process is still at work. */
const BUSY = 0.4;

interface Options {
  readonly flags?: readonly string[];
  readonly account?: string;
  /** The namespace of its Lease. */
  readonly home?: string;
}

/** One controller process. */
export class Contender {
  private constructor(
    private readonly cluster: Cluster,
    private readonly child: Child,
    private readonly metricsPort: number,
    private readonly logFile: string,
  ) {}

  /** Runs a controller for as long as `use` takes. */
  static async with<T>(
    cluster: Cluster,
    side: Side,
    { flags = [], account = side.name, home = HOME }: Options,
    use: (contender: Contender) => Promise<T>,
  ): Promise<T> {
    const [metricsPort, healthzPort] = await freePorts(2);
    const command = [
      ...side.command,
      `--kubeconfig=${await cluster.kubeconfigOf(account)}`,
      `--metricsPort=${metricsPort}`,
      `--healthzPort=${healthzPort}`,
      ...PATIENT_LEASE,
      ...flags,
    ];
    const logFile = join(cluster.sandbox.dir, `${account}.log`);
    rmSync(logFile, { force: true });
    const child = launch({ name: side.name, command, logFile, env: { POD_NAMESPACE: home, ...side.env } });
    let isNeeded = true;
    void child.exited.then(status => isNeeded && cluster.fail(child.failure(`exited (${status})`)));
    try {
      return await use(new Contender(cluster, child, metricsPort, logFile));
    } finally {
      isNeeded = false;
      await child.kill();
      // Spares the next controller the wait for this one's Lease.
      await cluster.sandbox.client.send({ method: 'DELETE', path: pathOf(LEASES, home) });
    }
  }

  isRunning = () => this.child.running();
  cpuSeconds = () => cpuSeconds(this.child.pid);
  peakMiB = () => peakMiB(this.child.pid);
  log = () => readFileSync(this.logFile, 'utf8');
  signal = (signal: NodeJS.Signals) => process.kill(this.child.pid, signal);

  /** The lines of /metrics that are series. */
  async series(): Promise<string[]> {
    const text = await (await fetch(`http://127.0.0.1:${this.metricsPort}/metrics`)).text();
    return text.split('\n').filter(line => line !== '' && !line.startsWith('#'));
  }

  /** Waits until it has stopped computing and asking. Returns when it last did either, and its CPU time. */
  async quiet(): Promise<{ at: number; cpuSeconds: number }> {
    const look = () => ({
      at: performance.now(),
      requests: this.cluster.audit.count(),
      runnable: this.child.running() ? runnableSeconds(this.child.pid) : Infinity,
    });
    let last = look();
    let busy = last;
    const isQuiet = () => {
      const now = look();
      const share = (now.runnable - last.runnable) / (Math.max(POLL_MS, now.at - last.at) / 1000);
      if (now.requests > last.requests || share > BUSY) busy = now;
      last = now;
      return now.at - busy.at > QUIET_MS;
    };
    await this.cluster.until('the controller to go quiet', isQuiet, POLL_MS);
    return { at: busy.at, cpuSeconds: this.cpuSeconds() };
  }

  /** Waits until it has been through this many Rollouts, as a scrape shows, and has nothing left to do. */
  async settled(rollouts: number): ReturnType<Contender['quiet']> {
    let since;
    await this.cluster.until('the controller to go through every Rollout', async () => {
      since = await this.quiet();
      const series = await this.series().catch(() => []);
      const isLoading = series.some(line => /^glidepath_watch_available.* 0$/.test(line));
      const passedOver = series.filter(line => line.startsWith('rollout_reconcile_count')).length;
      return series.length > 0 && !isLoading && passedOver >= rollouts;
    });
    return since;
  }
}
