import { targetOf } from '../../api/object.js';
import { REPLICA_SETS } from '../../api/resources.js';
import { ruleForEach, send } from './language.js';
import { DEFAULTS } from './settings.js';

export const history = ruleForEach('prune-history', {
  when: w => {
    if (w.problems.length > 0 || w.specChanged) return [];
    const limit = w.spec.revisionHistoryLimit ?? DEFAULTS.revisionHistoryLimit;
    return w.old
      .toSorted((a, b) => b.revision - a.revision)
      .slice(limit)
      .filter(set => set.size === 0 && set.pods === 0 && set.caughtUp);
  },
  because: (_, set) => `revision ${set.revision} is beyond revisionHistoryLimit`,
  then: (_, set) => [send({ verb: 'delete', target: targetOf(REPLICA_SETS, set), uid: set.metadata.uid })],
});
