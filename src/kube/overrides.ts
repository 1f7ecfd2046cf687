import type { Cluster, KubeConfig, User } from '@kubernetes/client-node';
import type { OutgoingHttpHeaders } from 'node:http';

/** kubectl's connection flags, which outrank the kubeconfig. */
export interface Overrides {
  readonly context?: string;
  readonly cluster?: string;
  readonly user?: string;
  readonly server?: string;
  readonly certificateAuthority?: string;
  readonly insecureSkipTlsVerify?: boolean;
  readonly tlsServerName?: string;
  readonly proxyUrl?: string;
  readonly token?: string;
  readonly clientCertificate?: string;
  readonly clientKey?: string;
  readonly username?: string;
  readonly password?: string;
  readonly as?: string;
  readonly asUid?: string;
  readonly asGroup?: readonly string[];
}

/** The library can impersonate a user, but no group or uid. */
export type Impersonator = User & { readonly impersonation?: OutgoingHttpHeaders };

const FLAGS = '(flags)';

/** Lays the flags over the chosen context. A look-up by name finds the first entry, so theirs go in front. */
export function applyOverrides(config: KubeConfig, flags: Overrides): void {
  if (!flags.as && (flags.asGroup || flags.asUid)) throw new Error('--as-group and --as-uid need --as');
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
  config.clusters.unshift(clusterWith({ skipTLSVerify: false, ...cluster, name: FLAGS, server }, flags));
  config.users.unshift(userWith({ ...user, name: FLAGS }, flags));
  config.contexts.unshift({ name: FLAGS, cluster: FLAGS, user: FLAGS, namespace: context?.namespace });
  config.currentContext = FLAGS;
}

const clusterWith = (cluster: Cluster, flags: Overrides): Cluster => ({
  ...cluster,
  ...(flags.certificateAuthority && {
    caFile: flags.certificateAuthority,
    caData: undefined,
    skipTLSVerify: false,
  }),
  ...(flags.insecureSkipTlsVerify && { skipTLSVerify: true }),
  ...(flags.tlsServerName && { tlsServerName: flags.tlsServerName }),
  ...(flags.proxyUrl && { proxyUrl: flags.proxyUrl }),
});

function userWith(user: User, flags: Overrides): Impersonator {
  const { token, username, password, as, asUid, asGroup } = flags;
  const impersonation = {
    ...(asUid && { 'impersonate-uid': asUid }),
    ...(asGroup && { 'impersonate-group': [...asGroup] }),
  };
  return {
    ...user,
    ...((token || username) && { token, username, password, exec: undefined, authProvider: undefined }),
    ...(flags.clientCertificate && { certFile: flags.clientCertificate, certData: undefined }),
    ...(flags.clientKey && { keyFile: flags.clientKey, keyData: undefined }),
    ...(as && { impersonateUser: as, impersonation }),
  };
}
