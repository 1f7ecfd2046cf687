/** Turns a canary's experiment step into an Experiment. Problems name fields from the step's `experiment`. */
import * as E from 'fp-ts/lib/Either.js';
import { EXPERIMENT_TEMPLATE, POD_HASH_LABEL } from '../../../api/names.js';
import type { Labels } from '../../../api/object.js';
import { unless, within, type Problem } from '../../../api/problem.js';
import type { Argument, RolloutArgument } from '../../../api/schema/analysis.js';
import type { ExperimentSpec, ExperimentStep } from '../../../api/schema/experiment.js';
import type { LabelSelector, PodTemplate } from '../../../api/schema/pod.js';
import { podHashOf } from './pod-hash.js';
import { validateSettings } from './settings.js';

/** What a revision's ReplicaSet runs, as the API server holds it. */
export interface Revision {
  readonly template: PodTemplate;
  readonly selector: LabelSelector;
  readonly minReadySeconds: number;
}

type Revisions = Readonly<Record<'stable' | 'canary', Revision>>;

/** Whether a router can carry the weights is for the caller to check. */
export const validateExperimentStep = (step: ExperimentStep): Problem[] => [
  ...validateSettings(step),
  ...step.templates.flatMap(({ specRef, weight = 0 }, index) =>
    within(`templates[${index}]`, [
      ...unless(specRef === 'stable' || specRef === 'canary', 'specRef', 'must be stable or canary'),
      ...unless(weight >= 0, 'weight', 'must not be negative'),
    ]),
  ),
];

export function experimentSpecFrom(
  step: ExperimentStep,
  revisions: Revisions,
  resolveArgs: (args: readonly RolloutArgument[]) => E.Either<Problem, readonly Argument[]>,
  progressDeadlineSeconds: number | undefined,
): E.Either<Problem, ExperimentSpec> {
  const [problem] = validateExperimentStep(step);
  if (problem) return E.left(problem);

  const analyses = [];
  for (const [index, analysis] of (step.analyses ?? []).entries()) {
    const args = resolveArgs(analysis.args ?? []);
    if (E.isLeft(args)) return E.left({ ...args.left, field: `analyses[${index}].${args.left.field}` });
    analyses.push({ ...analysis, args: args.right.length > 0 ? args.right : undefined });
  }
  return E.right({
    templates: step.templates.map(group => templateFrom(group, revisions)),
    analyses: analyses.length > 0 ? analyses : undefined,
    duration: step.duration,
    progressDeadlineSeconds,
    scaleDownDelaySeconds: step.scaleDownDelaySeconds,
    dryRun: step.dryRun,
    analysisRunMetadata: step.analysisRunMetadata,
  });
}

function templateFrom(
  { name, replicas, specRef, metadata, selector, service, weight }: ExperimentStep['templates'][number],
  revisions: Revisions,
): ExperimentSpec['templates'][number] {
  const revision = specRef === 'stable' ? revisions.stable : revisions.canary;
  const base = selector ?? revision.selector;
  const pods = withMetadata(revision.template, metadata);
  return {
    name,
    replicas,
    minReadySeconds: revision.minReadySeconds || undefined,
    service: service ?? (weight === undefined ? undefined : {}),
    selector: { ...base, matchLabels: merged(base.matchLabels, metadata?.labels) },
    // Pods that hashed like a revision would be picked by the Services that are pinned to it.
    template: hashesLike(pods, revisions)
      ? withMetadata(pods, { annotations: { [EXPERIMENT_TEMPLATE]: name } })
      : pods,
  };
}

const merged = (base?: Labels, extra?: Labels) => (extra ? { ...base, ...extra } : base);

const withMetadata = (pods: PodTemplate, extra?: { labels?: Labels; annotations?: Labels }): PodTemplate => ({
  ...pods,
  metadata: {
    labels: merged(pods.metadata?.labels, extra?.labels),
    annotations: merged(pods.metadata?.annotations, extra?.annotations),
  },
});

/** The API server's defaults usually set the two apart, but not when the Rollout spells them all out. */
function hashesLike(pods: PodTemplate, { stable, canary }: Revisions): boolean {
  const hash = E.toUnion(podHashOf(pods));
  return [stable, canary].some(
    ({ template }) =>
      hash === (template.metadata?.labels?.[POD_HASH_LABEL] ?? E.toUnion(podHashOf(template))),
  );
}
