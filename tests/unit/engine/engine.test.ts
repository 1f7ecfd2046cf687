import * as E from 'fp-ts/lib/Either.js';
import { normal } from '../../../src/dsl/action.js';
import { Cache } from '../../../src/engine/cache.js';
import { Engine } from '../../../src/engine/engine.js';
import { giveWayMs, STATUS_WAIT_MS } from '../../../src/engine/pacing.js';
import { finishPass } from '../../../src/engine/pass.js';
import { Store } from '../../../src/engine/store.js';
import { widget, widgetAt, widgets } from './widgets.js';

const [SECOND, MINUTE] = [1000, 60_000];

/** An engine for widgets, whose `plan` is given each one's name and what its pass has learnt. */
function start(plan, settings = {}) {
  const cache = new Cache(kind => ({ store: new Store(kind), availability: 'ready' }));
  const reconciler = {
    kind: widgets,
    watches: [],
    observe: (_, { name }, memory) => ({ name, memory }),
    reconcile: ({ name, memory }) => ({ actions: [], ...plan(name, memory) }),
    ...settings,
  };
  const host = {
    time: 0,
    woken: [],
    calls: [],
    now: () => host.time,
    wake: (id, isUrgent) => host.woken.push(isUrgent ? `${id}!` : id),
    startCall(call, done) {
      const started = { id: call.id, done, isCancelled: false };
      host.calls.push(started);
      return () => (started.isCancelled = true);
    },
    record() {},
  };
  const engine = new Engine(reconciler, cache, host);
  cache.subscribe(engine);
  let version = 0;
  const see = (type, name, fields = {}) =>
    cache.publish(cache.watch(widgets).store.event(type, widget(name, ++version, fields)));
  const pass = name =>
    finishPass(
      engine.pass(`shop/${name}`, () => {}),
      () => E.right([widget(name, ++version)]),
    );
  return { engine, host, see, pass };
}

describe('a write of pod counts', () => {
  const counts = (name, deadlineMs = 10 * MINUTE) => ({
    action: { verb: 'patch', target: widgetAt(name), operations: [] },
    mayWaitMs: STATUS_WAIT_MS.counts,
    mayGiveWayMs: giveWayMs(deadlineMs),
  });

  /** Many widgets each have such a write waiting. `waitOf` is how long one more, with this status, has to wait. */
  function waiting(count) {
    const statuses = new Map();
    const { host, see, pass } = start(name => ({ status: statuses.get(name) }));
    const waitOf = (name, status) => {
      statuses.set(name, status);
      see('ADDED', name);
      return pass(name).wakeAt - host.time;
    };
    const names = Array.from({ length: count }, (_, index) => `w${index}`);
    for (const name of names) waitOf(name, counts(name));
    return { names, waitOf, host, pass };
  }
  const waitBehind = (count, status = counts('last')) => waiting(count).waitOf('last', status);

  test('is not delayed by a handful of others', () => {
    expect(waitBehind(10)).toBe(waitBehind(0));
    expect(waitBehind(0)).toBeLessThan(SECOND);
  });

  test('waits longer the more others are waiting', () => {
    expect(waitBehind(30)).toBeGreaterThan(5 * SECOND);
    expect(waitBehind(60)).toBeGreaterThan(waitBehind(30));
  });

  test('waits about a minute at most, however long the progress deadline', () => {
    expect(waitBehind(1000, counts('last', 600 * MINUTE))).toBeLessThan(MINUTE + SECOND);
  });

  test('is stored long before a short progress deadline passes', () => {
    expect(waitBehind(1000, counts('last', 30 * SECOND))).toBeLessThan(4 * SECOND);
  });

  test('that may not give way is not delayed by any number of others', () => {
    expect(waitBehind(1000, { ...counts('last'), mayGiveWayMs: 0 })).toBe(waitBehind(0));
  });

  test('is not delayed by one object that is planned again and again', () => {
    const { waitOf, pass } = waiting(1);
    for (let times = 0; times < 100; times++) pass('w0');
    expect(waitOf('last', counts('last'))).toBe(waitBehind(0));
  });

  test('is no longer delayed by others once theirs are written', () => {
    const { names, waitOf, host, pass } = waiting(100);
    host.time += 2 * MINUTE;
    for (const name of names) pass(name);
    expect(waitOf('last', counts('last'))).toBe(waitBehind(0));
  });
});

test("a person's command wakes its object urgently, but a namesake that differs in the same way does not", () => {
  const { host, see } = start(() => ({}), { isUrgent: (before, after) => after.size > before.size });
  see('ADDED', 'a');
  see('MODIFIED', 'a', { size: 2 });
  see('MODIFIED', 'a', { size: 3, uid: 'another' });
  expect(host.woken).toEqual(['shop/a', 'shop/a!', 'shop/a']);
});

test('an object that turns failed wakes those that looked it up urgently, and only that once', () => {
  const { host, see, pass } = start(() => ({}), {
    observe: view => ({ run: view.get(widgets, 'shop', 'run') }),
    hasFailed: (_, { size }) => size < 0,
  });
  see('ADDED', 'owner');
  pass('owner');
  host.woken.length = 0;
  for (const size of [1, -1, -2]) see('MODIFIED', 'run', { size });
  expect(host.woken.filter(id => id.includes('owner'))).toEqual(['shop/owner', 'shop/owner!', 'shop/owner']);
});

test.each([
  ['is announced as deleted if the server has none', E.right([]), 'Deleted'],
  [
    'is announced as deleted if the server has only a namesake',
    E.right([widget('a', 9, { uid: 'x' })]),
    'Deleted',
  ],
  ['is not announced if it has only moved to another instance', E.right([widget('a', 9)]), undefined],
  ['is not announced if the server cannot be asked', E.left({ code: 0, message: 'no reply' }), undefined],
])('an object that left the cache %s', (_, outcome, reason) => {
  const { engine, see } = start(() => ({}), { deleted: () => normal('Deleted', '') });
  see('ADDED', 'a');
  see('DELETED', 'a');
  expect(engine.takeDeparture('shop/a').eventAfter(outcome)?.reason).toBe(reason);
  expect(engine.takeDeparture('shop/a')).toBeUndefined();
});

describe('a call', () => {
  function calling() {
    const state = { wanted: ['one'], results: undefined };
    const started = start((_, { results }) => {
      state.results = results;
      return { calls: state.wanted.map(id => ({ verb: 'measure', id })) };
    });
    started.see('ADDED', 'a');
    started.pass('a');
    started.host.woken.length = 0;
    return { state, ...started };
  }

  test('is made once, and its result wakes the object and lasts while plans ask for it', () => {
    const { state, host, pass } = calling();
    pass('a');
    host.calls[0].done({ phase: 'Successful' });
    expect(host.woken).toEqual(['shop/a']);
    pass('a');
    pass('a');
    expect([host.calls.length, state.results]).toEqual([1, { one: { phase: 'Successful' } }]);
  });

  test.each(['Failed', 'Error'])('whose result is %s wakes its object urgently', phase => {
    const { host } = calling();
    host.calls[0].done({ phase });
    expect(host.woken).toEqual(['shop/a!']);
  });

  test('that a plan leaves out is given up, and its late result does not serve a second try', () => {
    const { state, host, pass } = calling();
    for (state.wanted of [['other'], ['one']]) pass('a');
    host.calls[0].done({ phase: 'Successful' });
    pass('a');
    expect(host.calls.map(({ id, isCancelled }) => [id, isCancelled])).toEqual([
      ['one', true],
      ['other', true],
      ['one', false],
    ]);
    expect([host.woken, state.results]).toEqual([[], {}]);
  });
});

test('an engine that is stopping cancels its open calls, starts none again, and keeps the results that have come', () => {
  let seen;
  const { engine, host, see, pass } = start((_, { results }) => {
    seen = results;
    return { calls: ['done', 'open'].map(id => ({ verb: 'measure', id })) };
  });
  see('ADDED', 'a');
  pass('a');
  host.calls[0].done({ phase: 'Failed' });
  engine.cancelCalls();
  host.calls[1].done({ phase: 'Error' });
  pass('a');
  expect(host.calls.map(({ id, isCancelled }) => [id, isCancelled])).toEqual([
    ['done', false],
    ['open', true],
  ]);
  expect(seen).toEqual({ done: { phase: 'Failed' } });
});
