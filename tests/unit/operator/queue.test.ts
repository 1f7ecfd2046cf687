import { KeyedQueue } from '../../../src/operator/controller/queue.js';

beforeEach(() => jest.useFakeTimers({ now: 0 }));
afterEach(() => jest.useRealTimers());

const elapse = ms => jest.advanceTimersByTimeAsync(ms);
const slowly = () => new Promise(resolve => setTimeout(resolve, 100, { next: 'rest' }));

function queueOf(work, concurrency = 1) {
  const passes = [];
  const queue = new KeyedQueue(async (key, turn) => {
    passes.push({ key, at: Date.now() });
    return work(turn, passes.length);
  }, concurrency);
  return { queue, passes, keys: () => passes.map(({ key }) => key.replace('shop/', '')) };
}

test('a key woken during its pass gets one more pass afterwards, never two at once', async () => {
  const { queue, keys } = queueOf(slowly, 4);
  for (let wakes = 0; wakes < 3; wakes++) {
    queue.wake('shop/a');
    await elapse(10);
  }
  expect(keys()).toEqual(['a']);
  await elapse(1000);
  expect(keys()).toEqual(['a', 'a']);
});

test('a change that the pass went on to observe costs no further pass', async () => {
  const { queue, keys } = queueOf(turn => {
    queue.wake('shop/a');
    turn.observing();
    return { next: 'rest' };
  });
  queue.wake('shop/a');
  await elapse(1000);
  expect([keys(), jest.getTimerCount()]).toEqual([['a'], 0]);
});

test('an urgent key waits neither for its turn nor for a free place', async () => {
  const { queue, keys } = queueOf(slowly);
  for (const key of 'abc') queue.wake(`shop/${key}`);
  await elapse(10);
  queue.wake('shop/c', true);
  await elapse(10);
  expect(keys()).toEqual(['a', 'c']);
});

test('a wake time beyond the reach of one timer is kept', async () => {
  const wakeAt = 2 ** 31 + 5000;
  const { queue, passes } = queueOf(() => ({
    next: 'rest',
    wakeAt: Date.now() < wakeAt ? wakeAt : undefined,
  }));
  queue.wake('shop/a');
  await elapse(wakeAt + 100);
  expect(passes).toHaveLength(3);
  expect(passes[2].at).toBeGreaterThanOrEqual(wakeAt);
});

test.each([
  ['failed', 30_000],
  ['refused', 300_000],
])('a %s pass backs off up to %d ms, yet a change wakes it at once', async (next, max) => {
  const { queue, passes } = queueOf(() => ({ next }));
  queue.wake('shop/a');
  await elapse(10 * max);
  const gap = passes.at(-1).at - passes.at(-2).at;
  expect(gap).toBeGreaterThanOrEqual(max / 2 - 1);
  expect(gap).toBeLessThanOrEqual(max + 1);
  const before = passes.length;
  queue.wake('shop/a');
  await elapse(1);
  expect(passes).toHaveLength(before + 1);
});

test.each([{ next: 'again' }, { next: 'rest', wakeAt: -1 }, { next: 'refused', wakeAt: -1 }])(
  'a key that always returns %j does not spin',
  async result => {
    const { queue, passes } = queueOf(() => result);
    queue.wake('shop/a', true);
    await elapse(10_000);
    expect(passes.length).toBeGreaterThan(5);
    expect(passes.length).toBeLessThan(50);
  },
);

test('stopping finishes the pass in hand and starts no other', async () => {
  const { queue, keys } = queueOf(slowly);
  for (const key of 'ab') queue.wake(`shop/${key}`);
  await elapse(10);
  const stopped = jest.fn();
  void queue.stop().then(stopped);
  await elapse(10);
  expect(stopped).not.toHaveBeenCalled();
  await elapse(1000);
  expect([stopped.mock.calls.length, keys()]).toEqual([1, ['a']]);
});

describe('while the passes of one namespace hang', () => {
  const hang = () => new Promise(() => undefined);

  async function besideHung(isUrgent, namespaces = ['noisy']) {
    const started = [];
    const queue = new KeyedQueue(async key => {
      started.push(key);
      return key.startsWith('shop/') ? { next: 'rest' } : hang();
    }, 16);
    for (const namespace of namespaces) {
      for (let index = 0; index < 48; index++) queue.wake(`${namespace}/${index}`, isUrgent);
    }
    await elapse(10);
    return { queue, started };
  }

  test.each([
    ['routine', false],
    ['urgent', true],
  ])("in every %s place, another namespace's key of that kind runs", async (_, isUrgent) => {
    const { queue, started } = await besideHung(isUrgent);
    expect(started).toHaveLength(16);
    queue.wake('shop/web', isUrgent);
    await elapse(10);
    expect(started.slice(16)).toEqual(['shop/web']);
  });

  test('with those of a hundred others, routine passes are bounded, and an urgent key still runs', async () => {
    const teams = Array.from({ length: 100 }, (_, index) => `team-${index}`);
    const { queue, started } = await besideHung(false, teams);
    expect(started).toHaveLength(48);
    queue.wake('shop/web', true);
    await elapse(10);
    expect(started.at(-1)).toBe('shop/web');
  });
});

test('namespaces take turns, however many keys one of them has waiting', async () => {
  const { queue, keys } = queueOf(() => ({ next: 'rest' }), 16);
  for (const key of ['noisy/1', 'noisy/2', 'noisy/3', 'shop/a']) queue.wake(key);
  await elapse(10);
  expect(keys()).toEqual(['noisy/1', 'a', 'noisy/2', 'noisy/3']);
});

test('a key that is waiting its turn when its deadline comes gets an urgent place', async () => {
  const { queue, passes } = queueOf((turn, count) =>
    count === 2 ? new Promise(() => undefined) : { next: 'rest', urgentAt: count === 1 ? 500 : undefined },
  );
  for (const key of ['shop/a', 'shop/hung', 'shop/a']) {
    queue.wake(key);
    await elapse(10);
  }
  expect(passes).toHaveLength(2);
  await elapse(500);
  expect(passes[2].key).toBe('shop/a');
});

test('a pass that yields goes behind the other keys, and is no longer urgent', async () => {
  const urgencies = [];
  const { queue, keys } = queueOf((turn, count) => {
    urgencies.push(turn.isUrgent());
    return { next: count === 1 ? 'yielded' : 'rest' };
  });
  queue.wake('shop/a', true);
  queue.wake('shop/b');
  await elapse(10);
  expect(keys()).toEqual(['a', 'b', 'a']);
  expect(urgencies).toEqual([true, false, false]);
});

test('a key that yields a hundred times is not slowed as one that spins', async () => {
  const { queue, passes } = queueOf((_, count) => ({ next: count < 100 ? 'yielded' : 'rest' }));
  queue.wake('shop/a');
  await elapse(500);
  expect(passes).toHaveLength(100);
});

test('passes that plan for long let a timer in between them, as the renewal of the Lease is one', async () => {
  const order = [];
  const queue = new KeyedQueue(async key => {
    order.push(key);
    now.mockReturnValue(order.length * 1000);
    if (order.length === 1) setImmediate(() => order.push('renewal'));
    return { next: 'rest' };
  }, 16);
  const now = jest.spyOn(performance, 'now').mockReturnValue(0);
  for (const key of 'ab') queue.wake(`shop/${key}`);
  await elapse(10);
  expect(order).toEqual(['shop/a', 'renewal', 'shop/b']);
});
