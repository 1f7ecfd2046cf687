import * as E from 'fp-ts/lib/Either.js';
import fc from 'fast-check';
import { Cache } from '../../../src/engine/cache.js';
import { matchesSelector } from '../../../src/api/selector.js';
import { Store } from '../../../src/engine/store.js';
import { widget, widgetAt, widgets } from './widgets.js';

function list(store, version, items) {
  store.beginList();
  store.addPage(items);
  return store.completeList(String(version));
}

function storeOf(version, items, scope = {}) {
  const store = new Store(widgets, scope);
  list(store, version, items);
  return store;
}

const versions = store => store.all().map(({ metadata }) => `${metadata.name}@${metadata.resourceVersion}`);

test('a reply enters at once, and neither its echo nor older news changes anything', () => {
  const store = storeOf(8, [widget('a', 8)]);
  expect(store.reply(widget('a', 10, { size: 2 }))).toMatchObject([
    { before: { size: 1 }, after: { size: 2 } },
  ]);
  expect(store.event('MODIFIED', widget('a', 9))).toEqual([]);
  expect(store.event('MODIFIED', widget('a', 10, { size: 2 }))).toEqual([]);
  expect([store.indexed('size-1').length, store.indexed('size-2').length]).toEqual([0, 1]);
});

test('a relist shows nothing until it is complete, and keeps what was written meanwhile', () => {
  const store = storeOf(3, [widget('same', 1), widget('deleted', 2)]);
  store.beginList();
  store.addPage([widget('same', 1), widget('missed', 4)]);
  store.reply(widget('fresh', 7));
  expect(versions(store)).toEqual(['same@1', 'deleted@2', 'fresh@7']);
  expect(store.completeList('6').map(change => change.name)).toEqual(['deleted', 'missed']);
  expect(versions(store)).toEqual(['same@1', 'fresh@7', 'missed@4']);
});

test('a list from a restored etcd replaces higher versions and tombstones', () => {
  const store = storeOf(90, [widget('a', 80), widget('b', 85)]);
  store.reply(widget('c', 95));
  store.gone('shop', 'b', 'uid-b');
  list(store, 20, [widget('a', 10), widget('b', 11)]);
  store.reply(widget('a', 21));
  expect(versions(store)).toEqual(['a@21', 'b@11']);
});

test('a reply from outside the selector or the namespace is not cached', () => {
  const store = storeOf(1, [widget('a', 1)], { labelSelector: '!team', namespace: 'shop' });
  store.reply(widget('a', 5, { labels: { team: 'x' } }));
  store.reply(widget('b', 6, { namespace: 'other' }));
  store.event('MODIFIED', widget('a', 4));
  expect(store.all()).toEqual([]);
  store.advance('5');
  expect(store.size).toBe(0);
});

test.each([
  ['a', true],
  ['!a', false],
  ['a=1,!b', true],
  ['a=2', false],
  ['a in (1,2),b notin (1)', true],
  ['a notin (1,2)', false],
  ['constructor', false],
])('the selector %s matching a=1 is %s', (selector, expected) => {
  expect(matchesSelector(selector, { a: '1' })).toBe(expected);
});

test('an unreadable object is reported once, harms no other, and returns when fixed', () => {
  const store = storeOf(2, [widget('a', 1), widget('b', 2)]);
  expect(store.event('MODIFIED', widget('a', 3, { size: 'big' }))[0].error).toMatch(/^size: expected number/);
  expect(store.event('MODIFIED', widget('a', 4, { size: 'big' }))).toEqual([]);
  expect(list(store, 4, [widget('a', 4, { size: 'big' }), widget('b', 2)])).toEqual([]);
  expect(versions(store)).toEqual(['b@2']);
  store.event('MODIFIED', widget('a', 5));
  expect(versions(store)).toEqual(['a@5', 'b@2']);
});

function cacheOver(store) {
  const cache = new Cache(() => ({ store, availability: 'ready' }));
  cache.watch(widgets);
  return cache;
}

test('a 404 removes only the object that was cached before the read began', () => {
  const store = storeOf(1, [widget('a', 1)]);
  const get = { verb: 'get', target: widgetAt('a') };
  const after404 = uidBefore => (
    cacheOver(store).record(get, E.right([]), { ...cacheOver(store).sending(get), uid: uidBefore }),
    versions(store)
  );
  expect([undefined, 'an-earlier-uid', 'uid-a'].map(after404)).toEqual([['a@1'], ['a@1'], []]);
});

test('our delete removes an object, unless a finalizer holds it', () => {
  const store = storeOf(2, [widget('a', 1), widget('b', 2)]);
  const remove = (name, reply) => {
    const request = { verb: 'delete', target: widgetAt(name), uid: `uid-${name}` };
    cacheOver(store).record(request, E.right([reply]), cacheOver(store).sending(request));
  };
  remove('a', { kind: 'Status', metadata: {} });
  remove('b', widget('b', 4, { deletionTimestamp: '2030-01-01T00:00:00Z' }));
  expect(versions(store)).toEqual(['b@4']);
});

test('in any order of news, the cache never goes back, and ends equal to the server', () => {
  const step = fc.tuple(
    fc.constantFrom('write', 'write', 'delete', 'watch', 'reply', 'reply', 'gone', 'begin', 'complete'),
    fc.constantFrom('a', 'b'),
    fc.nat(),
  );
  fc.assert(
    fc.property(fc.array(step, { maxLength: 60, size: 'max' }), steps => {
      const store = storeOf(0, []);
      const live = new Map();
      const history = [];
      const newest = new Map();
      const deleted = new Set();
      const mirror = new Map();
      let watched = 0;
      let listing;

      const check = changes => {
        for (const { name, before, after } of changes) {
          expect(before).toBe(mirror.get(name));
          mirror.set(name, after);
          if (!after) continue;
          expect(deleted.has(after.metadata.uid)).toBe(false);
          expect(Number(after.metadata.resourceVersion)).toBeGreaterThan(newest.get(name) ?? 0);
          newest.set(name, Number(after.metadata.resourceVersion));
        }
        for (const { before, after } of changes) if (before && !after) deleted.add(before.metadata.uid);
      };
      const watch = () => check(store.event(...history[watched++]));
      const complete = () => {
        check(store.completeList(String(listing)));
        [watched, listing] = [listing, undefined];
      };

      for (const [verb, name, pick] of steps) {
        const version = history.length + 1;
        const uid = live.get(name)?.metadata.uid;
        const [type, past] = history[pick % history.length] ?? [];
        if (verb === 'write') {
          live.set(name, widget(name, version, { uid: uid ?? `uid-${version}`, size: pick % 2 }));
          history.push([uid ? 'MODIFIED' : 'ADDED', live.get(name)]);
        } else if (verb === 'delete' && live.delete(name)) {
          history.push(['DELETED', widget(name, version, { uid })]);
        } else if (verb === 'watch' && listing === undefined && watched < history.length) watch();
        else if (verb === 'reply' && past && type !== 'DELETED') check(store.reply(past));
        else if (verb === 'gone' && type === 'DELETED') {
          check(store.gone('shop', past.metadata.name, past.metadata.uid));
        } else if (verb === 'begin') {
          store.beginList();
          store.addPage([...live.values()]);
          listing = history.length;
        } else if (verb === 'complete' && listing !== undefined) complete();
      }
      if (listing !== undefined) complete();
      while (watched < history.length) watch();

      const expected = versions({ all: () => [...live.values()] }).sort();
      expect(versions(store).sort()).toEqual(expected);
      expect(store.indexed('size-0').length + store.indexed('size-1').length).toBe(live.size);
      expect(store.size).toBe(live.size);
    }),
    { numRuns: 500 },
  );
});

test.each([
  ['is as it was', 9, [widget('a', 3), widget('b', 5)], false],
  ['has a newer version, a new object and one less', 12, [widget('a', 10), widget('c', 11)], false],
  ['has an earlier version as a whole', 7, [widget('a', 3), widget('b', 5)], true],
  ['has an earlier version of one object', 12, [widget('a', 3), widget('b', 4)], true],
  ['has a change that the watch should have brought', 12, [widget('a', 3), widget('b', 8)], true],
  ['has an object that was deleted', 12, [widget('a', 3), widget('b', 5), widget('c', 2)], true],
  [
    'has other content under the same version',
    12,
    [widget('a', 3), widget('b', 5, { labels: { x: 'y' } })],
    true,
  ],
])('whether a list shows a restore: it %s', (_, version, items, isRestored) => {
  const store = storeOf(9, [widget('a', 3), widget('b', 5)]);
  store.beginList();
  store.addPage(items);
  expect(store.isContradicted(String(version))).toBe(isRestored);
});
