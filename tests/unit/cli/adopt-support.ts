import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { runAdopt } from '../../../src/cli/adopt/run.js';
import { parseManifests } from '../../../src/cli/manifests/parse.js';
import { lint } from '../../../src/inspect/lint/index.js';
import { merge } from '../../../src/simulation/json.js';

export const scratch = mkdtempSync(join(tmpdir(), 'glidepath-adopt-'));
afterAll(() => rmSync(scratch, { recursive: true }));

export const fixture =
  (apiVersion, kind, spec) =>
  (changes = {}, name = 'web') =>
    merge({ apiVersion, kind, metadata: { name }, spec }, changes);

export const textOf = objects => objects.map(object => `${JSON.stringify(object)}\n---\n`).join('');
export const findingsIn = text => lint(parseManifests(Buffer.from(text), 'all.yaml'));

/** What the user gets. */
export async function adopt(objects, { words = [], ...flags } = {}) {
  const file = join(mkdtempSync(join(scratch, 'in-')), 'app.yaml');
  writeFileSync(file, textOf(objects));
  const said = { stdout: '', stderr: '' };
  const spies = Object.keys(said).map(name =>
    jest.spyOn(process[name], 'write').mockImplementation(text => Boolean((said[name] += text))),
  );
  const error = await runAdopt(words, { strategy: 'canary', filename: [file], ...flags }).then(
    () => undefined,
    ({ message }) => message,
  );
  for (const spy of spies) spy.mockRestore();
  const written = [...parseAllDocuments(said.stdout)].map(document => document.toJS());
  return {
    error,
    file,
    out: said.stdout,
    guide: said.stderr.replace(/\n +/g, ' '),
    titles: written.map(({ kind, metadata }) => `${kind}/${metadata.name}`),
    of: kind => written.find(object => object.kind === kind),
  };
}
