import { address, measure, P } from './measure.js';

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

/** All that a reading holds, once the server has answered with the request that it got, decoded and not. */
async function echoed(provider, more = {}, status = 200) {
  const [{ url, query, headers, body }] = (await measure(provider, [{}], more)).requests;
  const echo = { url, query, headers, body, form: [...new URLSearchParams(body)] };
  const { value, message, metadata, metricMetadata } = await measure(
    provider,
    [{ status, body: echo }],
    more,
  );
  return JSON.stringify({ value, message, metadata, metricMetadata });
}

test.each([
  ['a parameter', { web: { url: `${address}/?v={{args.t}}` } }, 200],
  ['a path', { web: { url: `${address}/v/{{args.t}}/x` } }, 200],
  ['a JSON body', { web: { url: address, method: 'POST', body: '{"v":"{{args.t}}"}' } }, 200],
  ['a PromQL string', { prometheus: { address, query: 'up{v="{{args.t}}"}' } }, 500],
  ['a Graphite target', { graphite: { address, query: 'target=f("{{args.t}}")' } }, 500],
  ['a Flux string', { influxdb: { query: 'f(v: "{{args.t}}")' } }, 500],
])('a Secret that is escaped for %s is hidden in its escaped form', async (_, provider, status) => {
  const reading = await echoed(provider, fromSecret('team'), status);
  expect(reading).toContain('*****');
  expect(reading).not.toMatch(/a(&|%26|%2526|\\+u0026)b/);
});

const TOKEN = 'Zk3v9QpX7mLw2RtY8nBc';

test.each([
  ['the password of an address', { url: 'http://me:hunter2@metrics.invalid' }, 'hunter2'],
  ['a token in place of a user', { url: 'http://hunter2@metrics.invalid' }, 'hunter2'],
  ['a parameter that is named like one', { url: `${address}/?api_key=hunter2` }, 'hunter2'],
  ['a token in a path', { url: `${address}/hook/${TOKEN}` }, TOKEN],
  ['a bearer token', { headers: [{ key: 'Authorization', value: 'Bearer hunter2' }] }, 'hunter2'],
  [
    'a Basic header',
    { headers: [{ key: 'Authorization', value: `Basic ${btoa('me:hunter2')}` }] },
    'hunter2',
  ],
  ['a header of any name', { headers: [{ key: 'X-Gate', value: TOKEN }] }, TOKEN],
  ['basicAuth', { authentication: { basicAuth: { username: 'me', password: 'hunter2' } } }, 'hunter2'],
  ['a form without its content type', { method: 'POST', body: 'user=me&password=hunter2' }, 'hunter2'],
  ['a field of the body', { method: 'POST', jsonBody: { login: { password: 'hunter2' } } }, 'hunter2'],
])('a credential in a manifest is hidden when the server repeats it: %s', async (_, settings, secret) => {
  const provider = { web: { url: address, ...settings } };
  expect((await measure(provider, [{ body: `got ${secret}` }])).value).toBe('got *****');
});

test.each([
  ['a condition', 'api-key', {}, { successCondition: 'result.a == {{args.t}}' }, /team/],
  ['a jsonPath', 'token', { jsonPath: '{$.{{args.t}}}' }, {}, /a&b/],
])('an error in %s shows no word of the Secret that went into it', async (_, key, settings, metric, word) => {
  const args = [{ name: 't', valueFrom: { secretKeyRef: { name: 'team', key } } }];
  const { message } = await measure({ web: { url: address, ...settings } }, [{ body: { a: 1 } }], {
    args,
    metric,
  });
  expect(message).toContain('*****');
  expect(message).not.toMatch(word);
});

test('a query and an ordinary header are not taken for credentials', async () => {
  const query = 'up{revision="0123456789abcdef0123"}';
  const headers = [{ key: 'X-Scope-OrgID', value: 'revision' }];
  const { metricMetadata } = await measure({ prometheus: { address, query, headers } }, [{}]);
  expect(metricMetadata).toEqual({ ResolvedPrometheusQuery: query });
});

test.each(['asFloat(result) < 1', 'date(result) < now()', 'duration(result) < duration("1s")'])(
  'the error of %s shows no part of a long secret',
  async successCondition => {
    const args = [{ name: 't', valueFrom: { secretKeyRef: { name: 'team', key: 'long' } } }];
    const replies = [{ body: `${'x'.repeat(60)}y` }];
    const { phase, message } = await measure({ web: { url: address } }, replies, {
      args,
      metric: { successCondition },
    });
    expect([phase, message.includes('xxx')]).toEqual(['Error', false]);
  },
);
