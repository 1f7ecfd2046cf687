import * as E from 'fp-ts/lib/Either.js';
import {
  MAX_AGE_MS,
  MAX_DELIVERIES,
  MAX_PER_DESTINATION,
  Outbox,
} from '../../../src/operator/notifications/outbox.js';

const OK = E.right(undefined);
const DOWN = E.left({ message: 'down', transient: true });
const REFUSED = E.left({ message: 'no', transient: false });
const pass = ms => jest.advanceTimersByTimeAsync(ms);

let outbox, attempts, outcomes;
beforeEach(() => {
  jest.useFakeTimers();
  [outbox, attempts, outcomes] = [new Outbox(), [], []];
});
afterEach(() => jest.useRealTimers());

const post = (name, reply, delivery = {}) =>
  outbox.add({
    service: 'slack',
    recipient: 'team',
    namespace: 'shop',
    subject: 'web',
    order: 1,
    lasts: () => false,
    attempt: async () => attempts.push(name) && reply(),
    done: outcome => outcomes.push(`${name} ${outcome}`),
    ...delivery,
  });

test('after a long outage, a state is still sent and a passing event is not', async () => {
  let reply = DOWN;
  post('scaled', () => reply);
  post('completed', () => reply, { lasts: () => true });
  await pass(2 * MAX_AGE_MS);
  expect(attempts.length).toBeLessThan(30);
  reply = OK;
  await pass(60_000);
  expect([outcomes, outbox.size]).toEqual([['scaled dropped', 'completed sent'], 0]);
});

test('messages that come a moment apart are sent in their own order', async () => {
  post('paused', () => OK, { order: 1.5 });
  await pass(20);
  post('step', () => OK);
  await pass(200);
  expect(attempts).toEqual(['step', 'paused']);
});

test('Retry-After is kept to, even when the configuration changes', async () => {
  post('first', () => (attempts.length > 1 ? OK : E.left({ ...DOWN.left, retryAfterMs: 20_000 })));
  post('second', () => OK);
  await pass(1000);
  outbox.retryNow();
  await pass(18_000);
  expect(attempts).toEqual(['first']);
  await pass(2000);
  expect(outcomes).toEqual(['first sent', 'second sent']);
});

test('a refused state steps aside, and is tried again once the configuration changes', async () => {
  let reply = REFUSED;
  post('state', () => reply, { lasts: () => true });
  post('event', () => reply);
  post('next', () => OK);
  await pass(10_000);
  expect(attempts).toEqual(['state', 'event', 'next']);
  reply = OK;
  outbox.retryNow();
  await pass(10);
  expect(outcomes).toEqual(['event refused', 'next sent', 'state sent']);
});

test("a message that always fails holds up only its own Rollout's", async () => {
  post('poison', () => DOWN, { lasts: () => true });
  post('behind', () => OK);
  post('other', () => OK, { subject: 'api' });
  await pass(5000);
  expect(outcomes).toEqual(['other sent']);
});

test('a service that hangs leaves senders for the others', async () => {
  for (let index = 0; index < 50; index++)
    post('hangs', () => new Promise(() => undefined), { recipient: String(index) });
  post('mail', () => OK, { service: 'email' });
  await pass(200);
  expect(outcomes).toEqual(['mail sent']);
});

test('a full queue drops its oldest passing events, never a state', () => {
  post('state', () => DOWN, { lasts: () => true });
  for (let index = 0; index <= MAX_PER_DESTINATION; index++) post(`event ${index}`, () => DOWN);
  expect([outcomes, outbox.size]).toEqual([['event 0 dropped', 'event 1 dropped'], MAX_PER_DESTINATION]);
});

test("other destinations' backlog does not cost a healthy one its message", () => {
  for (let index = 0; index < MAX_DELIVERIES; index++)
    post('stuck', () => DOWN, { recipient: `${index % 20}` });
  post('fresh', () => OK);
  expect([outcomes, outbox.size]).toEqual([['stuck dropped'], MAX_DELIVERIES]);
});

test('stopping waits for a service that answers, and not for one that hangs', async () => {
  post('slow', () => new Promise(resolve => setTimeout(resolve, 1000, OK)));
  post('hung', () => new Promise(() => undefined), { recipient: 'other' });
  await pass(200);
  void outbox.stop().then(() => outcomes.push('stopped'));
  await pass(2000);
  expect(outcomes).toEqual(['slow sent', 'stopped']);
});

const HANGS = () => new Promise(() => undefined);

test.each([
  ['the same recipient', () => ({})],
  ['many recipients of the same service', index => ({ recipient: `${index}` })],
  ['many services', index => ({ service: `own ${index}` })],
])("one namespace's hung messages to %s hold up no other namespace's", async (_, where) => {
  for (let index = 0; index < 100; index++) post('hangs', HANGS, { namespace: 'noisy', ...where(index) });
  post('quiet', () => OK);
  await pass(1200);
  expect(outcomes).toEqual(['quiet sent']);
  expect(attempts.length).toBeLessThanOrEqual(16 + 1);
});

test("one namespace's failures do not make another back off from the same recipient", async () => {
  post('fails', () => DOWN, { namespace: 'noisy', lasts: () => true });
  await pass(10 * 60_000);
  post('quiet', () => OK);
  await pass(200);
  expect(outcomes).toEqual(['quiet sent']);
});

test('namespaces that share a recipient send to it one at a time, and all keep to its Retry-After', async () => {
  const throttled = E.left({ ...DOWN.left, retryAfterMs: 20_000 });
  post('first', () => new Promise(resolve => setTimeout(resolve, 500, throttled)), { namespace: 'other' });
  post('second', () => OK);
  await pass(19_000);
  expect(attempts).toEqual(['first']);
  await pass(5000);
  expect(outcomes).toEqual(['second sent']);
});

test('a full queue costs the namespace with the most messages, however it spreads them', () => {
  for (let index = 0; index < 10; index++) post('quiet', () => OK);
  for (let index = 0; index < MAX_DELIVERIES; index++)
    post('noisy', () => DOWN, { namespace: 'noisy', recipient: `${index}` });
  expect(outcomes).toEqual(Array(10).fill('noisy dropped'));
});
