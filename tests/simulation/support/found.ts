import { play } from './play.js';
import { at, imageOf, SECOND } from './release.js';
import { isExperiment, routersIn } from './routers.js';

/**
 * Histories that once broke a promise, shrunk. Each is played with every check of the simulation.
 *
 * Moves such as `proceed` count requests, so a change in the rules can make a history miss its fault and pass idly.
 * So each names the moment that it `meets`: the rules that fire in one plan, and how the cluster stands then, in the
 * words of `momentOf`. If that moment no longer comes, mend the moves.
 */

export const UP = ['run', 30];
export const canary = (settings, spec = {}) => ({ replicas: 4, strategy: { canary: settings }, ...spec });

/** How the cluster stands as a plan is made. Revisions go by their images, and pods are `available/requested`. */
function momentOf({ trace }, scene) {
  const { spec, status = {} } = scene.rollout;
  const get = (resource, name) => scene.server.get(at(resource, name));
  const routes = routersIn(spec).map(router => router.read(get)?.weights ?? {});
  const weightsOf = isWanted =>
    routes.map(route => Object.entries(route).find(([backend]) => isWanted(backend))?.[1] ?? 0);
  return {
    fired: trace.filter(({ fired }) => fired).map(({ rule }) => rule),
    replicas: spec.replicas,
    step: status.currentStepIndex,
    abort: status.abort,
    isPastDeadline:
      scene.controller.now() - Date.parse(scene.condition('Progressing')?.lastUpdateTime) >
      spec.progressDeadlineSeconds * SECOND,
    pods: Object.fromEntries(
      scene.replicaSets.map(set => [
        imageOf(set),
        `${set.status?.availableReplicas ?? 0}/${set.spec.replicas}`,
      ]),
    ),
    stablePin: scene.pinOf('stable') ? (scene.serving('stable') ?? 'deleted') : 'none',
    canaryPin: scene.pinOf('canary') ? (scene.serving('canary') ?? 'deleted') : 'none',
    /** In each router. */
    weights: weightsOf(backend => /canary$|pong$/.test(backend) && !isExperiment(backend)),
    reportedWeight: status.canary?.weights?.canary.weight,
    experimentWeights: weightsOf(isExperiment),
  };
}

export const keepAsTests = scenarios =>
  test.each(Object.entries(scenarios))('%s', (_, { spec, meets: { fired, ...facts }, ...history }) => {
    const moments = [];
    const onPlan = (plan, _knowledge, scene) => scene.rollout && moments.push(momentOf(plan, scene));
    play({ spec: { progressDeadlineSeconds: 60, ...spec }, endsWithRelease: true, ...history }, { onPlan });

    const candidates = moments.filter(
      moment => !moment.pods['web:good'] && fired.every(rule => moment.fired.includes(rule)),
    );
    expect(candidates).toContainEqual(expect.objectContaining(facts));
  });
