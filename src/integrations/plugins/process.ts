import * as E from 'fp-ts/lib/Either.js';
import { messageOf } from '../../api/errors.js';
import type { PluginEntry } from '../../api/kinds/plugin-list.js';
import type { Output } from './output.js';
import { errorIn } from './replies.js';
import type { Surroundings } from './surroundings.js';
import { within } from './waiting.js';
import type { Connection } from './wire/connection.js';

/** For the handshake, and again for InitPlugin, which may list a cluster's objects. */
const START_MS = 60_000;
/** A process that is stuck in the kernel does nothing more, though it is not gone. */
const EXIT_MS = 5000;

/** Unless the method has `answered` or `refused`, the process is gone. `why` is a clause about the plugin. */
export type Outcome =
  | { readonly is: 'answered'; readonly reply: unknown }
  | { readonly is: 'refused' | 'hung' | 'died'; readonly why: string };

/** One run of a plugin's program, from its launch. */
export class Process {
  /** Resolves once it is initialised, or with why it is not and is gone. */
  readonly fault: Promise<string | undefined>;
  /** Resolves with how it ended. */
  readonly ended: Promise<string>;
  /** It takes no more calls. */
  isOver = false;
  private readonly killed = new AbortController();
  private readonly launched: Promise<E.Either<string, Connection>>;
  private connection?: Connection;
  private readonly labels: { kind: string; plugin: string };

  constructor(
    { kind, name, args }: PluginEntry,
    path: string,
    output: Output,
    private readonly around: Surroundings,
  ) {
    this.labels = { kind, plugin: name };
    around.meters.starts.inc(this.labels);
    const { signal } = this.killed;
    this.launched = around
      .launch({ kind, path, args, env: around.env, print: output.print.bind(output), signal })
      .catch((error: unknown) => E.left(messageOf(error)));
    this.ended = this.launched
      .then(launched => (E.isLeft(launched) ? launched.left : launched.right.ended))
      .finally(() => (this.isOver = true));
    this.fault = this.initialise().then(async fault => {
      if (fault === undefined) return undefined;
      await this.kill();
      // The copy's path differs from one controller to the next.
      return output.clean(fault.replaceAll(path, 'its file'));
    });
  }

  get wasKilled(): boolean {
    return this.killed.signal.aborted;
  }

  /** Past the limit the process is killed, since nothing else keeps the method from writing later. */
  async call(method: string, argument: object | undefined, limitMs: number): Promise<Outcome> {
    const stopClock = this.around.meters.calls.startTimer({ ...this.labels, method });
    let outcome = await within(limitMs, this.exchange(method, argument));
    // A neighbour's hang may have just had the process killed, which is not to be blamed on this call.
    if (!outcome && this.isOver)
      outcome = { is: 'died', why: `stopped during ${method}: ${await this.kill()}` };
    if (!outcome) {
      this.around.log.warn('Killing a plugin that does not answer', { ...this.labels, method });
      await this.kill();
    }
    stopClock({ outcome: outcome?.is ?? 'hung' });
    return outcome ?? { is: 'hung', why: `did not answer ${method} within ${limitMs / 1000}s` };
  }

  /** Resolves once it is gone. */
  async kill(): Promise<string> {
    this.isOver = true;
    this.killed.abort();
    this.connection?.kill();
    return (await within(EXIT_MS, this.ended)) ?? 'it was killed';
  }

  private async exchange(method: string, argument?: object): Promise<Outcome> {
    const { connection } = this;
    const reply = connection && !this.isOver ? await connection.call(method, argument) : undefined;
    if (reply && E.isRight(reply)) return { is: 'answered', reply: reply.right };
    // A process that still answers has only turned this call down.
    if (reply && connection && E.isRight(await connection.call('Type')))
      return { is: 'refused', why: `cannot be asked for ${method}: ${reply.left}` };
    this.isOver = true;
    return { is: 'died', why: `stopped during ${method}: ${await this.ended}` };
  }

  private async initialise(): Promise<string | undefined> {
    const launched = await within(START_MS, this.launched);
    if (!launched) return `it did not answer the handshake within ${START_MS / 1000}s`;
    if (E.isLeft(launched)) return launched.left;
    this.connection = launched.right;
    if (this.isOver || !this.around.gate.isOpen()) return 'this replica is not the leader';
    const outcome = await this.call('InitPlugin', undefined, START_MS);
    if (outcome.is !== 'answered') return `it ${outcome.why}`;
    const error = errorIn(outcome.reply);
    return error && `InitPlugin failed: ${error}`;
  }
}
