import { accessSync, constants, existsSync, mkdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, join, resolve } from 'node:path';
import { launch, scratchDirectory } from './process.js';

export interface Tool {
  readonly binary: string;
  /** The conda-forge package that holds it, such as `kubernetes-helm=3`. */
  readonly spec: string;
  /** The version matters, so a copy of unknown version, from `binDir` or the PATH, will not do. */
  readonly exact?: boolean;
}

/** Each setting falls back to the environment variable named beside it. */
export interface ToolSettings {
  /** GLIDEPATH_BIN_DIR */
  readonly binDir?: string;
  /** GLIDEPATH_CACHE_DIR */
  readonly cacheDir?: string;
  /** GLIDEPATH_KUBERNETES_VERSION */
  readonly kubernetesVersion?: string;
  readonly env?: NodeJS.ProcessEnv;
  readonly progress?: (line: string) => void;
}

export class ToolUnavailableError extends Error {
  override readonly name = 'ToolUnavailableError';

  constructor(tool: Tool, cause: string) {
    const bringYourOwn = tool.exact
      ? ''
      : `\nOr put ${tool.binary} on the PATH, or in a directory named by GLIDEPATH_BIN_DIR.`;
    super(
      `${tool.binary} is not available: ${cause}\n` +
        `With micromamba (https://mamba.readthedocs.io), mamba or conda on the PATH and conda-forge in reach, ` +
        `Glidepath installs ${tool.spec} by itself.${bringYourOwn}`,
    );
  }
}

const KUBERNETES_VERSION = '1.34';
const INSTALLERS = ['micromamba', 'mamba', 'conda'];
const PROGRESS_EVERY_MS = 5000;

export const ETCD: Tool = { binary: 'etcd', spec: 'etcd' };
export const HELM: Tool = { binary: 'helm', spec: 'kubernetes-helm' };

export function kubernetesTool(
  binary: 'kube-apiserver' | 'kube-controller-manager' | 'kubectl',
  { kubernetesVersion, env = process.env }: ToolSettings = {},
): Tool {
  const wanted = (kubernetesVersion ?? env.GLIDEPATH_KUBERNETES_VERSION ?? '').replace(/^v/, '');
  if (wanted && !/^\d+\.\d+(\.\d+)?$/.test(wanted)) {
    throw new Error(`the Kubernetes version should look like ${KUBERNETES_VERSION}, not "${wanted}"`);
  }
  const name = binary === 'kubectl' ? 'kubernetes-client' : 'kubernetes-server';
  return { binary, spec: `${name}=${wanted || KUBERNETES_VERSION}`, exact: wanted !== '' };
}

/** The path of a tool: from `binDir`, the PATH or the cache, into which it is installed if need be. */
export async function findTool(tool: Tool, settings: ToolSettings = {}): Promise<string> {
  const env = settings.env ?? process.env;
  const binDir = settings.binDir ?? env.GLIDEPATH_BIN_DIR;
  if (binDir && !existsSync(binDir)) throw new Error(`the directory of binaries, ${binDir}, does not exist`);
  const path = (env.PATH ?? '').split(delimiter);
  const cacheDir =
    settings.cacheDir ??
    (env.GLIDEPATH_CACHE_DIR || join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'glidepath'));
  const home = resolve(cacheDir, `${tool.spec}-${process.platform}-${process.arch}`.replace(/[^\w.]+/g, '-'));
  const cached = join(home, 'bin');

  const found = locate(tool.binary, tool.exact ? [cached] : [binDir ?? '', ...path, cached]);
  if (found) return found;

  const installer = [...INSTALLERS.map(name => locate(name, path)), env.MAMBA_EXE, env.CONDA_EXE].find(
    Boolean,
  );
  if (!installer) throw new ToolUnavailableError(tool, 'it was not found, and nor was an installer.');
  try {
    mkdirSync(cacheDir, { recursive: true });
    await install(tool, installer, home, settings.progress);
  } catch (error) {
    throw new ToolUnavailableError(tool, error instanceof Error ? error.message : String(error));
  }
  return join(cached, tool.binary);
}

function locate(binary: string, directories: readonly string[]): string | undefined {
  return directories
    .filter(Boolean)
    .map(directory => resolve(directory, binary))
    .find(file => {
      try {
        accessSync(file, constants.X_OK);
        return statSync(file).isFile();
      } catch {
        return false;
      }
    });
}

/**
 * Installs into a directory of its own, then points the link `home` at it. A link is made in one step, so
 * nobody sees half an install, and there is no lock for an interrupted one to leave behind.
 */
async function install(tool: Tool, installer: string, home: string, progress?: (line: string) => void) {
  const attempt = scratchDirectory(`${home}.`);
  const [prefix, downloads] = [join(attempt.path, 'env'), join(attempt.path, 'downloads')];
  const startedAt = Date.now();
  const elapsed = () => `${Math.round((Date.now() - startedAt) / 1000)} s`;
  progress?.(`Installing ${tool.spec} from conda-forge with ${basename(installer)} into ${home}`);
  const ticker = setInterval(() => progress?.(`  still installing (${elapsed()})`), PROGRESS_EVERY_MS);
  try {
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    const child = launch({
      name: basename(installer),
      command: [installer, 'create', '--yes', '--prefix', prefix, ...channel, tool.spec],
      logFile: join(attempt.path, 'install.log'),
      env: { CONDA_PKGS_DIRS: downloads },
    });
    if ((await child.exited) !== 0) throw child.failure(`could not install ${tool.spec}`);
    if (!locate(tool.binary, [join(prefix, 'bin')])) throw new Error(`${tool.spec} does not hold it.`);
    rmSync(downloads, { recursive: true, force: true });
    if (publish(prefix, home, tool.binary)) attempt.keep();
    else attempt.remove();
    progress?.(`  installed in ${elapsed()}`);
  } catch (error) {
    attempt.remove();
    throw error;
  } finally {
    clearInterval(ticker);
  }
}

/** False when another process got there first. */
function publish(prefix: string, home: string, binary: string): boolean {
  for (;;) {
    try {
      symlinkSync(prefix, home);
      return true;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      if (locate(binary, [join(home, 'bin')])) return false;
      // The link is to an install that has since been damaged or removed.
      rmSync(home, { recursive: true, force: true });
    }
  }
}
