import * as E from 'fp-ts/lib/Either.js';
import { isDeepStrictEqual } from 'node:util';
import { podHashes, podSpecDigest } from '../../../api/hash/index.js';
import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import type { Rollout } from '../../../api/kinds/rollout.js';
import { podSelectorOf, podTemplateOf, type Workload } from '../../../api/kinds/workload.js';
import { excessIn } from '../../../api/limits.js';
import { EPHEMERAL_METADATA, POD_HASH_LABEL, TEMPLATE_HASH } from '../../../api/names.js';
import type { Labels } from '../../../api/object.js';
import { describeProblem, notFound, type Problem } from '../../../api/problem.js';
import { findCondition, hasSeenSpec } from '../../../api/rollout-facts.js';
import type { LabelSelector, PodTemplate } from '../../../api/schema/pod.js';
import { memoize, memoizeWhileSame } from '../../../dsl/memoize.js';
import { resolveConfig, type ResolvedConfig } from './config.js';
import type { Observed } from './observe.js';
import { ownLabels, recordedMetadata } from './pod-roles.js';
import { validatePods } from './validate.js';

/** The pods that the spec asks for, whether it holds their template or refers to it. */
export interface Template extends ResolvedConfig {
  readonly selector: LabelSelector;
  readonly hash: string;
  /** What earlier versions of Argo Rollouts made of the same template. */
  readonly olderHashes: readonly string[];
}

export const selectorOf = ({ spec }: Rollout, { workload }: Observed): LabelSelector | undefined =>
  podSelectorOf(spec, workload);

export function resolveTemplate(rollout: Rollout, observed: Observed): E.Either<Problem[], Template> {
  const { spec, status } = rollout;
  const { workload, workloadAvailability } = observed;
  if (spec.workloadRef && !workload) {
    const { kind = '', name = '' } = spec.workloadRef;
    const field = 'spec.workloadRef';
    return E.left([
      typeof workloadAvailability === 'object'
        ? { field, message: `${kind} "${name}" cannot be read: ${workloadAvailability.unavailable}` }
        : notFound(field, kind, name),
    ]);
  }
  const excess = workload && excessOf(workload);
  if (excess) return E.left([{ ...excess, field: 'spec.workloadRef', message: describeProblem(excess) }]);
  const pods = podTemplateOf(spec, workload);
  const selector = selectorOf(rollout, observed);
  const problems = validatePods(spec, pods, selector);
  if (!pods || !selector || problems.length > 0) return E.left(problems);

  const config = resolveConfig(rollout, observed, pods);
  const hashes = hashesOf(config.pods, status?.collisionCount);
  if (E.isLeft(hashes)) return E.left([hashes.left]);
  return E.right({ ...config, selector, hash: hashes.right.current, olderHashes: hashes.right.older });
}

const excessOf = memoize(({ template, selector }: Workload) => excessIn({ template, selector }) ?? null);
const hashesOf = memoizeWhileSame(podHashes);
const digestOf = memoize((pods: PodTemplate) => podSpecDigest(pods.spec));

/**
 * The ReplicaSet that already runs a template. The hash alone would not do: it has changed between
 * versions of Argo Rollouts, and an undo writes a template that the API server has filled with defaults.
 */
export function findReplicaSet(
  rollout: Rollout,
  observed: Observed,
  template: Template,
  replicaSets: readonly ReplicaSet[],
): ReplicaSet | undefined {
  const recorded = (set: ReplicaSet) => set.metadata.annotations[TEMPLATE_HASH];
  // Of several that fit, the current one wins, so that nothing restarts.
  const isCurrent = (set: ReplicaSet) => set.hash === rollout.status?.currentPodHash;
  const candidates = [...replicaSets.filter(isCurrent), ...replicaSets.filter(set => !isCurrent(set))];
  const hashes = [template.hash, ...template.olderHashes];
  // An edit of a ConfigMap, or of the list of them, moves no generation.
  const followsGeneration = Object.keys(template.copies).length === 0;
  return candidates.find(
    set =>
      hashes.includes(set.hash) ||
      recorded(set) === template.hash ||
      (isCurrent(set) &&
        recorded(set) === undefined &&
        followsGeneration &&
        statusIsUpToDate(rollout, observed)) ||
      runsTemplate(set, template.pods),
  );
}

function statusIsUpToDate(rollout: Rollout, { workload }: Observed): boolean {
  const { status = {} } = rollout;
  return (
    hasSeenSpec(rollout) &&
    status.workloadObservedGeneration === (workload && String(workload.metadata.generation)) &&
    !findCondition(status, 'InvalidSpec') &&
    findCondition(status, 'Progressing')?.reason !== 'ReplicaSetCreateError'
  );
}

export function runsTemplate(set: ReplicaSet, pods: PodTemplate): boolean {
  if (digestOf(pods) !== set.podSpecDigest) return false;

  const injected = recordedMetadata(set, EPHEMERAL_METADATA);
  const same = (ignored: Labels, ...both: [Labels, Labels]) => {
    const [a, b] = both.map(map =>
      Object.fromEntries(Object.entries(map).filter(([key]) => !(key in ignored))),
    );
    return isDeepStrictEqual(a, b);
  };
  return (
    same({ ...injected.labels, [POD_HASH_LABEL]: '' }, ownLabels(set), pods.metadata?.labels ?? {}) &&
    same({ ...injected.annotations }, set.podAnnotations, pods.metadata?.annotations ?? {})
  );
}
