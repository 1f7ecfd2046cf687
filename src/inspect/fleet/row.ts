/** One Rollout's row in the fleet. */
import * as E from 'fp-ts/lib/Either.js';
import { revisionOf } from '../../api/kinds/revision.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { namesStatefulSet, sizeOf } from '../../api/kinds/stateful-set.js';
import { findCondition, isSettled } from '../../api/rollout-facts.js';
import { readStored } from '../../api/stored-texts.js';
import { clip } from '../../api/text.js';
import { parseTime } from '../../api/time.js';
import { maxWeightOf } from '../../routers/common/router.js';
import { attentionFor, CONCERNS, type Attention, type Case } from '../explain/attention.js';
import { closedGateOf, gatesOf } from '../gates.js';
import { actualWeightOf, strategyOf, unseenChange } from '../health.js';
import type { Row, State } from '../screens/fleet.js';
import { stepOf } from '../step.js';
import { causeOf, unreadableCause, waitIn } from './causes.js';
import type { KeptReplicaSet, KeptRollout, KeptStatefulSet } from './kept.js';
import { caseFor, isRestarting, stateIn, UNREADABLE, type Surroundings } from './state.js';

/** Every row goes to every viewer, so none may be large. */
const MAX = { labels: 40, images: 10, imageLength: 300, causeLength: 400 };

export interface RowSurroundings extends Surroundings {
  readonly replicaSets?: readonly KeptReplicaSet[];
  readonly statefulSet?: KeptStatefulSet;
}

const isOpen = ({ status = {} }: Rollout) => status.stableRS !== undefined && !isSettled(status);

/** Without a router, traffic follows the pods. */
function followsPods({ spec }: Rollout): boolean {
  const { canary } = spec.strategy ?? {};
  return canary !== undefined && !canary.trafficRouting;
}

/** Whether its row has more to show with its ReplicaSets. */
export const usesReplicaSets = (rollout: Rollout): boolean =>
  !namesStatefulSet(rollout.spec) &&
  (rollout.spec.workloadRef !== undefined || (isOpen(rollout) && followsPods(rollout)));

function trafficOf(rollout: Rollout, replicaSets?: readonly KeptReplicaSet[]): number | undefined {
  const { spec, status = {} } = rollout;
  const { canary, blueGreen } = spec.strategy ?? {};
  if (!isOpen(rollout) || namesStatefulSet(spec)) return undefined;
  if (!canary) return blueGreen && (status.blueGreen?.activeSelector === status.currentPodHash ? 100 : 0);
  // An experiment's pods may run the new revision too, and status does not say which do.
  const { currentExperiment, weights } = status.canary ?? {};
  if (followsPods(rollout) ? currentExperiment : weights?.additional?.length) return undefined;
  if (followsPods(rollout)) return replicaSets && actualWeightOf(rollout, replicaSets);
  return Number(((100 * actualWeightOf(rollout, [])) / (maxWeightOf(canary) || 100)).toPrecision(4));
}

function busySince({ rollout, status, phase, editedAt }: Case): number | undefined {
  const { metadata, spec } = rollout;
  if (metadata.deletionTimestamp) return parseTime(metadata.deletionTimestamp);
  if (unseenChange(rollout)) return editedAt;
  if (phase === 'Paused') return parseTime(status.pauseConditions?.[0]?.startTime);
  if (isSettled(status) && isRestarting(rollout)) return parseTime(spec.restartAt);
  const { rolloutStartedAt, finishedAt } = status.duration ?? {};
  const isUpdating = !finishedAt && !closedGateOf(gatesOf(status));
  return (isUpdating ? parseTime(rolloutStartedAt) : undefined) ?? readStored(status).since;
}

function placeOf(
  each: Case,
  state: State,
  attention?: Attention,
): Pick<Row, 'group' | 'rank' | 'cause' | 'since'> {
  if (attention) {
    const { concern, since } = attention;
    return { group: 'attention', rank: CONCERNS.indexOf(concern), cause: causeOf(each, attention), since };
  }
  if (state.tone === 'busy')
    return { group: 'updating', rank: CONCERNS.length, cause: waitIn(each), since: busySince(each) };
  const since = parseTime(findCondition(each.status, 'Healthy')?.lastTransitionTime);
  return { group: 'settled', rank: CONCERNS.length + 1, since };
}

type Facts = Omit<Row, 'namespace' | 'name' | 'labels'>;

const unreadable = (problem: string): Facts => ({
  strategy: 'unknown',
  state: UNREADABLE,
  group: 'attention',
  rank: CONCERNS.indexOf('Unreadable'),
  cause: unreadableCause(problem),
  images: [],
  pods: { available: 0, desired: 0 },
});

function factsOf(each: Case, images?: readonly string[], replicaSets?: readonly KeptReplicaSet[]): Facts {
  const { rollout, status } = each;
  const [attention] = attentionFor(each);
  const state = stateIn(each, attention);
  const step = stepOf(rollout);
  return {
    strategy: strategyOf(rollout),
    state,
    ...placeOf(each, state, attention),
    revision: revisionOf(rollout.metadata) || undefined,
    images: images ?? replicaSets?.find(({ hash }) => hash === status.currentPodHash)?.images ?? [],
    step: step && { number: step.number, count: step.count },
    traffic: trafficOf(rollout, replicaSets),
    updated: isOpen(rollout) && namesStatefulSet(rollout.spec) ? (status.updatedReplicas ?? 0) : undefined,
    pods: { available: status.availableReplicas ?? 0, desired: sizeOf(rollout) },
  };
}

export function rowOf({ metadata, rollout, images }: KeptRollout, around: RowSurroundings, now: number): Row {
  const facts = E.isLeft(rollout)
    ? unreadable(rollout.left)
    : factsOf(caseFor(rollout.right, around, now), images ?? around.statefulSet?.images, around.replicaSets);
  return {
    namespace: metadata.namespace,
    name: metadata.name,
    labels: Object.fromEntries(Object.entries(metadata.labels).slice(0, MAX.labels)),
    ...facts,
    cause: facts.cause && clip(facts.cause, MAX.causeLength),
    images: facts.images.slice(0, MAX.images).map(image => clip(image, MAX.imageLength)),
  };
}
