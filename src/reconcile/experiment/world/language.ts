/** The words in which the Experiment rules are written. */
import { targetId, type Target } from '../../../api/object.js';
import type { KubeEvent, Request } from '../../../dsl/action.js';
import { rulesFor } from '../../../dsl/rule.js';
import type { World } from './world.js';

export type Change = Request & { readonly events?: readonly KubeEvent[] };

export const { rule, ruleForEach, allOf, onlyIf } = rulesFor<World, Change>();

/** Reads what this pass has not read yet. A pass reads before it writes, and then plans again. */
export const confirm = ({ memory }: World, targets: readonly Target[]): Change[] =>
  targets.filter(target => !(targetId(target) in memory.replies)).map(target => ({ verb: 'get', target }));
