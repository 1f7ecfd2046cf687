/** The fields that ask for pods. Each pod is an object in memory, so a size is refused before any is made. */
import { unless, within, type Problem } from '../../api/problem.js';
import type { RolloutSpec } from '../../api/schema/rollout.js';
import { maxWeightOf } from '../../routers/common/router.js';

export const MAX_REPLICAS = 1000;
/** Its pods are replaced one at a time, and each pass looks at them all. */
export const MAX_STATEFUL_REPLICAS = 100;
/** Steps can scale a revision up and down again and again. */
export const MAX_PODS_MADE = 50_000;

export const TOO_MANY_PODS: Problem = {
  field: 'spec.strategy.canary.steps',
  message: `start more than ${MAX_PODS_MADE} pods in all, which is the most that can be simulated`,
  fix: 'simulate a smaller size',
};

export const sizeProblems = (field: string, pods: unknown, most = MAX_REPLICAS): Problem[] =>
  unless(
    !(Number(pods) > most),
    field,
    `asks for ${String(pods)} pods, and at most ${most} can be simulated`,
    'simulate a smaller size',
  );

/** An Experiment's templates all run at once. */
export function templateSizes(templates: readonly { readonly replicas?: number }[] = []): Problem[] {
  const each = templates.flatMap(({ replicas }, index) =>
    sizeProblems(`templates[${index}].replicas`, replicas),
  );
  const total = templates.reduce((sum, { replicas = 1 }) => sum + replicas, 0);
  return each.length > 0 ? each : sizeProblems('templates', total);
}

/** `size` is the largest that the Rollout gets. `maxSurge` and `minPodsPerReplicaSet` never take a revision past that. */
export const rolloutSizes = (
  { strategy: { canary, blueGreen } = {} }: RolloutSpec,
  size: number,
): Problem[] => [
  ...sizeProblems('spec.strategy.blueGreen.previewReplicaCount', blueGreen?.previewReplicaCount),
  ...(canary?.steps ?? []).flatMap(({ setCanaryScale, experiment }, index) =>
    within(`spec.strategy.canary.steps[${index}]`, [
      ...sizeProblems('setCanaryScale.replicas', setCanaryScale?.replicas),
      ...sizeProblems(
        'setCanaryScale.weight',
        Math.ceil((size * (setCanaryScale?.weight ?? 0)) / maxWeightOf(canary ?? {})),
      ),
      ...within('experiment', templateSizes(experiment?.templates)),
    ]),
  ),
];
