import * as E from 'fp-ts/lib/Either.js';
import { KubeClient } from '../../../src/kube/client.js';
import { execute } from '../../../src/kube/executor.js';
import { widgetAt, widgets } from '../engine/widgets.js';
import { afterTest, startServer } from './server.js';

const target = widgetAt('a');
const path = '/apis/example.com/v1/namespaces/shop/widgets';
const preconditions = { uid: 'u' };

async function executeOn(answer, request) {
  const { kubeConfig, requests } = await startServer(answer);
  const client = new KubeClient(kubeConfig);
  afterTest(() => client.close());
  return { outcome: await execute(client, request), requests };
}

test.each([
  ['get', true, { method: 'GET', path: `${path}/a` }],
  ['delete', true, { method: 'DELETE', body: { preconditions, propagationPolicy: 'Background' } }],
  ['evict', true, { path: `${path}/a/eviction`, body: { deleteOptions: { preconditions } } }],
  ['create', false, { method: 'POST', path, query: { fieldManager: 'm', fieldValidation: 'Strict' } }],
  ['patch', false, { path: `${path}/a/status`, headers: { 'content-type': 'application/json-patch+json' } }],
])('%s is one request, and a 404 counting as success is %s', async (verb, ok, sent) => {
  const request = { verb, target, uid: 'u', manager: 'm', body: {}, operations: [], subresource: 'status' };
  expect(await executeOn(() => [404], request)).toMatchObject({
    outcome: ok ? E.right([]) : { left: { code: 404 } },
    requests: [sent],
  });
});

test('a list gathers every page', async () => {
  const page = (request, response, count) => [
    200,
    { items: [count], metadata: { resourceVersion: '1', continue: count < 3 ? 'more' : '' } },
  ];
  const { outcome } = await executeOn(page, { verb: 'list', resource: widgets.resource, namespace: 'shop' });
  expect(outcome).toEqual(E.right([1, 2, 3]));
});
