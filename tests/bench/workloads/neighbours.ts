import { setTimeout as sleep } from 'node:timers/promises';
import { LEASES } from '../../../src/api/kinds/lease.js';
import { ANALYSIS_TEMPLATES } from '../../../src/api/resources.js';
import { standIn } from '../../unit/integrations/stand-in.js';
import { Aborts } from '../aborts.js';
import { HOME } from '../audit.js';
import type { Cluster } from '../cluster.js';
import { Contender, OURS, USUAL_LEASE } from '../contender.js';
import { NEIGHBOURS } from '../neighbours.js';
import type { Workload } from '../workload.js';

const SAMPLES = 5;
const APART_MS = 2000;
/** A sample that takes longer is cut off here, so that a starved controller cannot make the run endless. */
const PATIENCE_MS = 30_000;
const STUCK_MS = 180_000;
/** Measurements are due at whole seconds. A back end turns bad this long before one. */
const LEAD_MS = 100;

/** Canaries at weight 50, each of which measures one path of a back end every second. */
async function canariesIn(cluster: Cluster) {
  /** By name, for those whose measurements fail: when the first of those was due. */
  const failing = new Map<string, number>();
  const measured = new Set<string>();
  const backEnd = await standIn(({ path }) => {
    const name = path.slice(1);
    measured.add(name);
    if (failing.has(name)) failing.set(name, Math.min(failing.get(name), Date.now()));
    return { body: { ok: !failing.has(name) } };
  });
  const provider = { web: { url: `${backEnd.url}/{{args.name}}` } };
  const template = {
    apiVersion: ANALYSIS_TEMPLATES.apiVersion,
    kind: ANALYSIS_TEMPLATES.kind,
    metadata: { name: 'check' },
    spec: {
      args: [{ name: 'name' }],
      metrics: [{ name: 'ok', interval: '1s', successCondition: 'result.ok == true', provider }],
    },
  };
  const aborts = await Aborts.create(cluster, SAMPLES, template);
  const { names } = aborts.fleet;

  async function arm() {
    failing.clear();
    measured.clear();
    await aborts.arm();
    await cluster.until('every canary to be measured', () => measured.size === names.length);
  }

  async function fail(name: string, index: number): Promise<number> {
    const dueAt = (Math.ceil(Date.now() / 1000) + 1) * 1000 + index * APART_MS;
    await sleep(dueAt - LEAD_MS - Date.now());
    if (aborts.weightOf(name) !== '50')
      throw new Error(`${name} lost its traffic before its analysis failed`);
    failing.set(name, dueAt);
    const isOver = () => aborts.weightOf(name) === '0' || Date.now() > dueAt + PATIENCE_MS;
    await cluster.until(`the abort of ${name}`, isOver, 5);
    return (Date.now() - failing.get(name)) / 1000;
  }

  return { arm, failEach: () => Promise.all(names.map(fail)), close: backEnd.close };
}

/** Gives the longest time so far, in seconds, for which the Lease went without a renewal. */
function followLease(cluster: Cluster): () => number {
  let [last, longest] = [undefined, 0];
  cluster.follow(LEASES, HOME, ({ spec }) => {
    const renewedAt = Date.parse(spec.renewTime);
    longest = Math.max(longest, renewedAt - (last ?? renewedAt));
    last = renewedAt;
  });
  return () => Math.max(longest, Date.now() - (last ?? Date.now())) / 1000;
}

export const neighbours: Workload = {
  name: 'neighbours',
  title: "from one team's failed analysis to weight 0, alone and beside another team's noise",
  flags: USUAL_LEASE,
  rows: [
    { label: 'Alone, s', figure: 'alone' },
    ...NEIGHBOURS.map(({ name, label }) => ({
      label: `Beside ${label}, s`,
      figure: name,
      limit: (medianOf: (figure: string) => number) => 2 * medianOf('alone') + 1,
    })),
    { label: 'Times that the controller lost its Lease, or ended', figure: 'ended', limit: 0 },
    { label: 'Longest time between renewals, s', figure: 'renewal', limit: 10 },
  ],
  async run(bench) {
    const { cluster, record } = bench;
    const longestRenewal = followLease(cluster);
    const samples = Array.from({ length: SAMPLES }, () => ({}));
    await Contender.with(cluster, OURS, { flags: this.flags }, async controller => {
      const canaries = await canariesIn(cluster);
      const measure = (figure: string) => async () => {
        const seconds = await canaries.failEach();
        console.error(`  ${figure}: ${seconds.join(' ')}`);
        for (const [index, sample] of samples.entries()) sample[figure] = seconds[index];
      };
      try {
        // The first round warms the process up, and would only loosen the target.
        for (const figure of ['warming', 'alone']) await canaries.arm().then(measure(figure));
        for (const neighbour of NEIGHBOURS) {
          const stuck = new Error(`${neighbour.name} did not end in ${STUCK_MS / 1000} s`);
          const timer = setTimeout(() => cluster.fail(stuck), STUCK_MS);
          await canaries.arm();
          await neighbour.beside(bench, measure(neighbour.name));
          clearTimeout(timer);
        }
      } finally {
        const lease = { ended: Number(!controller.isRunning()), renewal: longestRenewal() };
        for (const sample of samples) record('ours', { ...sample, ...lease });
        canaries.close();
      }
    });
  },
};
