import {
  integer,
  list,
  object,
  openObject,
  required,
  text,
  texts,
  time,
  withSchema,
  type TypeOf,
} from './codec.js';

export const RecordedCommand = object('One command that a person or a program gave.', {
  verb: required(
    text('Promote, SkipStep, PromoteFull, Abort, Retry, Pause, Resume, Restart, SetImage, Undo or Rollback.'),
  ),
  at: required(time('When it was given, or else when the controller saw it.')),
  step: integer('The step that the update was at, from 1.'),
  by: text("Who gave it, on their client's word. Only Glidepath's own clients say."),
  reason: text('Why, in their words.'),
  id: text("Its client's name for it, by which it is recorded only once."),
});
export type RecordedCommand = TypeOf<typeof RecordedCommand>;

export const RecordedMetric = object('What one metric found.', {
  run: required(text('The name of the AnalysisRun.')),
  startedAt: time('When that was made.'),
  metric: required(text('The name of the metric.')),
  phase: required(text('Successful, Failed, Error or Inconclusive; or Stopped, if the attempt ended first.')),
  value: text('The last value that did not pass, or else the last value.'),
  measurements: required(integer('How many measurements were taken.')),
  passed: required(integer('How many of them passed.')),
  role: text('DryRun, if the metric did not affect the result.'),
});
export type RecordedMetric = TypeOf<typeof RecordedMetric>;

export const RecordedHook = object('One hook that the attempt called for.', {
  hook: required(text('before, first-deploy, after or on-abort.')),
  run: required(text('The name of its AnalysisRun.')),
  state: required(
    text('Owed, Passed or Failed; or Dropped, if it was skipped or overtaken before its verdict.'),
  ),
  cause: text('Why it failed.'),
});
export type RecordedHook = TypeOf<typeof RecordedHook>;

const revision = {
  revision: required(integer('The number of the revision.')),
  podHash: required(text('The hash of its pod template.')),
  images: required(texts('The images of its containers.')),
  configMaps: list(
    object('A versioned ConfigMap.', {
      name: required(text('The name of the ConfigMap.')),
      copy: required(text('The name of the copy that the pods use, which changes with its content.')),
    }),
    'The versioned ConfigMaps of its pods.',
  ),
};

export const Attempt = object('One attempt to make a revision the stable one.', {
  rollout: required(text('The name of the Rollout.')),
  rolloutUID: required(text('Tells the Rollout from an earlier one of its name.')),
  sequence: required(integer('Orders the records of one name, from 1.')),
  ...revision,
  attempt: required(integer('1, and one more for each retry of the revision.')),
  release: text('The release of its group that the revision belongs to.'),
  changeCause: text("The Rollout's annotation kubernetes.io/change-cause."),
  replaces: object('What was stable when it began, if that was another revision.', revision),
  rollbackTo: integer('Of a rollback: the earlier revision whose pod template this is.'),
  startedAt: time('When it began. Unset if that was before records were kept.'),
  endedAt: time('When it ended.'),
  outcome: text('Succeeded, Aborted, TimedOut, Superseded or Deleted. Unset until it has ended.'),
  step: integer('The step at which it ended early, from 1.'),
  steps: integer('How many steps it had.'),
  abort: object('Why it was aborted.', {
    cause: required(text('Command, Analysis, Experiment, Plugin, Hook, Group, ProgressDeadline or Other.')),
    message: text('The same, for people.'),
  }),
  analysis: list(RecordedMetric, 'The latest results.'),
  hooks: list(RecordedHook, 'Its hooks, of which some end after it.'),
  commands: list(RecordedCommand, 'The latest commands, up to the start of the next attempt.'),
});
export type Attempt = TypeOf<typeof Attempt>;

export const ReleaseRecordManifest = object(
  'The record of one attempt to release a revision of a Rollout. It outlives the Rollout.',
  {
    apiVersion: text('The API group and version: glidepath.dev/v1.'),
    kind: text('The kind of this object.'),
    metadata: withSchema(openObject(), { 'x-kubernetes-preserve-unknown-fields': undefined }),
    // Otherwise `managedFields` would list each field, and double the size.
    record: required(withSchema(Attempt, { 'x-kubernetes-map-type': 'atomic' })),
  },
);
