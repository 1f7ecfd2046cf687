import { KubeConfig, type User } from '@kubernetes/client-node';
import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { messageOf } from '../api/errors.js';
import { parseYaml } from '../api/yaml/settings.js';

/** Takes the first of: the given file, `KUBECONFIG`, `~/.kube/config`, and the pod's service account. */
export function loadKubeConfig(
  path?: string,
  env = process.env,
  /** Changes the configuration before it is checked, as kubectl's flags do. */
  override?: (config: KubeConfig) => void,
): KubeConfig {
  const config = new KubeConfig();
  const files = path ? [path] : filesFrom(env);
  if (files.length === 0) {
    if (env.KUBERNETES_SERVICE_HOST) config.loadFromCluster(podRoot(env));
    override?.(config);
    if (!config.getCurrentCluster()) {
      throw new Error('no kubeconfig found, and not in a pod: pass --kubeconfig or set KUBECONFIG');
    }
    return config;
  }

  // As in kubectl, the first file to define a name wins; and a look-up finds the first.
  const parts = files.map(loadFile);
  config.loadFromOptions({
    clusters: parts.flatMap(part => part.clusters),
    users: parts.flatMap(part => part.users),
    contexts: parts.flatMap(part => part.contexts),
    currentContext: parts.find(part => part.currentContext)?.currentContext ?? '',
  });
  override?.(config);
  const fault = faultIn(config);
  if (fault) throw new Error(`kubeconfig ${files.join(delimiter)}: ${fault}`);
  return config;
}

/** A kubeconfig that is not in a file. Its errors quote none of its lines. */
export function parseKubeConfig(text: string): KubeConfig {
  const raw = yamlOf(text);
  if (!Users.is(raw)) throw new Error('not a kubeconfig');
  const config = new KubeConfig();
  config.loadFromString(JSON.stringify(raw));
  const fault = faultIn(config);
  if (fault) throw new Error(fault);
  return config;
}

export function currentNamespace(config: KubeConfig): string {
  return config.getContextObject(config.currentContext)?.namespace?.trim() || 'default';
}

/** Telepresence, and our tests, give a local process a pod's files under another root. */
const podRoot = (env: NodeJS.ProcessEnv): string => env.TELEPRESENCE_ROOT ?? '';

/** Where the controller's Lease, settings and credentials live. `watched` is that of `--namespaced`. */
export function ownNamespace(env: NodeJS.ProcessEnv, watched?: string): string {
  const file = `${podRoot(env)}/var/run/secrets/kubernetes.io/serviceaccount/namespace`;
  const mounted = existsSync(file) ? readFileSync(file, 'utf8').trim() : '';
  return env.POD_NAMESPACE || mounted || watched || 'argo-rollouts';
}

function filesFrom(env: NodeJS.ProcessEnv): string[] {
  const named = env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  if (named.length === 0) return [join(env.HOME ?? homedir(), '.kube', 'config')].filter(existsSync);
  // Missing files are skipped, unless that leaves none: then reading them names the fault.
  return named.some(existsSync) ? named.filter(existsSync) : named;
}

function faultIn(config: KubeConfig): string | undefined {
  const context = config.getContextObject(config.currentContext);
  const server = config.getCurrentCluster()?.server;
  if (!config.currentContext) return 'current-context is not set';
  if (!context) return `context "${config.currentContext}" is not defined`;
  if (server === undefined) return `cluster "${context.cluster}" is not defined`;
  if (!/^https?:\/\//.test(server) || !URL.canParse(server))
    return `server "${server}" is not an http(s) URL`;
  if (context.user && !config.getCurrentUser()) return `user "${context.user}" is not defined`;
  return undefined;
}

const Users = t.partial({ users: t.union([t.null, t.array(t.unknown)]) });
const WithTokenFile = t.type({ name: t.string, user: t.type({ tokenFile: t.string }) });
const RelativeExec = t.type({ command: t.string });

function loadFile(file: string): KubeConfig {
  try {
    const config = new KubeConfig();
    const raw = yamlOf(readFileSync(file, 'utf8')) ?? {};
    if (!Users.is(raw)) throw new Error('not a kubeconfig');
    config.loadFromString(JSON.stringify(raw));
    config.makePathsAbsolute(dirname(resolve(file)));

    // The library drops `tokenFile`, and leaves a plugin's path relative to the working directory.
    const withTokenFile = raw.users?.filter(WithTokenFile.is) ?? [];
    config.users = config.users.map((user): User => {
      const tokenFile = withTokenFile.find(({ name }) => name === user.name)?.user.tokenFile;
      const exec: unknown = user.exec;
      if (tokenFile) {
        const provider = { name: 'tokenFile', config: { tokenFile: resolve(dirname(file), tokenFile) } };
        return { ...user, authProvider: provider };
      }
      if (!RelativeExec.is(exec) || !exec.command.includes('/')) return user;
      return { ...user, exec: { ...exec, command: resolve(dirname(file), exec.command) } };
    });
    return config;
  } catch (error) {
    throw new Error(`cannot read kubeconfig ${file}: ${messageOf(error)}`, { cause: error });
  }
}

function yamlOf(text: string): unknown {
  const read = parseYaml(text);
  if (E.isLeft(read)) throw new Error(read.left);
  return read.right;
}
