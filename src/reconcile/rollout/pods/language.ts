import { rulesFor } from '../../../dsl/rule.js';
import type { Change } from '../world/language.js';
import type { ReplicaSetWorld } from '../world/world.js';

/** For rules that need the revisions to be ReplicaSets. Any other rule can stand among them. */
export const { rule, ruleForEach, firstOf, allOf, until, onlyIf, andThen } = rulesFor<
  ReplicaSetWorld,
  Change
>();
