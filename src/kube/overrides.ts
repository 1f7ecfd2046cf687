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

const FROM_FLAGS = 'from-flags';

/** Edits the current context, cluster and user. A name that is not defined is left for the caller to find. */
export function applyOverrides(config: KubeConfig, flags: Overrides): void {
  if (flags.context) config.currentContext = flags.context;
  if (!config.currentContext && (flags.server || flags.cluster)) {
    config.currentContext = FROM_FLAGS;
    config.contexts.push({ name: FROM_FLAGS, cluster: FROM_FLAGS, user: '' });
    config.clusters.push({ name: FROM_FLAGS, server: '', skipTLSVerify: false });
  }
  const base = config.getContextObject(config.currentContext);
  if (!base) return;
  const context = { ...base, cluster: flags.cluster || base.cluster, user: flags.user || base.user };
  if (!context.user) config.users.push({ name: (context.user = FROM_FLAGS) });
  config.contexts = config.contexts.map(other => (other === base ? context : other));
  config.clusters = config.clusters.map(one =>
    one.name === context.cluster ? clusterWith(one, flags) : one,
  );
  config.users = config.users.map(one => (one.name === context.user ? userWith(one, flags) : one));
}

const clusterWith = (cluster: Cluster, flags: Overrides): Cluster => ({
  ...cluster,
  ...(flags.server && { server: flags.server.includes('://') ? flags.server : `https://${flags.server}` }),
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
  if (!as && (asUid || asGroup)) throw new Error('--as-group and --as-uid need --as');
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
