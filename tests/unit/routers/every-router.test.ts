import { ROUTERS } from '../../../src/routers/index.js';
import { explained } from '../../simulation/support/explained.js';
import { FIXTURES } from './fixtures/index.js';
import { sides, site } from './fixtures/site.js';
import { rounded, Shop } from './shop.js';

/** The cases that every router must pass. Each is judged by where the fixture's proxy would send a request. */

const pausedAt = setWeight => [{ setWeight }, { pause: {} }];
const headerStep = (headerValue = { exact: 'beta' }, headerName = 'x-user') => ({
  setHeaderRoute: { name: 'testers', match: [{ headerName, headerValue }] },
});
const mirrorStep = match => ({ setMirrorRoute: { name: 'shadow', match } });
const TESTER = { 'x-user': 'beta' };

const OURS = ['/shop/shoes', '/cart'];
const THEIRS = ['/shop/reports', '/api', '/about'];
const CROWDED = [...sides('web', 80), { service: 'legacy', weight: 15 }, { service: 'spare', weight: 5 }];

test.each(ROUTERS.map(({ field }) => field))('the router %s has a fixture', field => {
  expect(Object.keys(FIXTURES[field] ?? {})).not.toEqual([]);
});

const all = ROUTERS.flatMap(router =>
  Object.entries(FIXTURES[router.field] ?? {}).map(([name, fixture]) => [name, fixture, router]),
);

describe.each(all)('%s', (_, fixture, { features }) => {
  /** A case runs unless the fixture says why it cannot, or the router refuses the step. */
  const given =
    need =>
    (title, ...rest) => {
      const isFeature = ['headerRoutes', 'mirrorRoutes', 'experimentWeights'].includes(need);
      if (isFeature ? features.includes(need) : !fixture.cannot?.[need]) test(title, ...rest);
    };
  const hasHeaders = features.includes('headerRoutes');
  const added = [
    ...(hasHeaders ? [headerStep()] : []),
    ...(features.includes('mirrorRoutes') ? [mirrorStep([{ method: { exact: 'GET' } }])] : []),
  ];
  const everything = (weight = 25) => ({ steps: [...added, ...pausedAt(weight)] });
  const shopWith = (canary, options?) => new Shop(fixture, options).deploy('api').deploy('web', canary);
  const expectRefused = (shop, id = 'web') =>
    expect(shop.status(id).conditions).toContainEqual(
      expect.objectContaining({
        type: 'InvalidSpec',
        status: 'True',
        message: expect.stringMatching(/trafficRouting|another Rollout/),
      }),
    );
  const routeWrites = shop =>
    shop.writes.filter(({ target }) =>
      shop.objects.some(({ resource }) => resource.kind === target.resource.kind),
    );

  describe('on a route that is shared with other apps', () => {
    test("an update moves its own paths' requests, and no others, whoever sends them", () => {
      const shop = shopWith(everything());
      const theirs = () => [
        ...THEIRS.flatMap(url => [shop.send(url), shop.send(url, TESTER)]),
        ...(hasHeaders ? [shop.send('/shop?old=1'), shop.send('/shop?old=1', TESTER)] : []),
      ];
      const [before, ours] = [theirs(), OURS.map(url => shop.send(url))];
      expect(before.slice(0, 6).map(({ to }) => Object.keys(to)[0])).toEqual([
        'reports',
        'reports',
        'api:1',
        'api:1',
        'home',
        'home',
      ]);

      shop.update();
      expect(shop.status().phase).toBe('Paused');
      expect(theirs()).toEqual(before);
      expect(OURS.map(url => shop.send(url))).toMatchObject(
        ours.map(({ treatment }) => ({ to: { 'web:1': 75, 'web:2': 25 }, treatment })),
      );
      shop.promote();
      expect(theirs()).toEqual(before);
      expect(OURS.map(url => shop.send(url))).toEqual(
        ours.map(outcome => ({ ...outcome, to: { 'web:2': 100 } })),
      );
    });

    test('two Rollouts update at once, with added routes of the same names, and neither disturbs the other', () => {
      const shop = new Shop(fixture)
        .deploy('api', everything(50))
        .deploy('web', everything())
        .update('web', 'api');
      const seen = (headers?) => ['/shop', '/api'].map(url => shop.send(url, headers).to);
      expect(seen()).toEqual([
        { 'web:1': 75, 'web:2': 25 },
        { 'api:1': 50, 'api:2': 50 },
      ]);
      if (hasHeaders) expect(seen(TESTER)).toEqual([{ 'web:2': 100 }, { 'api:2': 100 }]);
      expect(shop.idleWrites()).toEqual([]);

      shop.abort('web');
      expect(seen(TESTER)).toEqual([
        { 'web:1': 100 },
        hasHeaders ? { 'api:2': 100 } : { 'api:1': 50, 'api:2': 50 },
      ]);
      expect(shop.status('api').phase).toBe('Paused');
      expect(shop.idleWrites()).toEqual([]);
      expect(shop.promote('api').routes).toEqual(shop.asWritten);
    });

    for (const [whose, app] of [
      ['other Services', 'twin'],
      ['the same Services', 'web'],
    ])
      test(`a second Rollout that names the same route, with ${whose}, is refused and writes nothing`, () => {
        const shop = shopWith(everything()).update();
        shop.writes = [];
        shop
          .deploy('twin', { ...everything(90), trafficRouting: fixture.routing('web', app) }, app)
          .update('twin');
        expectRefused(shop, 'twin');
        expect(routeWrites(shop)).toEqual([]);
        expect([shop.status().phase, shop.send('/shop').to]).toEqual([
          'Paused',
          { 'web:1': 75, 'web:2': 25 },
        ]);
      });
  });

  describe('an added route', () => {
    given('headerRoutes')(
      "sends testers to the canary on each weighted path, with all that the user's route says",
      () => {
        const shop = shopWith({ steps: [headerStep(), ...pausedAt(25)] });
        const unusual = () =>
          [{ method: 'DELETE' }, { gateway: 'mesh' }].map(more => shop.send('/shop', TESTER, more).to);
        const [before, wereOurs] = [OURS.map(url => shop.send(url)), unusual().map(to => 'web:1' in to)];
        shop.update();
        expect(OURS.map(url => shop.send(url, TESTER))).toEqual(
          before.map(outcome => ({ ...outcome, to: { 'web:2': 100 } })),
        );
        expect(unusual().map(to => 'web:2' in to)).toEqual(wereOurs);
      },
    );

    given('headerRoutes')(
      "with several tests takes nothing from another app's route for the same path",
      () => {
        const match = ['x-user', 'x-team'].map(headerName => ({
          headerName,
          headerValue: { exact: 'beta' },
        }));
        const entries = site().filter(({ name }) => name !== 'api');
        const shop = new Shop(fixture, { entries }).deploy('web', {
          steps: [{ setHeaderRoute: { name: 'testers', match } }, ...pausedAt(25)],
        });
        const headers = { 'x-user': 'beta', 'x-team': 'beta' };
        shop.update();
        expect(['/shop', '/shop?old=1'].map(url => shop.send(url, headers).to)).toEqual([
          { 'web:2': 100 },
          { archive: 100 },
        ]);
      },
    );

    if (!fixture.cannot?.prefix)
      given('headerRoutes')('for a prefix takes only the values that begin with it, read as text', () => {
        const shop = shopWith({ steps: [headerStep({ prefix: 'beta.' }), ...pausedAt(25)] }).update();
        const isTester = value => !('web:1' in shop.send('/shop', { 'x-user': value }).to);
        expect(['beta.', 'beta.7', 'not-beta.7', 'betas', 'bet'].filter(isTester)).toEqual([
          'beta.',
          'beta.7',
        ]);
      });

    given('mirrorRoutes')(
      "copies only our own requests that the step asks for, and keeps the user's mirror",
      () => {
        const match = [
          { path: { prefix: '/shop/shoes' } },
          { path: { regex: '/cart/[0-9]+' }, method: { exact: 'GET' } },
        ];
        const shop = shopWith({ steps: [mirrorStep(match), ...pausedAt(25)] }).update();
        const urls = ['/shop/shoes/1', '/shop/hats', '/cart/7', '/cart/new', '/about'];
        expect(urls.map(url => shop.send(url).mirrors)).toEqual([
          ['web:2'],
          [],
          ['audit', 'web:2'],
          ['audit'],
          [],
        ]);
        expect(shop.send('/cart/7')).toEqual({ ...shop.send('/cart/new'), mirrors: ['audit', 'web:2'] });
      },
    );

    given('headerRoutes')('that Argo Rollouts left behind is removed', () => {
      const shop = new Shop(fixture, { edit: fixture.byArgo });
      shop.deploy('api').deploy('web', everything());
      expect(shop.routes).toEqual(shop.asWritten);
      const kinds = new Set(shop.objects.map(({ resource }) => resource));
      expect(JSON.stringify([...kinds].map(resource => shop.server.list(resource)))).not.toContain('testers');
    });

    given('experimentWeights')("to an experiment follows the stable Service's ports", () => {
      const experiment = { duration: '1h', templates: [{ name: 'trial', specRef: 'canary', weight: 20 }] };
      const shop = shopWith({ steps: [{ experiment }] }).update();
      for (const url of OURS) expect(shop.send(url).to).toEqual({ 'web:1': 80, experiment: 20 });
      expect(shop.abort().routes).toEqual(shop.asWritten);
    });
  });

  describe("other people's backends", () => {
    /** The shares of a list whose owner gives us `ours`, with the canary at 33%. */
    function expected(ours, others) {
      const total = Object.values(others).reduce((sum, weight) => sum + weight, ours);
      const canary = 0.33 * (fixture.weighsAll ? total : ours);
      const weights = Object.entries({ 'web:1': ours - canary, 'web:2': canary, ...others });
      return rounded(Object.fromEntries(weights.map(([name, weight]) => [name, (100 * weight) / total])));
    }
    const setWeight = (service, weight) => objects =>
      objects.forEach(({ spec }) => fixture.setWeight(spec, service, weight));

    for (const end of ['promote', 'abort', 'delete'])
      given('setWeight')(
        `keep a weight that is edited mid-update, and the rest their numbers, after ${end}`,
        () => {
          const shop = shopWith({ steps: pausedAt(33) }, { entries: site(CROWDED) }).update();
          expect(shop.send('/shop').to).toEqual(expected(80, { legacy: 15, spare: 5 }));
          shop.edit(setWeight('legacy', 40));
          expect(shop.send('/shop').to).toEqual(expected(80, { legacy: 40, spare: 5 }));
          expect(shop.idleWrites()).toEqual([]);
          setWeight('legacy', 40)(shop.objects);
          expect(shop[end]().routes).toEqual(shop.asWritten);
        },
      );

    given('setWeight')('keep their share when their owner applies the whole route again mid-update', () => {
      const shop = shopWith({ steps: pausedAt(33) }, { entries: site(CROWDED) }).update();
      // 75 is also what the 15 has been multiplied to.
      setWeight('legacy', 75)(shop.objects);
      shop.edit(live =>
        live.forEach((object, index) => (object.spec = structuredClone(shop.objects[index].spec))),
      );
      expect(shop.send('/shop').to).toEqual(expected(80, { legacy: 75, spare: 5 }));
      expect(shop.promote().routes).toEqual(shop.asWritten);
    });

    for (const order of [
      ['web', 'api'],
      ['api', 'web'],
    ])
      given('setWeight')(
        `may be another Rollout's, which updates at the same time (${order[0]} ends first)`,
        () => {
          const to = [...sides('web', 3), ...sides('api', 3), { service: 'legacy', weight: 4 }];
          const entries = site(to).filter(({ name }) => name !== 'api');
          const canary = weight => ({ steps: [...added, ...pausedAt(weight)] });
          const shop = new Shop(fixture, { entries })
            .deploy('web', canary(11))
            .deploy('api', { ...canary(7), trafficRouting: fixture.routing('web', 'api') })
            .update('web', 'api');
          const [web, api] = [11, 7].map(weight => weight * (fixture.weighsAll ? 1 : 0.3));
          const shares = { 'web:1': 30 - web, 'web:2': web, 'api:1': 30 - api, 'api:2': api, legacy: 40 };
          expect(shop.send('/shop').to).toEqual(rounded(shares));
          expect(shop.idleWrites()).toEqual([]);

          const [first, second] = order;
          const { [`${first}:1`]: old, ...rest } = { ...shares, [`${first}:2`]: 30 };
          expect(shop.promote(first).send('/shop').to).toEqual(rounded(rest));
          expect(shop.promote(second).routes).toEqual(shop.asWritten);
        },
      );
  });

  describe('with names in another namespace', () => {
    const qualified = () => site(sides('web', 100, 'shop'));

    for (const [spelling, entries] of [
      ['short', site()],
      ['qualified', qualified()],
    ])
      for (const isOwned of [true, false])
        given('elsewhere')(
          `a staging copy that names production's route, with ${spelling} names and ${isOwned ? 'its' : 'no'} Rollout, is refused`,
          () => {
            const shop = new Shop(fixture, { entries });
            if (isOwned) shop.deploy('web', everything()).update();
            shop.writes = [];
            shop
              .deploy('web.staging', { ...everything(90), trafficRouting: fixture.elsewhere('shop', 'web') })
              .update('web.staging');
            expectRefused(shop, 'web.staging');
            expect(routeWrites(shop.delete('web.staging'))).toEqual([]);
          },
        );

    given('qualify')(
      "a staging copy of the route, which still leads to production's Services, is refused",
      () => {
        const shop = new Shop(fixture, { entries: qualified(), namespace: 'staging' });
        shop.deploy('web.staging', everything(90)).update('web.staging');
        expectRefused(shop, 'web.staging');
        expect(routeWrites(shop)).toEqual([]);
      },
    );

    given('qualify')("a route may spell out the Rollout's own namespace", () => {
      const shop = shopWith(everything(), { entries: qualified() }).update();
      expect(shop.send('/shop').to).toEqual({ 'web:1': 75, 'web:2': 25 });
    });

    given('elsewhere')("a route in another namespace is driven if it names the Rollout's Services", () => {
      const shop = new Shop(fixture, { entries: qualified(), namespace: 'edge' });
      shop.deploy('web', { ...everything(), trafficRouting: fixture.elsewhere('edge', 'web') }).update();
      expect(shop.send('/shop').to).toEqual({ 'web:1': 75, 'web:2': 25 });
      if (hasHeaders) expect(shop.send('/shop', TESTER).to).toEqual({ 'web:2': 100 });
      expect(shop.delete().routes).toEqual(shop.asWritten);
    });
  });

  describe('a route whose weights the proxy would ignore', () => {
    const shrinking = { dynamicStableScale: true, steps: pausedAt(75) };

    given('bypass')('is refused', () => {
      expectRefused(new Shop(fixture, { edit: fixture.bypass }).deploy('web', shrinking));
    });

    given('bypass')(
      'from the middle of an update on gives stable its pods back, and an abort still works',
      () => {
        const shop = shopWith(shrinking).update();
        expect(shop.podsOf('web:1')).toBe(1);
        shop.edit(fixture.bypass);
        expectRefused(shop);
        expect(shop.podsOf('web:1')).toBe(4);
        expect([shop.abort().send('/shop').to, shop.podsOf('web:2')]).toEqual([{ 'web:1': 100 }, 0]);
      },
    );
  });

  test('a snapshot from mid-update explains as the cluster does, and holds no path or header value', () => {
    const steps = [
      ...(hasHeaders ? [headerStep({ exact: 'hunter2' })] : []),
      ...(features.includes('mirrorRoutes')
        ? [mirrorStep([{ path: { prefix: '/shop/shoes' } }, { path: { regex: '/cart/[0-9]+' } }])]
        : []),
      ...pausedAt(33),
    ];
    const { rule, snapshot } = explained(shopWith({ steps }).update());
    expect(rule).toBe('hold-pause');
    expect(snapshot).not.toMatch(/hunter2|shoes|"\/(cart|shop)/);
  });

  describe('a route is exactly as its owner wrote it', () => {
    const lists = {
      'with only our backends': sides('web'),
      'with weights of 1 and 0': sides('web', 1),
      "with other people's": CROWDED,
    };
    for (const [which, to] of Object.entries(
      fixture.cannot?.setWeight ? { 'with only our backends': sides('web') } : lists,
    ))
      test.each(['promote', 'abort', 'delete'])(`${which}, after %s`, end => {
        const shop = shopWith(everything(33), { entries: site(to) });
        expect(shop.routes).toEqual(shop.asWritten);
        expect(shop.update().send('/shop').to).toHaveProperty(['web:2']);
        expect(shop[end]().routes).toEqual(shop.asWritten);
        expect(JSON.stringify(shop.send('/shop', TESTER).to)).not.toMatch(
          end === 'promote' ? 'web:1' : 'web:2',
        );
        expect(shop.idleWrites()).toEqual([]);
      });
  });
});
