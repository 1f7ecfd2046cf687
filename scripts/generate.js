// Writes the files that are derived from the source. Tests fail while they are stale.
import { buildSync } from 'esbuild';
import { Buffer } from 'node:buffer';
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { stringify } from 'yaml';

const HEADER = '# Written by `npm run generate` from src/api/schema. Do not edit.\n';

async function importTypeScript(path) {
  const { outputFiles } = buildSync({
    entryPoints: [path],
    bundle: true,
    format: 'esm',
    platform: 'node',
    write: false,
    // A bundled CommonJS package still requires Node's own modules.
    banner: { js: 'const require = process.getBuiltinModule;' },
  });
  return import(`data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString('base64')}`);
}

async function writeCrds() {
  const { crds } = await importTypeScript('src/api/crds.ts');
  rmSync('crds', { recursive: true, force: true });
  mkdirSync('crds');
  for (const crd of crds()) {
    // Kubernetes reads YAML 1.1, in which more words need quotes.
    writeFileSync(
      `crds/${crd.spec.names.plural}.yaml`,
      HEADER + stringify(crd, { version: '1.1', lineWidth: 0 }),
    );
  }
}

async function writeChartSchema() {
  const { chartSchema } = await importTypeScript('scripts/chart-schema.ts');
  // Templates cannot read the schema itself, and need it to name the keys that have no effect.
  for (const directory of ['charts/glidepath', 'charts/glidepath/files']) {
    writeFileSync(`${directory}/values.schema.json`, chartSchema());
  }
}

async function writeOperatorYaml() {
  // Helm reads no file outside the chart, and `npm pack` drops links.
  const copy = 'charts/glidepath/files/crds';
  rmSync(copy, { recursive: true, force: true });
  cpSync('crds', copy, { recursive: true });
  const { renderOperatorYaml, renderPrerequisitesYaml } = await importTypeScript('scripts/operator-yaml.ts');
  writeFileSync('operator.yaml', await renderOperatorYaml());
  writeFileSync('prerequisites.yaml', await renderPrerequisitesYaml());
}

async function writeSettingsTable() {
  const { settingsTable } = await importTypeScript('src/api/rollout-settings.ts');
  const filepath = 'docs/rollout.md';
  const text = readFileSync(filepath, 'utf8').replace(
    /^\| Annotation +\| Values .*(\n\|.*)*/m,
    settingsTable,
  );
  writeFileSync(filepath, await format(text, { ...(await resolveConfig(filepath)), filepath }));
}

await writeSettingsTable();
await writeCrds();
await writeChartSchema();
await writeOperatorYaml();
