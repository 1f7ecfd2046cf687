import { setTimeout as sleep } from 'node:timers/promises';
import { PODS, REPLICA_SETS, ROLLOUTS, SECRETS, SERVICES } from '../../../src/api/resources.js';
import { isWrite } from '../audit.js';
import { Contender, OURS, type Side } from '../contender.js';
import { deployment, namesOf, service } from '../manifests.js';
import { podTemplate } from '../pod-template.js';
import { StoredFleet } from '../stored-fleet.js';
import type { Bench, Sample, Workload } from '../workload.js';

const TOUCHES = 300;
const TOUCH_EVERY_MS = 10;

/** Starts a controller on a fleet at rest, and scrapes it. `then` may measure more. */
function start(
  { cluster }: Bench,
  side: Side,
  fleet: StoredFleet,
  then?: (it: Contender) => Promise<Sample>,
) {
  const [startedAt, requests] = [performance.now(), cluster.audit.mark()];
  return Contender.with(cluster, side, {}, async controller => {
    const { at, cpuSeconds: cpu } = await controller.settled(fleet.size);
    const writes = requests().filter(request => isWrite(request) || request.resource === 'events').length;
    const more = await then?.(controller);
    return { seconds: (at - startedAt) / 1000, cpu, writes, peak: controller.peakMiB(), ...more };
  });
}

/** A label, as a Rollout's annotations would be copied to its ReplicaSet. */
const touched = () => ({ metadata: { labels: { 'example.com/touched': String(performance.now()) } } });

/** Wakes Rollouts one at a time, and reads the controller's own timing of those passes. */
async function timePasses({ cluster }: Bench, controller: Contender, fleet: StoredFleet): Promise<Sample> {
  const work = async () => {
    const series = await controller.series();
    const valueOf = (part: string) =>
      series.find(line => line.startsWith(`workqueue_work_duration_seconds_${part}{name="Rollouts"}`));
    return ['sum', 'count'].map(part => Number(valueOf(part).split(' ')[1]));
  };
  const before = await work();
  for (let touch = 0; touch < TOUCHES; touch++) {
    const [name] = namesOf(1, Math.floor((touch * fleet.size) / TOUCHES));
    await Promise.all([cluster.patch(ROLLOUTS, fleet.namespace, name, touched()), sleep(TOUCH_EVERY_MS)]);
  }
  await controller.quiet();
  const [seconds, passes] = (await work()).map((value, index) => value - before[index]);
  return { passMs: (1000 * seconds) / passes };
}

export const memory: Workload = {
  name: 'memory',
  title: 'A start on 2,000 Rollouts with 10 revisions each',
  rows: [
    { label: 'Peak memory, MiB', figure: 'peak', ratio: 1 / 3 },
    { label: 'Controller CPU, s', figure: 'cpu' },
    { label: 'Writes and events', figure: 'writes' },
  ],
  async run(bench) {
    const fleet = await StoredFleet.create(bench.cluster, 10);
    await fleet.growTo(bench.scaled(2000));
    for (const side of bench.turns) bench.record(side.name, await start(bench, side, fleet));
  },
};

export const large: Workload = {
  name: 'large',
  title: 'A start on 10,000 Rollouts with 3 revisions each, beside one on 1,000',
  rows: [
    { label: 'Peak memory, MiB', figure: 'peak', limit: 512, ratio: 10 },
    { label: 'Writes and events', figure: 'writes', limit: 0 },
    { label: 'Start-up, s', figure: 'seconds', ratio: 10 },
    { label: 'Controller CPU to start, s', figure: 'cpu', ratio: 10 },
    { label: 'Time per pass, ms', figure: 'passMs', ratio: 1.25 },
  ],
  async run(bench) {
    const fleet = await StoredFleet.create(bench.cluster, 3);
    for (const [side, size] of Object.entries({ 'a tenth of the fleet': 1000, ours: 10_000 })) {
      await fleet.growTo(bench.scaled(size));
      for (let run = 0; run < bench.runs; run++)
        bench.record(side, await start(bench, OURS, fleet, it => timePasses(bench, it, fleet)));
    }
  },
};

/** Each kind has a namespace of its own, so that Kubernetes' controllers do not compare them with each other. */
const STRANGERS = new Map([
  [PODS, name => ({ metadata: { name }, spec: { ...podTemplate(name, 1).spec, nodeName: 'elsewhere' } })],
  [REPLICA_SETS, name => ({ metadata: { name }, spec: { ...deployment(name).spec, replicas: 0 } })],
  [SERVICES, name => service(name, name)],
  [SECRETS, name => ({ metadata: { name }, stringData: { key: name.repeat(200) } })],
]);

export const unrelated: Workload = {
  name: 'unrelated',
  title: '100 Rollouts, and 5,000 each of unrelated Pods, ReplicaSets, Services and Secrets',
  rows: [
    { label: 'Peak memory that they add, MiB', figure: 'addedPeak', limit: 32 },
    { label: 'Controller CPU that they add to a start, s', figure: 'addedCpu' },
    { label: 'Controller CPU while 250 of each change, s', figure: 'changesCpu' },
  ],
  async run(bench) {
    const { cluster, scaled, turns } = bench;
    const fleet = await StoredFleet.create(cluster, 3);
    await fleet.growTo(scaled(100));
    const without: Sample[] = [];
    for (const side of turns) without.push(await start(bench, side, fleet));

    for (const [resource, manifestOf] of STRANGERS) {
      await cluster.addNamespace(resource.plural);
      await cluster.each(namesOf(scaled(5000)), name =>
        cluster.create(resource, resource.plural, manifestOf(name)),
      );
    }
    const change = async (controller: Contender) => {
      const before = controller.cpuSeconds();
      for (const resource of STRANGERS.keys())
        await cluster.each(namesOf(scaled(250)), name =>
          cluster.patch(resource, resource.plural, name, touched()),
        );
      return { changesCpu: (await controller.quiet()).cpuSeconds - before };
    };
    for (const [turn, side] of turns.entries()) {
      const sample = await start(bench, side, fleet, change);
      const { peak, cpu } = without[turn];
      bench.record(side.name, { ...sample, addedPeak: sample.peak - peak, addedCpu: sample.cpu - cpu });
    }
  },
};
