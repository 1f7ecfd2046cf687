import {
  analysisPhase,
  analysisRunMetadata,
  Argument,
  clusterScope,
  dryRun,
  measurementRetention,
  phaseMessage,
  RolloutArgument,
  templateName,
} from './analysis.js';
import {
  flag,
  integer,
  list,
  manifest,
  object,
  required,
  text,
  time,
  type Codec,
  type TypeOf,
} from './codec.js';
import { condition } from './condition.js';
import { LabelSelector, labelsAndAnnotations, PodTemplate } from './pod.js';

const analyses = <A>(argument: Codec<A>) =>
  list(
    object('An analysis to run.', {
      name: required(text('A name that is unique within the experiment.')),
      templateName: required(templateName),
      clusterScope,
      args: list(argument, 'Values for the arguments of the template.'),
      requiredForCompletion: flag('The experiment lasts until this analysis ends.'),
    }),
    'The analyses to run once all pods are available.',
  );

const podGroup = {
  name: required(text('A name that is unique within the experiment.')),
  replicas: integer('How many pods to run. 1 if unset.'),
  service: object('Creates a Service for these pods.', {
    name: text("Its name. The ReplicaSet's name if unset."),
  }),
};

const settings = {
  duration: text('How long to run once all pods are available, such as 30m.'),
  scaleDownDelaySeconds: integer('How long the pods stay after the experiment ends. 30 if unset.'),
  dryRun,
  analysisRunMetadata,
};

export const ExperimentStep = object('Runs an Experiment and waits for its result.', {
  templates: required(
    list(
      object('A group of pods made from a revision of the Rollout.', {
        ...podGroup,
        specRef: required(text('The revision to run: stable or canary.')),
        metadata: object('Extra metadata for these pods.', labelsAndAnnotations),
        selector: LabelSelector,
        weight: integer('The share of traffic for these pods. Needs a router.'),
      }),
      'The groups of pods to compare.',
    ),
  ),
  analyses: analyses(RolloutArgument),
  ...settings,
});
export type ExperimentStep = TypeOf<typeof ExperimentStep>;

export const ExperimentSpec = object('What to run, and for how long.', {
  templates: required(
    list(
      object('A group of pods.', {
        ...podGroup,
        selector: required(LabelSelector),
        template: required(PodTemplate),
        minReadySeconds: integer('How long a pod must be ready to count as available.'),
      }),
      'The groups of pods to compare.',
    ),
  ),
  analyses: analyses(Argument),
  ...settings,
  measurementRetention,
  progressDeadlineSeconds: integer('How long the pods may take to become available. 600 if unset.'),
  terminate: flag('Stops the experiment early.'),
});
export type ExperimentSpec = TypeOf<typeof ExperimentSpec>;

const PodGroupStatus = object('The state of one group of pods.', {
  name: required(text('The name of the template.')),
  status: text('Progressing, Running, Successful, Failed or Error.'),
  message: phaseMessage,
  lastTransitionTime: time('When the status last changed.'),
  replicas: required(integer('How many pods there are.')),
  updatedReplicas: required(integer('How many pods match the template.')),
  readyReplicas: required(integer('How many pods are ready.')),
  availableReplicas: required(integer('How many pods are available.')),
  podTemplateHash: text('The hash of the pod template.'),
  collisionCount: integer('Salts the hash when the name of the ReplicaSet is taken.'),
  serviceName: text('The Service made for these pods.'),
});

export const ExperimentStatus = object('How far the experiment has come.', {
  phase: analysisPhase,
  message: phaseMessage,
  availableAt: time('When all pods became available.'),
  templateStatuses: list(PodGroupStatus, 'The state of each group of pods.'),
  analysisRuns: list(
    object('The state of one analysis.', {
      name: required(text('Its name in spec.analyses.')),
      analysisRun: required(text('The name of its AnalysisRun.')),
      phase: required(analysisPhase),
      message: phaseMessage,
    }),
    'The state of each analysis.',
  ),
  conditions: list(
    condition('What the condition is about, such as InvalidSpec.'),
    'Facts about the experiment.',
  ),
});
export type ExperimentStatus = TypeOf<typeof ExperimentStatus>;

export const Experiment = manifest(
  'Runs groups of pods side by side for a while, so that analyses can compare them.',
  ExperimentSpec,
  { status: ExperimentStatus },
);
export type Experiment = TypeOf<typeof Experiment>;
