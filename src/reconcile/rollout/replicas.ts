import { REPLICAS_MANAGER } from '../../api/names.js';
import { targetOf } from '../../api/object.js';
import { HPAS, ROLLOUTS } from '../../api/resources.js';
import { giveUpFields, guardedPatch, set, test } from '../../dsl/writes.js';
import { afterReading, firstOf, rule, send } from './language.js';

/** Without `spec.replicas`, reading `/scale` fails and no HPA can work. */
export const missingReplicas = firstOf(
  rule('fill-in-replicas', {
    when: w => w.spec.replicas === undefined && w.spec.strategy !== undefined,
    because: w => `spec.replicas is missing, and becomes ${w.replicas}`,
    then: w =>
      afterReading(
        w,
        // An HPA that the cache has yet to see would make the difference between 1 pod and all of them.
        [
          { verb: 'get', target: targetOf(ROLLOUTS, w.rollout) },
          { verb: 'list', resource: HPAS, namespace: w.rollout.metadata.namespace },
        ],
        [
          send(
            guardedPatch(ROLLOUTS, w.rollout, REPLICAS_MANAGER, [
              test('/spec/replicas', undefined),
              set('/spec/replicas', w.replicas),
            ]),
          ),
        ],
      ),
  }),
  rule('give-up-replicas', {
    when: w => giveUpFields(ROLLOUTS, w.rollout, REPLICAS_MANAGER)[0],
    because: () => "spec.replicas is the user's",
    then: (_, write) => [send(write)],
  }),
);
