import { mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { installPlugin } from '../../../src/cli/setup/plugin.js';

// A link in a folder that does not exist passes every check, and then cannot be made.
const FILES = ['kubectl-glidepath', 'absent/kubectl-argo-rollouts'];

let root: string;
beforeEach(() => void (root = mkdtempSync(join(tmpdir(), 'glidepath-plugin-'))));
afterEach(() => rmSync(root, { recursive: true }));

test("when a plugin's second link cannot be made, the first link and the new folders are taken back", () => {
  expect(() => installPlugin(FILES, join(root, 'new/bin'))).toThrow(/nothing was linked.*ENOENT/);
  expect(readdirSync(root)).toEqual([]);
});

test("when a plugin's second link cannot be made, the link of an earlier install stays", () => {
  symlinkSync(realpathSync(process.argv[1]), join(root, FILES[0]));
  expect(() => installPlugin(FILES, root)).toThrow(/nothing was linked/);
  expect(readdirSync(root)).toEqual([FILES[0]]);
});
