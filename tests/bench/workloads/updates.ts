import { setTimeout as sleep } from 'node:timers/promises';
import { DEPLOYMENTS } from '../../../src/api/resources.js';
import { Aborts } from '../aborts.js';
import { isConflict, isWrite } from '../audit.js';
import { Contender, NO_RATE_LIMIT, OURS } from '../contender.js';
import { Fleet } from '../fleet.js';
import { deployment, namesOf, rollout } from '../manifests.js';
import { sandboxCpuSeconds } from '../usage.js';
import type { Bench, Row, Sample, Workload } from '../workload.js';

const CPU: Row = { label: 'Controller CPU, s', figure: 'cpu' };
const SANDBOX_CPU: Row = { label: 'Control plane and node CPU, s', figure: 'sandboxCpu' };
const TIME: Row = { label: 'Time, s', figure: 'seconds' };
const WRITES: Row = { label: 'Writes per update, events apart', figure: 'writes' };
const CONFLICTS: Row = { label: 'Conflicts', figure: 'conflicts' };
const PEAK: Row = { label: 'Peak memory, MiB', figure: 'peak' };

const RESIZES = [5, 4, 5, 4];
const RESIZE_EVERY_MS = 50;

/** Ours makes the fleet, and whatever `also` adds. Each side then takes it over before its run. */
async function deploy<T>({ cluster }: Bench, count: number, spec = {}, also?: () => Promise<T>) {
  const fleet = await Fleet.in(cluster, 'fleet');
  return Contender.with(cluster, OURS, { flags: NO_RATE_LIMIT }, async () => {
    await fleet.create(namesOf(count), name => rollout(name, spec));
    await fleet.finished();
    return { fleet, extra: await also?.() };
  });
}

/** From the first new image until the last update has finished. */
async function timeUpdate(fleet: Fleet, meanwhile?: () => Promise<unknown>): Promise<Sample> {
  const [startedAt, cpuBefore] = [performance.now(), sandboxCpuSeconds()];
  await Promise.all([fleet.update(), meanwhile?.()]);
  await fleet.finished();
  return { seconds: (performance.now() - startedAt) / 1000, sandboxCpu: sandboxCpuSeconds() - cpuBefore };
}

/** Adds what the update cost the controller, until it went quiet again. */
async function costOf(
  { cluster }: Bench,
  controller: Contender,
  fleet: Fleet,
  update: () => Promise<Sample>,
) {
  const [requests, cpuBefore] = [cluster.audit.mark(), controller.cpuSeconds()];
  const sample = await update();
  const { cpuSeconds } = await controller.quiet();
  const made = requests().filter(({ namespace }) => namespace === fleet.namespace);
  const perUpdate = (counts: (request) => boolean) => made.filter(counts).length / fleet.names.length;
  return {
    ...sample,
    cpu: cpuSeconds - cpuBefore,
    peak: controller.peakMiB(),
    writes: perUpdate(isWrite),
    events: perUpdate(({ resource }) => resource === 'events'),
    reads: perUpdate(({ verb }) => ['get', 'list'].includes(verb)),
    conflicts: made.filter(isConflict).length,
  };
}

/** Each side in turn takes the fleet over, and updates it. */
async function takeTurns(
  bench: Bench,
  fleet: Fleet,
  flags: readonly string[],
  update: () => Promise<Sample>,
) {
  for (const side of bench.turns) {
    await Contender.with(bench.cluster, side, { flags }, async controller => {
      await controller.settled(fleet.names.length);
      bench.record(side.name, await costOf(bench, controller, fleet, update));
    });
    await fleet.forgetHistory();
  }
}

const percentile = (values: readonly number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];

export const canaries: Workload = {
  name: 'canaries',
  title: '500 canaries updated together, with 50 aborts of others',
  rows: [
    { ...TIME, ratio: 0.5 },
    { ...WRITES, ratio: 0.5 },
    { label: 'From an abort to weight 0, p99, s', figure: 'abort', ratio: 0.1 },
    { label: 'Aborts timed', figure: 'aborts' },
    { label: 'Events per update', figure: 'events' },
    { label: 'Reads per update', figure: 'reads' },
    CONFLICTS,
    CPU,
    SANDBOX_CPU,
    PEAK,
  ],
  async run(bench) {
    const { cluster, scaled } = bench;
    const { fleet, extra: aborts } = await deploy(bench, scaled(500), {}, () =>
      Aborts.create(cluster, scaled(50)),
    );
    for (const side of bench.turns) {
      await Contender.with(cluster, side, {}, async controller => {
        await controller.settled(fleet.names.length);
        await aborts.arm();
        await controller.quiet();
        const sample = await costOf(bench, controller, fleet, async () => {
          const [timed, waits] = await Promise.all([
            timeUpdate(fleet),
            aborts.fire(() => !fleet.isFinished()),
          ]);
          return { ...timed, abort: percentile(waits, 0.99), aborts: waits.length };
        });
        bench.record(side.name, sample);
        await aborts.disarm();
      });
      await fleet.forgetHistory();
    }
  },
};

export const unlimited: Workload = {
  name: 'unlimited',
  title: '500 canaries updated together, rate limits lifted',
  flags: NO_RATE_LIMIT,
  rows: [{ ...TIME, ratio: 0.7 }, { ...CPU, ratio: 1 }, SANDBOX_CPU, WRITES, CONFLICTS],
  async run(bench) {
    const { fleet } = await deploy(bench, bench.scaled(500));
    await takeTurns(bench, fleet, this.flags, () => timeUpdate(fleet));
  },
};

export const rolling: Workload = {
  name: 'rolling',
  title: '500 rolling updates without steps, beside the Deployment controller',
  // The sandbox's controller manager may make 1,000 requests a second, which it never reaches.
  flags: NO_RATE_LIMIT,
  rows: [{ ...TIME, ratio: 1.25 }, CPU, SANDBOX_CPU, WRITES],
  async run(bench) {
    const { cluster, runs, scaled, record } = bench;
    const { fleet } = await deploy(bench, scaled(500), { strategy: { canary: {} } });
    const deployments = await Fleet.in(cluster, 'deployments', DEPLOYMENTS);
    await deployments.create(fleet.names, deployment);
    await deployments.finished();
    for (let run = 0; run < runs; run++) {
      await takeTurns({ ...bench, turns: [OURS] }, fleet, this.flags, () => timeUpdate(fleet));
      await sleep(5000);
      record('Deployment controller', await timeUpdate(deployments));
      await deployments.forgetHistory();
    }
  },
};

export const churn: Workload = {
  name: 'churn',
  title: '100 canaries updated together, each resized four times as by an HPA',
  rows: [{ ...CONFLICTS, limit: 0 }, WRITES, TIME, CPU],
  async run(bench) {
    const { fleet } = await deploy(bench, bench.scaled(100));
    // A fixed number, or the slower side would be given more of them.
    const resize = async () => {
      for (const replicas of RESIZES) {
        for (const name of fleet.names)
          await Promise.all([fleet.patch(`${name}/scale`, { spec: { replicas } }), sleep(RESIZE_EVERY_MS)]);
      }
    };
    await takeTurns(bench, fleet, [], () => timeUpdate(fleet, resize));
  },
};
