import { course } from './course/course.js';
import { availability, awaitCounts, deadline } from './course/deadline.js';
import { gates } from './course/gates.js';
import { markRelease } from './course/group.js';
import { hooks } from './course/hooks.js';
import { markAborted, markStable, recordRevision } from './course/marks.js';
import { pluginCalls } from './course/plugins.js';
import { runCleanup } from './course/runs.js';
import { resumeRevision, startUpdate } from './course/start.js';
import { abortOnUnmadePod, finishStatefulSet } from './course/stateful.js';
import { awaitRestartTime } from './position/restart.js';
import { claim, recordStable, releaseStatefulSets } from './stateful/claim.js';
import { allOf, andThen, firstOf, onlyIf } from './stateful/language.js';
import { numberRevision, statefulPods } from './stateful/pods.js';
import { integerGeneration } from './status/standard.js';

const MOVING_RULES: readonly string[] = [...gates.names, ...statefulPods.names];

/** The rules of a Rollout whose pods a StatefulSet runs. The course is that of `rules.ts`, and the pods are `stateful/`. */
export const statefulRules = allOf(
  // Take up the spec.
  firstOf(
    finishStatefulSet,
    claim,
    onlyIf(w => w.isValid, firstOf(recordRevision, startUpdate)),
    resumeRevision,
  ),

  // Move the update on, bring the pods to where it is, and keep its clocks.
  andThen(allOf(course, abortOnUnmadePod, statefulPods), changes =>
    deadline(changes.filter(({ rule }) => MOVING_RULES.includes(rule))),
  ),
  awaitRestartTime,
  pluginCalls,
  hooks,
  availability,
  awaitCounts,
  numberRevision,
  markStable,
  markAborted,
  markRelease,
  recordStable,

  // Keep to what other tools expect, and clear away what is no longer needed.
  integerGeneration,
  releaseStatefulSets,
  runCleanup,
);
