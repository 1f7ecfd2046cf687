import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';

const run = promisify(execFile);

/** conda-forge's Prometheus has no promtool, so one that is not installed is unpacked from the apt package. */
export async function findPromtool(): Promise<string> {
  const { GLIDEPATH_BIN_DIR, GLIDEPATH_CACHE_DIR, XDG_CACHE_HOME, PATH = '' } = process.env;
  const cache = GLIDEPATH_CACHE_DIR || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'glidepath');
  const cached = join(cache, `promtool-${process.platform}-${process.arch}`);
  const directories = [GLIDEPATH_BIN_DIR, ...PATH.split(delimiter)].filter(Boolean);
  const found = [...directories.map(directory => join(directory, 'promtool')), cached].find(existsSync);
  if (found) return found;
  await unpack(cached).catch(cause => {
    throw new Error(`promtool is not on the PATH, and apt could not fetch it: ${cause.message}`, { cause });
  });
  return cached;
}

/** With package lists of its own, apt needs no root and changes nothing on the system. */
async function unpack(target: string) {
  mkdirSync(dirname(target), { recursive: true });
  const cwd = mkdtempSync(`${target}.`);
  try {
    mkdirSync(join(cwd, 'lists/partial'), { recursive: true });
    const own = ['-o', `Dir::State::Lists=${cwd}/lists`, '-o', `Dir::Cache=${cwd}`];
    const apt = (...args) => run('apt-get', [...own, ...args], { cwd });
    await apt('update');
    // Newer releases give it a package of its own.
    await apt('download', 'promtool').catch(() => apt('download', 'prometheus'));
    await run('dpkg-deb', ['-x', readdirSync(cwd).find(name => name.endsWith('.deb')), 'root'], { cwd });
    renameSync(join(cwd, 'root/usr/bin/promtool'), target);
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
