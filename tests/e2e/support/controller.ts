import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { launch, type Child } from '../../../src/sandbox/process.js';

export const CLI = resolve('dist/glidepath.js');

/** A real `glidepath controller` process. Its log carries on across restarts. */
export class Controller {
  private child?: Child;

  constructor(
    readonly flags: string[],
    private readonly logFile: string,
  ) {}

  start(...extraFlags: string[]) {
    if (this.running()) throw new Error('The controller is already running');
    const command = [process.execPath, CLI, 'controller', ...this.flags, ...extraFlags];
    this.child = launch({ name: 'controller', command, logFile: this.logFile });
  }

  /** Resolves with the exit status, or the name of the signal. */
  async kill(signal: NodeJS.Signals = 'SIGKILL') {
    await this.child?.kill(signal);
    return this.child?.exited;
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

  rssMiB() {
    const pid = String(this.child.pid);
    const kib =
      process.platform === 'linux'
        ? /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]
        : execFileSync('ps', ['-o', 'rss=', '-p', pid], { encoding: 'utf8' });
    return Number(kib) / 1024;
  }
}
