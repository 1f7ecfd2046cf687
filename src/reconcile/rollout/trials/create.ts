import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import {
  INSTANCE_ID_LABEL,
  OUR_MANAGER,
  POD_HASH_LABEL,
  REVISION,
  WEIGHTED_TEMPLATES,
} from '../../../api/names.js';
import { controlledBy, targetId, targetOf, type Labels, type Target } from '../../../api/object.js';
import type { Problem } from '../../../api/problem.js';
import { REPLICA_SETS, ROLLOUTS } from '../../../api/resources.js';
import type { RolloutAnalysis } from '../../../api/schema/analysis.js';
import { PodTemplate } from '../../../api/schema/pod.js';
import type { Read, Write } from '../../../dsl/action.js';
import { runSpecFrom } from '../../analysis/templates.js';
import { experimentSpecFrom, type Revision } from '../../experiment/from-step.js';
import { currentStep, stepIndex } from '../canary/goal.js';
import { selectorOf } from '../template.js';
import type { World } from '../world.js';
import { resolveArguments } from './arguments.js';
import type { Due } from './due.js';
import { ANALYSIS_SLOTS, type AnalysisSlot } from './slots.js';

interface Parts {
  readonly spec: object;
  readonly labels: Labels;
  readonly annotations?: Labels;
}

export const trialTarget = (w: World, { resource, name = '' }: Due): Target => ({
  resource,
  namespace: w.rollout.metadata.namespace,
  name,
});

/** The cache keeps no pod templates, so an experiment reads those of the two revisions. */
export const readsFor = (w: World, due: Due): Read[] => [
  { verb: 'get', target: trialTarget(w, due) },
  ...(due.slot === 'experiment' ? [w.stable, w.current] : []).flatMap((set): Read[] =>
    set ? [{ verb: 'get', target: targetOf(REPLICA_SETS, set) }] : [],
  ),
];

export function createTrial(w: World, due: Due): E.Either<Problem, Write> {
  const parts =
    due.slot === 'experiment' ? experimentParts(w) : analysisParts(w, due.slot, due.analysis ?? {});
  if (E.isLeft(parts)) return parts;
  const { spec, labels, annotations } = parts.right;
  const target = trialTarget(w, due);
  const metadata = {
    name: target.name,
    namespace: target.namespace,
    labels: {
      ...labels,
      [POD_HASH_LABEL]: w.current?.hash,
      [INSTANCE_ID_LABEL]: w.rollout.metadata.labels[INSTANCE_ID_LABEL],
    },
    annotations: { ...annotations, [REVISION]: String(w.current?.revision) },
    ownerReferences: [controlledBy(ROLLOUTS, w.rollout)],
  };
  const body = { apiVersion: due.resource.apiVersion, kind: due.resource.kind, metadata, spec };
  return E.right({ verb: 'create', target, manager: OUR_MANAGER, body });
}

function analysisParts(w: World, slot: AnalysisSlot, analysis: RolloutAnalysis): E.Either<Problem, Parts> {
  const args = resolveArguments(w.rollout, analysis.args);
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

function revisionOf(w: World, set?: ReplicaSet): Revision | undefined {
  const [live] = (set && w.observed.memory.replies[targetId(targetOf(REPLICA_SETS, set))]) ?? [];
  if (!set || !WithTemplate.is(live)) return undefined;
  return { template: live.spec.template, selector: set.selector, minReadySeconds: set.minReadySeconds };
}

function experimentParts(w: World): E.Either<Problem, Parts> {
  const [step, stable, canary] = [
    currentStep(w)?.experiment,
    revisionOf(w, w.stable),
    revisionOf(w, w.current),
  ];
  if (!step || !stable || !canary)
    return E.left({ field: 'templates', message: 'a ReplicaSet to copy is missing' });
  const spec = experimentSpecFrom(
    step,
    { stable, canary },
    args => resolveArguments(w.rollout, args),
    w.spec.progressDeadlineSeconds,
  );
  if (E.isLeft(spec)) return spec;
  const weighted = step.templates
    .filter(({ weight = 0, replicas }) => weight > 0 && replicas !== 0)
    .map(({ name }) => name);
  const annotations = weighted.length > 0 ? { [WEIGHTED_TEMPLATES]: weighted.join(',') } : undefined;
  return E.right({ spec: spec.right, labels: w.rollout.metadata.labels, annotations });
}
