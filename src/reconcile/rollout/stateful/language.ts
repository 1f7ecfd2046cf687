import { rulesFor } from '../../../dsl/rule.js';
import type { Change } from '../world/language.js';
import type { StatefulWorld } from '../world/world.js';

/** For rules that need a StatefulSet. Any other rule can stand among them. */
export const { rule, firstOf, allOf, onlyIf, andThen } = rulesFor<StatefulWorld, Change>();
