/** The revisions that matter now, each with the traffic that is in effect. */
import { isReplicaSet, type ReplicaSet } from '../../api/kinds/replica-set.js';
import type { RevisionRecord } from '../../api/kinds/revision.js';
import { EXPERIMENT_TEMPLATE, SCALE_DOWN_DEADLINE } from '../../api/names.js';
import { selects } from '../../api/selector.js';
import { parseTime } from '../../api/time.js';
import { activeHash } from '../../reconcile/rollout/position/blue-green.js';
import { isRouted, maxWeight } from '../../reconcile/rollout/position/goal.js';
import { selectorOf } from '../../reconcile/rollout/world/template.js';
import { total, type World } from '../../reconcile/rollout/world/world.js';
import type { Part, RevisionShown } from '../screens/release.js';
import { rolesOf } from '../tree/tree.js';
import { mapPart, percentOf } from './parts.js';
import type { Scene } from './scene.js';

/** Whole percentages that add up to 100. The stable revision gets what rounding leaves, as in the fleet. */
function byPods({ w, experimentSets }: Scene): (set: ReplicaSet) => number {
  const selector = selectorOf(w.rollout, w.observed) ?? {};
  // Without a router, a Service reaches an experiment's pods too if they keep the Rollout's labels.
  const serving = [
    ...w.replicaSets,
    ...experimentSets.filter(set => selects(selector, set.podLabels)),
  ].filter(set => set.available > 0);
  const shares = serving.map(set => Math.floor((100 * set.available) / total(serving, 'available')));
  const rest = 100 - shares.reduce((sum, share) => sum + share, 0);
  const taker = Math.max(
    0,
    serving.findIndex(set => set === w.stable),
  );
  return ({ metadata }) => {
    const index = serving.findIndex(set => set.metadata.uid === metadata.uid);
    return (shares[index] ?? 0) + (index === taker ? rest : 0);
  };
}

function trafficOf(scene: Scene): (set: ReplicaSet) => number {
  const { w } = scene;
  const active = w.strategy.kind === 'blueGreen' ? activeHash(w) : undefined;
  if (active) return ({ hash }) => (hash === active ? 100 : 0);
  if (!isRouted(w)) return byPods(scene);
  const { stableRS, currentPodHash, canary: { weights } = {} } = w.status;
  const destinations = [
    { podTemplateHash: stableRS, weight: maxWeight(w), ...weights?.stable },
    { podTemplateHash: currentPodHash, weight: 0, ...weights?.canary },
    ...(weights?.additional ?? []),
  ];
  const isExperiments = (set: ReplicaSet) => scene.experimentSets.includes(set);
  return set => {
    const own = (isExperiments(set) ? destinations.slice(2) : destinations.slice(0, 2)).filter(
      ({ podTemplateHash }) => podTemplateHash === set.hash,
    );
    return percentOf(
      own.reduce((sum, { weight }) => sum + weight, 0),
      maxWeight(w),
    );
  };
}

function rolesIn(w: World, set: RevisionRecord): string[] {
  const roles: string[] = rolesOf(w.rollout, set);
  if (set.hash !== w.status.currentPodHash || w.stage === 'settled') return roles;
  if (w.stage === 'aborted') return ['aborted', ...roles.filter(role => role === 'active')];
  // Status names a preview only if it has a Service.
  return roles.length === 0 && w.strategy.kind === 'blueGreen' ? ['preview'] : roles;
}

const sideOf = ({ status }: World, { hash }: RevisionRecord): RevisionShown['side'] =>
  hash === status.stableRS ? 'stable' : hash === status.currentPodHash ? 'new' : 'other';

/** A StatefulSet's pods are not alike, so nothing tells how they share its traffic. Each revision has a share of the pods. */
const statefulShown = (w: World): RevisionShown[] =>
  w.revisions
    .filter(each => each.pods > 0 || rolesIn(w, each).length > 0)
    .sort((a, b) => b.revision - a.revision)
    .map(each => ({
      name: each.metadata.name,
      revision: each.revision,
      roles: rolesIn(w, each),
      side: sideOf(w, each),
      images: each.images,
      traffic: Math.round(percentOf(each.pods, Math.max(w.replicas, total(w.revisions, 'pods')))),
      pods: { available: each.available, desired: each.size },
    }));

export function revisionsShown(scene: Scene): Part<RevisionShown[]> {
  const { w, stateful } = scene;
  if (stateful?.whyUncounted) return { missing: stateful.whyUncounted };
  if (stateful) return mapPart(scene.revisions, () => statefulShown(w));
  const traffic = trafficOf(scene);
  const shown = (set: ReplicaSet) => ({
    name: set.metadata.name,
    images: set.images,
    traffic: traffic(set),
    pods: { available: set.available, desired: set.size },
    scaleDownAt: set.size > 0 ? parseTime(set.metadata.annotations[SCALE_DOWN_DEADLINE]) : undefined,
  });
  const isInUse = (set: ReplicaSet) => set.size + set.pods + traffic(set) > 0;
  return mapPart(scene.revisions, revisions => [
    ...scene.experimentSets.filter(isInUse).map((set): RevisionShown => ({
      ...shown(set),
      roles: [`experiment ${set.metadata.annotations[EXPERIMENT_TEMPLATE] ?? ''}`.trim()],
      side: 'other',
    })),
    ...revisions
      .flatMap((set): ReplicaSet[] => (isReplicaSet(set) ? [set] : []))
      .filter(set => isInUse(set) || rolesIn(w, set).length > 0)
      .map(set => ({ ...shown(set), revision: set.revision, roles: rolesIn(w, set), side: sideOf(w, set) })),
  ]);
}
