import type { KubeConfig } from '@kubernetes/client-node';
import * as E from 'fp-ts/lib/Either.js';
import type * as TE from 'fp-ts/lib/TaskEither.js';
import * as http from 'node:http';
import * as https from 'node:https';
import type { Resource } from '../api/object.js';
import type { Failure } from '../dsl/action.js';

export interface Call {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly body?: unknown;
  readonly contentType?: string;
  readonly signal?: AbortSignal;
}

export const APPLY_PATCH = 'application/apply-patch+yaml';
export const JSON_PATCH = 'application/json-patch+json';
export const MERGE_PATCH = 'application/merge-patch+json';

/** The server gives up first, so a write that we stopped waiting for cannot land later. */
const SERVER_TIMEOUT_S = 20;
const CLIENT_TIMEOUT_MS = (SERVER_TIMEOUT_S + 5) * 1000;

/** `pathOf(pods, 'shop', 'web-1', 'eviction')`. Without a namespace, the path covers them all. */
export function pathOf(resource: Resource, namespace?: string, ...rest: string[]): string {
  const root = resource.apiVersion.includes('/') ? 'apis' : 'api';
  const scope = namespace && !resource.clusterScoped ? ['namespaces', namespace] : [];
  return `/${root}/${resource.apiVersion}/${[...scope, resource.plural, ...rest].map(encodeURIComponent).join('/')}`;
}

/** Talks JSON to one API server over kept-alive connections. */
export class KubeClient {
  private readonly agents = {
    http: new http.Agent({ keepAlive: true }),
    https: new https.Agent({ keepAlive: true }),
  };

  constructor(private readonly config: KubeConfig) {}

  send(call: Call): TE.TaskEither<Failure, unknown> {
    return async () => {
      try {
        const query = { timeout: `${SERVER_TIMEOUT_S}s`, ...call.query };
        const response = await this.open({ ...call, query }, CLIENT_TIMEOUT_MS);
        const text = await textOf(response);
        const code = response.statusCode ?? 0;
        return code < 300 ? E.right(JSON.parse(text) as unknown) : E.left(failureOf(code, text));
      } catch (error) {
        return E.left({ code: 0, message: error instanceof Error ? error.message : String(error) });
      }
    };
  }

  /** Sends a request and resolves with the open response, which is ended after `silenceMs` without a byte. */
  async open(call: Call, silenceMs: number): Promise<http.IncomingMessage> {
    const url = new URL((this.config.getCurrentCluster()?.server.replace(/\/$/, '') ?? '') + call.path);
    for (const [key, value] of Object.entries(call.query ?? {})) {
      if (value !== undefined) url.searchParams.set(key, value);
    }
    const headers = { accept: 'application/json', 'content-type': call.contentType ?? 'application/json' };
    const options: https.RequestOptions = { method: call.method, signal: call.signal, headers };
    await this.config.applyToHTTPSOptions(options);
    const secure = url.protocol === 'https:';
    options.agent = secure ? this.agents.https : this.agents.http;

    return new Promise((resolve, reject) => {
      const request = (secure ? https : http).request(url, options, resolve);
      request.setTimeout(silenceMs, () => request.destroy(new Error(`no reply for ${silenceMs / 1000} s`)));
      request.on('error', reject);
      request.end(call.body === undefined ? undefined : encode(call.body));
    });
  }

  close(): void {
    this.agents.http.destroy();
    this.agents.https.destroy();
  }
}

/** JSON Patch's `test` compares strings byte for byte with the server's JSON, so escape as Go does. */
const encode = (body: unknown): string =>
  JSON.stringify(body).replace(
    /[<>&\u2028\u2029]/g,
    char => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

export async function textOf(response: http.IncomingMessage): Promise<string> {
  let text = '';
  for await (const chunk of response.setEncoding('utf8')) text += String(chunk);
  return text;
}

export function failureOf(code: number, text: string): Failure {
  try {
    const { message } = JSON.parse(text) as { message?: unknown };
    if (typeof message === 'string') return { code, message };
  } catch {
    // A proxy's error page is not a Status object.
  }
  return { code, message: `HTTP ${code}: ${text.trim().slice(0, 200)}` };
}
