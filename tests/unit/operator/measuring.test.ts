import * as E from 'fp-ts/lib/Either.js';
import { setImmediate as nextRound } from 'node:timers/promises';
import { ALWAYS_OPEN } from '../../../src/kube/gate.js';
import { measurer } from '../../../src/operator/controller/measuring.js';
import { Turns } from '../../../src/operator/controller/turns.js';

/** A measurer with the default limits. A request hangs if it holds "hang", until it is answered or given up. */
function start() {
  const hung = [];
  const reply = E.right({
    status: 200,
    headers: {},
    body: '{"data":{"resultType":"scalar","result":[0,"1"]}}',
  });
  const http = ({ url, body = '', namespace, signal }) =>
    new Promise(resolve => {
      if (!`${url}${body}`.includes('hang')) return resolve(reply);
      hung.push({ namespace, answer: () => resolve(reply) });
      signal.addEventListener('abort', () => resolve(E.left('cancelled')));
    });
  const env = { ARGO_ROLLOUTS_PROMETHEUS_ADDRESS: 'http://prometheus.invalid' };
  const call = measurer(
    { http, env, ownNamespace: 'home', perBackEnd: 30 },
    undefined,
    ALWAYS_OPEN,
    new Turns(() => 0),
  );
  const measure = (namespace, provider, { args = [], signal = new AbortController().signal } = {}) =>
    call(
      { verb: 'measure', id: '', namespace, metric: { name: 'm', provider }, args, runStartedAt: 0 },
      signal,
    );
  const inFlight = async namespace => {
    for (let round = 0; round < 50; round++) await nextRound();
    return hung.filter(request => request.namespace === namespace).length;
  };
  return { measure, hung, inFlight };
}

const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const web = url => ({ web: { url } });

test.each([
  ['paths of one host', 30, index => [web(`http://a.invalid/hang/${index}`)]],
  [
    'paths that an argument gives',
    30,
    index => [web('{{args.url}}'), { args: [{ name: 'url', value: `http://A.invalid:80/hang/${index}` }] }],
  ],
  ['hosts', 90, index => [web(`http://${index}.invalid/hang`)]],
  [
    'queries to a shared Prometheus',
    30,
    index => [
      {
        prometheus: { query: 'hang', address: index % 2 ? `http://prometheus.invalid/${index}` : undefined },
      },
    ],
  ],
])(
  "1,000 hung %s take %i slots, and another namespace's measurements are taken",
  async (_, slots, metric) => {
    const { measure, inFlight } = start();
    times(1000, index => measure('noisy', ...metric(index)));
    expect(await inFlight('noisy')).toBe(slots);

    const quiet = [web('http://a.invalid'), web('http://1.invalid'), { prometheus: { query: 'up' } }];
    const results = await Promise.all(times(99, index => measure('quiet', quiet[index % 3])));
    expect(results.map(({ phase }) => phase)).toEqual(Array(99).fill('Successful'));
  },
);

test('hung namespaces that fill every slot still leave another its measurement', async () => {
  const { measure, inFlight, hung } = start();
  times(2000, index => measure(`noisy ${index % 10}`, web(`http://${index}.invalid/hang`)));
  await inFlight('');
  expect(hung.length).toBeGreaterThanOrEqual(300);
  expect(await measure('quiet', web('http://1.invalid'))).toMatchObject({ phase: 'Successful' });
});

test('two namespaces that both keep one back end busy end up with half of its slots each', async () => {
  const { measure, inFlight, hung } = start();
  for (const namespace of ['first', 'second'])
    times(100, () => measure(namespace, web('http://a.invalid/hang')));
  expect([await inFlight('first'), await inFlight('second')]).toEqual([30, 15]);
  for (const { answer } of hung.splice(0)) answer();
  expect([await inFlight('first'), await inFlight('second')]).toEqual([15, 15]);
});

test('a measurement that is given up while it waits for a slot is never sent', async () => {
  const { measure, inFlight, hung } = start();
  times(30, () => measure('shop', web('http://a.invalid/hang')));
  const request = new AbortController();
  const waiting = measure('shop', web('http://a.invalid/hang'), { signal: request.signal });
  await inFlight('shop');
  request.abort();
  expect(await waiting).toBeUndefined();
  for (const { answer } of hung.splice(0)) answer();
  expect(await inFlight('shop')).toBe(0);
});
