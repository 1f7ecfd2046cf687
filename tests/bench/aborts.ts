import { setTimeout as sleep } from 'node:timers/promises';
import { ANALYSIS_TEMPLATES, SERVICES } from '../../src/api/resources.js';
import type { Cluster } from './cluster.js';
import { Fleet } from './fleet.js';
import { ingress, INGRESSES, namesOf, rollout, service } from './manifests.js';

const NAMESPACE = 'aborts';
const WEIGHT = 'nginx.ingress.kubernetes.io/canary-weight';
const EVERY_MS = 800;

const routed = (name: string, templateName?: string) =>
  rollout(name, {
    replicas: 1,
    strategy: {
      canary: {
        stableService: `${name}-stable`,
        canaryService: `${name}-canary`,
        trafficRouting: { nginx: { stableIngress: name } },
        // Its default of 30 s would leave work for the next run.
        abortScaleDownDelaySeconds: 1,
        steps: [{ setWeight: 50 }, { pause: {} }],
        analysis: templateName && { templates: [{ templateName }], args: [{ name: 'name', value: name }] },
      },
    },
  });

/** Canaries behind NGINX Ingresses, which wait at half of the traffic to be aborted. */
export class Aborts {
  private readonly weights: ReadonlyMap<string, string | undefined>;

  private constructor(
    private readonly cluster: Cluster,
    readonly fleet: Fleet,
  ) {
    this.weights = cluster.follow(INGRESSES, NAMESPACE, ({ metadata }) => metadata.annotations?.[WEIGHT]);
  }

  /** With an AnalysisTemplate, each runs it in the background, and gives it its `name`. */
  static async create(cluster: Cluster, count: number, template?): Promise<Aborts> {
    const fleet = await Fleet.in(cluster, NAMESPACE);
    const names = namesOf(count);
    if (template) await cluster.create(ANALYSIS_TEMPLATES, NAMESPACE, template);
    await cluster.each(names, async name => {
      for (const role of ['stable', 'canary'])
        await cluster.create(SERVICES, NAMESPACE, service(`${name}-${role}`, name));
      await cluster.create(INGRESSES, NAMESPACE, ingress(name, `${name}-stable`));
    });
    await fleet.create(names, name => routed(name, template?.metadata.name));
    await fleet.finished();
    return new Aborts(cluster, fleet);
  }

  async arm(): Promise<void> {
    await this.fleet.update();
    await this.cluster.until('every canary to have traffic', () =>
      this.fleet.names.every(name => this.weightOf(name) === '50'),
    );
  }

  /** Aborts one after another while `isBusy`. Returns the seconds from each command to its weight of 0. */
  async fire(isBusy: () => boolean): Promise<number[]> {
    const timed: Promise<number>[] = [];
    for (const name of this.fleet.names) {
      await sleep(EVERY_MS);
      if (!isBusy()) break;
      timed.push(this.abort(name));
    }
    return Promise.all(timed);
  }

  /** Aborts those that `fire` did not get to. */
  async disarm(): Promise<void> {
    const armed = this.fleet.names.filter(name => this.weightOf(name) !== '0');
    await this.cluster.each(armed, name => this.abort(name));
  }

  private async abort(name: string): Promise<number> {
    const startedAt = performance.now();
    await this.fleet.patch(`${name}/status`, { status: { abort: true } });
    await this.cluster.until(`the abort of ${name}`, () => this.weightOf(name) === '0', 10);
    return (performance.now() - startedAt) / 1000;
  }

  weightOf(name: string): string | undefined {
    return this.weights.get(`${name}-${name}-canary`);
  }
}
