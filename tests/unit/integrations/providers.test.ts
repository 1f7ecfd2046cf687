import { parseAddressPolicy } from '../../../src/integrations/http/address-policy.js';
import { httpClient } from '../../../src/integrations/http/client.js';
import { take } from '../../../src/integrations/providers/take.js';
import { standIns } from './stand-in.js';

const serve = standIns();
const client = httpClient({
  policy: parseAddressPolicy('link-local,metadata').right,
  env: {},
  userAgent: 'test',
});

const SECRETS = {
  'home/datadog': { 'api-key': 'dd-api', 'app-key': 'dd-app' },
  'shop/team': {
    'api-key': 'team-api',
    'app-key': 'team-app',
    address: 'https://team.invalid',
    token: 'a&b "c"',
  },
  'home/newrelic': { 'personal-api-key': 'nr-key\n', 'account-id': '42', region: 'EU' },
  'home/influxdb': { address: 'http://influx.invalid', authToken: 'influx-token', org: 'my org' },
  'home/wavefront-api-tokens': { 'wave.invalid': 'wave-token' },
};
const AWS = { AWS_ACCESS_KEY_ID: 'AKID', AWS_SECRET_ACCESS_KEY: 'aws-secret', AWS_PROFILE: '' };
beforeAll(() => void Object.assign(process.env, AWS));

/** Every request goes to a stand-in that gives these replies in turn. `origins` says where each was meant for. */
async function measure(provider, replies, { metric = {}, env = {}, ...more }: Record<string, object> = {}) {
  const server = await serve(() => replies[server.requests.length - 1] ?? replies.at(-1));
  const origins = [];
  const http = request => {
    const { origin, pathname, search } = new URL(request.url);
    origins.push(origin);
    return client({ ...request, url: server.url + pathname + search });
  };
  const reading = await take(
    {
      verb: 'measure',
      id: '1',
      namespace: 'shop',
      args: [],
      runStartedAt: 0,
      metric: { name: 'm', provider, ...metric },
      ...more,
    },
    {
      http,
      env: { AWS_REGION: 'eu-west-1', ...env },
      ownNamespace: 'home',
      readSecret: async (namespace, name) =>
        SECRETS[`${namespace}/${name}`] && new Map(Object.entries(SECRETS[`${namespace}/${name}`])),
    },
  );
  return { ...reading, requests: server.requests, origins };
}

const address = 'http://metrics.invalid';
const side = { scope: 'app', region: 'eu', step: 60 };
const accounts = { configurationAccountName: 'c', metricsAccountName: 'm', storageAccountName: 's' };
const P = {
  prometheus: { prometheus: { address: `${address}/prom/`, query: 'up{a="b&c"}' } },
  range: {
    prometheus: {
      address,
      query: 'up',
      rangeQuery: { start: 'now() - duration("5m")', end: 'now()', step: '1m' },
    },
  },
  web: { web: { url: address, jsonPath: '{$.data}' } },
  v1: { datadog: { query: 'avg:x{*}' } },
  v2: { datadog: { apiVersion: 'v2', queries: { a: 'x', b: 'y' }, formula: 'a/b' } },
  newRelic: { newRelic: { query: 'FROM X' } },
  cloudWatch: {
    cloudWatch: {
      metricDataQueries: [
        { id: 'a', metricStat: { metric: { metricName: 'X' }, period: '60', stat: 'Sum' } },
      ],
    },
  },
  graphite: { graphite: { address, query: 'target=sum(\n  a.b)&from=-5min' } },
  influxdb: { influxdb: { query: 'from()' } },
  wavefront: { wavefront: { address: 'wave.invalid', query: 'ts(x)' } },
  skywalking: { skywalking: { address, query: 'query', interval: '3m' } },
  kayenta: {
    kayenta: {
      address,
      application: 'shop',
      canaryConfigName: 'cfg',
      ...accounts,
      lookback: true,
      threshold: { pass: 90, marginal: 75 },
      scopes: [{ name: 'default', controlScope: side, experimentScope: side }],
    },
  },
};
const prom = (resultType, result) => ({ status: 'success', data: { resultType, result } });
const columns = (...list) => ({ data: { attributes: { columns: list } } });
const nrql = (...results) => ({ data: { actor: { account: { nrql: { results } } } } });
const csv = (type, header, ...rows) =>
  [`#datatype,string,${type}`, '#default,,', header, ...rows, ''].join('\r\n');

test.each([
  [
    'prometheus',
    prom('vector', [{ value: [1, '1e-7'] }, { value: [1, '+Inf'] }]),
    'isInf(result[1])',
    '[0.0000001,+Inf]',
  ],
  ['prometheus', prom('scalar', [1, 'NaN']), 'isNaN(result)', 'NaN'],
  [
    'range',
    prom('matrix', [{ values: [[1, '0.1']] }, { values: [[1, '2']] }]),
    'all(result, {# < 3})',
    '[0.1,2]',
  ],
  ['web', { data: { ok: true, n: 1 } }, 'result.ok && result.n == 1', '{"n":1,"ok":true}'],
  ['web', 'plain', 'result == "plain"', 'plain'],
  [
    'v1',
    {
      series: [
        {
          pointlist: [
            [1, 7],
            [2, 0.5],
            [3, null],
          ],
        },
      ],
    },
    'result == 0.5',
    '0.5',
  ],
  ['v1', { status: 'ok', series: [] }, 'default(result, 0) == 0', '[]'],
  ['v2', columns({ type: 'number', values: [0.5] }), 'result == 0.5', '0.5'],
  [
    'v2',
    columns({ type: 'group', values: [['a'], ['b'], ['c']] }, { type: 'number', values: [1, null, 3] }),
    'max(result) == 3',
    '[1,3]',
  ],
  ['newRelic', nrql({ rate: 0.99 }), 'result.rate > 0.9', '{"rate":0.99}'],
  ['newRelic', nrql({ n: 1 }, { n: 2 }), 'result[1].n == 2', '[{"n":1},{"n":2}]'],
  [
    'cloudWatch',
    { MetricDataResults: [{ Id: 'a', Values: [1, 0.5], Timestamps: [2, 1] }] },
    'all(result[0].Values, {# <= 1})',
    '[[1 0.5]]',
  ],
  [
    'graphite',
    [
      {
        datapoints: [
          [1.5, 1],
          [null, 2],
        ],
      },
    ],
    'result[0] == 1.5',
    '[1.500000]',
  ],
  [
    'influxdb',
    csv('double', ',tag,_value', ',"a,\nb",0.5') + '\r\n' + csv('long', ',tag,_value', ',c,3'),
    'result[1] % 2 == 1',
    '[0.5 3]',
  ],
  [
    'wavefront',
    {
      timeseries: [
        {
          data: [
            [1, 9],
            [2, 0.456],
          ],
        },
      ],
    },
    'result < 1',
    '0.46',
  ],
  ['wavefront', { timeseries: [{ data: [[1, 1]] }, { data: [[1, 2]] }] }, 'result[1] == 2', '[1.00,2.00]'],
  [
    'skywalking',
    { data: { apdex: [{ value: 9950 }] } },
    'all(result.apdex, {asFloat(.value) > 9900})',
    '{"apdex":[{"value":9950}]}',
  ],
])('%s gives conditions the result that they expect: %j', async (name, body, successCondition, value) => {
  expect(await measure(P[name], [{ body }], { metric: { successCondition } })).toMatchObject({
    phase: 'Successful',
    value,
  });
});

test.each([
  ['prometheus', prom('vector', []), 'empty'],
  ['prometheus', prom('string', [1, 'a']), '"string" is not supported'],
  ['prometheus', { status: 'error', error: 'too many samples' }, 'too many samples'],
  ['prometheus', '<html>', 'not JSON'],
  ['web', {}, 'JSONPath'],
  ['web', '<html>', 'empty'],
  ['v1', { status: 'error', error: 'bad query', series: [] }, 'bad query'],
  ['v1', { series: [{ pointlist: [[1, null]] }] }, 'empty'],
  ['v2', { ...columns(), errors: 'bad formula' }, 'bad formula'],
  ['v2', columns({ type: 'number', values: [null] }), 'empty'],
  ['newRelic', nrql(), 'no results'],
  ['newRelic', { ...nrql({ n: 1 }), errors: [{ message: 'NRQL timeout' }] }, 'NRQL timeout'],
  ['cloudWatch', { MetricDataResults: [{ Id: 'a', Values: [] }] }, 'empty'],
  ['cloudWatch', { MetricDataResults: [{ Id: 'a', Values: [1], StatusCode: 'PartialData' }] }, 'PartialData'],
  ['cloudWatch', { MetricDataResults: [], NextToken: 'again' }, 'more than 20 pages'],
  ['graphite', [], 'no values'],
  ['influxdb', '\r\n', 'no results'],
  [
    'influxdb',
    csv('double', ',tag,_value', ',a,1') + csv('string', ',error,reference', ',out of memory,'),
    'out of memory',
  ],
  ['wavefront', { timeseries: [{ data: [] }] }, 'No TimeSeries'],
  ['wavefront', { errorType: 'QuerySyntaxError', errorMessage: 'bad' }, 'QuerySyntaxError'],
  ['skywalking', { data: null }, 'no results'],
  ['kayenta', [], 'canary config "cfg" not found'],
])('%s does not pass on %j', async (name, body, cause) => {
  const { phase, message } = await measure(P[name], [{ body }]);
  expect(['Error', 'Inconclusive']).toContain(phase);
  expect(message).toContain(cause);
});

test.each(Object.keys(P))('%s reports throttling as an error', async name => {
  expect(await measure(P[name], [{ status: 429 }])).toMatchObject({
    phase: 'Error',
    message: expect.stringContaining('429'),
  });
});

const containing = expect.stringContaining;
test.each([
  [
    'prometheus',
    address,
    { method: 'POST', path: '/prom/api/v1/query', body: containing('query=up%7Ba%3D%22b%26c%22%7D') },
  ],
  [
    'range',
    address,
    { path: '/api/v1/query_range', body: expect.stringMatching(/start=[\d.]+&end=[\d.]+&step=60$/) },
  ],
  [
    'v1',
    'https://api.datadoghq.com',
    {
      path: '/api/v1/query',
      query: { query: 'avg:x{*}' },
      headers: { 'dd-api-key': 'dd-api', 'dd-application-key': 'dd-app' },
    },
  ],
  [
    'v2',
    'https://api.datadoghq.com',
    {
      path: '/api/v2/query/scalar',
      body: containing('"query":"y","aggregator":"last"}],"formulas":[{"formula":"a/b"}]'),
    },
  ],
  [
    'newRelic',
    'https://api.eu.newrelic.com',
    { headers: { 'api-key': 'nr-key' }, body: containing('{"accountId":42,"query":"FROM X","timeout":5}') },
  ],
  [
    'cloudWatch',
    'https://monitoring.eu-west-1.amazonaws.com',
    {
      headers: { authorization: containing('/eu-west-1/monitoring/aws4_request') },
      body: containing('"Period":60,"Stat":"Sum"'),
    },
  ],
  ['graphite', address, { path: '/render', query: { target: 'sum(a.b)', from: '-5min', format: 'json' } }],
  [
    'influxdb',
    'http://influx.invalid',
    { path: '/api/v2/query', query: { org: 'my org' }, headers: { authorization: 'Token influx-token' } },
  ],
  [
    'wavefront',
    'https://wave.invalid',
    {
      path: '/api/v2/chart/api',
      query: { q: 'ts(x)', g: 's' },
      headers: { authorization: 'Bearer wave-token' },
    },
  ],
  [
    'skywalking',
    address,
    { path: '/graphql', body: expect.stringMatching(/"end":"\d{4}-\d\d-\d\d \d{4}","step":"MINUTE"/) },
  ],
])('%s asks %s as its API describes', async (name, origin, request) => {
  expect(await measure(P[name], [{}])).toMatchObject({ origins: [origin], requests: [request] });
});

test.each([
  [
    'skywalking',
    { data: { errors: { values: { values: [] } } } },
    'any(result.errors.values.values, {.value > 5})',
  ],
  ['skywalking', { data: { errors: null } }, 'result.errors == 1'],
  ['newRelic', nrql({ n: null }, { n: null }), 'any(result, {.n == 1})'],
  ['newRelic', nrql({ percentile: { 95: null } }), 'result.percentile["95"] == 1'],
])(
  '%s: a reply with a shape but no data passes no failureCondition',
  async (name, body, failureCondition) => {
    expect(await measure(P[name], [{ body }], { metric: { failureCondition } })).toMatchObject({
      phase: 'Inconclusive',
      message: expect.stringContaining('the result is empty'),
    });
  },
);

test('CloudWatch joins the pages of a series', async () => {
  const first = {
    MetricDataResults: [{ Id: 'a', Values: [1], StatusCode: 'PartialData' }],
    NextToken: 'next',
  };
  const { value, requests } = await measure(P.cloudWatch, [
    { body: first },
    { body: { MetricDataResults: [{ Id: 'a', Values: [2], StatusCode: 'Complete' }] } },
  ]);
  expect([value, JSON.parse(requests[1].body).NextToken]).toEqual(['[[1 2]]', 'next']);
});

test('Kayenta starts an execution, and judges its score when it is complete', async () => {
  const started = await measure(P.kayenta, [
    { body: [{ id: '7', name: 'cfg' }] },
    { body: { canaryExecutionId: 'e1' } },
  ]);
  expect(started).toMatchObject({
    phase: 'Running',
    requests: [
      {},
      {
        path: '/canary/7',
        query: accounts,
        body: containing('"location":"eu","step":60,"start":"1970-01-01T00:00:00Z"'),
      },
    ],
  });
  const poll = async body => (await measure(P.kayenta, [{ body }], { resume: started.metadata })).phase;
  const scored = score => ({ complete: true, result: { judgeResult: { score: { score } } } });
  const replies = [
    { complete: false },
    scored(90),
    scored(89.9),
    scored(74),
    { complete: true, status: 'terminal' },
  ];
  expect(await Promise.all(replies.map(poll))).toEqual([
    'Running',
    'Successful',
    'Inconclusive',
    'Failed',
    'Error',
  ]);
});

describe('credentials', () => {
  const fromSecret = name => ({ args: [{ name: 't', valueFrom: { secretKeyRef: { name, key: 'token' } } }] });
  const signingIn = (authentication, at = address) => ({
    prometheus: { address: at, query: '{{args.t}}', authentication },
  });

  test('an argument cannot take its Secret from the controller’s namespace', async () => {
    expect(await measure(P.web, [{}], fromSecret('datadog'))).toMatchObject({
      unresolved: true,
      message: 'secrets "datadog" not found',
      requests: [],
    });
  });

  test('an argument stays one value', async () => {
    const value = '", "url": "x"\n{{args.t}}';
    const provider = { web: { url: address, method: 'POST', jsonBody: { a: '{{args.t}}' } } };
    const { requests } = await measure(provider, [{}], { args: [{ name: 't', value }] });
    expect(JSON.parse(requests[0].body)).toEqual({ a: value });
  });

  test('a secret that a server repeats is hidden in every spelling', async () => {
    const body = `a&b "c" a%26b+%22c%22 a%26b%20%22c%22 a\\u0026b \\"c\\" ${btoa('me:a&b "c"')}`;
    const provider = signingIn({ basicAuth: { username: 'me', password: '{{args.t}}' } });
    expect(await measure(provider, [{ status: 400, body }], fromSecret('team'))).toMatchObject({
      message: 'received non 2xx response code: 400: ***** ***** ***** ***** *****',
      metricMetadata: { ResolvedPrometheusQuery: '*****' },
    });
  });

  test('OAuth2 tries the header, then the form, and sends the token', async () => {
    const oauth2 = { tokenUrl: address, clientId: 'id', clientSecret: 'shh', scopes: ['a', 'b'] };
    const { requests } = await measure(
      signingIn({ oauth2 }),
      [{ status: 401 }, { body: { access_token: 'tok' } }, {}],
      fromSecret('team'),
    );
    expect(requests).toMatchObject([
      { headers: { authorization: `Basic ${btoa('id:shh')}` } },
      { body: 'grant_type=client_credentials&scope=a+b&client_id=id&client_secret=shh' },
      { headers: { authorization: 'Bearer tok' } },
    ]);
  });

  test.each([
    ['https://aps-workspaces.us-east-2.amazonaws.com/workspaces/ws-1', true],
    ['https://aps-workspaces.us-east-2.amazonaws.com.invalid', false],
    ['https://aps-workspaces.s3-us-west-2.amazonaws.com', false],
  ])('the AWS identity signs for %s: %s', async (at, isSigned) => {
    const { requests } = await measure(
      signingIn({ sigv4: { region: 'us-east-2' } }, at),
      [{}],
      fromSecret('team'),
    );
    expect('authorization' in requests[0].headers).toBe(isSigned);
  });

  test('Datadog’s keys go to the address beside them, and Wavefront’s token to its own host', async () => {
    const env = { DD_ADDRESS: 'https://env.invalid', DD_API_KEY: 'env-api', DD_APP_KEY: 'env-app' };
    const sent = (origin, key) => ({ origins: [origin], requests: [{ headers: { 'dd-api-key': key } }] });
    const team = namespaced =>
      measure({ datadog: { query: 'q', secretRef: { name: 'team', namespaced } } }, [{}], { env });
    expect(await measure(P.v1, [{}], { env })).toMatchObject(sent('https://env.invalid', 'env-api'));
    expect(await team(true)).toMatchObject(sent('https://team.invalid', 'team-api'));
    expect(await team(false)).toMatchObject({ phase: 'Error', requests: [] });
    expect(await measure({ wavefront: { address: 'other.invalid' } }, [{}])).toMatchObject({
      phase: 'Error',
      requests: [],
    });
  });
});

test('a long value is judged whole and stored short', async () => {
  const { phase, value } = await measure({ web: { url: address } }, [{ body: 'x'.repeat(20_000) }], {
    metric: { successCondition: 'len(result) == 20000' },
  });
  expect([phase, value.length]).toEqual(['Successful', 8193]);
});
