import * as t from 'io-ts';
import { targetOf } from '../../api/object.js';
import { ROLLOUTS } from '../../api/resources.js';
import type { Write } from '../../dsl/action.js';
import { afterReading, allOf, deliver, ruleForEach, send } from '../rollout/language.js';
import { mayCallBack, pinning } from '../rollout/services.js';
import type { World } from '../rollout/world.js';

import { shiftsOf } from './shift.js';

const WithOwners = t.type({ metadata: t.type({ ownerReferences: t.UnknownArray }) });
const adopts = (write: Write): boolean => write.verb === 'apply' && WithOwners.is(write.body);

export const trafficRules = allOf(
  pinning('point-stable-service', w =>
    shiftsOf(w).map(({ channel, split }) => ({ service: channel.stable?.service, hash: split.stableHash })),
  ),
  pinning('point-canary-service', w =>
    shiftsOf(w).map(({ channel, split }) => ({ service: channel.canary?.service, hash: split.canaryHash })),
  ),
  ruleForEach('update-route', {
    when: w => shiftsOf(w).flatMap(({ split, writes }) => writes.map(write => ({ write, split }))),
    because: (_, { write: { target }, split }) =>
      `${target.resource.kind} ${target.name} should give the canary weight ${split.canaryWeight}`,
    // A child that looks orphaned may belong to a Rollout whose deletion has yet to reach the cache.
    then: (w, { write }) =>
      afterReading(w, adopts(write) ? [{ verb: 'get', target: targetOf(ROLLOUTS, w.rollout) }] : [], [
        deliver(write, ...(write.events ?? [])),
      ]),
  }),
);

/** Stray subsets have no Service to move, so an abort ends their weight by handing the routes back. */
export const isCallingBackSubsets = (w: World): boolean =>
  w.observed.hasStraySubsets === true && mayCallBack(w);

export const releaseRoutes = ruleForEach('release-route', {
  // A typo in a name must not open the real route to every revision.
  // Nor may a route's weight go back to a stable that we have shrunk.
  when: w =>
    isCallingBackSubsets(w) ||
    (w.problems.length === 0 && !w.specChanged && (w.stable?.size ?? w.replicas) >= w.replicas)
      ? w.observed.releases
      : [],
  because: (_, { target }) => `the strategy no longer names ${target.resource.kind} ${target.name}`,
  then: (_, write) => [send(write)],
});
