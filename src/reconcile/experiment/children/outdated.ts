/** A verdict is about the present spec, so a ReplicaSet or Service that was made for an earlier one is replaced. */
import * as E from 'fp-ts/lib/Either.js';
import { podSpecDigest } from '../../../api/hash/index.js';
import { sameJson } from '../../../api/json.js';
import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import { POD_HASH_LABEL } from '../../../api/names.js';
import type { KubeObject, Target } from '../../../api/object.js';
import { oncePerWorld } from '../../../dsl/memoize.js';
import { ruleForEach } from '../world/language.js';
import { podHashOf } from '../world/pod-hash.js';
import { routedServices } from '../world/traffic.js';
import { isActive, type Group, type World } from '../world/world.js';

/** The hash alone would not do: Argo Rollouts may have taken it in another way. */
function runsTemplate(set: ReplicaSet, { template: { template }, stored }: Group): boolean {
  const hash = podHashOf(template, stored?.collisionCount);
  return (
    (E.isRight(hash) && hash.right === set.hash) ||
    (podSpecDigest(template.spec) === set.podSpecDigest &&
      sameJson({ ...template.metadata?.labels, [POD_HASH_LABEL]: set.hash }, set.podLabels) &&
      sameJson(template.metadata?.annotations ?? {}, set.podAnnotations))
  );
}

const outdatedChildren = oncePerWorld((w: World): { target: Target; ours: KubeObject }[] =>
  (isActive(w) ? w.groups : []).flatMap(group => {
    const { replicaSet, service, hash } = group;
    const isStale = replicaSet.ours !== undefined && !runsTemplate(replicaSet.ours, group);
    const selectsOthers = service?.ours?.hash !== undefined && service.ours.hash !== hash;
    return [isStale || selectsOthers ? service : undefined, isStale ? replicaSet : undefined].flatMap(
      child => (child?.ours ? { target: child.target, ours: child.ours } : []),
    );
  }),
);

export const isOutdated = (w: World): boolean => outdatedChildren(w).length > 0;

/** Status forgets the attempt first: once these are gone, nothing would show that it was of other pods. */
export const removeOutdated = ruleForEach('remove-outdated', {
  when: w =>
    w.status.templateStatuses || routedServices(w).length > 0
      ? []
      : outdatedChildren(w).filter(({ ours }) => !ours.metadata.deletionTimestamp),
  because: (_, { target }) => `${target.resource.kind} ${target.name} was made for an earlier template`,
  then: (_, { target, ours }) => [{ verb: 'delete', target, uid: ours.metadata.uid }],
});
