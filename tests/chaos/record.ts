import { once } from 'node:events';
import * as http from 'node:http';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import type { Json } from '../e2e/support/api.js';

const base64 = (text: string) => Buffer.from(text).toString('base64');

/** One stored version of a Rollout. `revision` is its resourceVersion. */
export interface Version {
  readonly revision: number;
  readonly at: number;
  readonly metadata: Json;
  readonly spec: Json;
  readonly status: Json;
}

/**
 * Every version of every Rollout, read straight from etcd. It has no gap when the API server restarts, and
 * owes nothing to the controller's own client or cache.
 */
export class Record {
  readonly histories = new Map<string, Version[]>();
  /** Rejects if the record breaks off, since nothing can be proved from one with a gap. */
  broken: Promise<never>;

  constructor(private readonly etcdSocket: string) {}

  async start() {
    const prefix = '/registry/argoproj.io/rollouts';
    const range = { key: base64(`${prefix}/`), range_end: base64(`${prefix}0`) };
    this.broken = this.follow(await this.post('watch', { create_request: range }));
  }

  latest(): Version[] {
    return [...this.histories.values()].map(history => history.at(-1));
  }

  /** Drops all of etcd's history, which ends every continue token and every watch that is behind. */
  async compact() {
    const post = async (path: string, body: object): Promise<Json> =>
      json(await this.post(`kv/${path}`, body));
    const { header } = await post('range', { key: base64('/') });
    const { error } = await post('compaction', { revision: header.revision });
    if (error) throw new Error(`etcd did not compact: ${error}`);
  }

  private async post(path: string, body: object): Promise<http.IncomingMessage> {
    const request = http.request({ socketPath: this.etcdSocket, path: `/v3/${path}`, method: 'POST' });
    const [response] = await once(request.end(JSON.stringify(body)), 'response');
    return response;
  }

  private async follow(response: http.IncomingMessage): Promise<never> {
    for await (const line of createInterface(response)) {
      const { result } = JSON.parse(line);
      if (!result || result.canceled) throw new Error(`etcd ended the record: ${line}`);
      for (const { kv } of result.events ?? []) {
        const { metadata, spec, status = {} } = JSON.parse(Buffer.from(kv.value, 'base64').toString());
        const { namespace, name, generation } = metadata;
        const history = this.histories.get(name) ?? [];
        if (Number(kv.version) !== history.length + 1) throw new Error(`the record of ${name} has a gap`);
        const revision = Number(kv.mod_revision);
        history.push({ revision, at: Date.now(), metadata: { namespace, name, generation }, spec, status });
        this.histories.set(name, history);
      }
    }
    throw new Error('etcd ended the record');
  }
}
