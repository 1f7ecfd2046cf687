// Runs Glidepath and another controller side by side: `npm run compare -- --peer PATH`. See docs/compatibility.md.
import { Command, InvalidArgumentError } from 'commander';
import { spawnSync } from 'node:child_process';
import { accessSync, appendFileSync, constants, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { resolve } from 'node:path';
import { UNSHARE, whyNoNetwork } from '../e2e/traffic/rig/network.js';
import { startArena, type Arena } from './arena.js';
import { runIncidents } from './incidents.js';
import { play, type Outcome } from './play.js';
import { describeOutcome, summarize } from './report.js';
import { generate } from './scenario.js';
import { openSide } from './side.js';

function count(text: string) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number, from 1.');
  return Number(text);
}

const command = new Command('npm run compare --')
  .requiredOption('--peer <path>', "the other controller's binary")
  .option('--peer-crds <directory>', "install its CRDs from here, in place of Glidepath's")
  .option('--scenarios <n>', 'how many to generate', count, 200)
  .option('--seed <n>', 'the same seed gives the same scenarios', count, 1)
  .option('--only <ids>', 'play just these, such as 7,31, and print every resting point', text =>
    text.split(',').map(count),
  )
  .option('--at-once <n>', 'how many to play at the same time', count, 12)
  .option('--record <file>', 'write every resting point here, a line of JSON for each scenario')
  .option('--incidents', 'run the five incidents against each controller instead')
  .parse();
const options = command.opts();

const hasWayOut = () => Object.values(networkInterfaces()).some(list => list.some(it => !it.internal));

/** The peer listens on every address, and its pods' routers and providers are none of the machine's business. */
function restartInOwnNetwork() {
  const obstacle = whyNoNetwork();
  if (obstacle) command.error(`This machine can make no network namespace: ${obstacle}`);
  const env = { ...process.env, GLIDEPATH_COMPARE_INSIDE: 'true' };
  const again = [process.execPath, '--no-deprecation', ...process.argv.slice(1)];
  return spawnSync('unshare', [...UNSHARE, ...again], { stdio: 'inherit', env }).status ?? 1;
}

async function runScenarios(arena: Arena) {
  const { only, seed, scenarios, atOnce, record } = options;
  const waiting = generate(seed, only ? Math.max(...only) : scenarios).filter(
    ({ id }) => only?.includes(id) ?? true,
  );
  const [ours, theirs] = await Promise.all([openSide(arena, 'glidepath'), openSide(arena, 'peer')]);
  const outcomes: Outcome[] = [];
  if (record) writeFileSync(record, '');
  const player = async () => {
    while (waiting.length > 0) {
      const outcome = await play(waiting.shift(), ours, theirs);
      outcomes.push(outcome);
      if (record) appendFileSync(record, `${JSON.stringify(outcome)}\n`);
      console.log(describeOutcome(outcome, only !== undefined));
    }
  };
  await Promise.all(Array.from({ length: atOnce }, player));
  const { text, passed } = summarize(outcomes);
  console.log(`\n${text}`);
  return passed;
}

/** The sandbox ends with this process. */
async function run() {
  const arena = await startArena(resolve(options.peer), options.peerCrds);
  const crash = arena.sandbox.crashed.then(error => Promise.reject(error));
  return Promise.race([options.incidents ? runIncidents(arena) : runScenarios(arena), crash]);
}

try {
  accessSync(options.peer, constants.X_OK);
} catch {
  command.error(`--peer: ${options.peer} is not a program that can be run`);
}
const isInside = process.env.GLIDEPATH_COMPARE_INSIDE === 'true' && !hasWayOut();
process.exit(isInside ? Number(!(await run())) : restartInOwnNetwork());
