import { unless, type Problem } from '../../api/problem.js';

/** The names of canary copies, for routers that split traffic between a user's object and a copy of it. */

const SUFFIX = '-canary';
const LONGEST_NAME = 253;

/** Cut as Argo Rollouts cuts it, except that no part of a name may begin with a dash. */
export const canaryNameOf = (base: string): string =>
  base.slice(0, LONGEST_NAME - SUFFIX.length).replace(/\.$/, '') + SUFFIX;

/** Two objects whose names differ only beyond the cut would take turns at overwriting one copy. */
export const nameClash = (base: string, earlier: readonly string[], field: string): Problem[] =>
  unless(
    !earlier.some(other => canaryNameOf(other) === canaryNameOf(base)),
    field,
    `its canary would share a name with an earlier entry's, as names are cut to ${LONGEST_NAME} characters`,
  );
