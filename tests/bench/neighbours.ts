/** What another team can do to a controller. Each has a namespace to itself. */
import { setTimeout as sleep } from 'node:timers/promises';
import { ANALYSIS_RUNS } from '../../src/api/resources.js';
import { pathOf } from '../../src/kube/client.js';
import { capping, replicaSetWebhook } from '../e2e/support/webhook.js';
import { never, standIn } from '../unit/integrations/stand-in.js';
import { Contender, OURS, USUAL_LEASE } from './contender.js';
import { Fleet } from './fleet.js';
import { namesOf, rollout } from './manifests.js';
import type { Bench } from './workload.js';

export interface Neighbour {
  /** Its namespace, and the key of its figure. */
  readonly name: string;
  readonly label: string;
  /** Calls `measure` while the noise is at its height, and ends the noise. */
  beside(bench: Bench, measure: () => Promise<void>): Promise<void>;
}

const NO_STEPS = { strategy: { canary: {} } };
/** So that no run ends by its errors. */
const ENDLESS = { interval: '1s', consecutiveErrorLimit: 1_000_000 };
/** Three renewals, at each of which the controller looks for others. */
const NOTICED_MS = 6000;

const ownController: Neighbour = {
  name: 'own-controller',
  label: 'a controller for its own namespace',
  async beside({ cluster }, measure) {
    const { name } = this;
    const fleet = await Fleet.in(cluster, name);
    const flags = ['--namespaced', `--namespace=${name}`, ...USUAL_LEASE];
    await Contender.with(cluster, OURS, { flags, account: name, home: name }, async controller => {
      await cluster.until('it to lead', () => controller.log().includes('Leading'));
      await fleet.create(namesOf(1), app => rollout(app));
      await Promise.all([fleet.finished(), sleep(NOTICED_MS)]);
      await measure();
    });
  },
};

/** Runs whose metrics all ask one back end. `metricsOf` gives each run's, and `answer` is the back end. */
const measuring = (
  name: string,
  label: string,
  answer: () => unknown,
  metricsOf: (url: string, scaled: Bench['scaled']) => object[][],
): Neighbour => ({
  name,
  label,
  async beside({ cluster, scaled }, measure) {
    await cluster.addNamespace(name);
    const backEnd = await standIn(answer);
    const { apiVersion, kind } = ANALYSIS_RUNS;
    const runs = cluster.follow(
      ANALYSIS_RUNS,
      name,
      ({ status }) => status?.phase === 'Error' && status.message,
    );
    const refusal = () => [...runs.values()].find(Boolean);
    await cluster.each([...metricsOf(backEnd.url, scaled).entries()], ([index, metrics]) =>
      cluster.create(ANALYSIS_RUNS, name, {
        apiVersion,
        kind,
        metadata: { name: `run-${index}` },
        spec: { metrics },
      }),
    );
    await cluster.until('the measuring to begin', () => backEnd.requests.length > 0 || refusal());
    await measure();
    // A run that has ended is no noise, and its figure would flatter.
    if (refusal()) throw new Error(`a run of ${name} has ended: ${refusal()}`);
    await cluster.send({ method: 'DELETE', path: pathOf(ANALYSIS_RUNS, name) });
    backEnd.close();
  },
});

const hungHost = measuring('hung-host', '100 runs of 3 metrics on one hung host', never, (url, scaled) =>
  namesOf(scaled(100)).map(run =>
    namesOf(3).map(name => ({ name, ...ENDLESS, provider: { web: { url: `${url}/${run}/${name}` } } })),
  ),
);

const nested = (name: string, label: string, metrics: number, items: number) =>
  measuring(
    name,
    label,
    () => ({ body: Array.from({ length: items }, (_, index) => index) }),
    (url, scaled) => [
      namesOf(scaled(metrics)).map(metric => ({
        name: metric,
        ...ENDLESS,
        successCondition: 'all(result, {all(result, {# >= 0})})',
        provider: { web: { url } },
      })),
    ],
  );

const hungWebhook: Neighbour = {
  name: 'hung-webhook',
  label: 'a ReplicaSet webhook that hangs for 48 Rollouts',
  async beside({ cluster, scaled }, measure) {
    const fleet = await Fleet.in(cluster, this.name);
    await fleet.create(namesOf(scaled(48)), name => rollout(name, { ...NO_STEPS, replicas: 0 }));
    await fleet.finished();
    const webhook = await replicaSetWebhook(cluster.sandbox.client, this.name, () => 'hang');
    await fleet.update();
    // A command makes their passes urgent, so they take those places too.
    await cluster.each(fleet.names, name => fleet.patch(`${name}/status`, { status: { promoteFull: true } }));
    await cluster.until('the webhook to hang', () => webhook.hanging >= Math.min(16, fleet.names.length));
    await measure();
    await fleet.delete();
    await webhook.remove();
  },
};

const cappingWebhook: Neighbour = {
  name: 'capping-webhook',
  label: "a webhook that caps 16 ReplicaSets' sizes",
  async beside({ cluster, scaled }, measure) {
    const fleet = await Fleet.in(cluster, this.name);
    await fleet.create(namesOf(scaled(16)), name => rollout(name, { ...NO_STEPS, replicas: 1 }));
    await fleet.finished();
    const webhook = await replicaSetWebhook(cluster.sandbox.client, this.name, capping(1));
    await cluster.each(fleet.names, name => fleet.patch(name, { spec: { replicas: 2 } }));
    await cluster.until('the webhook to cap each', () => webhook.reviewed >= fleet.names.length);
    await measure();
    await fleet.delete();
    await webhook.remove();
  },
};

const relabelling: Neighbour = {
  name: 'relabelling',
  label: '1,000 pods that are being relabelled',
  async beside({ cluster, scaled }, measure) {
    const fleet = await Fleet.in(cluster, this.name);
    const replicas = scaled(1000);
    await fleet.create(namesOf(1), name => rollout(name, { ...NO_STEPS, replicas }));
    await fleet.finished();
    const requests = cluster.audit.mark();
    const written = () =>
      requests().filter(({ resource, verb }) => resource === 'pods' && verb === 'patch').length;
    let isMeasured = false;
    // Each label gives way to the next before it has reached every pod.
    async function relabel() {
      for (let round = 1; !isMeasured; round++) {
        const stableMetadata = { labels: { round: String(round) } };
        const before = written();
        await fleet.patch(fleet.names[0], { spec: { strategy: { canary: { stableMetadata } } } });
        await cluster.until('half of the pods', () => isMeasured || written() >= before + replicas / 2, 250);
      }
    }
    const measured = cluster
      .until('the relabelling to begin', () => written() > 0)
      .then(measure)
      .finally(() => (isMeasured = true));
    await Promise.all([relabel(), measured]);
    await fleet.delete();
  },
};

/** The last leaves its pods behind. */
export const NEIGHBOURS: readonly Neighbour[] = [
  ownController,
  hungHost,
  nested('nested-all', '300 metrics at 1 s, each a nested all() over 330 items', 300, 330),
  nested('heaviest-run', '500 metrics at 1 s, each taking all the steps allowed', 500, 1000),
  hungWebhook,
  cappingWebhook,
  relabelling,
];
