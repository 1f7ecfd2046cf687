import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import { DESIRED_REPLICAS, SCALE_DOWN_DEADLINE } from '../../../api/names.js';
import { targetOf } from '../../../api/object.js';
import { REPLICA_SETS } from '../../../api/resources.js';
import { parseTime, SECOND, timestamp } from '../../../api/time.js';
import { readId } from '../../../dsl/action.js';
import { changesOf, type Rule } from '../../../dsl/rule.js';
import { routersOf } from '../../../routers/index.js';
import { hasLostStable, servingWorld } from '../position/stable.js';
import { mayStillBeReached } from '../traffic/unverified.js';
import { annotate, pods, resize, send, type Change } from '../world/language.js';
import { replicaSetTarget } from '../world/problems.js';
import { DEFAULTS } from '../world/strategy.js';
import { sizedFor, type ReplicaSetWorld } from '../world/world.js';
import { allOf, rule, ruleForEach } from './language.js';

/** Sizing that every strategy shares. */

export interface Resize {
  readonly set: ReplicaSet;
  readonly size: number;
}

/** Until a shrink is over, the counts still include its pods, and would pass for those of a regrowth. */
const canGrow = (set: ReplicaSet): boolean => set.pods <= set.size || set.failure !== undefined;

export const resizing = <Name extends string>(
  name: Name,
  wanted: (w: ReplicaSetWorld) => readonly (Resize | undefined)[],
) =>
  ruleForEach(name, {
    when: w =>
      wanted(w).filter(
        (change): change is Resize =>
          change !== undefined &&
          (change.size < change.set.size || (change.size > change.set.size && canGrow(change.set))),
      ),
    because: (_, { set, size }) => `revision ${set.revision} has ${pods(set.size)} and should have ${size}`,
    then: (_, { set, size }) => [resize(set, size)],
  });

export const to = (set: ReplicaSet | undefined, size: number): Resize | undefined => set && { set, size };

export const deadlineOf = (set: ReplicaSet) => parseTime(set.metadata.annotations[SCALE_DOWN_DEADLINE]);

export const sizeAnnotations = allOf(
  ruleForEach('record-rollout-size', {
    isBookkeeping: true,
    when: w =>
      w.replicaSets.filter(
        set => (set === w.current || set === w.stable) && set.size > 0 && sizedFor(set) !== w.replicas,
      ),
    because: w => `the Rollout's size is ${w.replicas}`,
    then: (w, set) => [annotate(set, { [DESIRED_REPLICAS]: String(w.replicas) })],
  }),
  ruleForEach('cancel-scale-down', {
    when: w =>
      w.replicaSets.filter(
        set =>
          SCALE_DOWN_DEADLINE in set.metadata.annotations &&
          (set.size === 0 || set === w.stable || (set === w.current && w.stage !== 'aborted')),
      ),
    because: (_, set) => `revision ${set.revision} is ${set.size === 0 ? 'already down' : 'in use'}`,
    then: (_, set) => [annotate(set, { [SCALE_DOWN_DEADLINE]: undefined })],
  }),
);

/** A ReplicaSet that no traffic reaches any more, and how long it keeps its pods for a quick way back. */
export interface ScaleDown {
  readonly set: ReplicaSet;
  readonly delayMs: number;
}

export const retiring = <Name extends string>(
  name: Name,
  wanted: (w: ReplicaSetWorld) => readonly ScaleDown[],
) =>
  ruleForEach(name, {
    when: w => wanted(w).flatMap(each => (each.set.size > 0 ? { ...each, end: endOfDelay(w, each) } : [])),
    because: (w, { set, end }) => {
      if (end === Infinity) return `revision ${set.revision} keeps its pods: abortScaleDownDelaySeconds is 0`;
      return `revision ${set.revision} has no traffic${end > w.now ? `, and keeps its pods until ${timestamp(end)}` : ''}`;
    },
    then: (w, { set, end }) => {
      if (end <= w.now) return [{ ...resize(set, 0), annotations: { [SCALE_DOWN_DEADLINE]: undefined } }];
      if (end === Infinity || deadlineOf(set)) return [];
      return [annotate(set, { [SCALE_DOWN_DEADLINE]: timestamp(end) })];
    },
    wakeAt: (w, { end }) => (end > w.now && end < Infinity ? end : undefined),
  });

const endOfDelay = ({ now }: ReplicaSetWorld, { set, delayMs }: ScaleDown): number =>
  delayMs === 0 || delayMs === Infinity ? now + delayMs : (deadlineOf(set) ?? now + delayMs);

/** Only the newest `scaleDownDelayRevisionLimit` of them get the delay. */
export function oldScaleDowns(
  w: ReplicaSetWorld,
  idle: readonly ReplicaSet[],
  deservesDelay: (set: ReplicaSet) => boolean,
): ScaleDown[] {
  const { scaleDownDelaySeconds = DEFAULTS.scaleDownDelaySeconds, scaleDownDelayRevisionLimit } = w.strategy;
  const delayed = idle
    .filter(set => set.size > 0 && (deservesDelay(set) || deadlineOf(set) !== undefined))
    .sort((a, b) => b.revision - a.revision)
    .slice(0, scaleDownDelayRevisionLimit);
  return idle
    .filter(set => !mayStillBeReached(w, set))
    .map(set => ({
      set,
      delayMs: delayed.includes(set) ? Math.max(0, scaleDownDelaySeconds) * SECOND : 0,
    }));
}

/** A delay of 0 seconds means for ever, or until the Rollout is scaled to 0. */
export function abortDelayMs({ strategy, replicas }: Pick<ReplicaSetWorld, 'strategy' | 'replicas'>): number {
  // With no router to take their traffic away, the pods would go on serving.
  const byDefault =
    strategy.kind === 'canary' &&
    (strategy.dynamicStableScale || (strategy.trafficRouting && routersOf(strategy).length === 0))
      ? undefined
      : DEFAULTS.abortScaleDownDelaySeconds;
  const seconds = strategy.abortScaleDownDelaySeconds ?? byDefault;
  return seconds === 0 && replicas > 0 ? Infinity : Math.max(0, seconds ?? 0) * SECOND;
}

/** Nothing else is serving, so the first revision simply follows the Rollout's size. */
export const firstRevisionSize = resizing('size-first-revision', w =>
  w.stage === 'new' && !(w.held && w.current?.size === 0) ? [to(w.current, w.replicas)] : [],
);

/** With the stable ReplicaSet deleted and none to stand in, no strategy's rules would take the others to 0. */
export const zeroWithoutStable = resizing('scale-to-zero-without-stable', w =>
  w.replicas === 0 && w.status.stableRS && !w.stable ? w.replicaSets.map(set => to(set, 0)) : [],
);

const readStable = (w: ReplicaSetWorld) =>
  ({ verb: 'get', target: replicaSetTarget(w.rollout, w.status.stableRS ?? '') }) as const;

const confirmLoss = rule('confirm-lost-stable', {
  when: () => true,
  because: () => 'the stable ReplicaSet is not in the cache, which does not prove that it is gone',
  then: w => [send(readStable(w))],
});

/** Runs the rules that bring pods and traffic to where the update is. */
export function whileServing<Name extends string>(rules: Rule<ReplicaSetWorld, Change, Name>) {
  const run = (w: ReplicaSetWorld) => {
    const trace = rules(servingWorld(w));
    const isUnconfirmed = hasLostStable(w) && !(readId(readStable(w)) in w.observed.memory.replies);
    return isUnconfirmed && changesOf(trace).length > 0 ? confirmLoss(w) : trace;
  };
  return Object.assign(run, { names: [...confirmLoss.names, ...rules.names] });
}

export const history = ruleForEach('prune-history', {
  when: w => {
    if (!w.isSpecInForce) return [];
    const limit = w.spec.revisionHistoryLimit ?? DEFAULTS.revisionHistoryLimit;
    return w.old
      .toSorted((a, b) => b.revision - a.revision)
      .slice(limit)
      .filter(set => set.size === 0 && set.pods === 0 && set.caughtUp);
  },
  because: (_, set) => `revision ${set.revision} is beyond revisionHistoryLimit`,
  then: (_, set) => [send({ verb: 'delete', target: targetOf(REPLICA_SETS, set), uid: set.metadata.uid })],
});
