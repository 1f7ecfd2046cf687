import { getStreamAsBuffer, MaxBufferError } from 'get-stream';
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { messageOf } from '../../api/errors.js';
import { describeFinding, type Manifest, type Reading } from '../../api/manifest.js';
import { parseManifests } from './parse.js';

const STDIN = '-';
const MAX_FILE_MIB = 16;

/** Reads files, folders with all below them, and `-` for standard input. A bad file does not stop the rest. */
export async function readManifests(paths: readonly string[]): Promise<Reading> {
  const readings: Reading[] = [];
  const seen = new Set<string>();
  async function read(path: string, inFolder: boolean): Promise<void> {
    if (seen.has(path)) return;
    seen.add(path);
    const file = path === STDIN ? '<stdin>' : path;
    try {
      if (path !== STDIN && !inFolder && (await stat(path)).isDirectory()) {
        for (const found of await filesIn(path)) await read(found, true);
      } else readings.push(parseManifests(await bytesOf(path), file, inFolder));
    } catch (error) {
      readings.push({ manifests: [], faults: [{ severity: 'error', file, message: reasonOf(error) }] });
    }
  }
  for (const path of paths) await read(path, false);
  return {
    manifests: readings.flatMap(reading => reading.manifests),
    faults: readings.flatMap(reading => reading.faults),
  };
}

/** As `readManifests`, for a command that cannot go on after a fault: it throws them all. */
export async function loadManifests(paths: readonly string[]): Promise<Manifest[]> {
  const { manifests, faults } = await readManifests(paths);
  if (faults.length > 0) throw new Error(faults.map(describeFinding).join('\n'));
  return manifests;
}

/** Leaves out hidden entries and node_modules, and follows no link to a folder. */
async function filesIn(folder: string): Promise<string[]> {
  const found: string[][] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    const path = join(folder, entry.name);
    if (entry.isDirectory()) found.push(await filesIn(path));
    else if (/\.(ya?ml|json)$/i.test(entry.name)) found.push([path]);
  }
  return found.flat().sort();
}

async function bytesOf(path: string): Promise<Buffer> {
  const stream = path === STDIN ? process.stdin : createReadStream(path);
  return getStreamAsBuffer(stream, { maxBuffer: MAX_FILE_MIB * 2 ** 20 }).catch((error: unknown) => {
    throw error instanceof MaxBufferError ? new Error(`larger than the limit of ${MAX_FILE_MIB} MiB`) : error;
  });
}

export const reasonOf = (error: unknown): string =>
  getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error);
