import { setTimeout as sleep } from 'node:timers/promises';
import { INSTANCE_ID_LABEL } from '../../../src/api/names.js';
import { Contender, NO_RATE_LIMIT, OURS, type Side } from '../contender.js';
import { Fleet } from '../fleet.js';
import { namesOf, rollout } from '../manifests.js';
import type { Workload } from '../workload.js';

export const rest: Workload = {
  name: 'rest',
  title: '10 minutes at rest, with 50 canaries',
  rows: [
    { label: 'Requests but watches and the Lease', figure: 'requests', limit: 0 },
    { label: 'Controller CPU, s', figure: 'cpu' },
  ],
  // The runs share the same ten minutes, each with its own instance id and fleet.
  async run({ cluster, runs, scaled, record }) {
    const run = (id: string) =>
      Contender.with(cluster, OURS, { flags: [`--instance-id=${id}`], account: id }, async controller => {
        const fleet = await Fleet.in(cluster, id);
        await fleet.create(namesOf(scaled(50)), name => rollout(name, {}, { [INSTANCE_ID_LABEL]: id }));
        await fleet.finished();
        await controller.quiet();
        const [requests, cpuBefore] = [cluster.audit.mark(), controller.cpuSeconds()];
        await sleep(scaled(600) * 1000);
        const cpu = controller.cpuSeconds() - cpuBefore;
        // A controller that had died would be quiet too.
        await controller.settled(fleet.names.length);
        return { requests: requests().filter(({ account }) => account === id).length, cpu };
      });
    const samples = await Promise.all(Array.from({ length: runs }, (_, index) => run(`run-${index}`)));
    for (const sample of samples) record('ours', sample);
  },
};

const ON_SIGNAL = `process.on('SIGUSR2', () => { gc(); console.log('live heap', process.memoryUsage().heapUsed); })`;
const [node, ...script] = OURS.command;
const WEIGHED: Side = {
  ...OURS,
  command: [node, '--expose-gc', '--import', `data:text/javascript,${ON_SIGNAL}`, ...script],
};
const WAVES = 40;

export const turnover: Workload = {
  name: 'turnover',
  title: '20,000 creations, updates and deletions, in one run',
  flags: NO_RATE_LIMIT,
  deletesOwners: true,
  rows: [
    { label: 'Live heap at the end, MiB', figure: 'heap' },
    { label: 'Its growth over the second half, MiB', figure: 'heapGrowth', limit: 2 },
    { label: 'Metric series at the end', figure: 'series' },
    { label: 'Series of deleted Rollouts', figure: 'leftOver', limit: 0 },
    { label: 'Peak memory, MiB', figure: 'peak' },
  ],
  async run({ cluster, scaled, record }) {
    const fleet = await Fleet.in(cluster, 'fleet');
    const perWave = scaled(Math.ceil(20_000 / 3 / WAVES));
    await Contender.with(cluster, WEIGHED, { flags: this.flags }, async controller => {
      const weighings = () => [...controller.log().matchAll(/^live heap (\d+)/gm)];
      const heaps: number[] = [];
      for (let wave = 1; wave <= WAVES; wave++) {
        // No name comes back, so whatever is kept by name piles up. Pods would only slow the control plane.
        await fleet.create(namesOf(perWave, wave * perWave), name => rollout(name, { replicas: 0 }));
        await fleet.finished();
        await fleet.update();
        await fleet.finished();
        await fleet.delete();
        if (wave % (WAVES / 4) !== 0) continue;
        await controller.quiet();
        controller.signal('SIGUSR2');
        await cluster.until('the size of the heap', () => weighings().length > heaps.length, 500);
        heaps.push(Number(weighings().at(-1)[1]) / 2 ** 20);
        console.error(`  ${3 * wave * perWave} changes: ${heaps.at(-1).toFixed(1)} MiB live`);
      }
      const series = await controller.series();
      record('ours', {
        heap: heaps[3],
        heapGrowth: heaps[3] - heaps[1],
        series: series.length,
        leftOver: series.filter(line => line.includes(`namespace="${fleet.namespace}"`)).length,
        peak: controller.peakMiB(),
      });
    });
  },
};
