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
  return { queue, passes, keys: () => passes.map(({ key }) => key) };
}

test('a key woken during its pass gets one more pass afterwards, never two at once', async () => {
  const { queue, keys } = queueOf(slowly, 4);
  for (let wakes = 0; wakes < 3; wakes++) {
    queue.wake('a');
    await elapse(10);
  }
  expect(keys()).toEqual(['a']);
  await elapse(1000);
  expect(keys()).toEqual(['a', 'a']);
});

test('a change that the pass went on to observe costs no further pass', async () => {
  const { queue, keys } = queueOf(turn => {
    queue.wake('a');
    turn.observing();
    return { next: 'rest' };
  });
  queue.wake('a');
  await elapse(1000);
  expect([keys(), jest.getTimerCount()]).toEqual([['a'], 0]);
});

test('an urgent key waits neither for its turn nor for a free place', async () => {
  const { queue, keys } = queueOf(slowly);
  for (const key of 'abc') queue.wake(key);
  await elapse(10);
  queue.wake('c', true);
  await elapse(10);
  expect(keys()).toEqual(['a', 'c']);
});

test('a wake time beyond the reach of one timer is kept', async () => {
  const wakeAt = 2 ** 31 + 5000;
  const { queue, passes } = queueOf(() => ({
    next: 'rest',
    wakeAt: Date.now() < wakeAt ? wakeAt : undefined,
  }));
  queue.wake('a');
  await elapse(wakeAt + 100);
  expect(passes).toHaveLength(3);
  expect(passes[2].at).toBeGreaterThanOrEqual(wakeAt);
});

test.each([
  ['failed', 30_000],
  ['refused', 300_000],
])('a %s pass backs off up to %d ms, yet a change wakes it at once', async (next, max) => {
  const { queue, passes } = queueOf(() => ({ next }));
  queue.wake('a');
  await elapse(10 * max);
  const gap = passes.at(-1).at - passes.at(-2).at;
  expect(gap).toBeGreaterThanOrEqual(max / 2 - 1);
  expect(gap).toBeLessThanOrEqual(max + 1);
  const before = passes.length;
  queue.wake('a');
  await elapse(1);
  expect(passes).toHaveLength(before + 1);
});

test.each([{ next: 'again' }, { next: 'rest', wakeAt: -1 }, { next: 'refused', wakeAt: -1 }])(
  'a key that always returns %j does not spin',
  async result => {
    const { queue, passes } = queueOf(() => result);
    queue.wake('a', true);
    await elapse(10_000);
    expect(passes.length).toBeGreaterThan(5);
    expect(passes.length).toBeLessThan(50);
  },
);

test('stopping finishes the pass in hand and starts no other', async () => {
  const { queue, keys } = queueOf(slowly);
  for (const key of 'ab') queue.wake(key);
  await elapse(10);
  const stopped = jest.fn();
  void queue.stop().then(stopped);
  await elapse(10);
  expect(stopped).not.toHaveBeenCalled();
  await elapse(1000);
  expect([stopped.mock.calls.length, keys()]).toEqual([1, ['a']]);
});
