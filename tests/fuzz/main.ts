// npm run fuzz -- [--seconds N] [--seed S] [--only TARGET|growth] [--case N]
import { parseArgs } from 'node:util';
import { isMainThread, workerData } from 'node:worker_threads';
import { fuzz, runCases } from './cases.js';
import { measureGrowth, runShapes } from './growth.js';
import { toJson } from './mutate.js';
import { diceFor } from './target.js';
import { CAPS } from './supervise.js';
import { TARGETS } from './targets/index.js';

async function main(): Promise<boolean> {
  const text = { type: 'string' } as const;
  const { values } = parseArgs({ options: { seconds: text, seed: text, only: text, case: text } });
  const { only } = values;
  const [seconds, seed] = [Number(values.seconds ?? 300), Number(values.seed ?? 1)];
  if (!(seconds > 0) || !Number.isInteger(seed))
    throw new Error('--seconds takes a positive number, and --seed an integer');
  const known = [...Object.keys(TARGETS), 'growth'];
  if (only ? !known.includes(only) : values.case) throw new Error(`--only takes one of ${known.join(', ')}`);

  if (values.case) {
    const { target } = TARGETS[only];
    const input = target.make(diceFor(seed, Number(values.case)));
    console.log(toJson(input.changed ?? input));
    console.log(await target.run(input));
    return true;
  }

  let isClean = true;
  const chosen = Object.entries(TARGETS).filter(([name]) => !only || name === only);
  const shares = chosen.reduce((sum, [, { share }]) => sum + share, 0);
  console.log(
    `Seed ${seed}. Each case may take ${CAPS.cpuSeconds} s of CPU time and ${CAPS.heapMiB} MiB of heap.`,
  );
  for (const [name, { share }] of chosen) {
    const { result, error, slowest, slowestCase, faults } = await fuzz(
      name,
      seed,
      (seconds * share) / shares,
    );
    console.log(
      `${name.padEnd(14)} ${result} results, ${error} clear errors, ${faults.size} faults; slowest ${slowest.toFixed(2)} s (case ${slowestCase})`,
    );
    for (const [fault, index] of faults)
      console.log(`  --seed ${seed} --only ${name} --case ${index}: ${fault}`);
    isClean &&= faults.size === 0 && result > 0;
  }
  return !only || only === 'growth' ? (await measureGrowth()) && isClean : isClean;
}

if (isMainThread) process.exitCode = (await main()) ? 0 : 1;
else await (workerData.name ? runCases : runShapes)(workerData);
