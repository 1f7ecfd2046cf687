import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const BUILD = `import { mkdirSync, writeFileSync } from 'node:fs';
mkdirSync('dist', { recursive: true });
writeFileSync('dist/glidepath.js', '#!/usr/bin/env node\\nconsole.log("built")');`;

let root: string;
let checkout: string;

/** With none of the settings of the npm that runs the tests. */
function run(program: string, ...args: string[]) {
  const env = { PATH: process.env.PATH, HOME: root, npm_config_update_notifier: 'false' };
  return execFileSync(program, args, { cwd: root, env, encoding: 'utf8', stdio: 'pipe' });
}

function install(...args: string[]) {
  run('npm', 'install', '--global', '--offline', '--prefix', join(root, 'prefix'), ...args);
  return run(join(root, 'prefix/bin/glidepath'));
}

// The real prepare script, in a package with no dependencies, so that no registry is needed.
beforeEach(() => {
  root = realpathSync(mkdtempSync(join(tmpdir(), 'glidepath-install-')));
  checkout = join(root, 'checkout');
  mkdirSync(join(checkout, 'scripts'), { recursive: true });
  cpSync('scripts/prepare.js', join(checkout, 'scripts/prepare.js'));
  writeFileSync(join(checkout, 'scripts/build.js'), BUILD);
  const { name, version, type, bin, files, scripts } = jest.requireActual('../../../package.json');
  writeFileSync(join(checkout, 'package.json'), JSON.stringify({ name, version, type, bin, files, scripts }));
  writeFileSync(join(checkout, 'package-lock.json'), '{ "lockfileVersion": 3, "packages": {} }');
  const git = (...args) => run('git', '-C', checkout, ...args);
  git('init');
  git('add', '.');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Start');
});
afterEach(() => rmSync(root, { recursive: true }));

test('a global npm install from a git URL leaves a command that runs', () => {
  expect(install(`git+${pathToFileURL(checkout)}`)).toBe('built\n');
});

test('a global npm install from a folder stays a link to that folder', () => {
  expect(install(checkout)).toBe('built\n');
  expect(realpathSync(join(root, 'prefix/lib/node_modules/glidepath'))).toBe(checkout);
});
