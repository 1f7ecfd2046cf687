import type { Rollout } from '../../../api/kinds/rollout.js';
import { SELECTOR_POLICY, STANDARD_STATUS } from '../../../api/names.js';
import type { Problem } from '../../../api/problem.js';
import type { Observed } from './observe.js';

/** Our own options. The controller's flags set the defaults, and an annotation overrides one for a Rollout. */
export interface Options {
  /** An admission policy keeps pinned hashes in selectors, so we need not own those fields. */
  readonly selectorPolicy?: boolean;
  /** Status is written as Helm and Flux read it. */
  readonly standardStatus?: boolean;
}

const ANNOTATIONS = { selectorPolicy: SELECTOR_POLICY, standardStatus: STANDARD_STATUS } as const;

const VALUES = new Map([
  ['true', true],
  ['false', false],
]);

/** Undefined if neither the annotation nor the flag is set. */
export const optionOf = ({ rollout, defaults }: Observed, option: keyof Options): boolean | undefined =>
  VALUES.get(rollout?.metadata.annotations[ANNOTATIONS[option]] ?? '') ?? defaults?.[option];

export const optionProblems = ({ metadata: { annotations } }: Rollout): Problem[] =>
  Object.values(ANNOTATIONS)
    .filter(name => !VALUES.has(annotations[name] ?? 'false'))
    .map(name => ({ field: `metadata.annotations[${name}]`, message: 'must be "true" or "false"' }));
