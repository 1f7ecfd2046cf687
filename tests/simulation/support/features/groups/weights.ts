import { REPLICA_SETS } from '../../../../../src/api/resources.js';
import { trafficIn } from '../../promises/traffic.js';
import { routersIn } from '../../routers.js';

/** By scene: the revision under way, and the most weight that it has had in this attempt. */
const peaks = new WeakMap();

/** The most that any route gives a revision. A plugin's route is moved by the request that is stored for it. */
function weightOn(hash, { rollout, sets }, get) {
  const routes = routersIn(rollout.spec).flatMap(router => trafficIn(router, get) ?? []);
  const records = sets
    .map(({ metadata }) => get(REPLICA_SETS, metadata.name)?.metadata.annotations ?? {})
    .flatMap(annotations => JSON.parse(annotations['glidepath.dev/plugin-traffic'] ?? '[]'));
  return Math.max(
    0,
    ...routes.map(route => route.weightOn(hash)),
    // Until a plugin has confirmed a request, its route may have an earlier weight.
    ...records
      .filter(({ asked }) => asked?.canaryHash === hash)
      .flatMap(({ asked, earlier }) => [asked.weight, ...(earlier?.weights ?? [])]),
  );
}

/**
 * The weight to which a write has raised the new revision, or 0. It is no rise to bring a route back to what a sync
 * took from it, or to what another route has. It must be told of every write, as it keeps the peak.
 */
export function raisedWeight(write, own) {
  const { scene, kind, before, after } = write;
  const { currentPodHash: hash, abort } = own.status;
  // The peers have no router.
  if (own !== write.rollout || !hash) return 0;
  const asFound = (resource, name) =>
    resource.kind === kind && name === after.metadata.name ? before : scene.find(resource, name);
  const [was, is] = [asFound, scene.find].map(get => weightOn(hash, write, get));
  const peak = peaks.get(scene);
  const had = Math.max(was, peak?.hash === hash ? peak.weight : 0);
  peaks.set(scene, { hash, weight: abort ? is : Math.max(had, is) });
  // In place of a deleted stable revision, it has to serve.
  return is > had && write.status.stableRS !== hash ? is : 0;
}
