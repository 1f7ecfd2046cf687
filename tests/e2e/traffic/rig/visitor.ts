import { Agent, get, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { sleep, waitFor } from '../../support/index.js';

interface Answer {
  readonly at: string;
  /** 0 when none came. */
  readonly status: number;
  /** A pod answers with its image. */
  readonly body: string;
}

const HOST = 'web.example.com';
const MAX_REQUESTS = 50_000;
const PAUSE_MS = 20;
const SAMPLE = 100;
const TOLERANCE = 3;

/** Sends one request after another through a proxy, never retries one, and keeps every answer. */
export class Visitor {
  readonly answers: Answer[] = [];
  private readonly agent = new Agent({ keepAlive: true });
  private browsing?: Promise<void>;
  private hurried = false;
  private pauseMs = PAUSE_MS;
  private stopped = false;

  constructor(
    private readonly port: number,
    private readonly path = '/',
  ) {}

  /** Another visitor, who asks for this path. The test must stop it. */
  at(path: string) {
    return new Visitor(this.port, path);
  }

  /** One request, outside the stream and its count. */
  async request(headers = {}, path = this.path): Promise<Answer> {
    const at = new Date().toISOString();
    const options = { host: '127.0.0.1', port: this.port, path, agent: this.agent };
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        const signal = AbortSignal.timeout(30_000);
        get({ ...options, signal, headers: { host: HOST, ...headers } }, resolve).on('error', reject);
      });
      return { at, status: response.statusCode, body: await text(response) };
    } catch (error) {
      return { at, status: 0, body: error.message };
    }
  }

  /** Starts the stream once the proxy serves the site. */
  async start() {
    await waitFor('the proxy to serve the site', async () => {
      for (let count = 0; count < 10; count++) expect(await this.request()).toMatchObject({ status: 200 });
      return true;
    });
    this.browsing = this.browse();
  }

  /** Cuts the pause between requests, for a test that needs many. */
  hurry() {
    this.pauseMs = PAUSE_MS / 5;
  }

  async stop() {
    this.stopped = true;
    await this.browsing;
    this.agent.destroy();
  }

  failures() {
    return this.answers.filter(({ status }) => status !== 200);
  }

  expectNoFailure() {
    const failures = this.failures();
    if (failures.length === 0) return;
    const first = failures.slice(0, 10).map(({ at, status, body }) => `\n  ${at} ${status} ${body.trim()}`);
    throw new Error(`${failures.length} of ${this.answers.length} requests failed:${first.join('')}`);
  }

  /**
   * Waits until a run of requests is shared between images in these percentages, and no other image answers.
   * Traefik takes turns rather than draws lots, so waiting cannot make a wrong weight pass by chance.
   */
  async waitForSplit(wanted: Record<string, number>) {
    await waitFor(`traffic to split as ${JSON.stringify(wanted)}`, async () => {
      const measured = await this.sample();
      const isClose = ([image, share]) => Math.abs(share - wanted[image]) <= TOLERANCE;
      const fits =
        Object.entries(measured).every(isClose) && Object.keys(wanted).every(key => key in measured);
      if (!fits) throw new Error(`it splits as ${JSON.stringify(measured)}`);
      return true;
    });
  }

  private async sample() {
    const from = this.answers.length;
    this.hurried = true;
    await waitFor('a sample of requests', () => this.answers.length >= from + SAMPLE);
    this.hurried = false;
    const shares: Record<string, number> = {};
    for (const { body } of this.answers.slice(from, from + SAMPLE)) {
      shares[body] = (shares[body] ?? 0) + 100 / SAMPLE;
    }
    return shares;
  }

  private async browse() {
    while (!this.stopped && this.answers.length < MAX_REQUESTS) {
      this.answers.push(await this.request());
      if (!this.hurried) await sleep(this.pauseMs);
    }
  }
}
