import { diceFor } from '../../fuzz/target.js';
import { TARGETS } from '../../fuzz/targets/index.js';

// `npm run fuzz` runs far more cases, and adds the caps on time and memory.
test.each(Object.keys(TARGETS))('fuzzing %s gives only results and clear errors', async name => {
  const { target } = TARGETS[name];
  const outcomes = new Set();
  for (let index = 0; index < 25; index++) outcomes.add(await target.run(target.make(diceFor(1, index))));
  expect([...outcomes].sort()).toEqual(['error', 'result']);
});
