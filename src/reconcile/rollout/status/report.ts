import { ANALYSIS_RUNS } from '../../../api/resources.js';
import { isInconclusive, isOfCanary } from '../../../api/rollout-facts.js';
import type { RolloutStatus, TrafficWeights } from '../../../api/schema/rollout-status.js';
import { formatSelector } from '../../../api/selector.js';
import { gathersEvidence, unmeasuredText } from '../../../api/stored-texts.js';
import { normal, warning, type KubeEvent } from '../../../dsl/action.js';
import { activeHash } from '../position/blue-green.js';
import { canaryServiceGap, canTellWhatIsDue, dueRuns, overdueMeasurement } from '../position/gates.js';
import { currentStep, isRouted, maxWeight } from '../position/goal.js';
import { servingWorld } from '../position/stable.js';
import { experimentDestinations, shiftsOf, weightOf } from '../traffic/shift.js';
import { routingProblems, type Channel } from '../world/channels.js';
import { ANALYSIS_SLOTS, entryOf, SLOTS, withEntry, type Slot } from '../world/runs.js';
import { selectorOf } from '../world/template.js';
import { mayHaveHpa, serviceNamed, total, type World } from '../world/world.js';

/** The part of status that only reports on pods, Services and routes. */
export function countsOf(w: World, status: RolloutStatus): RolloutStatus {
  const { strategy } = w;
  const isBlueGreen = strategy.kind === 'blueGreen' && !isOfCanary(status);
  const active = isBlueGreen ? w.replicaSets.find(set => set.hash === activeHash(w)) : undefined;
  const serving = active ? [active] : w.revisions;
  const selector = active?.selector ?? (w.template && selectorOf(w.rollout, w.observed));
  // An HPA with an average-value target adopts this count as its size, so the extra pods of a routed
  // canary would feed back into spec.replicas.
  const hpaLimit = mayHaveHpa(w.observed) && isRouted(w) ? w.replicas : Infinity;
  return {
    replicas: total(w.revisions, 'pods'),
    updatedReplicas: w.revisions.find(set => set.hash === status.currentPodHash)?.pods,
    readyReplicas: total(serving, 'ready'),
    availableReplicas: total(serving, 'available'),
    HPAReplicas: Math.min(total(serving, 'pods'), hpaLimit),
    selector: selector ? formatSelector(selector) : status.selector,
    canary: { ...status.canary, weights: observedWeights(servingWorld(w)) },
    blueGreen: isBlueGreen
      ? {
          ...status.blueGreen,
          // Kept while a sync has unpinned the Service: it is how the pin is restored.
          activeSelector: activeHash(w) ?? status.blueGreen?.activeSelector,
          previewSelector: serviceNamed(w, strategy.previewService)?.hash,
        }
      : status.blueGreen,
  };
}

/** `status.canary.weights`: the weights that are in effect, not those that we want or have only written. */
function observedWeights(w: World): TrafficWeights | undefined {
  // Without a route to read, a canary side that rests on stable still shows that the canary has no traffic.
  const channel =
    w.channels.find(
      ({ weights, isContested, isMisnamed }) => weights.length > 0 && !isContested && !isMisnamed,
    ) ?? w.channels.find(({ canary }) => w.status.canary?.weights && canary?.hash === w.status.stableRS);
  if (!channel || !w.stable)
    return w.channels.length > 0 || !w.isValid ? w.status.canary?.weights : undefined;
  const weight = weightInEffect(w, channel);
  const { stableService, canaryService } = channel.context;
  // An idle canary side may rest on the stable pods; it is still the current revision's.
  const canaryHash = weight > 0 ? channel.canary?.hash : undefined;
  const additional = experimentWeights(w);
  return {
    additional,
    verified: additional.length > 0 && areRoutesUnsettled(w) ? false : verdictOf(w),
    canary: {
      weight,
      serviceName: canaryService || undefined,
      podTemplateHash: canaryHash ?? w.status.currentPodHash,
    },
    stable: {
      weight: Math.max(0, maxWeight(w) - weight - weightOf(additional)),
      serviceName: stableService || undefined,
      podTemplateHash: channel.stable?.hash ?? w.stable.hash,
    },
  };
}

/** While a route is in doubt, the last that was confirmed. Once both sides select one revision, it may fall unconfirmed. */
function weightInEffect(w: World, { doubt, weights, stable, canary }: Channel): number {
  const highest = Math.max(0, ...weights);
  if (!doubt) return highest;
  const confirmed = w.status.canary?.weights?.canary;
  if (stable?.hash === canary?.hash) return Math.min(highest, confirmed?.weight ?? highest);
  return confirmed && confirmed.podTemplateHash === canary?.hash ? confirmed.weight : 0;
}

function verdictOf({ channels }: World): boolean | undefined {
  const verdicts = channels.flatMap(({ routers }) =>
    routers.flatMap(({ routes }) => routes.isVerified ?? []),
  );
  return verdicts.length > 0 ? !verdicts.includes(false) : undefined;
}

const areRoutesUnsettled = (w: World): boolean =>
  shiftsOf(w).some(({ channel, writes }) => writes.length > 0 || channel.doubt);

/**
 * An Experiment keeps its pods while it is listed here. So it is listed from when a route may lead to it until every
 * route has dropped it. Its clock waits for as long as `verified` is false.
 */
function experimentWeights(w: World) {
  const stored = w.status.canary?.weights;
  const listed = stored ? (stored.additional ?? []) : experimentServices(w);
  const wanted = experimentDestinations(w).map(({ ports, ...destination }) => destination);
  const added = wanted.filter(({ serviceName }) => !listed.some(other => other.serviceName === serviceName));
  if (w.channels.some(({ doubt }) => doubt)) return [...listed, ...added];
  const isOutOfSight =
    routingProblems(w.channels).length > 0 || w.channels.some(({ isMisnamed }) => isMisnamed);
  return isOutOfSight || areRoutesUnsettled(w) ? listed : wanted;
}

/** Once status is lost, a route may still lead to those of any Experiment that it has forgotten. */
const experimentServices = ({ observed, status }: World) =>
  observed.experiments
    .filter(({ metadata }) => metadata.name !== status.canary?.currentExperiment)
    .flatMap(({ status }) => status?.templateStatuses ?? [])
    .flatMap(({ serviceName, podTemplateHash }) =>
      serviceName ? [{ serviceName, podTemplateHash, weight: 0 }] : [],
    );

const runNamed = (w: World, name?: string) =>
  w.runs.find(run => run.resource === ANALYSIS_RUNS && run.metadata.name === name);

/** Copies each run's phase into its slot, and empties the canary's slots once the update has left them behind. */
export function withRuns(w: World, decided: RolloutStatus): RolloutStatus {
  const due = dueRuns(w).map(({ slot }) => slot);
  const isLeftBehind = (slot: Slot) =>
    isOfCanary(decided) &&
    !decided.abort &&
    canTellWhatIsDue(w) &&
    (!due.includes(slot) ||
      decided.stableRS !== w.status.stableRS ||
      (slot !== 'background' && decided.currentStepIndex !== w.status.currentStepIndex));

  return SLOTS.reduce((status, slot) => {
    const entry = entryOf(status, slot);
    if (!entry) return status;
    if (isLeftBehind(slot)) return withEntry(status, slot, undefined);
    const run = slot === 'experiment' ? undefined : runNamed(w, entry.name);
    return run
      ? withEntry(status, slot, { name: entry.name, status: run.phase, message: run.message })
      : status;
  }, decided);
}

/** Why a run is held up, for `status.message`. */
export function runNote(w: World): string | undefined {
  const heldUp = dueRuns(w).flatMap(({ run }) => (run?.message && run.outcome === 'running' ? run : []));
  const run = heldUp.find(({ message = '' }) => !gathersEvidence(message)) ?? heldUp[0];
  if (run) return `${run.resource.kind} ${run.metadata.name}: ${run.message ?? ''}`;
  return currentStep(w) ? canaryServiceGap(w) : overdueMeasurement(w);
}

/** The pause of an Error has the reason of an inconclusive result, which Argo Rollouts' clients know. This tells them apart. */
export function errorNote(w: World, status: RolloutStatus): string | undefined {
  const { run } = dueRuns(w).find(({ run }) => run?.phase === 'Error') ?? {};
  if (!run) return undefined;
  const title = `${run.resource.kind} ${run.metadata.name}`;
  if (isInconclusive(status)) return unmeasuredText(title, run.message);
  // A hold puts that pause off, and the new revision serves unmeasured meanwhile.
  const isPutOff = run.outcome === 'inconclusive' && w.holds.length > 0 && !status.abort;
  return isPutOff ? `${title} could not measure, and has stopped` : undefined;
}

/** A run's phase is told with the status write that records it or acts on it. */
export function runEvents(w: World): KubeEvent[] {
  return SLOTS.flatMap(slot => {
    const before = entryOf(w.status, slot);
    const run = runNamed(w, before?.name);
    if (slot === 'experiment' || !before || !run || run.isCancelled || run.phase === before.status) return [];
    const message = `${ANALYSIS_SLOTS[slot].type} Analysis Run '${before.name}' Status New: '${run.phase}' Previous: '${before.status}'`;
    return [(['Failed', 'Error'].includes(run.phase) ? warning : normal)(`AnalysisRun${run.phase}`, message)];
  });
}
