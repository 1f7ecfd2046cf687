import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import { withWorkload } from '../../../api/kinds/workload.js';
import {
  CANCELLED,
  INSTANCE_ID_LABEL,
  OUR_MANAGER,
  POD_HASH_LABEL,
  REVISION,
  STABLE_PORTS,
  WEIGHTED_TEMPLATES,
} from '../../../api/names.js';
import {
  controlledBy,
  targetId,
  targetOf,
  type Labels,
  type Metadata,
  type Resource,
  type Target,
} from '../../../api/object.js';
import type { Problem } from '../../../api/problem.js';
import { REPLICA_SETS, ROLLOUTS } from '../../../api/resources.js';
import type { RolloutAnalysis, RolloutArgument } from '../../../api/schema/analysis.js';
import { PodTemplate } from '../../../api/schema/pod.js';
import type { Read, Write } from '../../../dsl/action.js';
import { editAnnotations, editMap, guardedPatch, set } from '../../../dsl/writes.js';
import { runSpecFrom } from '../../analysis/templates.js';
import { experimentSpecFrom, type Revision } from '../../experiment/world/from-step.js';
import { stablePortsRecord } from '../../experiment/world/ports.js';
import { canTellWhatIsDue, dueRuns, type Due } from '../position/gates.js';
import { currentStep, stepIndex } from '../position/goal.js';
import { isHookRun, runOfHook } from '../position/hooks.js';
import { resolveArguments } from '../world/analyses.js';
import { portsOf } from '../world/channels.js';
import { allOf, onlyIf, ruleForEach, send, type Change } from '../world/language.js';
import { ANALYSIS_SLOTS, type AnalysisSlot, type Run } from '../world/runs.js';
import { DEFAULTS } from '../world/strategy.js';
import { selectorOf } from '../world/template.js';
import type { World } from '../world/world.js';

interface Parts {
  readonly spec: object;
  readonly labels: Labels;
  readonly annotations?: Labels;
}

export const runTarget = ({ rollout }: World, { resource, name = '' }: Due): Target => ({
  resource,
  namespace: rollout.metadata.namespace,
  name,
});

/** The cache keeps no pod templates, so an experiment reads those of the two revisions. */
export const readsFor = (w: World, due: Due): Read[] => [
  { verb: 'get', target: runTarget(w, due) },
  ...(due.slot === 'experiment' ? [w.stable, w.current] : []).flatMap((set): Read[] =>
    set ? [{ verb: 'get', target: targetOf(REPLICA_SETS, set) }] : [],
  ),
];

export function createRun(w: World, due: Due): E.Either<Problem, Write> {
  const parts =
    due.slot === 'experiment' ? experimentParts(w) : analysisParts(w, due.slot, due.analysis ?? {});
  return E.isLeft(parts) ? parts : E.right(runWrite(w, runTarget(w, due), w.current, parts.right));
}

export function runWrite(
  w: World,
  target: Target,
  of: Pick<ReplicaSet, 'hash' | 'revision'> | undefined,
  { spec, labels, annotations }: Parts,
): Write {
  const metadata = {
    name: target.name,
    namespace: target.namespace,
    labels: {
      ...labels,
      [POD_HASH_LABEL]: of?.hash,
      [INSTANCE_ID_LABEL]: w.rollout.metadata.labels[INSTANCE_ID_LABEL],
    },
    annotations: { ...annotations, [REVISION]: String(of?.revision) },
    ownerReferences: [controlledBy(ROLLOUTS, w.rollout)],
  };
  const body = { apiVersion: target.resource.apiVersion, kind: target.resource.kind, metadata, spec };
  return { verb: 'create', target, manager: OUR_MANAGER, body };
}

/** The Rollout has moved here from another controller instance, and its run follows it. */
export function followInstance({ rollout }: World, resource: Resource, live: Metadata): Change {
  const label = { [INSTANCE_ID_LABEL]: rollout.metadata.labels[INSTANCE_ID_LABEL] };
  const operations = editMap('/metadata/labels', live.labels, label);
  return send(guardedPatch(resource, { metadata: live }, OUR_MANAGER, operations));
}

const argumentsIn = ({ rollout, observed }: World, args?: readonly RolloutArgument[]) =>
  resolveArguments(withWorkload(rollout, observed.workload), args);

function analysisParts(w: World, slot: AnalysisSlot, analysis: RolloutAnalysis): E.Either<Problem, Parts> {
  const args = argumentsIn(w, analysis.args);
  const spec = E.isLeft(args)
    ? args
    : runSpecFrom(w.observed.templates, analysis.templates ?? [], args.right, analysis);
  if (E.isLeft(spec)) return spec;
  const labels = {
    ...analysis.analysisRunMetadata?.labels,
    ...selectorOf(w.rollout, w.observed)?.matchLabels,
    'rollout-type': ANALYSIS_SLOTS[slot].type,
    ...(slot === 'step' && { 'step-index': String(stepIndex(w)) }),
  };
  return E.right({ spec: spec.right, labels, annotations: analysis.analysisRunMetadata?.annotations });
}

const WithTemplate = t.type({ spec: t.type({ template: PodTemplate }) });

function revisionOf(w: World, hash?: string): Revision | undefined {
  const set = w.replicaSets.find(each => each.hash === hash);
  const [live] = (set && w.observed.memory.replies[targetId(targetOf(REPLICA_SETS, set))]) ?? [];
  if (!set || !WithTemplate.is(live)) return undefined;
  return { template: live.spec.template, selector: set.selector, minReadySeconds: set.minReadySeconds };
}

function experimentParts(w: World): E.Either<Problem, Parts> {
  const step = currentStep(w)?.experiment;
  const [stable, canary] = [revisionOf(w, w.stable?.hash), revisionOf(w, w.current?.hash)];
  if (!step || !stable || !canary)
    return E.left({ field: 'templates', message: 'a ReplicaSet to copy is missing' });
  const spec = experimentSpecFrom(
    step,
    { stable, canary },
    args => argumentsIn(w, args),
    w.spec.progressDeadlineSeconds,
  );
  if (E.isLeft(spec)) return spec;
  const weighted = step.templates
    .filter(({ weight = 0, replicas }) => weight > 0 && replicas !== 0)
    .map(({ name }) => name);
  const ports = stablePortsRecord(
    step,
    { template: stable.template, ports: portsOf(w.channels, 'stable') },
    { template: canary.template, ports: portsOf(w.channels, 'canary') },
  );
  const annotations =
    weighted.length > 0 ? { [WEIGHTED_TEMPLATES]: weighted.join(','), [STABLE_PORTS]: ports } : undefined;
  return E.right({ spec: spec.right, labels: w.rollout.metadata.labels, annotations });
}

const notDue = (w: World): Run[] => {
  const due = [...dueRuns(w).map(({ run }) => run), ...w.hooks.map(entry => runOfHook(w, entry))];
  return w.runs.filter(run => !due.includes(run) && !run.metadata.deletionTimestamp);
};

export const runCleanup = onlyIf(
  w => w.runs.length > 0 && canTellWhatIsDue(w),
  allOf(
    ruleForEach('cancel-run', {
      when: w => notDue(w).filter(run => run.outcome === 'running' && !run.isEnding && !isHookRun(run)),
      because: (_, { resource, metadata }) => `the update no longer needs ${resource.kind} ${metadata.name}`,
      then: (_, run) => {
        const operations = [set('/spec/terminate', true), ...editAnnotations(run, { [CANCELLED]: 'true' })];
        return [send(guardedPatch(run.resource, run, OUR_MANAGER, operations))];
      },
    }),
    ruleForEach('prune-run', {
      when: beyondHistory,
      because: (_, { resource, metadata }) =>
        `${resource.kind} ${metadata.name} is beyond the run history limit, or its revision is gone`,
      then: (_, run) => [
        send({ verb: 'delete', target: targetOf(run.resource, run), uid: run.metadata.uid }),
      ],
    }),
  ),
);

function beyondHistory(w: World): Run[] {
  // The run that aborted the update is what a person will want to look at.
  if (!w.isValid || w.stage === 'aborted') return [];
  const { successfulRunHistoryLimit, unsuccessfulRunHistoryLimit } = w.spec.analysis ?? {};
  const hasRevision = ({ metadata }: Run) =>
    w.revisions.some(set => set.hash === metadata.labels[POD_HASH_LABEL]);
  const over = notDue(w)
    .filter(run => run.outcome !== 'running')
    .sort((a, b) => b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp));
  const isSuccessful = (run: Run) => run.phase === 'Successful';
  return over.filter(run => {
    const peers = over.filter(
      other =>
        other.resource === run.resource && isSuccessful(other) === isSuccessful(run) && hasRevision(other),
    );
    const limit = isSuccessful(run) ? successfulRunHistoryLimit : unsuccessfulRunHistoryLimit;
    return !hasRevision(run) || peers.indexOf(run) >= (limit ?? DEFAULTS.runHistoryLimit);
  });
}
