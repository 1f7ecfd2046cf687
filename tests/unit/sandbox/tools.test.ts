import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ETCD, findTool, kubernetesTool, ToolUnavailableError } from '../../../src/sandbox/tools.js';

let root;
beforeEach(() => (root = mkdtempSync(join(tmpdir(), 'glidepath-tools-'))));
afterEach(() => rmSync(root, { recursive: true }));

function program(directory, name, script = '') {
  mkdirSync(join(root, directory), { recursive: true });
  writeFileSync(join(root, directory, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return join(root, directory, name);
}

const settings = (env = {}) => ({ env: { PATH: join(root, 'path'), ...env }, cacheDir: join(root, 'cache') });
const installer = (ending = '') =>
  program(
    'path',
    'conda',
    `echo "$@" >> '${root}/calls'; mkdir -p "$4/bin"; touch "$4/bin/etcd"; chmod +x "$4/bin/etcd"; ${ending}`,
  );

test('the directory of binaries comes before the PATH', async () => {
  const [onPath, chosen] = [program('path', 'etcd'), program('chosen', 'etcd')];
  expect(await findTool(ETCD, settings())).toBe(onPath);
  expect(await findTool(ETCD, settings({ GLIDEPATH_BIN_DIR: join(root, 'chosen') }))).toBe(chosen);
});

test('a missing tool is installed once, from conda-forge alone', async () => {
  installer();
  const progress = jest.fn();
  const path = await findTool(ETCD, { ...settings(), progress });
  expect(await findTool(ETCD, settings())).toBe(path);
  expect(readFileSync(join(root, 'calls'), 'utf8')).toMatch(
    /^create .* --override-channels --channel conda-forge etcd\n$/,
  );
  expect(progress).toHaveBeenCalledWith(expect.stringContaining('Installing etcd'));
});

test('two installs at once leave one copy, which both use', async () => {
  installer();
  const [first, second] = await Promise.all([findTool(ETCD, settings()), findTool(ETCD, settings())]);
  expect(realpathSync(first)).toBe(realpathSync(second));
  expect(readdirSync(join(root, 'cache'), { withFileTypes: true }).filter(e => e.isDirectory())).toHaveLength(
    1,
  );
});

test('an install that dies half way shows its log and leaves nothing in the way of the next', async () => {
  installer('echo disk full; kill -9 $$');
  await expect(findTool(ETCD, settings())).rejects.toThrow('disk full');
  expect(readdirSync(join(root, 'cache'))).toEqual([]);
  installer();
  expect(await findTool(ETCD, settings())).toMatch(/bin\/etcd$/);
});

test('a damaged install is replaced', async () => {
  installer();
  rmSync(await findTool(ETCD, settings()));
  expect(realpathSync(await findTool(ETCD, settings()))).toMatch(/bin\/etcd$/);
});

test('with no installer, the error says how to get the tool', async () => {
  const error = await findTool(ETCD, settings()).catch(error => error);
  expect(error).toBeInstanceOf(ToolUnavailableError);
  expect(error.message).toMatch(/micromamba.*GLIDEPATH_BIN_DIR/s);
});

test('a chosen Kubernetes version is not met by whatever is on the PATH', async () => {
  program('path', 'kubectl');
  const chosen = settings({ GLIDEPATH_KUBERNETES_VERSION: 'v1.33' });
  await expect(findTool(kubernetesTool('kubectl', chosen), chosen)).rejects.toThrow('kubernetes-client=1.33');
  expect(() => kubernetesTool('kubectl', { kubernetesVersion: 'latest' })).toThrow('should look like 1.34');
});
