import * as E from 'fp-ts/lib/Either.js';
import assert from 'node:assert/strict';
import { copy } from '../../../src/simulation/json.js';
import { Dice } from '../../support/dice.js';
import { featuresOf } from './features/index.js';
import { historyOf } from './histories.js';
import { at } from './release.js';
import { routersIn } from './routers.js';

/** Histories in which etcd goes back to a snapshot, watches break and list one by one, and rights are withdrawn. */

const KINDS = ['Rollout', 'ReplicaSet', 'Service', 'AnalysisRun', 'Experiment', 'Job', 'route'];
const RARER = ['HorizontalPodAutoscaler', 'AnalysisTemplate', 'Deployment', 'Pod'];
const OTHERS = at({ apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps' }, 'others');

export const denialOf = kind => ({
  code: 403,
  message: `forbidden: User "glidepath" cannot use resource "${kind}"`,
});
const FAILURES = { withdrawn: denialOf, failing: () => ({ code: 500, message: 'the webhook is down' }) };

const kindsFor = (scene, name) =>
  name === 'route'
    ? routersIn(scene.rollout.spec).flatMap(({ objects }) => objects.map(({ resource }) => resource.kind))
    : [name];

export const RESTORES = {
  snapshot(scene) {
    scene.snapshot = { version: scene.server.history.length, promoted: [...scene.promoted] };
  },
  /**
   * Every watch breaks, unless one is named: then the others stay silent, as behind a balancer, and that one lists at
   * once. With `isBusy`, others' writes take the server past all the versions that the controller has seen.
   */
  restore(scene, isBusy, first) {
    const { server, cluster, controller, snapshot } = scene;
    if (!snapshot) return;
    const reached = server.history.length;
    // No request outlasts the outage, but a reply that was on its way may.
    controller.loseRequests();
    scene.lose(snapshot.version);
    controller.hasSeenRestore = false;
    cluster.restore(snapshot.version);
    Object.assign(scene, { rival: undefined, promoted: new Set(snapshot.promoted) });
    scene.routers.clear();
    while (isBusy && server.history.length <= reached) server.create(OTHERS, {});
    controller.cache.cut(first);
    if (first) controller.cache.relist(first);
  },
  cut: (scene, name) =>
    (name ? kindsFor(scene, name) : [undefined]).forEach(kind => scene.controller.cache.cut(kind)),
  list: (scene, name) => kindsFor(scene, name).forEach(kind => scene.controller.cache.relist(kind)),
  /** Every request for the kind fails, as its lists do, until `heal`. */
  lose(scene, name, how) {
    for (const kind of kindsFor(scene, name)) {
      scene.failing.set(kind, FAILURES[how](kind));
      scene.controller.cache.refuse(kind, FAILURES[how](kind));
    }
  },
};

/** Makes the server answer as `scene.failing` says. */
export function failRequests({ server, failing }) {
  const handle = server.handle.bind(server);
  server.handle = request => {
    const failure = failing.get((request.target ?? request).resource.kind);
    return failure && request.rule ? E.left(failure) : handle(request);
  };
}

/** What the controller may not do, whatever became of its watches. */
export function blamesNobody({ action, before, after }) {
  if (!after.status || !(action.subresource || action.operations?.at(-1).path === '/status')) return;
  const verdicts = ({ status = {} }) => [
    ...(status.conditions ?? []).filter(({ type, status }) => type === 'InvalidSpec' || status === 'False'),
    ...(['Error', 'Failed'].includes(status.phase) ? [status] : []),
  ];
  const blames = object =>
    verdicts(object).some(({ message }) => /User "glidepath"|webhook is down/.test(message));
  assert.ok(blames(before) || !blames(after), 'promise 10: blamed for a kind that cannot be watched');
}

/** Any other history, with such moves among its own. Notifications are left out, as a restore rightly repeats them. */
export function restoreHistoryOf(seed, feature?) {
  const { moves, subscribed, ...history } = historyOf(seed, feature);
  const usual = [...KINDS, ...featuresOf(history).flatMap(({ kinds = [] }) => kinds)];
  const dice = new Dice(seed, 1);
  const kind = () => dice.oneOf(...usual, ...usual, ...RARER);
  const meanwhile = () =>
    dice.weighted([
      [5, () => ['proceed', dice.between(1, 8)]],
      [2, () => ['run', dice.oneOf(0, 6, 90)]],
      [1, () => [dice.oneOf('abort', 'promote', 'retry', 'reply')]],
    ])[1]();
  const kindByKind = () =>
    dice
      .shuffle([...usual, ...RARER])
      .flatMap(name => [['list', name], ...(dice.chance(0.6) ? [meanwhile()] : [])]);
  const restore = () => {
    const first = dice.maybe(0.3, 'Rollout', 'ReplicaSet', 'Service');
    return [['restore', dice.chance(0.4), ...(first ? [first] : [])], ...kindByKind()];
  };
  const loss = () => [['lose', kind(), dice.oneOf('withdrawn', 'failing')], meanwhile()];
  const mishap = () =>
    dice.weighted([
      [5, restore],
      [2, () => [['promote'], ['run', dice.oneOf(6, 25, 90)], ...restore()]],
      [2, () => [['cut'], meanwhile(), ...kindByKind()]],
      [1, () => [['cut', kind()], meanwhile()]],
      [4, loss],
      [1, () => [...loss(), ...restore()]],
    ])[1]();

  const own = moves.filter(([name]) => name !== 'subscribe').map(move => [move]);
  const snapshotAt = dice.between(0, own.length);
  own.splice(snapshotAt, 0, [...(dice.chance(0.5) ? [['run', dice.oneOf(6, 25)]] : []), ['snapshot']]);
  for (let count = dice.between(1, 2); count > 0; count--)
    own.splice(dice.between(snapshotAt + 1, own.length), 0, mishap());
  return copy({ ...history, moves: own.flat() });
}
