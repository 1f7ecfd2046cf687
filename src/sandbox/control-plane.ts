import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, writeFileSync, readFileSync, rmSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeClient } from '../kube/client.js';
import {
  apiServerFlags,
  controllerManagerFlags,
  ETCD_ENV,
  ETCD_SOCKET,
  etcdFlags,
  GO_ENV,
  PEER_SOCKET,
} from './components.js';
import { clientFor, kubeconfigText } from './kubeconfig.js';
import { launch, scratchDirectory, type Child } from './process.js';
import { ETCD, findTool, kubernetesTool, type ToolSettings } from './tools.js';

export interface ControlPlaneOptions extends ToolSettings {
  readonly crds?: readonly object[];
  /** The controller manager's controllers, in place of the sandbox's choice. */
  readonly builtInControllers?: readonly string[];
  /** These come last, so they override the sandbox's own. */
  readonly apiServerFlags?: readonly string[];
  readonly controllerManagerFlags?: readonly string[];
}

export interface ControlPlane {
  /** Holds the kubeconfig, etcd's data and a `<name>.log` for each process. */
  readonly dir: string;
  readonly kubeconfig: string;
  readonly server: string;
  /** The path of etcd's socket, in a directory that no other user may enter. */
  readonly etcdSocket: string;
  /** Acts as the cluster's administrator. */
  readonly client: KubeClient;
  /** Resolves if a process ends before `stop`. */
  readonly crashed: Promise<Error>;
  /** Starts one more process that lives as long as the control plane. */
  run(name: string, command: readonly string[], env?: NodeJS.ProcessEnv): Child;
  /** Kills the API server, and resolves once a new one is ready at the same address. */
  restartApiServer(): Promise<void>;
  /** Kills all three programs, lets `change` at etcd's data, and resolves once new ones are ready. */
  restartAll(change: (dataDir: string) => Promise<void>): Promise<void>;
  stop(): Promise<void>;
}

const START_TIMEOUT_S = 120;
const POLL_MS = 50;
const PREFIX = 'glidepath-sandbox-';
/** A socket's path has at most 103 bytes, and this one must also stand in a URL. */
const FIT_FOR_SOCKETS = /^[\w./-]{1,90}$/;
const CRDS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';

const Crd = t.type({
  spec: t.type({
    group: t.string,
    names: t.type({ plural: t.string }),
    versions: t.array(t.type({ name: t.string })),
  }),
});
const Discovery = t.type({ resources: t.array(t.type({ name: t.string })) });

export async function findControlPlane(settings: ToolSettings) {
  return {
    apiServer: await findTool(kubernetesTool('kube-apiserver', settings), settings),
    controllerManager: await findTool(kubernetesTool('kube-controller-manager', settings), settings),
    etcd: await findTool(ETCD, settings),
  };
}

/** Starts etcd, kube-apiserver and kube-controller-manager. None can outlive this process. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const binaries = await findControlPlane(options);
  options.progress?.('Starting etcd, kube-apiserver and kube-controller-manager');
  const [apiPort = 0] = await freePorts(1);
  const scratch = scratchDirectory(resolve(tmpdir(), PREFIX));
  const sockets = FIT_FOR_SOCKETS.test(scratch.path) ? scratch : scratchDirectory(join('/tmp', PREFIX));
  const file = (name: string) => join(scratch.path, name);
  const processes = supervisor(scratch.path);
  const { run, until, crashed } = processes;
  let client: KubeClient | undefined;

  async function stop() {
    client?.close();
    await processes.stop();
    for (const directory of new Set([scratch, sockets])) directory.remove();
  }

  try {
    const etcdSocket = join(sockets.path, ETCD_SOCKET);
    const startEtcd = () =>
      run('etcd', [resolve(binaries.etcd), ...etcdFlags(file('etcd'))], ETCD_ENV, sockets.path);
    let etcd = startEtcd();

    const files = { certificates: file('tls'), tokens: file('tokens.csv'), signingKey: file('signing.key') };
    const token = randomUUID();
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeFileSync(files.tokens, `${token},admin,admin,system:masters\n`);
    writeFileSync(files.signingKey, privateKey.export({ type: 'sec1', format: 'pem' }));
    const flags = [...apiServerFlags(apiPort, etcdSocket, files), ...(options.apiServerFlags ?? [])];
    const startApiServer = () => run('kube-apiserver', [binaries.apiServer, ...flags], GO_ENV);
    let apiServer = startApiServer();

    // The API server makes its own certificate, and writes the key after it.
    await until(apiServer, () => existsSync(join(files.certificates, 'apiserver.key')));
    const server = `https://127.0.0.1:${apiPort}`;
    const kubeconfig = file('kubeconfig');
    const certificate = readFileSync(join(files.certificates, 'apiserver.crt'));
    writeFileSync(kubeconfig, kubeconfigText(server, certificate, token), { mode: 0o600 });
    const admin = (client = clientFor(kubeconfig));
    await until(apiServer, () => answers(admin, '/readyz'));

    // The garbage collector and the HPA controller are slow to notice kinds that arrive after they start.
    await Promise.all(
      (options.crds ?? []).map(async crd => {
        await create(admin, crd);
        await until(apiServer, () => isServed(admin, crd));
      }),
    );
    const managerFlags = [
      ...controllerManagerFlags(kubeconfig, options.builtInControllers),
      ...(options.controllerManagerFlags ?? []),
    ];
    const startManager = () =>
      run('kube-controller-manager', [binaries.controllerManager, ...managerFlags], GO_ENV);
    let manager = startManager();
    await until(manager, () => answers(admin, '/api/v1/namespaces/default/serviceaccounts/default'));

    const restartApiServer = async () => {
      await processes.dismiss(apiServer);
      apiServer = startApiServer();
      await until(apiServer, () => answers(admin, '/readyz'));
    };
    const restartAll = async (change: (dataDir: string) => Promise<void>) => {
      await Promise.all([manager, apiServer, etcd].map(processes.dismiss));
      // An etcd that is killed leaves them behind.
      for (const name of [ETCD_SOCKET, PEER_SOCKET]) rmSync(join(sockets.path, name), { force: true });
      await change(file('etcd'));
      etcd = startEtcd();
      await restartApiServer();
      manager = startManager();
    };
    const dir = scratch.path;
    return {
      dir,
      kubeconfig,
      server,
      etcdSocket,
      client: admin,
      crashed,
      run,
      restartApiServer,
      restartAll,
      stop,
    };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** Runs processes that are all needed: the first to end is the failure of the whole. */
function supervisor(logDir: string) {
  const children = new Set<Child>();
  let stopping = false;
  let crash: Error | undefined;
  let announce: (error: Error) => void;
  return {
    crashed: new Promise<Error>(resolve => (announce = resolve)),
    run: (name: string, command: readonly string[], env?: NodeJS.ProcessEnv, cwd?: string): Child => {
      const child = launch({ name, command, env, cwd, logFile: join(logDir, `${name}.log`) });
      children.add(child);
      void child.exited.then(status => {
        if (!stopping && children.has(child)) announce((crash ??= child.failure(`exited (${status})`)));
      });
      return child;
    },
    dismiss: (child: Child): Promise<void> => {
      children.delete(child);
      return child.kill();
    },
    until: async (awaited: Child, ready: () => boolean | Promise<boolean>): Promise<void> => {
      const deadline = performance.now() + START_TIMEOUT_S * 1000;
      while (!stopping && !(await ready())) {
        if (crash) throw crash;
        if (performance.now() > deadline) throw awaited.failure(`was not ready after ${START_TIMEOUT_S} s`);
        await sleep(POLL_MS);
      }
    },
    stop: async (): Promise<void> => {
      stopping = true;
      // The data is thrown away, so a graceful shutdown would only be slower.
      await Promise.all([...children].map(child => child.kill()));
    },
  };
}

export async function freePorts(count: number): Promise<number[]> {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map(server => once(server, 'listening')));
  const ports = servers.map(server => (server.address() as AddressInfo).port);
  await Promise.all(servers.map(server => once(server.close(), 'close')));
  return ports;
}

async function answers(client: KubeClient, path: string): Promise<boolean> {
  const response = await client.stream({ method: 'GET', path }, 5000);
  if (E.isRight(response)) response.right.resume();
  return E.isRight(response);
}

async function create(client: KubeClient, crd: object): Promise<void> {
  const reply = await client.send({ method: 'POST', path: CRDS, body: crd });
  if (E.isLeft(reply)) throw new Error(`a CRD could not be installed: ${reply.left.message}`);
}

async function isServed(client: KubeClient, crd: object): Promise<boolean> {
  if (!Crd.is(crd)) return false;
  const { group, names, versions } = crd.spec;
  const reply = await client.send({ method: 'GET', path: `/apis/${group}/${versions[0]?.name ?? ''}` });
  if (E.isLeft(reply) || !Discovery.is(reply.right)) return false;
  return reply.right.resources.some(({ name }) => name === names.plural);
}
