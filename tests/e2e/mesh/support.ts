import { readFileSync } from 'node:fs';
import { POD_HASH_LABEL } from '../../../src/api/names.js';
import { DESTINATION_RULES, REPLICA_SETS, VIRTUAL_SERVICES } from '../../../src/api/resources.js';
import { objectsIn, waitFor, type Cluster, type Json } from '../support/index.js';
import { crd, install } from '../traffic/crds.js';

export const MESH_CRDS = [
  crd('networking.istio.io', 'v1alpha3', 'VirtualService'),
  crd('networking.istio.io', 'v1alpha3', 'DestinationRule'),
  crd('split.smi-spec.io', 'v1alpha1', 'TrafficSplit'),
  crd('apisix.apache.org', 'v2', 'ApisixRoute'),
];

/** An example's objects, the Rollout first. */
export const example = (name: string) => objectsIn(readFileSync(`examples/${name}.yaml`, 'utf8'));

export const pauseAt = (weight: number) => [{ setWeight: weight }, { pause: {} }];

/** The Istio example, with other settings for its canary and its Rollout. */
export function istioApp(canary = {}, spec = {}) {
  const [rollout, service, route, rule] = example('istio');
  Object.assign(rollout.spec.strategy.canary, { steps: pauseAt(20) }, canary);
  Object.assign(rollout.spec, spec);
  return { rollout, service, route, rule };
}

export async function deploy(cluster: Cluster, objects: Json[] | Record<string, Json>) {
  await install(cluster, MESH_CRDS);
  await cluster.apply(Object.values(objects).reverse());
  return (await cluster.waitForPhase('web', 'Healthy')).status.stableRS;
}

/** Ships an image, and returns its hash once the update has paused. */
export async function update(cluster: Cluster, image = 'web:2') {
  await cluster.setImage('web', image);
  return (await cluster.waitForPhase('web', 'Paused')).status.currentPodHash;
}

export async function finish(cluster: Cluster) {
  await cluster.promote('web');
  await cluster.waitForPhase('web', 'Healthy');
}

export const eventually = (what: string, read: () => unknown, expected: unknown) =>
  waitFor(what, async () => {
    expect(await read()).toEqual(expected);
    return true;
  });

export const sizes = async (cluster: Cluster) =>
  (await cluster.replicaSets('web')).map(set => set.spec.replicas);

export const waitForMessage = (cluster: Cluster, text: string) =>
  cluster.waitForRollout('web', text, ({ status }) => status.message?.includes(text));

function splitOf(route: Json, rule: Json) {
  const [stable, canary] = rule.spec.subsets.map(subset => subset.labels[POD_HASH_LABEL]);
  return { weight: route.spec.http.at(-1).route[1].weight, stable, canary };
}

/** The canary's weight in the Istio example, and the revision that each subset selects. */
export const split = async (cluster: Cluster) =>
  splitOf(await cluster.get(VIRTUAL_SERVICES, 'web'), await cluster.get(DESTINATION_RULES, 'web'));

export const setReady = (cluster: Cluster, pod: Json, ready: boolean) =>
  cluster.patch('Pod', pod.metadata.name, {
    metadata: { annotations: { 'sandbox.glidepath.dev/ready': String(ready) } },
  });

export const podsOf = (cluster: Cluster, hash: string) => cluster.pods(`${POD_HASH_LABEL}=${hash}`);

/**
 * Records the Istio example and the named revisions' ReplicaSets. The result gives every state since, in the
 * order of etcd's one sequence of versions.
 */
export async function record(cluster: Cluster, ...hashes: string[]) {
  const histories = await Promise.all([
    cluster.history('web', VIRTUAL_SERVICES),
    cluster.history('web', DESTINATION_RULES),
    ...hashes.map(hash => cluster.history(`web-${hash}`, REPLICA_SETS)),
  ]);
  const version = object => Number(object.metadata.resourceVersion);
  const start = Math.max(...histories.map(([first]) => version(first)));
  return async () => {
    await cluster.settle();
    const moments = histories
      .flat()
      .map(version)
      .filter(at => at >= start)
      .sort((a, b) => a - b);
    return moments.map(at => {
      const [route, rule, ...sets] = histories.map(history =>
        history.findLast(object => version(object) <= at),
      );
      const { weight, stable, canary } = splitOf(route, rule);
      const revisions = sets.map((set, index) => ({
        size: set.spec.replicas,
        available: set.status.availableReplicas ?? 0,
        traffic: (canary === hashes[index] ? weight : 0) + (stable === hashes[index] ? 100 - weight : 0),
      }));
      return { weight, stable, canary, revisions };
    });
  };
}
