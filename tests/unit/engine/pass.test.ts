import * as E from 'fp-ts/lib/Either.js';
import { finishPass, runPass } from '../../../src/engine/pass.js';
import { widget, widgetAt, widgets } from './widgets.js';

const action = (verb, name) => ({ verb, target: widgetAt(name), rule: 'test', reason: '' });
const ok = (...objects) => E.right(objects);
const no = code => E.left({ code, message: `code ${code}` });
const status = extra => ({ action: action('patch', 'status'), ...extra });

/** Runs a pass, in which `plan` is given the requests sent so far. */
function run({ plan, answer = () => ok(), cachedVersion = () => '1', now = 0, carried }) {
  const sent = [];
  const context = { plan: memory => plan(sent, memory), cachedVersion, now: () => now };
  const result = finishPass(runPass(context, carried), ({ verb, target }) => {
    sent.push(`${verb} ${target?.name ?? 'all'}`);
    return answer(sent.at(-1));
  });
  return { sent, ...result };
}

const firstOnly =
  (...actions) =>
  sent => ({ actions: sent.length === 0 ? actions : [] });
const always =
  (...actions) =>
  () => ({ actions });

test('with nothing to do, or a kind still loading, nothing is sent', () => {
  expect(run({ plan: () => ({ actions: [], wakeAt: 5 }) })).toMatchObject({
    sent: [],
    next: 'rest',
    wakeAt: 5,
  });
  expect(run({ plan: () => undefined })).toMatchObject({ sent: [], next: 'rest' });
});

test('status is written once and last, unless it asks to go first', () => {
  const plan = first => sent => ({ ...firstOnly(action('apply', 'a'))(sent), status: status({ first }) });
  expect(run({ plan: plan(false) })).toMatchObject({ sent: ['apply a', 'patch status'], next: 'again' });
  expect(run({ plan: plan(true) })).toMatchObject({ sent: ['patch status'], next: 'again' });
});

test('a status that may wait is written when its time is up, counted from the first pass', () => {
  const plan = () => ({ actions: [], status: status({ mayWaitMs: 100 }) });
  const { carried, ...first } = run({ plan, now: 10 });
  expect(first).toMatchObject({ sent: [], wakeAt: 110 });
  expect(run({ plan, now: 110, carried }).sent).toEqual(['patch status']);
});

test('a refused write holds back no other, and gets the long backoff', () => {
  const answer = request => ({ 'apply a': no(422), 'get a': ok(widget('a', 1)) })[request] ?? ok();
  const result = run({ plan: firstOnly(action('apply', 'a'), action('apply', 'b')), answer });
  expect(result).toMatchObject({ sent: ['apply a', 'get a', 'apply b'], next: 'refused' });
});

test('a guard that fails because the object moved on is no failure', () => {
  const answer = request => (request === 'get a' ? ok(widget('a', 2)) : no(422));
  expect(run({ plan: firstOnly(action('patch', 'a')), answer }).next).toBe('rest');
});

test('a guard that fails is no failure if the cache saw the object move during an earlier write', () => {
  let version = '1';
  const answer = request => {
    version = '2';
    return request === 'patch b' ? no(422) : ok(widget('b', 2));
  };
  const plan = firstOnly(action('apply', 'a'), action('patch', 'b'));
  expect(run({ plan, answer, cachedVersion: () => version }).next).toBe('rest');
});

test('a refused write to an unwatched object backs off instead of looping', () => {
  const list = { verb: 'list', resource: widgets.resource, namespace: 'shop' };
  const plan = (sent, { replies }) => ({
    actions: [Object.keys(replies).some(id => id.includes('?')) ? action('patch', 'a') : list],
  });
  const answer = request => (request === 'patch a' ? no(422) : ok(widget('a', 7)));
  expect(run({ plan, answer, cachedVersion: () => undefined }).next).toBe('refused');
});

test('after a lost reply, nothing is planned until the object has been read', () => {
  const lost = run({ plan: always(action('apply', 'a'), action('apply', 'b')), answer: () => no(0) });
  expect(lost).toMatchObject({ sent: ['apply a', 'get a'], next: 'failed' });
  const later = run({ plan: always(), carried: lost.carried });
  expect(later).toMatchObject({ sent: ['get a'], next: 'rest', carried: { unsure: [] } });
});

test('an object that never settles does not starve the status', () => {
  const plan = () => ({ actions: [action('apply', 'a')], status: status() });
  expect(run({ plan }).sent).toEqual(['apply a', 'apply a', 'patch status']);
});
