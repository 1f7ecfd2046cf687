import { healthy, HOUR, MINUTE, ROUTE, routeAt, ROUTED, SECOND } from './support/release.js';

const shrunk = () =>
  healthy({
    strategy: { canary: { ...ROUTED, dynamicStableScale: true, steps: [{ setWeight: 75 }, { pause: {} }] } },
  })
    .setImage('web:2')
    .run(2 * MINUTE);

test('a sync that resets the route and brings a hotfix does not leave all traffic on a shrunken stable', () => {
  const release = shrunk();
  release.server.update(ROUTE, routeAt(0));
  release.setImage('web:3').run(SECOND);
  expect([release.weight, release.serving('canary'), release.sizes['web:2']]).toEqual([75, 'web:2', 3]);
  expect(release.run(2 * MINUTE).sizes).toEqual({ 'web:1': 1, 'web:3': 3 });
});

test('an abort removes the canary after someone has taken its backend out of the route', () => {
  const release = shrunk();
  release.server.update(ROUTE, { spec: { weighted: { services: [{ name: 'stable', weight: 100 }] } } });
  expect(release.abort().run(HOUR).sizes).toEqual({ 'web:1': 4 });
});
