// `npm test`: gets a control plane, runs jest with any arguments given, and ends with the totals.
import { buildArgv, runCLI } from 'jest';
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { relative } from 'node:path';
import { stripVTControlCharacters } from 'node:util';

const UNAVAILABLE = 69;

const install = spawnSync(process.execPath, ['dist/glidepath.js', 'sandbox', '--install-only'], {
  stdio: ['ignore', 'ignore', 'inherit'],
});
if (install.status !== 0 && install.status !== UNAVAILABLE) process.exit(1);
const unavailable = install.status === UNAVAILABLE;

process.env.NODE_ENV ??= 'test';
const without = unavailable ? ['--ignoreProjects', 'e2e', '--passWithNoTests'] : [];
const { results } = await runCLI(await buildArgv([...process.argv.slice(2), ...without]), [process.cwd()]);
let failed = results.numFailedTests + results.numRuntimeErrorTestSuites;

if (unavailable) {
  const files = readdirSync('tests/e2e', { recursive: true }).filter(file => file.endsWith('.test.ts'));
  console.log('\nThese tests DID NOT RUN, because this machine could get no Kubernetes control plane:');
  for (const file of files.sort()) console.log(`  tests/e2e/${file}`);
  console.log('To run them, install micromamba, mamba or conda, or set GLIDEPATH_BIN_DIR to a directory');
  console.log('with etcd, kube-apiserver, kube-controller-manager, kubectl and helm.');
  if (process.env.CI === 'true') {
    console.log('Under CI=true, each of these files counts as a failure.');
    failed += files.length;
  }
}

// A log that is cut short keeps its end, so each failure is named there once more.
for (const { testFilePath, testResults, testExecError } of results.testResults) {
  const failures = testResults.filter(({ status }) => status === 'failed');
  const tell = (title, message = '') => {
    const cause = stripVTControlCharacters(message).replace(/\s+/g, ' ').slice(0, 200);
    const place = message.match(/[\w-]+\.test\.ts:\d+/)?.[0] ?? relative('.', testFilePath);
    console.log(`FAILED ${place}: ${title.slice(0, 80)}: ${cause}`);
  };
  if (testExecError) tell('the file could not run', testExecError.message);
  for (const { title, failureMessages } of failures.slice(0, 3)) tell(title, failureMessages[0]);
}

console.log(`\n${results.numPassedTests} passed, ${failed} failed`);
process.exitCode = results.success && failed === 0 ? 0 : 1;
