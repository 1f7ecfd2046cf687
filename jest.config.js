// No test, nor any process that one starts, may look for credentials at a cloud's metadata address.
process.env.AWS_EC2_METADATA_DISABLED = 'true';
process.env.METADATA_SERVER_DETECTION = 'none';

// Some messages and queries are in local time.
process.env.TZ = 'UTC';

// Node.js 20 parses this file each time it starts, and tests start it thousands of times. They need no outside authority.
delete process.env.NODE_EXTRA_CA_CERTS;

// Workers inherit these. Tests make much short-lived garbage, which a larger nursery collects less often.
process.execArgv.push('--min-semi-space-size=32', '--max-semi-space-size=32');

const ES_MODULES = [
  ...['@kubernetes/client-node', 'openid-client', 'oauth4webapi', 'jose'],
  ...['string-width', 'strip-ansi', 'ansi-regex', 'get-east-asian-width'],
  ...['get-stream', 'is-stream', '@sec-ant/readable-stream'],
  '@exodus/bytes',
];

// Jest's ESM mode cannot load the operator library, so everything is compiled to CommonJS.
const compile = {
  moduleNameMapper: {
    '^@kubernetes/client-node$': '<rootDir>/tests/support/jest/client-node.js',
    '^\\./gen/index\\.js$': '<rootDir>/tests/support/jest/client-node-generated.js',
    '^(\\.{1,2}/.*)\\.js$': '$1',
  },
  transform: { '\\.[tj]s$': ['@swc/jest', { module: { type: 'commonjs' }, jsc: { target: 'es2022' } }] },
  transformIgnorePatterns: [`/node_modules/(?!(${ES_MODULES.join('|')})/)`],
};

const project = (name, extra = {}) => ({
  ...compile,
  displayName: name,
  testEnvironment: '<rootDir>/tests/support/jest/environment.js',
  testMatch: [`<rootDir>/tests/${name}/**/*.test.ts`],
  ...extra,
});

export default {
  projects: [
    project('unit'),
    project('simulation'),
    project('e2e', {
      globalSetup: '<rootDir>/tests/e2e/support/global-setup.js',
      globalTeardown: '<rootDir>/tests/e2e/support/global-teardown.js',
    }),
  ],
  testSequencer: '<rootDir>/tests/support/jest/sequencer.js',
  // End-to-end tests mostly wait, so even two cores keep up with three files of four tests at once.
  maxWorkers: 3,
  maxConcurrency: 4,
  // Tests that start the command take seconds when they share two cores with a control plane.
  testTimeout: 60_000,
};
