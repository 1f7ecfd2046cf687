/**
 * One apply can add a label to the pod template and to a Service's selector, or change its value in both. The Service
 * is still pinned to an earlier revision, and would lose every pod. So those pods are lent the label.
 */
import * as E from 'fp-ts/lib/Either.js';
import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import { Services, type Service } from '../../../api/kinds/service.js';
import { POD_HASH_LABEL, STALE_POD_METADATA } from '../../../api/names.js';
import type { Labels } from '../../../api/object.js';
import { SERVICES } from '../../../api/resources.js';
import { selects } from '../../../api/selector.js';
import { readId, type Read } from '../../../dsl/action.js';
import { oncePerWorld } from '../../../dsl/memoize.js';
import type { RequiredLabels } from '../../../routers/common/router.js';
import { highestWeight, type Side } from '../world/channels.js';
import { namedServices } from '../world/observe.js';
import {
  borrower,
  contested,
  entriesUnder,
  labelsForRollback,
  loansOf,
  ownLabels,
  recordedMetadata,
} from '../world/pod-roles.js';
import { serviceNamed, type World } from '../world/world.js';

/** A Service or subset that must not be left without pods. */
interface Backend extends RequiredLabels {
  readonly hash?: string;
  /** It must be able to take the stable revision back at any moment. */
  readonly isStableSide?: boolean;
  readonly hasTraffic?: boolean;
}

function ofService(service?: Service): Backend[] {
  if (!service) return [];
  const { [POD_HASH_LABEL]: hash, ...labels } = service.selector;
  return [{ by: `Service "${service.metadata.name}"`, labels, hash }];
}

function ofSide(w: World, side?: Side): Backend[] {
  if (!side?.requires) return ofService(side?.service);
  // A subset may also select by labels that the mesh gives a pod, such as its zone.
  const known = [w.template?.pods.metadata?.labels, ...w.replicaSets.map(set => set.podLabels)];
  const keys = Object.fromEntries(known.flatMap(labels => Object.entries(labels ?? {})));
  return side.requires.map(({ by, labels }) => ({ by, labels: entriesUnder(keys, labels), hash: side.hash }));
}

/** Where two ask one revision for different values of a label, the first has its way. */
const backendsOf = oncePerWorld((w: World): readonly Backend[] => {
  const { strategy, channels } = w;
  const main = serviceNamed(w, strategy.kind === 'canary' ? strategy.stableService : strategy.activeService);
  const stable = [...ofService(main), ...channels.flatMap(channel => ofSide(w, channel.stable))];
  const canary = channels.flatMap(channel => {
    const hasTraffic = highestWeight(channel) > 0 || channel.hasManagedRoutes;
    const needsPods = hasTraffic || channel.routers.some(({ router }) => router.needsEndpoints);
    return needsPods ? ofSide(w, channel.canary).map(backend => ({ ...backend, hasTraffic })) : [];
  });
  const named = namedServices(w.spec).map(({ name }) => name);
  const strays = w.observed.services.filter(({ metadata }) => !named.includes(metadata.name));
  return [
    ...stable.map(backend => ({ ...backend, isStableSide: true, hasTraffic: true })),
    ...canary,
    ...strays.flatMap(ofService),
  ];
});

const hasAll = (labels: Labels, wanted: Labels): boolean => selects({ matchLabels: wanted }, labels);

const lackedBy = (labels: Labels, wanted: Labels): Labels =>
  Object.fromEntries(Object.entries(wanted).filter(([key, value]) => labels[key] !== value));

/** Only what the Rollout's pods have or will have, so a selector that is meant to shut them out still does. */
function mayLend(w: World, set: ReplicaSet, wanted: Labels): boolean {
  if (Object.keys(wanted).length === 0) return true;
  const canBorrow = borrower(w.spec, set);
  const forRollback = set === w.desired ? labelsForRollback(w.spec, set, w.stable) : {};
  const sources = [w.template?.pods.metadata?.labels, set.podLabels, forRollback];
  return Object.entries(wanted).every(
    ([key, value]) => sources.some(labels => labels?.[key] === value) && canBorrow(key, value),
  );
}

/** Those that a revision is behind, and then those that its update will put it behind. */
function backendsFor(w: World, set: ReplicaSet): Backend[] {
  const present = backendsOf(w).filter(
    ({ hash, isStableSide }) => hash === set.hash || (isStableSide && set === w.stable),
  );
  if (set !== w.desired) return present;
  return [
    ...present,
    ...namedServices(w.spec).flatMap(({ name }) => ofService(serviceNamed(w, name))),
    ...w.channels.flatMap(({ stable, canary }) => [...ofSide(w, stable), ...ofSide(w, canary)]),
  ];
}

export const listServices = ({ rollout }: World): Read => ({
  verb: 'list',
  resource: SERVICES,
  namespace: rollout.metadata.namespace,
});

/** A mix of old and new labels can match a Service that is meant for neither revision. Known once they are listed. */
function joinsStranger(w: World, set: ReplicaSet, labels: Labels): boolean {
  const listed = w.observed.memory.replies[readId(listServices(w))];
  if (!listed) return false;
  const roles = entriesUnder(contested(w.spec, set).labels, set.podLabels);
  const revisions = [set.podLabels, w.stable?.podLabels, { ...w.template?.pods.metadata?.labels, ...roles }];
  return listed
    .map(raw => Services.decode(raw))
    .filter(E.isRight)
    .some(
      ({ right: { selector, hash } }) =>
        hasAll(labels, selector) && !hash && !revisions.some(other => hasAll(other ?? {}, selector)),
    );
}

function grant(w: World, set: ReplicaSet): Labels {
  const [own, backends] = [ownLabels(set), backendsFor(w, set)];
  if (backends.every(({ labels }) => hasAll(own, labels))) return {};
  let granted: Labels = {};
  for (const { labels } of backends) {
    const isPossible =
      hasAll(labels, entriesUnder(labels, granted)) &&
      mayLend(w, set, lackedBy(own, labels)) &&
      !joinsStranger(w, set, { ...own, ...granted, ...labels });
    if (isPossible) granted = { ...granted, ...labels };
  }
  return lackedBy(own, granted);
}

const grants = oncePerWorld((w: World) => new Map(w.replicaSets.map(set => [set, grant(w, set)])));

/** The labels that a revision's pods should have on loan. */
export const labelsToLend = (w: World, set: ReplicaSet): Labels => grants(w).get(set) ?? {};

/** Says which Service or subset has traffic, and selects none of the pods of its revision. */
export function emptyBackend(w: World): string | undefined {
  for (const { by, labels, hash, hasTraffic } of backendsOf(w)) {
    const set = w.replicaSets.find(other => other.hash === hash);
    if (!set || !hasTraffic || w.replicas === 0) continue;
    const underWay = entriesUnder(loansOf(set), recordedMetadata(set, STALE_POD_METADATA).labels);
    const [lacked] = Object.entries({
      ...lackedBy(set.podLabels, labels),
      ...entriesUnder(underWay, labels),
    });
    if (lacked)
      return `${by} selects ${lacked.join('=')}, which the pods of revision ${set.revision} do not have`;
  }
  return undefined;
}
