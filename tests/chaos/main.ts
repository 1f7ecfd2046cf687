// `npm run chaos -- [--minutes 30] [--rollouts 200] [--seed S] [--fault-gap 15] [--without-guards]`
import { copyFileSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { isStatusWrite, type Request } from '../e2e/support/proxy.js';
import { sleep, waitFor } from '../e2e/support/wait.js';
import { checkHistory } from './check-history.js';
import { checkRest, readFamilies } from './check-rest.js';
import { Dice } from '../support/dice.js';
import { inflict, schedule, type Fault } from './faults.js';
import { NAMESPACES } from './fleet.js';
import { People } from './people.js';
import { setStage } from './stage.js';

const CONVERGE_MS = 60_000;
/** Longer than a watch, and than the backoff after a passing failure. */
const LISTEN_MS = 45_000;
const COMMAND_EVERY_MS = 700;
const RESIZE_EVERY_MS = 3000;
/** The share of the controller's status writes that a command is slipped in ahead of. */
const RACED = 0.05;

const { values: flags } = parseArgs({
  options: {
    minutes: { type: 'string', default: '30' },
    rollouts: { type: 'string', default: '200' },
    seed: { type: 'string', default: String(Date.now()) },
    // The mean number of seconds between two faults.
    'fault-gap': { type: 'string', default: '15' },
    // Strips the tests from the controller's status writes, to show that the run notices lost commands.
    'without-guards': { type: 'boolean', default: false },
  },
});

function positive(flag: 'minutes' | 'rollouts' | 'seed' | 'fault-gap') {
  if (Number(flags[flag]) > 0) return Number(flags[flag]);
  throw new Error(`--${flag} should be a number above 0, not "${flags[flag]}"`);
}

const [lengthMs, size] = [positive('minutes') * 60_000, Math.ceil(positive('rollouts'))];
const seed = positive('seed');
const planned = schedule(seed, lengthMs, positive('fault-gap') * 1000);
const logDir = mkdtempSync(join(tmpdir(), 'glidepath-chaos-'));
const say = (text: string) => console.log(`${new Date().toISOString().slice(11, 19)} ${text}`);

say(`Deploying ${size} Rollouts. The seed is ${seed}, and logs go to ${logDir}`);
const stage = await setStage(size, logDir);
const { sandbox, apiOf, record, replicas } = stage;
const people = new People(apiOf, record, new Dice(seed, 1));
const faults: Fault[] = [];

/** Resolves with the time of the last fault. */
async function storm() {
  const dice = new Dice(seed, 2);
  const isRaced = (request: Request) => isStatusWrite(request) && dice.chance(RACED);
  for (const { proxy } of replicas) {
    proxy.before(isRaced, ({ path }) => people.actOn(path.split('/').at(-2)), Infinity);
    if (flags['without-guards']) proxy.rewrite(isStatusWrite, body => body.filter(({ op }) => op !== 'test'));
  }
  const timers = [
    setInterval(() => people.actOnAny(), COMMAND_EVERY_MS),
    setInterval(() => people.resizeAny(), RESIZE_EVERY_MS),
  ];
  const begun = (fault: Fault) => {
    faults.push(fault);
    say(fault);
  };
  await Promise.all([inflict(planned, { ...stage, people }, begun), sleep(lengthMs)]);

  // The fault that takes longest to notice comes last, with commands that it hides. An election would
  // cure it, as a new leader lists everything again, so it waits for a leader that is past that.
  const calmAt = Date.now();
  await waitFor('a leader', () => replicas.some(replica => replica.renewalsSince(calmAt).length > 1));
  await inflict([{ atMs: 0, fault: 'all watches silent' }], { ...stage, people }, begun);
  const lastFaultAt = Date.now();
  timers.forEach(clearInterval);
  await Promise.all(Array.from({ length: 10 }, () => people.actOnAny()));
  await people.leave();
  return lastFaultAt;
}

const requests = () => replicas.flatMap(({ proxy }) => proxy.requests);
const work = () => requests().filter(({ watch, path }) => !watch && !path.includes('/leases'));

async function judge(lastFaultAt: number) {
  const deadline = lastFaultAt + CONVERGE_MS;
  await sleep(deadline - Date.now());
  const logged = replicas.map(({ controller }) => controller.logs().length);
  const families = (await Promise.all(NAMESPACES.map(name => readFamilies(apiOf(name))))).flat();
  await sleep(LISTEN_MS);

  const lateLines = replicas.flatMap(({ controller }, index) =>
    controller.logs().slice(logged[index]).split('\n').filter(Boolean),
  );
  const lateRequests = work().filter(({ at }) => at > deadline);
  const leaders = replicas.filter(replica => replica.renewalsSince(deadline).length > 0).length;
  return {
    'Commands, and false Degraded': [...record.histories.values()].flatMap(history =>
      checkHistory(history, people.commands),
    ),
    Converged: [
      ...families.flatMap(checkRest),
      ...(families.length === size ? [] : [`${families.length} Rollouts are left`]),
      ...(leaders === 1 ? [] : [`${leaders} replicas lead`]),
    ],
    Silent: [...lateRequests.map(({ method, path }) => `${method} ${path}`), ...lateLines],
    'No crash': replicas.flatMap(({ exits }) =>
      exits.filter(words => !words.includes('no longer the leader')),
    ),
  };
}

function tally(title: string, items: readonly unknown[]) {
  console.log(`\n${title}: ${items.length}`);
  for (const item of [...new Set(items)].sort()) {
    console.log(`${String(items.filter(other => other === item).length).padStart(8)}  ${item}`);
  }
}

function report(lastFaultAt: number, verdicts: Record<string, string[]>) {
  const histories = [...record.histories.values()];
  const changes = (field: (version) => unknown) =>
    histories.flatMap(history =>
      history.filter(
        (version, index) =>
          index > 0 && field(history[index - 1]) && field(version) !== field(history[index - 1]),
      ),
    ).length;
  const answerTo = ({ dropped, status }: Request) => (dropped ? 'reply lost' : (status ?? 'no reply'));
  const logs = replicas.map(({ controller }) => controller.logs()).join('');
  const lastWorkAt = work().reduce((last, { at }) => Math.max(last, at), lastFaultAt);

  tally('Faults', faults);
  tally('Updates and commands', [...people.commands.values()]);
  tally('Commands that failed', people.errors);
  tally("The controllers' requests", requests().map(answerTo));
  tally(
    'Rollouts at the end',
    record.latest().map(({ status }) => status.phase),
  );
  console.log(`
Versions of Rollouts checked: ${histories.flat().length}
Updates finished: ${changes(({ status }) => status.stableRS)}
HPAs resized: ${people.resizes}, and their writes to /scale: ${changes(({ spec }) => spec.replicas)}
Terms as leader: ${logs.split('msg=Leading').length - 1}
The last request came ${((lastWorkAt - lastFaultAt) / 1000).toFixed(1)} s after the last fault
`);
  for (const [check, wrongs] of Object.entries(verdicts)) {
    console.log(wrongs.length > 0 ? `FAIL ${check}: ${wrongs.length}` : `ok   ${check}`);
    for (const wrong of wrongs.slice(0, 20)) console.log(`       ${wrong}`);
  }
}

function keepEvidence() {
  const lines = (items: object[]) => items.map(item => `${JSON.stringify(item)}\n`).join('');
  const versions = [...record.histories.values()].flat();
  const withCommand = version => ({ command: people.commands.get(version.revision), ...version });
  writeFileSync(join(logDir, 'versions.jsonl'), lines(versions.map(withCommand)));
  writeFileSync(join(logDir, 'requests.jsonl'), lines(requests().sort((a, b) => a.at - b.at)));
  copyFileSync(join(sandbox.dir, 'kube-controller-manager.log'), join(logDir, 'kube-controller-manager.log'));
}

async function run() {
  const lastFaultAt = await storm();
  say('The faults are over');
  const verdicts = await judge(lastFaultAt);
  report(lastFaultAt, verdicts);
  return Object.values(verdicts).flat().length === 0;
}

try {
  const crashed = sandbox.crashed.then(error => Promise.reject(error));
  process.exitCode = (await Promise.race([run(), record.broken, crashed])) ? 0 : 1;
} finally {
  keepEvidence();
  await Promise.all(replicas.map(replica => replica.stop()));
  await sandbox.stop();
}
