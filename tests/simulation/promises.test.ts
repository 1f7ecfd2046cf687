import fc from 'fast-check';
import { histories } from './support/histories.js';
import { play } from './support/play.js';

const seed = Number(process.env.SIMULATION_SEED ?? 1);
const numRuns = Number(process.env.SIMULATION_RUNS ?? 400);

test('random histories keep every promise, then converge and fall silent', () => {
  fc.assert(
    fc.property(histories, history => play(history)),
    { seed, numRuns, includeErrorInReport: true },
  );
});
