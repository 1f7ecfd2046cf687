import * as E from 'fp-ts/lib/Either.js';
import { podHashes } from '../../../api/hash/index.js';
import { POD_HASH_LABEL } from '../../../api/names.js';
import type { Problem } from '../../../api/problem.js';
import type { PodTemplate } from '../../../api/schema/pod.js';
import { memoize } from '../../../dsl/memoize.js';

const knownHashes = memoize<PodTemplate, Map<number | undefined, E.Either<Problem, string>>>(() => new Map());

/** The hash of an Experiment's pods. A template copied from a Rollout's ReplicaSet holds that one's hash, which does not count. */
export function podHashOf(template: PodTemplate, collisionCount?: number): E.Either<Problem, string> {
  const hash = knownHashes(template).get(collisionCount) ?? hashOf(template, collisionCount);
  knownHashes(template).set(collisionCount, hash);
  return hash;
}

function hashOf(template: PodTemplate, collisionCount?: number): E.Either<Problem, string> {
  const kept = Object.entries(template.metadata?.labels ?? {}).filter(([key]) => key !== POD_HASH_LABEL);
  const metadata = { ...template.metadata, labels: Object.fromEntries(kept) };
  const hashes = podHashes({ ...template, metadata }, collisionCount);
  return E.isLeft(hashes) ? hashes : E.right(hashes.right.current);
}
