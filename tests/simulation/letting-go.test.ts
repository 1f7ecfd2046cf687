import { REPLICA_SETS, SERVICES } from '../../src/api/resources.js';
import { HASH, healthy, imageOf, ROUTED, SECOND } from './support/release.js';

const STEPS = [{ setWeight: 25 }, { pause: {} }];
const PLAIN = { strategy: { canary: { stableService: null, canaryService: null, trafficRouting: null } } };

/** How many pods of an image there were when the stable Service lost its pin. */
function podsAtUnpin({ server }, image, from) {
  let pods;
  for (const [index, { resource, object }] of server.history.entries()) {
    if (resource === REPLICA_SETS && imageOf(object) === image) pods = object.status?.replicas ?? 0;
    const isStable = resource === SERVICES && object.metadata.name === 'stable';
    if (index >= from && isStable && !object.spec.selector[HASH]) return pods;
  }
  return 'still pinned';
}

test.each([
  ['aborted', 'web:2', release => release.abort()],
  ['undone', 'web:2', release => release.abort().run(SECOND).setImage('web:1')],
  ['replaced', 'web:1', release => release.promote().run(10 * SECOND)],
])(
  'a Service that the strategy stops naming never selects the pods of a revision that was %s',
  (_, image, end) => {
    const release = healthy({ strategy: { canary: { steps: STEPS, ...ROUTED } } });
    end(release.setImage('web:2').run()).run(SECOND);
    expect(release.sizes[image]).toBeGreaterThan(0);
    const from = release.server.history.length;
    expect(podsAtUnpin(release.edit(PLAIN).run(), image, from)).toBe(0);
  },
);
