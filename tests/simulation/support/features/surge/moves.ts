import { at } from '../../release.js';
import { routersIn } from '../../routers.js';
import { mingle } from '../mingle.js';

const maxSurge = dice => dice.oneOf(0, 1, 1, 3, '25%');
const fault = dice => dice.oneOf(undefined, 'lost-request', 'lost-reply', 'late-reply');

function capped(strategy, dice) {
  if (!strategy.canary?.trafficRouting) return strategy;
  // It cannot stand beside `dynamicStableScale`.
  const { scaleDownDelaySeconds, ...canary } = strategy.canary;
  return { canary: { ...canary, dynamicStableScale: true, maxSurge: maxSurge(dice) } };
}

/** Caps a routed canary, makes it large enough for several batches, and stops between and within them. */
export function draw(history, dice) {
  if (!history.spec.strategy.canary?.trafficRouting) return undefined;
  const spec = {
    ...history.spec,
    replicas: dice.oneOf(4, 7, 10),
    strategy: capped(history.spec.strategy, dice),
  };
  const hasGateway = JSON.stringify(spec).includes('httpRoute');
  const own = history.moves.map(move =>
    move[0] === 'setStrategy' ? [move[0], capped(move[1], dice)] : move,
  );
  const mingled = mingle(own, dice, dice.between(2, 5), [
    [4, () => [['proceed', dice.between(6, 24), fault(dice) ?? null]]],
    [2, () => [['promoteFull'], ['run', dice.oneOf(6, 12)]]],
    [1, () => [['setMaxSurge', dice.chance(0.7) ? maxSurge(dice) : null]]],
    [1, () => [['scale', dice.oneOf(5, 12)]]],
    [1, () => [['refuseRoutes'], ['run', 25], ['heal']]],
    [hasGateway ? 5 : 0, () => [['gatewayReports'], ['run', dice.oneOf(6, 25)]]],
  ]);
  return { ...history, spec, moves: hasGateway ? [...mingled, ['gatewayForgets']] : mingled };
}

function setRouteStatus(scene, statusOf) {
  for (const { resource, name } of routersIn(scene.rollout.spec).flatMap(({ objects }) => objects)) {
    const route = resource.kind === 'HTTPRoute' && scene.find(resource, name);
    if (!route) continue;
    scene.server.update(at(resource, name), { spec: { parentRefs: [{ name: 'edge' }] } });
    scene.server.update(at(resource, name), { status: statusOf(scene.find(resource, name)) });
  }
}

export const moves = {
  setMaxSurge: (scene, maxSurge) =>
    scene.rollout.spec.strategy.canary?.trafficRouting && scene.edit({ strategy: { canary: { maxSurge } } }),
  /** It accepts the route as that is now, and so lags behind the next write. */
  gatewayReports: scene =>
    setRouteStatus(scene, ({ metadata }) => ({
      parents: [
        {
          parentRef: { name: 'edge' },
          controllerName: 'example.com/gateway',
          conditions: [{ type: 'Accepted', status: 'True', observedGeneration: metadata.generation }],
        },
      ],
    })),
  /** A route with no status is taken at its word. */
  gatewayForgets({ server }) {
    for (const { resource, object } of server.history.filter(({ object }) => object.status?.parents))
      server.update(at(resource, object.metadata.name), { spec: { parentRefs: null }, status: null });
  },
};
