import { setImmediate as nextRound } from 'node:timers/promises';
import { Turns } from '../../../src/operator/controller/turns.js';
import { Chores } from '../../../src/operator/notifications/chores.js';

let now, turns, done;
beforeEach(() => {
  // The order of immediates and promises is what is tested, so only the clock and its timers are faked.
  jest.useFakeTimers({ doNotFake: ['setImmediate', 'nextTick'] });
  [now, done] = [1_000_000, []];
  turns = new Turns(
    () => now,
    () => now,
  );
});
afterEach(() => jest.useRealTimers());

const working = (name, ms) => () => {
  done.push(name);
  now += ms;
};
const work = (namespace, ms) => void turns.wait(namespace).then(working(namespace, ms));

/** Lets this much time pass in which no turn runs. */
async function idle(ms) {
  for (let left = ms; left > 0; left -= 10) {
    await nextRound();
    now += 10;
    jest.advanceTimersByTime(10);
  }
}

test.each([1, 5])(
  '%i namespaces with long work leave the rest of the controller two thirds of the time',
  async count => {
    for (let index = 0; index < 300; index++) work(`noisy ${index % count}`, 200);
    await idle(20_000);
    // Each may have had a turn or two before the others were known to be busy.
    expect(done.length).toBeLessThanOrEqual(20_000 / 2 / 200 + 3 * count);
    expect(done.length).toBeGreaterThan(20_000 / 4 / 200);
    expect(new Set(done).size).toBe(count);
  },
);

test("a namespace's short work does not wait for another's long work", async () => {
  for (let index = 0; index < 300; index++) work('noisy', 200);
  await idle(10);
  for (let index = 0; index < 20; index++) work('quiet', 0.2);
  await idle(20);
  expect(done).toEqual(['noisy', ...Array(20).fill('quiet')]);
});

test('I/O comes in between two long turns', async () => {
  work('first', 200);
  work('second', 200);
  await nextRound();
  expect(done).toEqual(['first']);
  await nextRound();
  expect(done).toEqual(['first', 'second']);
});

test('work that is under way is finished before more of its namespace is begun', async () => {
  for (const name of ['a', 'b']) {
    void turns.wait('shop').then(async () => {
      done.push(`${name} parsed`);
      await turns.wait('shop', true);
      done.push(`${name} judged`);
    });
  }
  await idle(10);
  expect(done).toEqual(['a parsed', 'a judged', 'b parsed', 'b judged']);
});

test("a busy namespace's chores wait, only the newest of each is done, and others' are done at once", async () => {
  const chores = new Chores('review', turns, console);
  for (const version of [1, 2, 3]) chores.add('noisy', 'web', working(`web ${version}`, 200));
  chores.add('noisy', 'api', working('api', 200));
  chores.add('quiet', 'shop', working('shop', 1));
  expect(done).toEqual(['web 1', 'shop']);
  void chores.hasten('noisy', 'api');
  await idle(3000);
  expect(done).toEqual(['web 1', 'shop', 'api', 'web 3']);
});

const plan = (namespace, name, ms, isUrgent = false) =>
  turns.plan(namespace, () => isUrgent, working(name, ms));

test("after a long plan its namespace's other plans wait, but not its urgent ones, nor another namespace's", async () => {
  for (let index = 0; index < 30; index++) void plan('noisy', 'long', 100);
  void plan('quiet', 'quiet', 1);
  void plan('noisy', 'abort', 1, true);
  expect(done).toEqual(['long', 'quiet', 'abort']);
  await idle(2000);
  expect(done.length - 2).toBeGreaterThan(5);
  expect(done.length - 2).toBeLessThanOrEqual(2000 / 2 / 100 + 2);
});

test('short plans never wait, however many there are', () => {
  for (let index = 0; index < 10_000; index++) void plan('shop', 'short', 5);
  expect(done).toHaveLength(10_000);
});

test('a plan that was long only because the process was kept waiting costs no rest', () => {
  turns = new Turns(
    () => now,
    () => 0,
  );
  for (let index = 0; index < 10; index++) void plan('shop', 'throttled', 500);
  expect(done).toHaveLength(10);
});
