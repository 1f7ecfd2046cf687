// `npm run audit`: runs `npm audit`, with any arguments given, on the packages in the bundle and on no others.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const { components } = JSON.parse(readFileSync('dist/glidepath.cdx.json', 'utf8'));
const dependencies = {};
const packages = { '': { dependencies } };
for (const { name, version } of components) {
  // An alias for each, as the bundle can hold two versions of one package.
  const alias = `${name}-${version}`;
  dependencies[alias] = `npm:${name}@${version}`;
  packages[`node_modules/${alias}`] = { name, version };
}

const folder = mkdtempSync(join(tmpdir(), 'glidepath-audit-'));
writeFileSync(join(folder, 'package.json'), JSON.stringify({ dependencies }));
writeFileSync(join(folder, 'package-lock.json'), JSON.stringify({ lockfileVersion: 3, packages }));
console.error(`Auditing the ${components.length} bundled packages.`);
const { status } = spawnSync('npm', ['audit', '--prefix', folder, ...process.argv.slice(2)], {
  stdio: 'inherit',
});
rmSync(folder, { recursive: true });
process.exitCode = status ?? 1;
