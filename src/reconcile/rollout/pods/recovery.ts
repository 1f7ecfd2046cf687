/** A backup leaves status and owners out. So orphans are adopted, and a Rollout that has come back waits for its own. */
import type { ReplicaSet } from '../../../api/kinds/replica-set.js';
import { revisionOf } from '../../../api/kinds/revision.js';
import { EXPERIMENT_NAME } from '../../../api/names.js';
import { controlledBy, targetOf } from '../../../api/object.js';
import { REPLICA_SETS, ROLLOUTS } from '../../../api/resources.js';
import { selects } from '../../../api/selector.js';
import { parseTime, SECOND } from '../../../api/time.js';
import { applyTo } from '../../../dsl/writes.js';
import { provenStable } from '../position/stable.js';
import { afterReading, readRollout, send } from '../world/language.js';
import { refusalOf } from '../world/problems.js';
import { selectorOf } from '../world/template.js';
import type { ReplicaSetWorld } from '../world/world.js';
import { firstOf, rule, ruleForEach } from './language.js';

/** A manager of its own, so that our other applies need not repeat the owner reference. */
const ADOPTION_MANAGER = 'glidepath-adoption';

/** How long a Rollout that comes back from a backup waits for its ReplicaSets to come back too. */
const RESTORE_WAIT_MS = 30 * SECOND;

/** While one of these fires, the Rollout's own ReplicaSets are not all known, so nothing else may run. */
export const adoption = firstOf(
  ruleForEach('adopt-orphan', {
    when: orphans,
    because: (_, set) => `ReplicaSet ${set.metadata.name} matches the selector and has no owner`,
    then: (w, set) => {
      const metadata = { ownerReferences: [controlledBy(ROLLOUTS, w.rollout)] };
      const write = applyTo(REPLICA_SETS, set, ADOPTION_MANAGER, { metadata });
      // The cache may show the orphans of `--cascade=orphan` before it shows the deletion.
      return afterReading(w, [readRollout(w)], [send(write)]);
    },
  }),
  rule('await-restore', {
    when: w => {
      const until = (parseTime(w.rollout.metadata.creationTimestamp) ?? 0) + RESTORE_WAIT_MS;
      const restored = !w.status.currentPodHash && revisionOf(w.rollout.metadata) > 1;
      return restored && w.now < until && !isRestored(w) && until;
    },
    because: () => 'the Rollout has a history but no status, and its stable ReplicaSet may still arrive',
    wakeAt: (_, until) => until,
  }),
);

function orphans(w: ReplicaSetWorld): ReplicaSet[] {
  const selector = selectorOf(w.rollout, w.observed);
  if (!selector || !w.template) return [];
  return w.observed.replicaSets.filter(
    set =>
      !set.metadata.controller &&
      !set.metadata.deletionTimestamp &&
      !(EXPERIMENT_NAME in set.metadata.annotations) &&
      selects(selector, set.metadata.labels) &&
      refusalOf(w.observed, targetOf(REPLICA_SETS, set)) === undefined,
  );
}

/** The newest revision and the stable one are both back. */
const isRestored = (w: ReplicaSetWorld): boolean =>
  w.replicaSets.some(set => set.revision >= revisionOf(w.rollout.metadata)) &&
  (provenStable(w)?.size ?? 0) >= Math.min(1, w.replicas);
