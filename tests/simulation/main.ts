/** The long simulation run: `npm run simulation -- --help`. */
import { Command, InvalidArgumentError, Option } from 'commander';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { sharedHistoryOf } from './shared-route/histories.js';
import { statefulHistoryOf } from './stateful/histories.js';
import { addTo, emptyTally, playSeeds } from './support/batch.js';
import { RULES, STATEFUL_RULES, unfiredRules, unlistedRules } from './support/coverage.js';
import { FEATURES } from './support/features/index.js';
import { historyOf } from './support/histories.js';
import { failureOf, play, transcriptOf } from './support/play.js';
import { restoreHistoryOf } from './support/restores.js';
import { shrink } from './support/shrink.js';

const BATCH = 250;
const PROGRESS_EVERY = 1000;
/** A shorter run may miss a rare rule by chance. */
const ENOUGH_FOR_EVERY_RULE = 10_000;

function positive(text) {
  if (!/^[1-9]\d{0,8}$/.test(text))
    throw new InvalidArgumentError('It must be a whole number from 1 to 999999999.');
  return Number(text);
}

const options = new Command('npm run simulation --')
  .option('--runs <count>', 'how many histories to play', positive, 1000)
  .option('--seed <seed>', "the first history's seed; the others count up from it", positive, 1)
  .option('--minutes <count>', 'stop early, and report, after this long', positive)
  .option('--processes <count>', 'how many processes share the seeds', positive, 1)
  .option('--restores', 'add restores of etcd, broken watches and withdrawn rights to each history')
  .addOption(
    new Option('--shared', 'play histories of several Rollouts that share a route').conflicts('restores'),
  )
  .addOption(
    new Option('--stateful', 'play histories of a StatefulSet').conflicts(['restores', 'shared', 'feature']),
  )
  .addOption(
    new Option('--feature <name>', 'give this feature to each history that can have it')
      .choices(Object.keys(FEATURES))
      .conflicts('shared'),
  )
  .option('--replay <seed or file>', 'play one history, or a scenario in JSON, and print every request')
  .option('--shrink <seed>', 'shrink one failing history, and replay the result', positive)
  .parse()
  .opts();

function generate(seed) {
  if (options.shared) return sharedHistoryOf(seed);
  if (options.stateful) return statefulHistoryOf(seed);
  return (options.restores ? restoreHistoryOf : historyOf)(seed, options.feature);
}

function shrunk(seed) {
  const history = generate(seed);
  const kind = failureOf(history)?.kind;
  return kind ? shrink(history, smaller => failureOf(smaller)?.kind === kind) : history;
}

function replay(history) {
  const failure = failureOf(history);
  const scene = failure?.scene ?? play(history);
  console.log(`${JSON.stringify(history)}\n${scene.diary?.join('\n') ?? transcriptOf(scene)}`);
  console.log(failure?.message ?? 'Every promise is kept.');
  return !failure;
}

function work() {
  process.on('message', ({ first, runs }) => {
    const before = process.cpuUsage();
    const tally = playSeeds(first, runs, generate);
    const { user, system } = process.cpuUsage(before);
    process.send({ ...tally, counts: { ...tally.counts, cpuMs: (user + system) / 1000 } });
  });
}

async function playAll({ seed, runs, processes, minutes = Infinity }) {
  const endsAt = Date.now() + minutes * 60_000;
  const total = emptyTally();
  let next = seed;
  const employ = async () => {
    const worker = fork(process.argv[1], process.argv.slice(2), {
      execArgv: ['--max-semi-space-size=64', ...process.execArgv],
    });
    const died = once(worker, 'exit').then(([code]) => [{ died: `a process ended early, with ${code}` }]);
    while (next < seed + runs && Date.now() < endsAt) {
      worker.send({ first: next, runs: Math.min(BATCH, seed + runs - next) });
      next += BATCH;
      const [tally] = await Promise.race([once(worker, 'message'), died]);
      if (tally.died) throw new Error(tally.died);
      for (const [kind, seeds] of Object.entries(tally.failures))
        console.log(`Seed ${seeds.join(' ')}: ${kind}`);
      addTo(total, tally);
      if (total.counts.histories % PROGRESS_EVERY === 0)
        console.log(
          `${total.counts.histories} of ${runs} played, ${Object.values(total.failures).flat().length} failed`,
        );
    }
    worker.disconnect();
  };
  await Promise.all(Array.from({ length: processes }, employ));
  return total;
}

function report({ counts: { histories, ...counts }, rules, failures }, { seed }) {
  const means = Object.entries(counts).map(([name, sum]) => `${(sum / histories).toFixed(1)} ${name}`);
  console.log(`\nSeeds ${seed} to ${seed + histories - 1}. The mean history: ${means.join(', ')}.`);

  const wanted = options.stateful ? STATEFUL_RULES : RULES;
  const [unfired, unlisted] = [unfiredRules(Object.keys(rules), wanted), unlistedRules(Object.keys(rules))];
  const rarest = Object.entries(rules)
    .sort(([, a], [, b]) => a - b)
    .slice(0, 5);
  console.log(
    unfired.length > 0
      ? `Rules that never fired: ${unfired.join(', ')}`
      : `All ${wanted.length} rules fired.`,
  );
  console.log(`The rarest, in histories: ${rarest.map(entry => entry.join(' ')).join(', ')}.`);
  if (unlisted.length > 0) console.log(`Missing from their reconciler's ruleNames: ${unlisted.join(', ')}`);

  for (const [kind, seeds] of Object.entries(failures)) {
    console.log(`\n${seeds.length} failed: ${kind}\nSeeds: ${seeds.slice(0, 20).join(' ')}`);
    console.log(`Seed ${seeds[0]}, shrunk: ${JSON.stringify(shrunk(seeds[0]))}`);
  }
  const isKept = Object.keys(failures).length === 0;
  if (isKept) console.log('Every promise is kept.');
  return (
    isKept &&
    unlisted.length === 0 &&
    (unfired.length === 0 || options.shared || histories < ENOUGH_FOR_EVERY_RULE)
  );
}

async function passes() {
  if (options.shrink) return replay(shrunk(options.shrink));
  if (!options.replay) return report(await playAll(options), options);
  const isSeed = /^\d+$/.test(options.replay);
  return replay(isSeed ? generate(Number(options.replay)) : JSON.parse(readFileSync(options.replay, 'utf8')));
}

if (process.send) work();
else if (!(await passes())) process.exitCode = 1;
