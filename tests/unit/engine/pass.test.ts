import * as E from 'fp-ts/lib/Either.js';
import { PODS } from '../../../src/api/resources.js';
import { finishPass, runPass } from '../../../src/engine/pass.js';
import { widget, widgetAt, widgets } from './widgets.js';

const action = (verb, name, extra) => ({ verb, target: widgetAt(name), body: {}, operations: [], ...extra });
const ok = (...objects) => E.right(objects);
const no = code => E.left({ code, message: `code ${code}` });
const status = extra => ({ action: action('patch', 'status'), ...extra });

/** Runs a pass, in which `plan` is given the requests sent so far. */
function run({ plan, answer = () => ok(), cachedVersion = () => '1', now = 0, carried }) {
  const sent = [];
  const context = {
    plan: memory => plan(sent, memory),
    cachedVersion,
    now: typeof now === 'number' ? () => now : now,
  };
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

test('a list is read again after a write to the object that it depends on, and after no other', () => {
  const list = { verb: 'list', resource: PODS, namespace: 'shop', dependsOn: widgetAt('owner') };
  const writes = ['other', 'owner', 'last'].map(name => action('patch', name));
  const plan = (sent, { replies }) => {
    const due = writes.filter(({ target }) => !sent.includes(`patch ${target.name}`)).slice(0, 1);
    return { actions: due.length > 0 && Object.keys(replies).length === 0 ? [list] : due };
  };
  expect(run({ plan }).sent).toEqual(['list all', 'patch other', 'patch owner', 'list all', 'patch last']);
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

test('a status that asks to go first and is refused holds back no other write', () => {
  const plan = sent => ({
    actions: sent.includes('apply a') ? [] : [action('apply', 'a')],
    status: status({ first: true }),
  });
  const answer = request => (request === 'patch status' ? no(403) : ok());
  expect(run({ plan, answer })).toMatchObject({ sent: ['patch status', 'apply a'], next: 'refused' });
});

test('an urgent write goes ahead of every other request, even of a read', () => {
  const actions = [action('get', 'pods'), action('apply', 'a'), action('patch', 'route', { isUrgent: true })];
  expect(run({ plan: firstOnly(...actions) }).sent).toEqual(['patch route']);
});

describe('a pass with more to write than its turn allows', () => {
  const names = Array.from({ length: 250 }, (_, index) => `w${index}`);

  /** Runs passes until one does not yield, and returns what each sent. Each widget is to be written once. */
  function turns({ answer = () => ok(), hasStatus = false, now }) {
    const [done, passes] = [new Set(), []];
    const plan = () => ({
      actions: names.filter(name => !done.has(`apply ${name}`)).map(name => action('apply', name)),
      status: hasStatus ? status() : undefined,
    });
    const noting = request => {
      const outcome = answer(request);
      if (E.isRight(outcome)) done.add(request);
      return outcome;
    };
    do passes.push(run({ plan, answer: noting, now, carried: passes.at(-1)?.carried }));
    while (passes.at(-1).next === 'yielded' && passes.length < 1000);
    return passes;
  }

  test('yields after 100 writes', () => {
    expect(turns({}).map(({ sent, next }) => [sent.length, next])).toEqual([
      [100, 'yielded'],
      [100, 'yielded'],
      [50, 'rest'],
    ]);
  });

  test('yields after one write that hung', () => {
    let time = 0;
    const answer = () => ((time += 10_000), ok());
    expect(turns({ answer, now: () => time })[0]).toMatchObject({ sent: ['apply w0'], next: 'yielded' });
  });

  test('goes on past the writes that were refused, and backs off at the end', () => {
    const passes = turns({ answer: () => no(403) });
    expect(passes.flatMap(({ sent }) => sent)).toEqual(names.map(name => `apply ${name}`));
    expect(passes.at(-1).next).toBe('refused');
  });

  test('takes turns with a status that never stops changing', () => {
    expect(turns({ hasStatus: true }).map(({ sent }) => sent.length)).toEqual([100, 1, 100, 1, 51]);
  });
});

describe('a write whose reply differs from it', () => {
  const resize = size => action('apply', 'a', { body: { size } });

  /** Each write is stored under a new version, with a size of 5 at most. */
  function capped() {
    let version = 1;
    return {
      answer: () => ok(widget('a', ++version, { size: 5 })),
      cachedVersion: () => String(version),
    };
  }

  test('fails and names the field, if the plan on that reply asks for it again', () => {
    const { sent, next, wakeAt, setbacks } = run({ ...capped(), plan: always(resize(9)) });
    expect({ sent, next, wakeAt }).toEqual({ sent: ['apply a'], next: 'refused', wakeAt: 1000 });
    expect(setbacks[0].failure.message).toContain('size is 5 and not 9');
  });

  test('holds back no different write to the same object', () => {
    const server = capped();
    const { carried } = run({ ...server, plan: always(resize(9)) });
    expect(run({ ...server, plan: firstOnly(resize(5)), carried })).toMatchObject({
      sent: ['apply a'],
      next: 'rest',
    });
  });

  test('is sent again at once if someone else has written the object since', () => {
    const { answer } = capped();
    expect(run({ answer, cachedVersion: () => '99', plan: always(resize(9)) }).sent).toHaveLength(2);
  });

  test('quotes no text in its failure, as that may be a credential', () => {
    const plan = always(action('apply', 'a', { body: { metadata: { uid: 'hunter2' } } }));
    expect(run({ ...capped(), plan }).setbacks[0].failure.message).toContain(
      'metadata.uid is not as written',
    );
  });
});

test('a child that the rules themselves delete is made again at once, however often', () => {
  let carried;
  for (let round = 0; round < 6; round++) {
    for (const verb of ['create', 'delete']) {
      const result = run({ plan: firstOnly(action(verb, 'a')), carried });
      expect(result).toMatchObject({ sent: [`${verb} a`], next: 'rest' });
      ({ carried } = result);
    }
  }
});

test('an object that leaves the cache after it was read is read again, and not taken to be alive', () => {
  let isCached = true;
  const plan = (sent, { replies }) => {
    if (Object.keys(replies).length === 0) return { actions: [action('get', 'a')] };
    return { actions: sent.includes('apply b') ? [] : [action('apply', 'b')] };
  };
  const answer = request => {
    if (request === 'apply b') isCached = false;
    return isCached ? ok(widget('a', 1)) : ok();
  };
  const { sent } = run({ plan, answer, cachedVersion: () => (isCached ? '1' : undefined) });
  expect(sent).toEqual(['get a', 'apply b', 'get a']);
});
