import { KubeConfig, type Cluster, type User } from '@kubernetes/client-node';
import * as t from 'io-ts';
import { readFile } from 'node:fs/promises';
import * as http from 'node:http';
import * as https from 'node:https';
import { createSecureContext } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import { parseTime } from '../api/time.js';
import { runExecPlugin } from './exec-plugin.js';
import type { Impersonator } from './overrides.js';

/** What a request needs in order to reach the API server and be let in. */
export interface Session {
  readonly agent: http.Agent;
  readonly headers: http.OutgoingHttpHeaders;
  readonly auth?: string | null;
  readonly expiresAt: number;
}

/** Token and certificate files are rotated in place. */
const REREAD_MS = 60_000;
/** Below the idle limit of API servers and common load balancers, so that we close first. */
const IDLE_MS = 30_000;
/** A plugin that fails, or whose token is refused, is not run again for every request. */
const HOLD_MS = 1000;

const TokenFile = t.type({ config: t.type({ tokenFile: t.string }) });

/** Turns a kubeconfig's user into a session, which is shared by all requests until it expires. */
export class Credentials {
  private session?: Session;
  private loading?: Promise<Session>;
  private connections?: { readonly agent: http.Agent; readonly tls: object };
  private refusedAt = -Infinity;

  constructor(private readonly config: KubeConfig) {}

  current(): Promise<Session> {
    if (this.session && Date.now() < this.session.expiresAt) return Promise.resolve(this.session);
    this.loading ??= this.load().then(
      session => {
        this.loading = undefined;
        return (this.session = session);
      },
      (error: unknown) => {
        setTimeout(() => (this.loading = undefined), HOLD_MS).unref();
        throw error;
      },
    );
    return this.loading;
  }

  /** Drops a session that got a 401, and says whether another is worth trying. */
  refused(session: Session): boolean {
    if (session !== this.session) return true;
    if (performance.now() - this.refusedAt < HOLD_MS) return false;
    this.refusedAt = performance.now();
    this.session = undefined;
    return true;
  }

  close(): void {
    this.connections?.agent.destroy();
  }

  private async load(): Promise<Session> {
    const cluster = this.config.getCurrentCluster();
    if (!cluster) throw new Error('the kubeconfig names no cluster');
    const { user, expiresAt } = await resolveUser(this.config.getCurrentUser() ?? { name: 'none' }, cluster);

    const resolved = new KubeConfig();
    const plain = cluster.server.startsWith('http:');
    // The library refuses plain HTTP, as in `kubectl proxy`, unless it is told to skip verification.
    resolved.loadFromClusterAndUser({ ...cluster, skipTLSVerify: cluster.skipTLSVerify || plain }, user);
    const options: https.RequestOptions = {};
    await resolved.applyToHTTPSOptions(options);

    const { ca, cert, key, servername, rejectUnauthorized = true } = options;
    const tls = { ca, cert, key };
    if (!this.connections || !isDeepStrictEqual(tls, this.connections.tls)) {
      const pool = { keepAlive: true, timeout: IDLE_MS };
      const direct = () =>
        plain
          ? new http.Agent(pool)
          : new https.Agent({
              ...pool,
              servername,
              rejectUnauthorized,
              secureContext: createSecureContext(tls),
            });
      // The previous agent's connections finish their requests, and close once idle.
      const agent = cluster.proxyUrl ? Object.assign(options.agent as http.Agent, pool) : direct();
      this.connections = { agent, tls };
    }
    const headers = {
      ...(options.headers as http.OutgoingHttpHeaders),
      ...(user as Impersonator).impersonation,
    };
    return { agent: this.connections.agent, headers, auth: options.auth, expiresAt };
  }
}

/** Reads a token file or runs a plugin. The library would do either, but cannot be told of a 401. */
async function resolveUser(user: User, cluster: Cluster): Promise<{ user: User; expiresAt: number }> {
  const provider: unknown = user.authProvider;
  const expiresAt = Date.now() + REREAD_MS;
  if (TokenFile.is(provider)) {
    const token = (await readFile(provider.config.tokenFile, 'utf8')).trim();
    return { user: { ...user, authProvider: undefined, token }, expiresAt };
  }
  if (!user.exec) return { user, expiresAt };

  const status = await runExecPlugin(user.exec, cluster);
  const base64 = (pem = '') => Buffer.from(pem).toString('base64');
  const certificate = status.clientCertificateData
    ? { certData: base64(status.clientCertificateData), keyData: base64(status.clientKeyData) }
    : {};
  return {
    user: { ...user, exec: undefined, token: status.token, ...certificate },
    expiresAt: Math.max(parseTime(status.expirationTimestamp) ?? Infinity, Date.now() + HOLD_MS),
  };
}
