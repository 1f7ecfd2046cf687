import { atRest, judge, mistakes } from './checks.js';
import { draw, moves } from './moves.js';
import { annotationOf, HOOKS, TEMPLATES } from './objects.js';

function provide(scene) {
  for (const name of Object.keys(TEMPLATES)) moves.setTemplate(scene, name);
}

/** Each hook is a Job or two web calls, and ends as the scene's measurements do. */
export const hooks = {
  draw,
  moves,
  annotations: HOOKS.map(annotationOf),
  kinds: ['AnalysisTemplate'],
  setUp: provide,
  mend: provide,
  judge,
  mistakes,
  atRest,
};
