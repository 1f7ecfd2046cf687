// npm runs this after `npm ci`, before `npm pack`, and when installing from a git URL.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// A global install from git runs `prepare` without installing the build's dependencies.
if (!existsSync('node_modules/esbuild')) {
  execSync('npm ci --global=false --prefix . --include=dev --ignore-scripts', { stdio: 'inherit' });
}
await import('./build.js');
