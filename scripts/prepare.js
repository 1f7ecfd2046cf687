// npm runs this after `npm ci`, before `npm pack`, and when installing from a git URL.
import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

// To prepare a git URL, npm runs a second install in a temporary clone, with this variable set. That install
// inherits --global, so it turns the package's folder into a link to the clone. The first would then unpack
// through the link, delete the clone and report success.
if (process.env._PACOTE_NO_PREPARE_) {
  const folder = join(execSync('npm root --global', { encoding: 'utf8' }).trim(), 'glidepath');
  if (existsSync(folder) && realpathSync(folder) === realpathSync('.')) {
    unlinkSync(folder);
    mkdirSync(folder);
  }
}

// A global install from git runs `prepare` without installing the build's dependencies.
if (!existsSync('node_modules/esbuild')) {
  execSync('npm ci --global=false --prefix . --include=dev --ignore-scripts', { stdio: 'inherit' });
}
await import('./build.js');
