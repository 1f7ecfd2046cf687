import fc from 'fast-check';
import { safeJob } from '../../../src/reconcile/analysis/job-secrets.js';
import { metricsOf } from '../../../src/reconcile/analysis/metrics.js';
import { object } from '../support/plan.js';
import { given } from './scene.js';

const TAG = '{{args.token}}';
const valueFrom = { secretKeyRef: { name: 'keys', key: 'token' } };
const args = [{ name: 'token', valueFrom }];
const VARIABLE = { name: 'GLIDEPATH_SECRET_0_TOKEN', valueFrom };
const REFERENCE = `$(${VARIABLE.name})`;

const metricWith = (pod, job = {}) => ({
  name: 'm',
  provider: { job: { spec: { template: { spec: pod } }, ...job } },
});
const podFrom = (pod, given = args) => safeJob(metricWith(pod), given).right.template.spec.template.spec;

/** What the kubelet makes of a command, an argument or a variable's value. */
const expand = (text, variables) =>
  text.replace(/\$\$|\$\(([^)]*)\)/g, (token, name) =>
    token === '$$' ? '$' : (variables.get(name) ?? token),
  );

test('a container gets a Secret argument as its first variable, and others get none', () => {
  const env = [{ name: 'URL', value: `db://${TAG}@db` }];
  expect(
    podFrom({
      initContainers: [{ command: ['login', TAG] }],
      containers: [{ env, args: [`--token=${TAG}`] }, { command: ['echo', '$(date) $'] }],
    }),
  ).toEqual({
    initContainers: [{ command: ['login', REFERENCE], env: [VARIABLE] }],
    containers: [
      { env: [VARIABLE, { name: 'URL', value: `db://${REFERENCE}@db` }], args: [`--token=${REFERENCE}`] },
      { command: ['echo', '$(date) $'] },
    ],
  });
});

test('Secret arguments with like names get a variable each', () => {
  const alike = ['a-b', 'a_b'].map(name => ({ name, valueFrom }));
  const [container] = podFrom({ containers: [{ args: ['{{args.a-b}}:{{args.a_b}}'] }] }, alike).containers;
  expect(container.args).toEqual(['$(GLIDEPATH_SECRET_0_A_B):$(GLIDEPATH_SECRET_1_A_B)']);
});

test('a container is given the same text as if the Secret had been written into it', () => {
  const variables = new Map([
    ['HOST', 'db'],
    [VARIABLE.name, 'hunter2'],
  ]);
  const part = fc.constantFrom(TAG, '{{args.price}}', '$', '$$', '$(', '(', ')', '$(HOST)', 'HOST', ' x');
  fc.assert(
    fc.property(fc.array(part, { maxLength: 10 }), parts => {
      const text = parts.join('');
      const pod = podFrom({ containers: [{ args: [text] }] }, [...args, { name: 'price', value: '5$' }]);
      const inlined = text.replaceAll(TAG, 'hunter2').replaceAll('{{args.price}}', () => '5$');
      expect(expand(pod.containers[0].args[0], variables)).toBe(expand(inlined, variables));
    }),
    { numRuns: 2000 },
  );
});

const POD = 'spec.template.spec';
test.each([
  [`${POD}.containers[0].image`, { containers: [{ image: TAG }] }],
  [`${POD}.containers[0].env[0].name`, { containers: [{ env: [{ name: TAG }] }] }],
  [
    `${POD}.containers[0].livenessProbe.exec.command[0]`,
    { containers: [{ livenessProbe: { exec: { command: [TAG] } } }] },
  ],
  [`${POD}.nodeSelector.<key>`, { nodeSelector: { [TAG]: 'x' } }],
  ['metadata.annotations.note', {}, { metadata: { annotations: { note: TAG } } }],
])("a Secret argument in a Job's %s is refused by name", (field, pod, job = {}) => {
  expect(metricsOf({ args, metrics: [metricWith(pod, job)] }).left).toEqual({
    field: `metrics[0].provider.job.${field}`,
    message: expect.stringMatching(/^args\.token comes from a Secret/),
  });
});

describe("a Job's argument from a Secret", () => {
  const secret = object('Secret', 'keys', { data: { token: btoa('hunter2') } });
  const it = given({
    metric: metricWith({ containers: [{ args: [TAG] }] }),
    spec: { args },
    objects: [secret],
  });
  const MISPLACED = { metric: metricWith({ containers: [{ image: TAG }] }) };
  const endsRun = cause => ({
    status: { phase: 'Error', message: expect.stringContaining(cause) },
    writes: [],
  });

  it(
    'is looked for before the Job is made',
    {},
    { reads: ['get Secret keys'], writes: ['create Job uid.m.1'] },
  );
  it('ends the run if it is missing', { objects: [] }, endsRun('secrets "keys" not found'));
  it(
    'is waited for, and named in status, if it may not be read',
    { refuses: { 'Secret keys': 403 } },
    {
      status: { phase: 'Running', message: 'cannot read Secret "keys": denied', metricResults: undefined },
      writes: [],
    },
  );
  it(
    'ends the run if the Job would be in another namespace, and nothing is read',
    { jobSettings: { namespace: 'jobs' } },
    { ...endsRun('a Secret in "shop", which a Job in "jobs"'), reads: [] },
  );
  it(
    'that only another metric uses lets the Job be made in another namespace',
    { metric: metricWith({}), jobSettings: { namespace: 'jobs' } },
    { writes: ['create Job uid.m.1'] },
  );
  it(
    'in the wrong place ends a new run at once',
    { ...MISPLACED, status: null },
    endsRun('Analysis spec invalid'),
  );
  it('in the wrong place ends a run that needs a new Job', MISPLACED, endsRun('containers[0].image'));
  it(
    'in the wrong place does not stop a Job that an earlier controller made',
    {
      ...MISPLACED,
      objects: [
        object('Job', 'uid.m.1', {
          metadata: {
            labels: { 'analysisrun.argoproj.io/uid': 'uid' },
            annotations: { 'analysisrun.argoproj.io/metric-name': 'm' },
          },
          status: { conditions: [{ type: 'Complete', status: 'True' }] },
        }),
      ],
    },
    { status: { phase: 'Successful' }, writes: [] },
  );
});
