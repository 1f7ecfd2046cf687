import { trafficIn } from './support/promises/traffic.js';
import { MINUTE } from './support/release.js';
import { behind, ROUTERS, routersIn } from './support/routers.js';
import { MOVES } from './support/moves.js';
import { watchPromises } from './support/promises/watch.js';
import { Scene } from './support/scene.js';

const steps = [{ setWeight: 100 }, { pause: {} }];
const SIDES = ['stableService', 'canaryService'];

/** The new revision has all the traffic. An edit that cannot be taken up replaces its template, and it is deleted. */
function losesNewRevision(strategy, mistake) {
  const scene = new Scene({ spec: { replicas: 4, strategy } }, watchPromises);
  scene.run(2 * MINUTE).setImage('web:2');
  if (strategy.blueGreen) scene.cluster.run(MINUTE, () => scene.serving('stable') === 'web:2');
  else expect(scene.run(3 * MINUTE).status).toMatchObject({ phase: 'Paused', currentStepIndex: 1 });
  scene.edit(mistake).setImage('web:3').deleteReplicaSet('web:2');
  scene.run(3 * MINUTE);
  expect(scene.status.message).toMatch(/^InvalidSpec/);
  expect(scene.status.abort).toBeUndefined();
  expect(scene.sizes).toEqual({ 'web:1': 4 });
  return scene;
}

function goesOnOnceMended(scene, strategy) {
  MOVES.setStrategy(scene, strategy);
  scene.edit({ progressDeadlineSeconds: 600 }).run(5 * MINUTE);
  expect(scene.sizes['web:3']).toBe(4);
}

const mistakesIn = (kind, fields) => [
  ['a bad value', { progressDeadlineSeconds: 0 }],
  ...fields.map(field => [`a misspelt ${field}`, { strategy: { [kind]: { [field]: 'typo' } } }]),
];

describe('stable comes back, with no abort, when the new ReplicaSet is deleted and cannot be made again', () => {
  test.each(mistakesIn('canary', SIDES))('in a basic canary with %s', (_, mistake) => {
    const strategy = { canary: { steps, stableService: 'stable', canaryService: 'canary' } };
    const scene = losesNewRevision(strategy, mistake);
    expect(['stable', 'canary'].map(scene.serving)).toEqual(['web:1', 'web:1']);
    goesOnOnceMended(scene, strategy);
  });

  test.each(mistakesIn('blueGreen', ['activeService', 'previewService']))(
    'in a blue-green update that has switched, with %s',
    (_, mistake) => {
      const postPromotionAnalysis = { templates: [{ templateName: 'check' }] };
      const strategy = {
        blueGreen: { activeService: 'stable', previewService: 'canary', postPromotionAnalysis },
      };
      const scene = losesNewRevision(strategy, mistake);
      expect(scene.serving('stable')).toBe('web:1');
      goesOnOnceMended(scene, strategy);
    },
  );

  describe.each(Object.keys(ROUTERS))('behind %s', name => {
    const fields = SIDES.filter(field => field in behind(name));
    describe.each([false, true])('with dynamicStableScale: %s', dynamicStableScale => {
      test.each(mistakesIn('canary', fields))(
        'stable gets all the traffic when the mistake is %s',
        (_, mistake) => {
          const strategy = { canary: { steps, ...behind(name), dynamicStableScale } };
          const scene = losesNewRevision(strategy, mistake);
          for (const router of routersIn({ strategy })) {
            const route = trafficIn(router, scene.find);
            expect(route.weightOn(scene.status.stableRS)).toBe(route.total);
          }
          goesOnOnceMended(scene, strategy);
        },
      );
    });
  });
});
