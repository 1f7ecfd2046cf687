// `npm run mutation`. For part of it, add `-- --mutate src/reconcile/rollout/course/deadline.ts`.
export default {
  mutate: ['src/reconcile/rollout/**/*.ts', 'src/reconcile/analysis/**/*.ts'],
  thresholds: { high: 95, low: 90, break: 90 },
  plugins: ['./tests/mutation/runner.js'],
  testRunner: 'bundle',
  // Each mutant takes a new branch, which would throw the optimised code away.
  testRunnerNodeArgs: ['--no-opt', '--single-threaded', '--min-semi-space-size=32'],
  coverageAnalysis: 'perTest',
  // The runner ends an endless loop by counting its steps, so a slow machine must not look like one.
  timeoutMS: 3_600_000,
  dryRunTimeoutMinutes: 60,
  concurrency: 1,
  ignorePatterns: ['/dist', '/charts', '/crds', '/docs'],
  disableTypeChecks: false,
  warnings: { slow: false },
  reporters: ['progress', 'clear-text', 'html', 'json'],
  clearTextReporter: { logTests: false, reportTests: false },
  htmlReporter: { fileName: 'coverage/mutation.html' },
  jsonReporter: { fileName: 'coverage/mutation.json' },
  tempDirName: 'coverage/stryker',
};
