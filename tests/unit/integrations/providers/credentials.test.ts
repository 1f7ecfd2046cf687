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
