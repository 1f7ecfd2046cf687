/**
 * The Deployment that a `workloadRef` Rollout replaces. The patch that scales it down also records the size that it had,
 * so that this can be undone once the Rollout is gone.
 */
import { sameJson } from '../../../api/json.js';
import type { Rollout } from '../../../api/kinds/rollout.js';
import { copiesOf } from '../../../api/kinds/versioned-config.js';
import {
  Deployments,
  drainOf,
  drainedBy,
  replacesDeployment,
  standingDrain,
  type Drain,
  type Workload,
} from '../../../api/kinds/workload.js';
import { CONFIG_COPIES, DRAIN, DRAINED_LABEL, REPLICAS_MANAGER, TEMPLATE_HASH } from '../../../api/names.js';
import { DEPLOYMENTS, REPLICA_SETS, ROLLOUTS } from '../../../api/resources.js';
import { hasBeenHealthy } from '../../../api/rollout-facts.js';
import { parseTime, SECOND, timestamp } from '../../../api/time.js';
import {
  readId,
  warning,
  type KubeEvent,
  type Operation,
  type Read,
  type Request,
} from '../../../dsl/action.js';
import { readMetadata } from '../../../dsl/instance.js';
import type { PassMemory, View } from '../../../dsl/reconciler.js';
import {
  editAnnotations,
  editMap,
  giveUpFields,
  guardedPatch,
  pointer,
  set,
  test,
} from '../../../dsl/writes.js';
import { activeService } from '../position/blue-green.js';
import { canaryOf, isRouted } from '../position/goal.js';
import { registersTargets } from '../traffic/unverified.js';
import {
  afterReading,
  deliver,
  firstOf,
  pods,
  readRollout,
  rule,
  ruleForEach,
  send,
} from '../world/language.js';
import { DEFAULTS, enoughOf } from '../world/strategy.js';
import { serviceNamed, total, type World } from '../world/world.js';
import { isUp } from './gap.js';
import { differenceFromStable, sourceReadsOf } from './same-as-stable.js';
import { SETTLING_MS } from './routed.js';

const namedDeployment = ({ spec, observed }: World): Workload | undefined =>
  spec.workloadRef?.kind === DEPLOYMENTS.kind ? observed.workload : undefined;

const isNamed = (w: World, { metadata }: Workload): boolean =>
  namedDeployment(w)?.metadata.name === metadata.name;

/** The one that the spec names, and any that we drained before it stopped naming them. */
const deploymentsOf = (w: World): Workload[] =>
  [namedDeployment(w) ?? [], w.observed.drained.filter(other => !isNamed(w, other))].flat();

/** Scales the Deployment down as our own pods take over. */
export const workload = firstOf(
  rule('drain-deployment', {
    when: w => {
      const [deployment, size] = [namedDeployment(w), allowedSize(w)];
      if (!deployment || size >= (deployment.replicas ?? 0)) return undefined;
      return { deployment, size, due: size === 0 ? endOfDelay(w, deployment) : w.now };
    },
    because: (w, { size, due }) =>
      due > w.now
        ? `our pods have taken over, and the Deployment keeps its own until ${timestamp(due)}`
        : `our pods have taken over, so the Deployment needs ${pods(size)}`,
    then: (w, { deployment, size, due }) => {
      const { replicas = 0 } = deployment;
      const facts = { ...stableFacts(w), from: standingDrain(deployment)?.from ?? replicas };
      if (due <= w.now) {
        const drain = record(deployment, { ...facts, to: size });
        const write = edit(deployment, [set('/spec/replicas', size), ...drain]);
        // Whoever goes back to the Deployment sets `scaleDown: never` first, which the cache may hear of second.
        return afterReading(w, [readRollout(w)], [deliver(write)]);
      }
      const delay = record(deployment, { ...facts, to: replicas, notBefore: timestamp(due) });
      return delay.length > 0 ? [send(edit(deployment, delay))] : [];
    },
    wakeAt: (w, { due }) => (due > w.now ? due : undefined),
  }),
  ruleForEach('give-up-deployment-replicas', {
    isBookkeeping: true,
    when: w =>
      deploymentsOf(w).flatMap(deployment => giveUpFields(DEPLOYMENTS, deployment, REPLICAS_MANAGER)),
    because: () => "the Deployment's spec.replicas is the user's",
    then: (_, write) => [send(write)],
  }),
  ruleForEach('record-drain', {
    isBookkeeping: true,
    when: w => deploymentsOf(w).filter(deployment => recordUpdate(w, deployment).length > 0),
    because: (_, { metadata }) =>
      `what a deletion of the Rollout would do to Deployment ${metadata.name} has changed`,
    then: (w, deployment) => [send(edit(deployment, recordUpdate(w, deployment)))],
  }),
);

function allowedSize(w: World): number {
  // A Rollout at 0 replicas is how a careful migration begins. It has taken nothing over.
  if (!w.isValid || w.replicas === 0 || !w.stable) return Infinity;
  const isBasicCanary = w.strategy.kind === 'canary' && !w.strategy.trafficRouting;
  const serving = isBasicCanary ? total(w.replicaSets, 'available') : w.stable.available;
  const missing = serving >= enoughOf(w.strategy, w.replicas) ? 0 : w.replicas - serving;
  if (missing === 0 && entrances(w).some(({ hash }) => hash === undefined)) return Infinity;
  switch (w.spec.workloadRef?.scaleDown) {
    case 'onsuccess':
      if (w.stage === 'settled') return isUp(w, w.stable) ? 0 : Infinity;
      // Pods that a sync brings back in the middle of an update would run its template past every gate.
      return hasBeenHealthy(w.status) && missing === 0 ? 0 : Infinity;
    case 'progressively':
      return serving > 0 ? missing : Infinity;
    default:
      return Infinity;
  }
}

/** The selectors that lead requests to the Deployment's pods too, until they are pinned to ours. */
function entrances(w: World): { readonly hash?: string }[] {
  const selectors = isRouted(w)
    ? w.channels.map(({ stable }) => stable)
    : [activeService(w), serviceNamed(w, canaryOf(w).stableService)];
  return selectors.filter(selector => selector !== undefined);
}

/** Proxies follow a pin late, and many a Deployment's pods stop answering the moment that they are told to end. */
function endOfDelay(w: World, deployment: Workload): number {
  const drain = drainedBy(deployment) === w.rollout.metadata.name ? drainOf(deployment) : undefined;
  // Pods that a sync has brought back since never had traffic.
  if (entrances(w).length === 0 || drain?.to === 0) return w.now;
  const usual = w.channels.some(registersTargets) ? DEFAULTS.scaleDownDelaySeconds : SETTLING_MS / SECOND;
  return parseTime(drain?.notBefore) ?? w.now + (w.strategy.scaleDownDelaySeconds ?? usual) * SECOND;
}

/** It fails if someone has scaled the Deployment, or another Rollout has drained it, meanwhile. */
const edit = (deployment: Workload, operations: readonly Operation[]) =>
  guardedPatch(DEPLOYMENTS, deployment, REPLICAS_MANAGER, [
    test('/spec/replicas', deployment.replicas),
    ...(drainOf(deployment)
      ? [test(pointer('metadata', 'annotations', DRAIN), deployment.metadata.annotations[DRAIN])]
      : []),
    ...operations,
  ]);

const stableFacts = ({ rollout, stable, status }: World) => ({
  rollout: rollout.metadata.name,
  replicaSet: stable?.metadata.name ?? '',
  templateHash: stable?.metadata.annotations[TEMPLATE_HASH] ?? stable?.hash ?? '',
  collisionCount: status.collisionCount ?? 0,
  copies: stable && CONFIG_COPIES in stable.metadata.annotations ? copiesOf(stable) : undefined,
});

const label = ({ metadata }: Workload, value?: string) =>
  editMap('/metadata/labels', metadata.labels, { [DRAINED_LABEL]: value });

const record = (deployment: Workload, drain?: Drain): Operation[] => [
  ...label(deployment, drain && 'true'),
  ...(sameJson(drainOf(deployment), drain)
    ? []
    : editAnnotations(deployment, { [DRAIN]: drain && JSON.stringify(drain) })),
];

/** The record follows each promotion. One that a deleted Rollout has left is taken over. */
function recordUpdate(w: World, deployment: Workload): Operation[] {
  const isOthers = (drainedBy(deployment) ?? w.rollout.metadata.name) !== w.rollout.metadata.name;
  if (isOthers || !drainOf(deployment) || !w.stable) return [];
  const drain = standingDrain(deployment);
  // A typo in the name must not cost the record.
  const isKept = drain && (isNamed(w, deployment) || !w.isSpecInForce);
  return record(deployment, isKept ? { ...drain, ...stableFacts(w) } : undefined);
}

/** The next request that hands back a Deployment whose Rollout is gone. The label goes last: it is how that is found. */
export function handBack(deployment: Workload, memory: PassMemory): Request & { events?: KubeEvent[] } {
  const drain = standingDrain(deployment);
  const release = (operations: Operation[], events: KubeEvent[]) =>
    giveUpFields(DEPLOYMENTS, deployment, REPLICAS_MANAGER)[0] ?? { ...edit(deployment, operations), events };
  if (!drain || drain.to === drain.from)
    return release(record(deployment, undefined), leftShort(deployment, 'someone has scaled it since'));

  const { namespace, generation } = deployment.metadata;
  const read = {
    verb: 'get',
    target: { resource: REPLICA_SETS, namespace, name: drain.replicaSet },
  } satisfies Read;
  const [unread] = [read, ...sourceReadsOf(deployment, drain)].filter(
    each => !(readId(each) in memory.replies || readId(each) in memory.failures),
  );
  if (unread) return unread;
  const stable = readMetadata(memory, read.target);
  // Orphans go too: the Deployment adopts them, as they match its selector, and scales them down.
  const owner = stable?.deletionTimestamp ? undefined : stable?.controller;
  const obstacle =
    owner?.kind === ROLLOUTS.kind && owner.name !== drain.rollout
      ? `Rollout ${owner.name} has adopted the pods`
      : differenceFromStable(deployment, drain, memory);
  // The annotation stays: it outlasts the event, and a later Rollout takes it over.
  if (obstacle) return release(label(deployment, undefined), leftShort(deployment, obstacle));
  return edit(deployment, [test('/metadata/generation', generation), set('/spec/replicas', drain.from)]);
}

function leftShort(deployment: Workload, cause: string): KubeEvent[] {
  const { replicas = 0, metadata } = deployment;
  const drain = drainOf(deployment);
  if (!drain || replicas >= drain.from) return [];
  const message = `Rollout ${drain.rollout} is deleted, and had scaled Deployment ${metadata.name} down from ${drain.from} replicas. That stays at ${replicas}, because ${cause}`;
  return [
    { ...warning('DeploymentLeftScaledDown', message), about: { resource: DEPLOYMENTS, object: deployment } },
  ];
}

/** Argo Rollouts leaves no record, so its 0 cannot be told from a user's, and is only pointed out. */
export function unrecordedDrain({ metadata, spec }: Rollout, view: View): string | undefined {
  if (!replacesDeployment(spec) || !spec.replicas) return undefined;
  const name = spec.workloadRef?.name ?? '';
  const deployment = view.get(Deployments, metadata.namespace, name);
  return deployment?.replicas === 0 && !drainOf(deployment)
    ? `Deployment ${name} stays at 0 replicas, because its earlier size is not on record. The Rollout had ${spec.replicas}.`
    : undefined;
}
