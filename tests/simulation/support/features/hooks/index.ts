import { atRest, judge, mistakes } from './checks.js';
import { draw, moves } from './moves.js';
import { annotationOf, HOOKS, TEMPLATES } from './objects.js';

function provide(scene) {
  for (const name of Object.keys(TEMPLATES)) moves.setTemplate(scene, name);
}

/** If the good image is to be the first deploy, its hook needs a pod to test. */
function mend(scene) {
  provide(scene);
  const { metadata, spec } = scene.rollout;
  const isTested = !scene.status.stableRS && metadata.annotations?.[annotationOf('first-deploy')];
  if (isTested && spec.replicas === 0) scene.scale(1);
}

/** Each hook is a Job or two web calls, and ends as the scene's measurements do. */
export const hooks = {
  draw,
  moves,
  annotations: HOOKS.map(annotationOf),
  kinds: ['AnalysisTemplate'],
  setUp: provide,
  mend,
  judge,
  mistakes,
  atRest,
};
