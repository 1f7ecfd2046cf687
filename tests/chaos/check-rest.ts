import { isDeepStrictEqual } from 'node:util';
import { POD_HASH_LABEL } from '../../src/api/names.js';
import { imageOf, type Api, type Json } from '../e2e/support/api.js';
import { gatesOf, INGRESSES, VIRTUAL_SERVICES } from './fleet.js';

/** A Rollout with what it steers. */
export interface Family {
  readonly rollout: Json;
  readonly sizeOfHpa: number;
  readonly replicaSets: Json[];
  readonly runningAnalyses: number;
  /** The hash that the stable or active Service selects, if there is such a Service. */
  readonly pin?: string;
  /** The canary's share in the router, if there is one. */
  readonly weight?: number;
}

export async function readFamilies(api: Api): Promise<Family[]> {
  const kinds = ['Rollout', 'HorizontalPodAutoscaler', 'ReplicaSet', 'AnalysisRun', 'Service'];
  const [rollouts, hpas, sets, runs, services, ingresses, meshRoutes] = await Promise.all(
    [...kinds, INGRESSES, VIRTUAL_SERVICES].map(kind => api.list(kind)),
  );
  return rollouts.map(rollout => {
    const { name, uid } = rollout.metadata;
    const owned = (all: Json[]) => all.filter(({ metadata }) => metadata.ownerReferences?.[0].uid === uid);
    const named = (all: Json[], wanted = name) => all.find(({ metadata }) => metadata.name === wanted);
    const stableService = named(services, `${name}-stable`);
    const nginxWeight =
      owned(ingresses)[0]?.metadata.annotations['nginx.ingress.kubernetes.io/canary-weight'];
    const weight = nginxWeight ?? named(meshRoutes)?.spec.http[0].route[1].weight ?? 0;
    return {
      rollout,
      sizeOfHpa: named(hpas).spec.minReplicas,
      replicaSets: owned(sets),
      runningAnalyses: owned(runs).filter(({ status }) => !status?.completedAt).length,
      pin: stableService && (stableService.spec.selector[POD_HASH_LABEL] ?? 'none'),
      weight: rollout.spec.strategy.canary?.trafficRouting && Number(weight),
    };
  });
}

const hashOf = (set: Json) => set?.metadata.labels[POD_HASH_LABEL];

/** How a Rollout differs from where its spec and its commands should have left it. */
export function checkRest({
  rollout,
  sizeOfHpa,
  replicaSets,
  runningAnalyses,
  pin,
  weight,
}: Family): string[] {
  const { metadata, spec, status } = rollout;
  const wrongs: string[] = [];
  const want = (what: string, found: unknown, wanted: unknown) => {
    if (found === undefined || isDeepStrictEqual(found, wanted)) return;
    wrongs.push(`${metadata.name}: ${what} is ${JSON.stringify(found)}, not ${JSON.stringify(wanted)}`);
  };
  const running = replicaSets.filter(set => set.spec.replicas + set.status.replicas > 0);
  const sizes = Object.fromEntries(running.map(set => [hashOf(set), set.spec.replicas]));
  const available = Object.fromEntries(running.map(set => [hashOf(set), set.status.availableReplicas ?? 0]));
  const total = running.reduce((sum, set) => sum + set.spec.replicas, 0);
  const serving = spec.strategy.blueGreen ? sizes[pin] : total;
  const newest = hashOf(replicaSets.find(set => imageOf(set) === imageOf(rollout))) ?? 'missing';
  const phase = status.phase ?? 'missing';

  want('the observed generation', Number(status.observedGeneration), metadata.generation);
  want('spec.replicas', spec.replicas, sizeOfHpa);
  want('the count of available pods', available, sizes);
  want('status.availableReplicas', status.availableReplicas ?? 0, serving);
  want('the count of running analyses', runningAnalyses, 0);
  want('having enough pods', total >= spec.replicas, true);
  want('the record of an abort', status.abortedAt !== undefined, status.abort === true);
  if (spec.paused && !status.abort) {
    want('the phase', phase, 'Paused');
    return wrongs;
  }

  want('the Service', pin, status.stableRS);
  if (!spec.paused) want('the current revision', status.currentPodHash ?? 'missing', newest);
  const step = status.currentStepIndex ?? 0;
  if (!status.abort && status.pauseConditions?.length) {
    const stepWeight = spec.strategy.canary?.steps.slice(0, step).findLast(it => it.setWeight)?.setWeight;
    want('the phase', phase, 'Paused');
    want('waiting for a promote', gatesOf(spec).includes(step) && !status.promoteFull, true);
    want('the weight', weight, stepWeight);
    // Without a router, 30% of one pod may round to none.
    const others = Object.keys(sizes).filter(hash => hash !== newest && hash !== status.stableRS);
    want('the list of old revisions with pods', others, []);
    if (pin)
      want('the size of both revisions', [sizes[status.stableRS], sizes[newest] > 0], [spec.replicas, true]);
    return wrongs;
  }

  want('the phase', phase, status.abort ? 'Degraded' : 'Healthy');
  want('the count of pods', sizes, { [status.abort ? status.stableRS : newest]: spec.replicas });
  want('the weight', weight, 0);
  return wrongs;
}
