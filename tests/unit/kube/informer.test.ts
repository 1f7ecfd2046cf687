import { KubeClient } from '../../../src/kube/client.js';
import { Informer } from '../../../src/kube/informer.js';
import { widget, widgets } from '../engine/widgets.js';
import { afterTest, startServer, until } from './server.js';

/** An informer whose watch has just been broken, after which `answer` takes every request. */
async function brokenInformer(answer, patienceMs?) {
  const state = { answer: undefined, watch: undefined };
  const wentBack = jest.fn();
  const { kubeConfig } = await startServer(({ query }, response) => {
    if (state.answer) return state.answer();
    if (query.watch) return (state.watch = response).flushHeaders();
    return [200, { items: [widget('a', 1)], metadata: { resourceVersion: '1' } }];
  });
  const client = new KubeClient(kubeConfig);
  const informer = new Informer(client, widgets, {}, { changed() {}, wentBack }, patienceMs);
  afterTest(() => (informer.stop(), client.close()));
  informer.start();
  await until(() => informer.heardAt);
  state.answer = answer;
  state.watch.end(`${JSON.stringify({ type: 'ERROR', object: { code: 410, message: 'too old' } })}\n`);
  await until(() => informer.availability !== 'ready');
  return { informer, wentBack, mend: () => (state.answer = undefined) };
}

test('a kind whose watch has broken is loading until its next list', async () => {
  const { informer, mend } = await brokenInformer(() => [500]);
  expect([informer.availability, informer.lastKnown]).toEqual(['loading', 'ready']);
  mend();
  await until(() => informer.availability === 'ready');
});

test.each([
  ['keep failing', () => [500, { message: 'down' }], 'widgets cannot be listed: down', true],
  ['hang', () => undefined, 'widgets cannot be listed: no reply for 1 s', true],
  ['are forbidden', () => [403, { message: 'forbidden' }], 'forbidden', true],
  ['find no CRD', () => [404], expect.stringContaining('Widget'), undefined],
])(
  'a kind whose lists %s becomes unavailable, and keeps what it saw',
  async (_, answer, unavailable, isOutage) => {
    const { informer } = await brokenInformer(answer, 1000);
    await until(() => informer.availability !== 'loading');
    expect(informer.availability).toEqual({ unavailable, isOutage });
    expect(informer.store.all()).toHaveLength(1);
  },
);

test.each([
  ['lacks an object is a sign of a restore', [], 1],
  ['has every object is no sign of a restore', [widget('a', 1)], 0],
])('after a broken watch, a newer list that %s', async (_, items, signs) => {
  let reply = [500];
  const { informer, wentBack } = await brokenInformer(() => reply);
  reply = [200, { items, metadata: { resourceVersion: '9' } }];
  await until(() => informer.store.isContradicted('8'));
  expect(wentBack).toHaveBeenCalledTimes(signs);
});
