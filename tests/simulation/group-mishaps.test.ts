import { ROLLOUTS } from '../../src/api/resources.js';
import { play } from './support/play.js';

const SHIP = [
  ['nameRelease', 'web', '2'],
  ['setImage', 'web:2'],
  ['nameRelease', 'api', '2'],
  ['setPeerImage', 'api', 2],
];
const AT_PAUSE = [...SHIP, ['run', 25]];
const ABORT = ['tellPeer', 'api', 'abort'];
const spec = {
  replicas: 2,
  progressDeadlineSeconds: 60,
  strategy: { canary: { steps: [{ setWeight: 50 }, { pause: {} }] } },
};

const played = moves => play({ spec, features: ['groups'], peers: ['api'], moves: [['run', 30], ...moves] });
const phasesOf = scene => ['web', 'api'].map(name => scene.find(ROLLOUTS, name).status.phase).join();

test.each([
  ['reaches its pause', [], SHIP, 'Paused,Paused'],
  ['finishes', AT_PAUSE, [['promote'], ['tellPeer', 'api', 'promote']], 'Healthy,Healthy'],
  ['aborts', AT_PAUSE, [ABORT], 'Degraded,Degraded'],
  [
    'is retried',
    [...AT_PAUSE, ABORT, ['run', 25]],
    [['retry'], ['tellPeer', 'api', 'retry']],
    'Paused,Paused',
  ],
])('a group %s together, whichever write the controller crashes after', (_, before, acts, phases) => {
  const requests = played([...before, ...acts]).sent.length - played(before).sent.length;
  expect(requests).toBeGreaterThan(4);
  const ends = Array.from({ length: requests }, (_, earlier) =>
    phasesOf(played([...before, ...acts, ['proceed', earlier + 1, 'lost-reply'], ['crash', 0]])),
  );
  expect(new Set(ends)).toEqual(new Set([phases]));
});
