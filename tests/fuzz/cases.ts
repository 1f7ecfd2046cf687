import { diceFor } from './target.js';
import { beginCase, cpuSeconds, report, supervise } from './supervise.js';
import { TARGETS } from './targets/index.js';

/** In the worker: one target's cases from `from` on, until the process has used `until` seconds of CPU time. */
export async function runCases({ name, seed, from, until }) {
  const { target } = TARGETS[name];
  const empty = () => ({ result: 0, error: 0, slowest: 0, slowestCase: 0 });
  let tally = empty();
  for (let index = from; cpuSeconds() < until; index++) {
    beginCase(index);
    const input = target.make(diceFor(seed, index));
    const before = cpuSeconds();
    try {
      tally[await target.run(input)]++;
    } catch (error) {
      report({
        index,
        fault: error.stack
          .split('\n')
          .slice(0, 3)
          .map(line => line.replace(/\(?file:.*/, '').trim())
          .join(' '),
      });
    }
    const spent = cpuSeconds() - before;
    if (spent > tally.slowest) Object.assign(tally, { slowest: spent, slowestCase: index });
    if (index % 100 > 0) continue;
    report(tally);
    tally = empty();
  }
  report(tally);
}

/** Fuzzes one target. Of faults with the same message, the first is kept. */
export async function fuzz(name: string, seed: number, seconds: number) {
  const total = { result: 0, error: 0, slowest: 0, slowestCase: 0 };
  const faults = new Map<string, number>();
  const note = ({ index, fault, result, error, ...timing }) => {
    if (fault) faults.set(fault, faults.get(fault) ?? index);
    else
      Object.assign(
        total,
        { result: total.result + result, error: total.error + error },
        timing.slowest > total.slowest && timing,
      );
  };
  const until = cpuSeconds() + seconds;
  for (let from = 0; cpuSeconds() < until;) {
    const crash = await supervise({ name, seed, from, until }, note);
    if (!crash) break;
    note(crash);
    if (crash.index < from) break;
    from = crash.index + 1;
  }
  return { ...total, faults };
}
