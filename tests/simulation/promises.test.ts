import fc from 'fast-check';
import { histories } from './support/histories.js';
import { play } from './support/play.js';
import { ROUTED } from './support/release.js';

const seed = Number(process.env.SIMULATION_SEED ?? 1);
const numRuns = Number(process.env.SIMULATION_RUNS ?? 200);

test('random histories keep every promise, then converge and fall silent', () => {
  fc.assert(
    fc.property(histories, history => play(history)),
    { seed, numRuns, includeErrorInReport: true },
  );
});

test('a stable Service that had followed the pods returns to stable only once that can carry it', () => {
  const basic = { stableService: 'stable', canaryService: 'canary' };
  const spec = { replicas: 1, strategy: { canary: basic }, minReadySeconds: 3, progressDeadlineSeconds: 60 };
  const moves = [
    ['setImage', 'web:2'],
    ['run', 6],
    ['race', 'abort'],
    ['run', 0],
    ['setStrategy', { canary: ROUTED }],
    ['scale', 4],
    ['race', 'promoteFull'],
    ['work', 1],
  ];
  expect(() => play({ spec, warmUpSeconds: 30, moves })).not.toThrow();
});
