import { Hpas } from '../../../api/kinds/hpa.js';
import { REPLICAS_MANAGER } from '../../../api/names.js';
import { HPAS, ROLLOUTS } from '../../../api/resources.js';
import type { Read } from '../../../dsl/action.js';
import { giveUpFields, guardedPatch, set, test } from '../../../dsl/writes.js';
import { blindSpotOf } from '../world/blind-spots.js';
import { afterReading, firstOf, readRollout, rule, send } from '../world/language.js';

/** Without `spec.replicas`, reading `/scale` fails and no HPA can work. */
export const missingReplicas = firstOf(
  rule('fill-in-replicas', {
    when: w =>
      w.spec.replicas === undefined && w.spec.strategy !== undefined && !blindSpotOf(w.observed, Hpas),
    because: w => `spec.replicas is missing, and becomes ${w.replicas}`,
    then: w => {
      // An HPA that the cache has yet to see would make the difference between 1 pod and all of them.
      const hpas: Read = { verb: 'list', resource: HPAS, namespace: w.rollout.metadata.namespace };
      const write = guardedPatch(ROLLOUTS, w.rollout, REPLICAS_MANAGER, [
        test('/spec/replicas', undefined),
        set('/spec/replicas', w.replicas),
      ]);
      return afterReading(w, [readRollout(w), hpas], [send(write)]);
    },
  }),
  rule('give-up-replicas', {
    isBookkeeping: true,
    when: w => giveUpFields(ROLLOUTS, w.rollout, REPLICAS_MANAGER)[0],
    because: () => "spec.replicas is the user's",
    then: (_, write) => [send(write)],
  }),
);
