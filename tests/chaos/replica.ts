import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { Controller } from '../e2e/support/controller.js';
import { FaultProxy, type Request } from '../e2e/support/proxy.js';
import { sleep } from '../e2e/support/wait.js';

const RESTART_MS = 1000;

/** A controller behind a proxy of its own, which is started again whenever it exits, as a pod's is. */
export class Replica {
  /** The last words of each process that ended without being killed. */
  readonly exits: string[] = [];
  private killed = false;
  private stopped = false;

  private constructor(
    readonly controller: Controller,
    readonly proxy: FaultProxy,
  ) {}

  static async start(sandbox: Sandbox, name: string, tokenFile: string, logDir: string) {
    const config = JSON.parse(readFileSync(sandbox.kubeconfig, 'utf8'));
    const ca = Buffer.from(config.clusters[0].cluster['certificate-authority-data'], 'base64');
    const proxy = new FaultProxy(sandbox.server, ca);
    config.clusters[0].cluster = { server: await proxy.listen() };
    config.users[0].user = { tokenFile };
    const kubeconfig = join(sandbox.dir, `${name}.kubeconfig`);
    writeFileSync(kubeconfig, JSON.stringify(config));

    const flags = [
      '--kubeconfig',
      kubeconfig,
      '--bind-address=127.0.0.1',
      '--metricsPort=0',
      '--healthzPort=0',
    ];
    const controller = new Controller(flags, join(logDir, `${name}.log`));
    controller.env = { POD_NAMESPACE: 'glidepath' };
    const replica = new Replica(controller, proxy);
    void replica.keepRunning();
    return replica;
  }

  /** When it has written the Lease. */
  renewalsSince(since: number) {
    const isRenewal = ({ method, path, status }: Request) =>
      method !== 'GET' && path.includes('/leases') && status < 300;
    return this.proxy.requests.flatMap(request =>
      request.at > since && isRenewal(request) ? request.at : [],
    );
  }

  async kill(signal: NodeJS.Signals) {
    this.killed = true;
    await this.controller.kill(signal);
  }

  async stop() {
    this.stopped = true;
    await this.kill('SIGKILL');
    this.proxy.close();
  }

  private async keepRunning() {
    while (!this.stopped) {
      this.killed = false;
      this.controller.start();
      await this.controller.exited();
      if (!this.killed) this.exits.push(this.controller.logs().trimEnd().split('\n').at(-1));
      await sleep(RESTART_MS);
    }
  }
}
