import type { KubeConfig } from '@kubernetes/client-node';
import * as E from 'fp-ts/lib/Either.js';
import * as http from 'node:http';
import * as https from 'node:https';
import type { Readable } from 'node:stream';
import { text as textOf } from 'node:stream/consumers';
import { TLSSocket } from 'node:tls';
import { messageOf } from '../api/errors.js';
import type { Resource } from '../api/object.js';
import type { Failure } from '../dsl/action.js';
import { Credentials, type Session } from './credentials.js';
import type { Surroundings } from './exec-plugin.js';
import { NotLeader, type Gate } from './gate.js';
import type { RateLimiter } from './limiter.js';
import { honourRetryAfter, isIdempotent, StartUp } from './retry.js';

export interface ApiCall {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly body?: unknown;
  readonly contentType?: string;
  /** For a client whose connections several people share: who this request is from. */
  readonly headers?: http.OutgoingHttpHeaders;
  readonly signal?: AbortSignal;
  /** `urgent` goes ahead in the rate limit, and `unmetered` is not counted against it. */
  readonly priority?: 'urgent' | 'unmetered';
  /** A 403 is a usual answer, so it stands even just after an outage. */
  readonly expectsDenial?: boolean;
  /** The namespace of the object for which a write is made, which the gate is asked about. */
  readonly onBehalfOf?: string;
}

/** Neither method rejects: no reply is a `Failure` with code 0. */
export interface ApiClient {
  /** Resolves with the reply's JSON. */
  send(call: ApiCall): Promise<E.Either<Failure, unknown>>;
  /** Resolves with the open response, which is ended after `silenceMs` without a byte. */
  stream(call: ApiCall, silenceMs: number): Promise<E.Either<Failure, Readable>>;
}

export interface ClientOptions extends Partial<Surroundings> {
  readonly limiter?: RateLimiter;
  /** No write leaves while it is closed. */
  readonly gate?: Gate;
  readonly userAgent?: string;
  /** How long `send` waits for a reply, where the user has chosen that. */
  readonly timeoutMs?: number;
  /** Told of each request that was sent, with its HTTP status or 0. */
  readonly onReply?: (call: ApiCall, code: number) => void;
}

export const APPLY_PATCH = 'application/apply-patch+yaml';
export const JSON_PATCH = 'application/json-patch+json';
export const MERGE_PATCH = 'application/merge-patch+json';

/** The server gives up first, so a write that we stopped waiting for cannot land later. */
const SERVER_TIMEOUT_S = 20;
const CLIENT_TIMEOUT_MS = (SERVER_TIMEOUT_S + 5) * 1000;
const THROTTLED_RETRIES = 5;

/** `pathOf(pods, 'shop', 'web-1', 'eviction')`. Without a namespace, the path covers them all. */
export function pathOf(resource: Resource, namespace?: string, ...rest: string[]): string {
  const root = resource.apiVersion.includes('/') ? 'apis' : 'api';
  const scope = namespace && !resource.clusterScoped ? ['namespaces', namespace] : [];
  return `/${root}/${resource.apiVersion}/${[...scope, resource.plural, ...rest].map(encodeURIComponent).join('/')}`;
}

const namespaceIn = (path: string): string | undefined => /\/namespaces\/([^/]+)/.exec(path)?.[1];

/** Talks JSON to one API server over kept-alive connections. */
export class KubeClient implements ApiClient {
  private readonly credentials: Credentials;
  private readonly startUp = new StartUp();

  constructor(
    private readonly config: KubeConfig,
    private readonly options: ClientOptions = {},
  ) {
    this.credentials = new Credentials(config, {
      env: options.env ?? process.env,
      isCommand: options.isCommand,
    });
  }

  /** Throws if a file that the credentials need cannot be read, or their plugin fails. */
  async checkCredentials(): Promise<void> {
    await this.credentials.current();
  }

  async send(call: ApiCall): Promise<E.Either<Failure, unknown>> {
    try {
      const query = { timeout: `${SERVER_TIMEOUT_S}s`, ...call.query };
      for (let retries = 0; ; retries++) {
        if (call.priority !== 'unmetered')
          await this.options.limiter?.take(call.priority === 'urgent', namespaceIn(call.path));
        const response = await this.open({ ...call, query }, this.options.timeoutMs ?? CLIENT_TIMEOUT_MS);
        const text = await textOf(response);
        const code = response.statusCode ?? 0;
        if (code < 300) return E.right(JSON.parse(text) as unknown);
        const mayRetry = retries < THROTTLED_RETRIES && (await honourRetryAfter(call, response));
        if (!mayRetry) return E.left(this.failureOf(call, code, text));
      }
    } catch (error) {
      return E.left({ code: 0, message: messageOf(error) });
    }
  }

  async stream(call: ApiCall, silenceMs: number): Promise<E.Either<Failure, http.IncomingMessage>> {
    try {
      const response = await this.open(call, silenceMs);
      if (response.statusCode === 200) return E.right(response);
      const failure = this.failureOf(call, response.statusCode ?? 0, await textOf(response));
      await honourRetryAfter(call, response);
      return E.left(failure);
    } catch (error) {
      return E.left({ code: 0, message: messageOf(error) });
    }
  }

  close(): void {
    this.credentials.close();
  }

  private async open(call: ApiCall, silenceMs: number): Promise<http.IncomingMessage> {
    const session = await this.credentials.current();
    const response = await this.request(call, session, silenceMs);
    if (response.statusCode !== 401 || !this.credentials.refused(session)) return response;
    await textOf(response);
    return this.request(call, await this.credentials.current(), silenceMs);
  }

  private failureOf(call: ApiCall, code: number, text: string): Failure {
    const failure = { code, message: messageIn(code, text) };
    return call.expectsDenial ? failure : this.startUp.excuse(failure);
  }

  private request(call: ApiCall, session: Session, silenceMs: number): Promise<http.IncomingMessage> {
    const url = new URL((this.config.getCurrentCluster()?.server.replace(/\/$/, '') ?? '') + call.path);
    for (const [key, value] of Object.entries(call.query ?? {})) {
      if (value !== undefined) url.searchParams.set(key, value);
    }
    // With a text for a body, Node would encode the headers' bytes a second time.
    const body = call.body === undefined ? undefined : Buffer.from(encode(call));
    const headers = {
      accept: 'application/json',
      'content-type': call.contentType ?? 'application/json',
      // Node sends a DELETE's body unframed unless it is given a length.
      ...(body && { 'content-length': body.length }),
      ...(this.options.userAgent && { 'user-agent': this.options.userAgent }),
      ...session.headers,
      ...call.headers,
    };
    const { agent, auth } = session;
    const options = { method: call.method, signal: call.signal, headers, agent, auth, timeout: silenceMs };

    return new Promise((resolve, reject) => {
      let reply: http.IncomingMessage | undefined;
      const request = (url.protocol === 'https:' ? https : http).request(url, options, response => {
        this.options.onReply?.(call, response.statusCode ?? 0);
        response.on('error', this.startUp.notice.bind(this.startUp));
        resolve((reply = response));
      });
      // Where the option equals the agent's, Node leaves a reused connection on the server's keep-alive time.
      request.setTimeout(silenceMs, () =>
        (reply ?? request).destroy(new Error(`no reply for ${silenceMs / 1000} s`)),
      );
      request.on('error', (error: NodeJS.ErrnoException) => {
        if (reply) return;
        this.options.onReply?.(call, 0);
        // The server closed an idle connection as we took it. This ends, as a new connection is not reused.
        const stale = request.reusedSocket && ['ECONNRESET', 'EPIPE'].includes(error.code ?? '');
        if (!stale) this.startUp.notice(error);
        if (stale && isIdempotent(call)) resolve(this.request(call, session, silenceMs));
        else if (!session.via || error instanceof NotLeader) reject(error);
        else reject(new Error(`${messageOf(error)} (through the proxy at ${session.via})`));
      });
      const { gate } = this.options;
      if (!gate || call.method === 'GET') request.end(body);
      else {
        // The gate is asked after every wait: for the rate limit, for credentials and for the connection.
        const send = () =>
          gate.isOpen(call.onBehalfOf) ? request.end(body) : request.destroy(new NotLeader());
        request.once('socket', socket => {
          // Through a proxy, the socket is connected before its handshake has begun.
          if (socket instanceof TLSSocket && !request.reusedSocket) socket.once('secureConnect', send);
          else if (socket.connecting) socket.once('connect', send);
          else send();
        });
      }
    });
  }
}

/** JSON Patch's `test` compares strings byte for byte with the server's JSON, so escape as Go does. */
const AS_GO = /[<>&\u2028\u2029]/g;
/** An apply is read as YAML, which refuses these unless they are escaped, or takes them for the end of a line. */
const FOR_YAML = /[<>&\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** An escape takes six bytes, so no other body has any: a large ConfigMap would outgrow the server's 3 MiB. */
function encode({ body, contentType }: ApiCall): string {
  const json = JSON.stringify(body);
  if (contentType !== APPLY_PATCH && contentType !== JSON_PATCH) return json;
  return json.replace(
    contentType === APPLY_PATCH ? FOR_YAML : AS_GO,
    char => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function messageIn(code: number, text: string): string {
  try {
    const { message } = JSON.parse(text) as { message?: unknown };
    if (typeof message === 'string') return message;
  } catch {
    // A proxy's error page is not a Status object.
  }
  return `HTTP ${code}: ${text.trim().slice(0, 200)}`;
}
