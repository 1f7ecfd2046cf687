import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { get } from 'node:https';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { launch, scratchDirectory } from '../../../src/sandbox/process.js';
import { CLI, waitFor } from '../support/index.js';

jest.setTimeout(180_000);

let scratch, temp, kubeconfig, sandbox;
beforeEach(() => {
  scratch = scratchDirectory(join(tmpdir(), 'glidepath-test-'));
  [temp, kubeconfig] = [join(scratch.path, 'temp'), join(scratch.path, 'kubeconfig')];
  mkdirSync(temp);
});
afterEach(async () => {
  await sandbox.kill();
  scratch.remove();
});

function start(flags, env = {}) {
  const command = [process.execPath, CLI, 'sandbox', '--kubeconfig-out', kubeconfig, ...flags];
  sandbox = launch({
    name: 'sandbox',
    command,
    logFile: join(scratch.path, 'log'),
    env: { TMPDIR: temp, ...env },
  });
}
const output = () => readFileSync(join(scratch.path, 'log'), 'utf8');
const ready = () => waitFor('the sandbox', () => output().includes('Ctrl-C'), 120_000);
/** Every process of a sandbox names its directory. */
const processes = () =>
  execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8' })
    .split('\n')
    .filter(line => line.includes(temp));

test.each([
  ['a usual', ''],
  ['a very long', 'x'.repeat(100)],
])('with %s temporary path, etcd listens only on sockets that no other user can reach', async (_, more) => {
  mkdirSync(join(temp, more), { recursive: true });
  start(['--no-controller'], { TMPDIR: join(temp, more) });
  await ready();
  const commands = processes().join('\n');
  const addresses = commands.match(/(?<=--listen-\w+-urls=)\S+/g);
  expect(new Set(addresses)).toEqual(new Set(['unix://client:0', 'unix://peer:0']));
  const directory = dirname(/--etcd-servers=unix:\/\/(\S+)/.exec(commands)[1]);
  expect(['client:0', 'peer:0'].map(name => statSync(join(directory, name)).isSocket())).toEqual([
    true,
    true,
  ]);
  expect(statSync(directory).mode & 0o077).toBe(0);

  await sandbox.kill('SIGTERM');
  expect(existsSync(directory)).toBe(false);
});

test('the sandbox serves its version to anyone, and leaves nothing behind on SIGTERM', async () => {
  start(['--no-controller']);
  await ready();
  expect(output()).toContain(`export KUBECONFIG=${kubeconfig}`);
  const { cluster } = JSON.parse(readFileSync(kubeconfig, 'utf8')).clusters[0];
  const ca = Buffer.from(cluster['certificate-authority-data'], 'base64');
  const anonymous = path =>
    new Promise(resolve => get(cluster.server + path, { ca }, reply => resolve(reply.resume().statusCode)));
  expect([await anonymous('/version'), await anonymous('/api/v1/pods')]).toEqual([200, 403]);

  await sandbox.kill('SIGTERM');
  expect([await sandbox.exited, readdirSync(temp), existsSync(kubeconfig)]).toEqual([0, [], false]);
  await waitFor('no processes', () => processes().length === 0);
});

test('a sandbox that gets SIGKILL leaves no process and no data', async () => {
  start(['--', '--loglevel', 'debug']);
  await ready();
  expect(processes().join('\n')).toMatch(/controller --kubeconfig .* --loglevel debug/);
  await sandbox.kill('SIGKILL');
  await waitFor('no processes or files', () => processes().length + readdirSync(temp).length === 0);
});

test('a component that cannot start has its log shown', async () => {
  start(['--api-server-flag=--no-such-flag']);
  expect(await sandbox.exited).toBe(1);
  expect(output()).toMatch(/kube-apiserver exited.*unknown flag: --no-such-flag/s);
  expect(readdirSync(temp)).toEqual([]);
});

test('with no binaries to be had, the sandbox says how to get them', async () => {
  const unset = { GLIDEPATH_BIN_DIR: '', MAMBA_EXE: '', CONDA_EXE: '' };
  start([], { ...unset, PATH: temp, GLIDEPATH_CACHE_DIR: temp });
  expect(await sandbox.exited).toBe(69);
  expect(output()).toMatch(/kube-apiserver is not available.*micromamba/s);
});

test('the sandbox will not overwrite a kubeconfig that is not its own', async () => {
  writeFileSync(kubeconfig, 'current-context: production');
  start([]);
  expect(await sandbox.exited).toBe(1);
  expect(readFileSync(kubeconfig, 'utf8')).toBe('current-context: production');
});
