import { SHAPES } from './shapes.js';
import { beginCase, cpuSeconds, report, supervise } from './supervise.js';

/** Linear work gives 10, a sort about 13, and quadratic work 100. The collector and the caches add noise. */
const MOST_GROWTH = 30;
const SAMPLES = 7;

async function costOf(work: () => unknown, runs: number): Promise<number> {
  const start = cpuSeconds();
  for (let run = 0; run < runs; run++) await work();
  return (cpuSeconds() - start) / runs;
}

/** In the worker. The sizes take turns, and the cheapest sample of each counts: noise only ever adds. */
export async function runShapes({ from }) {
  for (const [index, [name, size, prepare]] of [...SHAPES.entries()].slice(from)) {
    beginCase(index);
    const [small, large] = [prepare(size), prepare(size * 10)];
    const runs = Math.min(100, Math.ceil(0.02 / (await costOf(large, 1))));
    let [usual, cost] = [Infinity, Infinity];
    for (let sample = 0; sample < SAMPLES; sample++) {
      usual = Math.min(usual, await costOf(small, runs * 10));
      cost = Math.min(cost, await costOf(large, runs));
    }
    report({ name, cost, growth: cost / usual });
  }
}

/** Prints what ten times the input costs, for each shape. False if any grows too fast. */
export async function measureGrowth(): Promise<boolean> {
  const growths: number[] = [];
  const print = ({ name, cost, growth }) => {
    growths.push(growth);
    const verdict = growth > MOST_GROWTH ? '  TOO FAST' : '';
    console.log(
      `${name.padEnd(48)} × ${growth.toFixed(1).padStart(5)}, to ${(cost * 1000).toFixed(1)} ms${verdict}`,
    );
  };
  console.log('\nThe CPU time of ten times the input:');
  for (let from = 0; from < SHAPES.length;) {
    const crash = await supervise({ from }, print);
    if (!crash) break;
    console.log(`${SHAPES[crash.index]?.[0]}: ${crash.fault}`);
    growths.push(Infinity);
    from = crash.index < from ? Infinity : crash.index + 1;
  }
  growths.sort((a, b) => a - b);
  console.log(
    `${growths.length} shapes: median × ${growths[growths.length >> 1].toFixed(1)}, most × ${growths.at(-1).toFixed(1)}`,
  );
  return growths.at(-1) <= MOST_GROWTH;
}
