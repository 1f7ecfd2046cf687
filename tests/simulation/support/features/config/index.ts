import { atRest, breaksPod, judge, mistakes } from './checks.js';
import { draw, moves } from './moves.js';
import { LIST, SOURCES } from './objects.js';

function provide(scene) {
  for (const source of SOURCES) moves.setConfig(scene, 'red', source);
  moves.nameSources(scene);
}

/** Versioned ConfigMaps. A pod never turns ready while one that it names is missing, or has the colour `bad`. */
export const config = {
  draw,
  moves,
  annotations: [LIST],
  kinds: ['ConfigMap'],
  setUp: provide,
  mend: provide,
  breaksPod,
  judge,
  mistakes,
  atRest,
};
