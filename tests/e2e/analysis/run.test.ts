import { writeFileSync } from 'node:fs';
import { never, standIn } from '../../unit/integrations/stand-in.js';
import { e2e, waitFor } from '../support/index.js';
import { ended, job, run, statusWhen, web } from './runs.js';

const SECRET = 'p&ss "w0rd"/+';
const secret = {
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'keys' },
  stringData: { token: SECRET },
};
const fromSecret = (key = 'token') => [{ name: 'token', valueFrom: { secretKeyRef: { name: 'keys', key } } }];

e2e(
  'a Secret reaches the back end, and no Job, status, event or log',
  async cluster => {
    const server = await standIn(({ headers }) => ({ body: { seen: headers['x-token'] } }));
    const headers = [{ key: 'X-Token', value: '{{args.token}}' }];
    const passing = [
      web('web', { url: server.url, headers, jsonPath: '{$.seen}' }, { successCondition: 'len(result) > 5' }),
      job('job', { command: ['true'], env: [{ name: 'TOKEN', value: '{{ args.token }}' }] }),
    ];
    await cluster.apply([
      secret,
      run('good', passing, { args: fromSecret() }),
      run('refused', [job('job', { name: '{{args.token}}' }, { consecutiveErrorLimit: 0 })], {
        args: fromSecret(),
      }),
      run('keyless', [web('web', { url: server.url })], { args: fromSecret('other') }),
    ]);

    expect((await ended(cluster, 'good')).phase).toBe('Successful');
    expect((await ended(cluster, 'refused')).message).toContain(
      'containers[0].name: args.token comes from a Secret',
    );
    expect((await ended(cluster, 'keyless')).message).toContain(
      "key 'other' does not exist in secret 'keys'",
    );
    expect(server.requests.map(request => request.headers['x-token'])).toEqual([SECRET]);
    const jobs = await cluster.list('Job');
    expect(jobs.map(({ spec }) => spec.template.spec.containers[0].env)).toEqual([
      [
        { name: 'GLIDEPATH_SECRET_0_TOKEN', valueFrom: fromSecret()[0].valueFrom },
        { name: 'TOKEN', value: '$(GLIDEPATH_SECRET_0_TOKEN)' },
      ],
    ]);
    const shown = [
      jobs,
      await cluster.list('AnalysisRun'),
      await cluster.list('Event'),
      cluster.controller.logs(),
    ];
    expect(JSON.stringify(shown)).not.toContain('w0rd');
    server.close();
  },
  { flags: ['--loglevel=debug'] },
);

e2e(
  'a slow back end holds up no other metric, run or terminate',
  async cluster => {
    const [server, other] = [await standIn(never), await standIn(() => ({}))];
    const [slow, quick] = [web('slow', { url: server.url }), web('quick', { url: other.url })];
    await cluster.apply(['a', 'b', 'c'].map(name => run(name, [slow])));
    await waitFor('the back end to be busy', () => server.requests.length === 2);
    await cluster.apply(run('mixed', [slow, quick]));

    const mixed = await statusWhen(cluster, 'mixed', status => status.runSummary.successful === 1);
    expect(mixed.phase).toBe('Running');
    expect(server.requests).toHaveLength(2);
    await cluster.patch('AnalysisRun', 'a', { spec: { terminate: true } });
    expect(await ended(cluster, 'a')).toMatchObject({ phase: 'Successful', message: 'Run Terminated' });
    server.close();
    other.close();
  },
  { flags: ['--analysis-threads=2'] },
);

e2e('a killed controller counts no measurement twice and starts no second Job', async cluster => {
  const server = await standIn(() => (server.requests.length === 2 ? never() : { body: '1' }));
  const metrics = [
    web('web', { url: server.url }, { count: 3, interval: '1s' }),
    job('job', { command: ['sleep', '3'] }),
  ];
  await cluster.apply(run('run', metrics));
  await waitFor('the second measurement', () => server.requests.length === 2);
  await cluster.controller.restart();

  const { phase, metricResults } = await ended(cluster, 'run');
  expect(phase).toBe('Successful');
  expect(Object.fromEntries(metricResults.map(({ name, count }) => [name, count]))).toEqual({
    web: 3,
    job: 1,
  });
  expect(server.requests).toHaveLength(4);
  expect(await cluster.list('Job')).toHaveLength(1);
  server.close();
});

e2e('a Job that fails, cannot pull its image or is terminated does not pass', async cluster => {
  await cluster.apply([
    run('fails', [job('job', { command: ['false'] })]),
    run('no-image', [job('job', { image: 'nonexistent' })]),
    run('stopped', [job('job', { command: ['sleep', '1000'] })], {
      ttlStrategy: { secondsAfterCompletion: 3600 },
    }),
  ]);
  const { metricResults } = await statusWhen(cluster, 'stopped', status => status.metricResults);
  await cluster.patch('AnalysisRun', 'stopped', { spec: { terminate: true } });

  expect((await ended(cluster, 'stopped')).phase).toBe('Inconclusive');
  const names = (await cluster.list('Job')).map(({ metadata }) => metadata.name);
  expect(names).not.toContain(metricResults[0].measurements[0].metadata['job-name']);
  expect((await ended(cluster, 'fails')).phase).toBe('Failed');
  expect((await ended(cluster, 'no-image')).message).toMatch(/Inconclusive.*ImagePullBackOff/);
});

e2e(
  'SigV4 signs as a role assumed from a web identity, and renews credentials that are about to expire',
  async cluster => {
    const aws = await standIn(({ path, body }) => {
      if (path !== '/')
        return { body: { status: 'success', data: { resultType: 'scalar', result: [1, '1'] } } };
      const action = new URLSearchParams(body).get('Action');
      const expires = new Date(Date.now() + 60_000).toISOString();
      const keys = `<AccessKeyId>${action}${aws.requests.length}</AccessKeyId><SecretAccessKey>s3cret</SecretAccessKey>`;
      const credentials = `<Credentials>${keys}<SessionToken>t0ken</SessionToken><Expiration>${expires}</Expiration></Credentials>`;
      return {
        body: `<${action}Response><${action}Result>${credentials}</${action}Result></${action}Response>`,
      };
    });
    const tokenFile = `${cluster.kubeconfig}.token`;
    writeFileSync(tokenFile, 'identity');
    cluster.controller.env = {
      AWS_ACCESS_KEY_ID: '',
      AWS_PROFILE: '',
      AWS_CONFIG_FILE: '/dev/null',
      AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
      AWS_ENDPOINT_URL: aws.url,
      AWS_ROLE_ARN: 'arn:aws:iam::111111111111:role/controller',
      AWS_WEB_IDENTITY_TOKEN_FILE: tokenFile,
      ARGO_ROLLOUTS_PROMETHEUS_ADDRESS: aws.url,
    };
    cluster.controller.start();
    const sigv4 = { region: 'eu-west-1', roleArn: 'arn:aws:iam::111111111111:role/reader' };
    const provider = { prometheus: { query: '1', authentication: { sigv4 } } };
    await cluster.apply(
      run('run', [{ name: 'up', provider, count: 2, interval: '1s', consecutiveErrorLimit: 0 }]),
    );

    expect(await ended(cluster, 'run')).toMatchObject({ phase: 'Successful' });
    const signers = aws.requests
      .filter(({ path }) => path !== '/')
      .map(({ headers }) => headers.authorization.split(',')[0]);
    const asRole = expect.stringMatching(/Credential=AssumeRole\d+\/\d+\/eu-west-1\/aps\/aws4_request/);
    expect(signers).toEqual([asRole, asRole]);
    expect(signers[0]).not.toBe(signers[1]);
    aws.close();
  },
  { controller: false },
);

e2e('a Job metric names a read that it is denied', async cluster => {
  const allowSecret = cluster.proxy.refuse({ method: 'GET', path: 'secrets/keys' }, 403);
  const allowPods = cluster.proxy.refuse({ method: 'GET', path: 'pods' }, 403);
  await cluster.apply([
    secret,
    run('secret', [job('job', { command: ['true'] }, { consecutiveErrorLimit: 0 })], { args: fromSecret() }),
    run('pods', [job('job', { command: ['sleep', '6000'] })]),
  ]);
  expect(await statusWhen(cluster, 'secret', status => status.message)).toMatchObject({
    phase: 'Running',
    message: expect.stringContaining('cannot read Secret "keys"'),
  });
  allowSecret();
  expect(await ended(cluster, 'secret')).toMatchObject({ phase: 'Successful' });
  const last = status => status.metricResults[0].measurements.at(-1);
  const denied = await statusWhen(cluster, 'pods', status => last(status).message);
  expect(last(denied)).toMatchObject({ phase: 'Running', message: expect.stringContaining('cannot check') });
  allowPods();
  await statusWhen(cluster, 'pods', status => !last(status).message);
});
