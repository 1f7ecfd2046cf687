import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { launch, type Child } from '../../../src/sandbox/process.js';
import { waitFor } from './wait.js';

export const CLI = resolve('dist/glidepath.js');

/** A real `glidepath controller` process. Its log carries on across restarts. */
export class Controller {
  /** Added to the environment at the next start. */
  env: NodeJS.ProcessEnv = {};
  private child?: Child;
  private loggedBeforeStart = 0;

  constructor(
    readonly flags: string[],
    private readonly logFile: string,
  ) {}

  start(...extraFlags: string[]) {
    if (this.running()) throw new Error('The controller is already running');
    const command = [process.execPath, CLI, 'controller', ...this.flags, ...extraFlags];
    this.loggedBeforeStart = this.logs().length;
    this.child = launch({ name: 'controller', command, logFile: this.logFile, env: this.env });
  }

  /** Resolves with the exit status, or the name of the signal. */
  async kill(signal: NodeJS.Signals = 'SIGKILL') {
    await this.child?.kill(signal);
    return this.child?.exited;
  }

  /** For a signal that does not end the process. */
  signal(signal: NodeJS.Signals) {
    if (this.running()) process.kill(this.child.pid, signal);
  }

  /** Resolves with the exit status, or the name of the signal. */
  exited() {
    return this.child.exited;
  }

  async restart() {
    await this.kill();
    this.start();
  }

  running() {
    return this.child?.running() ?? false;
  }

  logs() {
    return existsSync(this.logFile) ? readFileSync(this.logFile, 'utf8') : '';
  }

  /** The log's warnings and errors. */
  complaints() {
    return this.logs()
      .split('\n')
      .filter(line => /^\S+\s+(level=)?(warn|error)/i.test(line));
  }

  /** Waits for this process to say that it has started, and then asks one of its two ports. */
  async fetch(endpoint: 'healthz' | 'metrics') {
    const announced = () =>
      new RegExp(`${endpoint}Port=(\\d+)`).exec(this.logs().slice(this.loggedBeforeStart));
    const [, port] = await waitFor('the controller to start', announced);
    return fetch(`http://127.0.0.1:${port}/${endpoint}`);
  }

  /** Waits until this process has been through a Rollout, even if that took no request. */
  waitForPass(name: string) {
    const counted = new RegExp(`^rollout_reconcile_count\\{.*name="${name}".*\\} [1-9]`, 'm');
    return waitFor(`a pass over ${name}`, async () =>
      counted.test(await (await this.fetch('metrics')).text()),
    );
  }

  /** `VmHWM` is the most that the process has ever held. Where there is no /proc, both are the present size. */
  rssMiB(figure: 'VmRSS' | 'VmHWM' = 'VmRSS') {
    const pid = String(this.child.pid);
    const kib =
      process.platform === 'linux'
        ? new RegExp(`${figure}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]
        : execFileSync('ps', ['-o', 'rss=', '-p', pid], { encoding: 'utf8' });
    return Number(kib) / 1024;
  }
}
