import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import type { AddressInfo } from 'node:net';
import { finished, pipeline, Transform } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { Json } from './api.js';
import { sleep } from './wait.js';

export interface Request {
  readonly at: number;
  readonly method: string;
  /** Without the query. */
  readonly path: string;
  readonly query: Record<string, string>;
  readonly contentType?: string;
  readonly body: Json;
  readonly watch: boolean;
  /** The server's answer, even if its reply was dropped, or the proxy's refusal. */
  status?: number;
  dropped?: 'before' | 'after';
}

/** Every field given must fit. */
export type Match = { method?: string; path?: string | RegExp } | ((request: Request) => boolean);

interface Fault {
  readonly match: Match;
  times: number;
  /** Runs before the request is passed on. */
  readonly before?: (request: Request) => unknown;
  readonly drop?: 'before' | 'after';
  readonly refuse?: number;
  readonly headers?: http.OutgoingHttpHeaders;
  /** Gives the body that the server gets instead. */
  readonly rewrite?: (body: Json) => Json;
}

function matches(match: Match, request: Request) {
  if (typeof match === 'function') return match(request);
  const { method = request.method, path = '' } = match;
  const pathFits = typeof path === 'string' ? request.path.includes(path) : path.test(request.path);
  return method === request.method && pathFits;
}

/** Any change to an object. Events do not count. */
export const isWrite = (request: Request) => request.method !== 'GET' && !request.path.endsWith('/events');

export const isStatusWrite = (request: Request) => isWrite(request) && request.path.endsWith('/status');

/** Stands between a controller and the API server. Each fault returns the function that lifts it. */
export class FaultProxy {
  readonly requests: Request[] = [];
  private readonly faults = new Set<Fault>();
  private readonly holds = new Set<{ match: Match; lifted: Promise<void> }>();
  private readonly watches = new Map<http.ServerResponse, Request>();
  private readonly silenced = new WeakSet<Request>();
  private readonly agent: https.Agent;
  private readonly server = http.createServer((incoming, reply) => {
    this.handle(incoming, reply).catch(() => reply.destroy());
  });

  constructor(
    private readonly upstream: string,
    ca: Buffer,
    /** For a Go client, which sends no credentials over plain HTTP. */
    private readonly token?: string,
  ) {
    this.agent = new https.Agent({ keepAlive: true, ca });
    // Closing an idle connection just as it is reused would be a fault that no test asked for.
    this.server.keepAliveTimeout = 0;
  }

  async listen() {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  close() {
    this.server.close().closeAllConnections();
    this.agent.destroy();
  }

  matching(match: Match) {
    return this.requests.filter(request => matches(match, request));
  }

  writes() {
    return this.matching(isWrite);
  }

  /** The writes that were answered with an error: conflicts, failed guards and the like. */
  refusedWrites() {
    return this.writes().filter(request => request.status >= 400);
  }

  /** The reasons of the events that the controller has sent, or tried to. */
  eventReasons() {
    return this.matching({ method: 'POST', path: /\/events$/ }).map(request => request.body.reason);
  }

  /** Forgets the requests so far. */
  reset() {
    this.requests.length = 0;
  }

  delay(match: Match, ms: number, times = Infinity) {
    return this.before(match, () => sleep(ms), times);
  }

  /** Holds a request until `action` is done: the way to make someone else's write win a race. */
  before(match: Match, action: (request: Request) => unknown, times = 1) {
    return this.add({ match, times, before: action });
  }

  /** Breaks the connection, before or after the server has handled the request. */
  drop(match: Match, when: 'before' | 'after', times = 1) {
    return this.add({ match, times, drop: when });
  }

  refuse(match: Match, status: number, times = Infinity) {
    return this.add({ match, times, refuse: status });
  }

  /** Answers as an overloaded API server does. */
  throttle(match: Match, retryAfterSeconds: number, times = Infinity) {
    return this.add({ match, times, refuse: 429, headers: { 'retry-after': retryAfterSeconds } });
  }

  rewrite(match: Match, rewrite: (body: Json) => Json) {
    return this.add({ match, times: Infinity, rewrite });
  }

  /** Holds back the events of open and future watches. They arrive, in order, once this is lifted. */
  holdWatches(match: Match = {}) {
    let lift: () => void;
    const hold = { match, lifted: new Promise<void>(resolve => (lift = resolve)) };
    this.holds.add(hold);
    return () => {
      this.holds.delete(hold);
      lift();
    };
  }

  /** The watches that are open now never say another word, nor end, as when a firewall forgets them. */
  silenceWatches(match: Match = {}) {
    const open = [...this.watches.values()].filter(watch => matches(match, watch));
    for (const watch of open) this.silenced.add(watch);
    return open.length;
  }

  /** Breaks the open watches. Events that were held back are lost. */
  cutWatches(match: Match = {}) {
    for (const [reply, watch] of this.watches) if (matches(match, watch)) reply.destroy();
  }

  /** Ends the open watches without an error, as a server that shuts down does. */
  endWatches(match: Match = {}) {
    this.silenceWatches(match);
    for (const [reply, watch] of this.watches) if (matches(match, watch)) reply.end();
  }

  private add(fault: Fault) {
    this.faults.add(fault);
    return () => void this.faults.delete(fault);
  }

  private async handle(incoming: http.IncomingMessage, reply: http.ServerResponse) {
    const body = await buffer(incoming);
    const { pathname, search, searchParams } = new URL(incoming.url, this.upstream);
    const isProtobuf = incoming.headers['content-type']?.includes('protobuf');
    const request: Request = {
      at: Date.now(),
      method: incoming.method,
      path: pathname,
      query: Object.fromEntries(searchParams),
      contentType: incoming.headers['content-type'],
      body: body.length > 0 && !isProtobuf ? JSON.parse(body.toString()) : undefined,
      watch: searchParams.has('watch'),
    };
    this.requests.push(request);

    const faults = [...this.faults].filter(fault => matches(fault.match, request) && fault.times-- > 0);
    for (const fault of faults) await fault.before?.(request);
    const { drop, refuse, headers: extra } = faults.find(fault => fault.drop ?? fault.refuse) ?? {};
    request.dropped = drop;
    if (drop === 'before') return reply.destroy();
    if (refuse) {
      request.status = refuse;
      const status = {
        kind: 'Status',
        status: 'Failure',
        code: refuse,
        message: 'refused by the test proxy',
      };
      reply.writeHead(refuse, { 'content-type': 'application/json', ...extra });
      return reply.end(JSON.stringify(status));
    }

    const { host, ...headers } = incoming.headers;
    const rewrite = faults.find(fault => fault.rewrite)?.rewrite;
    const sent = rewrite ? Buffer.from(JSON.stringify(rewrite(request.body))) : body;
    if (rewrite) headers['content-length'] = String(sent.length);
    if (this.token) headers.authorization = `Bearer ${this.token}`;
    const options = { method: request.method, headers, agent: this.agent };
    const onward = https.request(this.upstream + pathname + search, options);
    onward.on('error', () => reply.destroy());
    const [response] = await once(onward.end(sent), 'response');
    request.status = response.statusCode;
    if (drop === 'after') {
      response.resume();
      return reply.destroy();
    }
    reply.writeHead(response.statusCode, response.headers);
    if (!request.watch) return pipeline(response, reply, () => undefined);
    reply.flushHeaders();
    this.watches.set(reply, request);
    const gate = this.gate(request);
    gate.pipe(reply, { end: false });
    const unlessSilenced = (end: () => void) => () => this.silenced.has(request) || end();
    gate.on(
      'end',
      unlessSilenced(() => reply.end()),
    );
    gate.on(
      'error',
      unlessSilenced(() => reply.destroy()),
    );
    pipeline(response, gate, () => undefined);
    finished(reply, () => {
      this.watches.delete(reply);
      gate.destroy();
    });
  }

  private gate(watch: Request) {
    return new Transform({
      transform: (chunk, _encoding, pass) => {
        if (this.silenced.has(watch)) return pass();
        const holds = [...this.holds].filter(hold => matches(hold.match, watch));
        Promise.all(holds.map(hold => hold.lifted)).then(() => pass(null, chunk));
      },
    });
  }
}
