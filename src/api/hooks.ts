/**
 * The ledger of a Rollout's hooks: what is owed, and how the last ones ended. It is the message of the condition `Hooks`,
 * so an entry is stored in the same write as the start, promotion or abort that calls for it, and before its run is made.
 */
import * as t from 'io-ts';
import { jsonIn } from './decode.js';
import { AFTER_HOOK, BEFORE_HOOK, FIRST_DEPLOY_HOOK, ON_ABORT_HOOK } from './names.js';
import { findCondition } from './rollout-facts.js';
import type { RolloutStatus } from './schema/rollout-status.js';

/** Each hook, with the annotation that names its template. */
export const HOOK_SETTINGS = {
  before: BEFORE_HOOK,
  'first-deploy': FIRST_DEPLOY_HOOK,
  after: AFTER_HOOK,
  'on-abort': ON_ABORT_HOOK,
};

export type Hook = keyof typeof HOOK_SETTINGS;
export const HOOKS = Object.keys(HOOK_SETTINGS) as readonly Hook[];

const HookEntry = t.intersection([
  t.type({
    hook: t.keyof(HOOK_SETTINGS),
    /** The argument `hook-id`. */
    id: t.string,
    /** The name of its AnalysisRun. */
    run: t.string,
    state: t.keyof({ Owed: null, Passed: null, Failed: null }),
    /** Since when it is owed. */
    since: t.string,
    /** The revision that it is for, which may be gone by the time that it runs. */
    hash: t.string,
    revision: t.number,
    images: t.readonlyArray(t.string),
    /** What was stable before that revision. Empty on a first deploy. */
    stableHash: t.string,
  }),
  t.partial({
    /** Why it failed. */
    cause: t.string,
  }),
]);
export type HookEntry = t.TypeOf<typeof HookEntry>;

const Ledger = t.array(HookEntry);

/** Oldest first. */
export const hooksIn = (status: RolloutStatus): HookEntry[] =>
  jsonIn(Ledger, findCondition(status, 'Hooks')?.message) ?? [];

export const hookTitle = ({ hook, revision }: HookEntry): string =>
  `the ${hook} hook of revision ${revision}`;

/** Its own `before` hook, or the `on-abort` hook of its last attempt, keeps the current revision at 0 pods. */
export const withholdingHook = (hooks: readonly HookEntry[], status: RolloutStatus): HookEntry | undefined =>
  status.stableRS === status.currentPodHash
    ? undefined
    : hooks
        .filter(({ hash }) => hash === status.currentPodHash)
        .find(({ hook, state }) =>
          hook === 'before' ? state !== 'Passed' : hook === 'on-abort' && state === 'Owed',
        );

/** It keeps a first deploy from Healthy. */
export const openFirstDeployHook = (hooks: readonly HookEntry[]): HookEntry | undefined =>
  hooks.find(({ hook, state }) => hook === 'first-deploy' && state !== 'Passed');
