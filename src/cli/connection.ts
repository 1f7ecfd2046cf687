import type { KubeConfig } from '@kubernetes/client-node';
import * as E from 'fp-ts/lib/Either.js';
import manifest from '../../package.json' with { type: 'json' };
import type { Resource } from '../api/object.js';
import type { Failure } from '../dsl/action.js';
import { KubeClient, pathOf, type Call } from '../kube/client.js';
import { currentNamespace, loadKubeConfig } from '../kube/kubeconfig.js';
import { listPages, type Selection } from '../kube/watch.js';
import type { ConnectionFlags } from './flags.js';

/** A request that failed. `code` is its HTTP status, or 0 without a reply. */
export class RequestError extends Error {
  constructor(
    message: string,
    readonly code: number,
  ) {
    super(message);
  }
}

/** A command's view of the cluster. Its methods throw a `RequestError`. */
export class Connection {
  constructor(
    readonly client: KubeClient,
    readonly server: string,
    /** From `-n`, or else the context's. */
    readonly namespace: string,
    /** What a list covers: `namespace`, or undefined under `-A`. */
    readonly scope: string | undefined,
  ) {}

  async send(call: Call): Promise<unknown> {
    const reply = await this.client.send(call)();
    if (E.isLeft(reply)) throw this.errorOf(reply.left);
    return reply.right;
  }

  get(resource: Resource, name: string, namespace = this.namespace): Promise<unknown> {
    return this.send({ method: 'GET', path: pathOf(resource, namespace, name) });
  }

  /** Lists within `scope`, unless the selection names a namespace. */
  async list(resource: Resource, selection: Omit<Selection, 'resource'> = {}): Promise<unknown[]> {
    const items: unknown[] = [];
    const whole = { resource, namespace: this.scope, ...selection };
    const listed = await listPages(this.client, whole, page => items.push(...page), {});
    if (E.isLeft(listed)) throw this.errorOf(listed.left);
    return items;
  }

  errorOf({ code, message }: Failure): RequestError {
    if (code === 0) return new RequestError(`cannot reach ${this.server}: ${message}`, code);
    if (code === 401) return new RequestError(`${this.server} refused your credentials: ${message}`, code);
    const unserved = code === 404 && !/" not found$/.test(message);
    return new RequestError(unserved ? `${message}: are the CRDs installed?` : message, code);
  }
}

export function connect(flags: ConnectionFlags, env = process.env): Connection {
  if (!flags.as && (flags.asGroup || flags.asUid)) throw new Error('--as-group and --as-uid need --as');
  const config = loadKubeConfig(flags.kubeconfig, env, loaded => {
    override(loaded, flags);
  });
  const impersonation = {
    'impersonate-user': flags.as,
    'impersonate-group': flags.asGroup,
    'impersonate-uid': flags.asUid,
  };
  const client = new KubeClient(config, {
    userAgent: `glidepath-cli/${manifest.version}`,
    headers: Object.fromEntries(Object.entries(impersonation).filter(([, value]) => value)),
    timeoutMs: flags.requestTimeout || undefined,
  });
  const namespace = flags.namespace || currentNamespace(config);
  const server = config.getCurrentCluster()?.server ?? '';
  return new Connection(client, server, namespace, flags.allNamespaces ? undefined : namespace);
}

const FLAGS = '(flags)';

/** Lays the flags over the chosen context. A look-up by name finds the first entry, so theirs go in front. */
function override(config: KubeConfig, flags: ConnectionFlags): void {
  const context = config.getContextObject(flags.context || config.currentContext);
  if (flags.context && !context) throw new Error(`context "${flags.context}" is not in the kubeconfig`);
  const cluster = config.getCluster(flags.cluster || (context?.cluster ?? ''));
  if (flags.cluster && !cluster) throw new Error(`cluster "${flags.cluster}" is not in the kubeconfig`);
  const userName = flags.user || context?.user;
  const user = config.getUser(userName ?? '');
  if (userName && !user) throw new Error(`user "${userName}" is not in the kubeconfig`);

  config.currentContext = context?.name ?? config.currentContext;
  const server = flags.server ? flags.server.replace(/^(?!\w+:\/\/)/, 'https://') : cluster?.server;
  if (!server) return;
  config.clusters.unshift({
    skipTLSVerify: false,
    ...cluster,
    name: FLAGS,
    server,
    ...(flags.tlsServerName && { tlsServerName: flags.tlsServerName }),
    ...(flags.certificateAuthority && {
      caFile: flags.certificateAuthority,
      caData: undefined,
      skipTLSVerify: false,
    }),
    ...(flags.insecureSkipTlsVerify && { skipTLSVerify: true }),
  });
  config.users.unshift({
    ...user,
    name: FLAGS,
    ...(flags.token && { token: flags.token, exec: undefined, authProvider: undefined }),
    ...(flags.clientCertificate && { certFile: flags.clientCertificate, certData: undefined }),
    ...(flags.clientKey && { keyFile: flags.clientKey, keyData: undefined }),
  });
  config.contexts.unshift({ name: FLAGS, cluster: FLAGS, user: FLAGS, namespace: context?.namespace });
  config.currentContext = FLAGS;
}
