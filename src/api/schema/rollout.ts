import { RolloutAnalysis, rolloutAnalysisFields } from './analysis.js';
import {
  described,
  flag,
  integer,
  integerOrText,
  list,
  manifest,
  object,
  openObject,
  orNull,
  required,
  text,
  time,
  withSchema,
  type TypeOf,
} from './codec.js';
import { ExperimentStep } from './experiment.js';
import { LabelSelector, labelsAndAnnotations, PodTemplate } from './pod.js';
import { AWAITING_CONTROLLER, RolloutStatus } from './rollout-status.js';
import { SetHeaderRoute, SetMirrorRoute, TrafficRouting } from './traffic.js';

export const PodMetadata = object('Metadata that pods carry while they have a role.', labelsAndAnnotations);
export type PodMetadata = TypeOf<typeof PodMetadata>;

const metadataWhile = (role: string) =>
  described(PodMetadata, `Metadata that pods carry only while they are ${role}.`);

export const AntiAffinity = object('Keeps new pods off the nodes that run stable pods. Set one field.', {
  preferredDuringSchedulingIgnoredDuringExecution: object('Uses other nodes where it can.', {
    weight: required(integer('How strong the preference is, from 1 to 100.')),
  }),
  requiredDuringSchedulingIgnoredDuringExecution: object('Uses other nodes only. Set it to {}.', {}),
});
export type AntiAffinity = TypeOf<typeof AntiAffinity>;

export const CanaryStep = object('One step of a canary release. Set one field.', {
  setWeight: integer('Gives the canary this share of the traffic.'),
  pause: object('Waits for a time, or until someone promotes the Rollout.', {
    duration: integerOrText('Seconds, or a time such as 10m. Without it, the step waits for a promotion.'),
  }),
  setCanaryScale: object('Sizes the canary apart from its traffic. Needs a router. Set one field.', {
    weight: integer('The size as a share of spec.replicas.'),
    replicas: integer('The size in pods.'),
    matchTrafficWeight: flag('Makes the size follow setWeight again.'),
  }),
  analysis: RolloutAnalysis,
  experiment: ExperimentStep,
  setHeaderRoute: SetHeaderRoute,
  setMirrorRoute: SetMirrorRoute,
  plugin: object('Runs a step plugin.', {
    name: required(text('The name of the plugin.')),
    config: openObject('The settings to pass to it.'),
  }),
});
export type CanaryStep = TypeOf<typeof CanaryStep>;

const scaleDownDelayRevisionLimit = integer(
  'How many old revisions may wait out their scale-down delay at once.',
);

export const CanaryStrategy = object('Moves to the new revision in steps.', {
  steps: list(CanaryStep, 'The steps of each update, in order. Without any, it is a rolling update.'),
  maxSurge: integerOrText(
    'How many pods may run beyond spec.replicas: a number or a percentage. 25% if unset. Behind a router it holds only if it is set, and with dynamicStableScale.',
  ),
  maxUnavailable: integerOrText(
    'How many of spec.replicas may be unavailable: a number or a percentage. 25% if unset.',
  ),
  replicaProgressThreshold: object('Lets a step finish before all its pods are available.', {
    type: required(text('Percent or Pods.')),
    value: required(integer('The share or number of pods that must be available.')),
  }),
  canaryService: text('A Service to keep pointed at the canary pods.'),
  stableService: text('A Service to keep pointed at the stable pods.'),
  pingPong: object(
    'Two Services that take turns at being stable, so that neither is repointed while in use.',
    {
      pingService: required(text('The first Service.')),
      pongService: required(text('The second Service.')),
    },
  ),
  canaryMetadata: metadataWhile('the canary'),
  stableMetadata: metadataWhile('stable'),
  antiAffinity: AntiAffinity,
  analysis: object('An analysis that runs alongside the steps, and aborts the update if it fails.', {
    ...rolloutAnalysisFields,
    startingStep: integer('The index of the step at which it starts.'),
  }),
  trafficRouting: TrafficRouting,
  dynamicStableScale: flag('With a router: shrinks the stable revision as its traffic falls.'),
  minPodsPerReplicaSet: integer('With a router: the fewest pods for a revision that gets traffic.'),
  scaleDownDelaySeconds: integer('With a router: how long the old pods stay after a promotion. 30 if unset.'),
  scaleDownDelayRevisionLimit,
  abortScaleDownDelaySeconds: integer(
    'With a router: how long canary pods stay after an abort. 30 if unset; 0 keeps them.',
  ),
});
export type CanaryStrategy = TypeOf<typeof CanaryStrategy>;

export const BlueGreenStrategy = object(
  'Starts the new revision beside the old one, then switches all traffic at once.',
  {
    activeService: required(text('The Service that carries live traffic.')),
    previewService: text('A Service to keep pointed at the newest revision.'),
    previewReplicaCount: integer('How many new pods to run until the promotion. spec.replicas if unset.'),
    autoPromotionEnabled: flag('Set it to false to wait for someone to promote the Rollout.'),
    autoPromotionSeconds: integer('How long to wait, once the new pods are available, before promoting.'),
    maxUnavailable: integerOrText('How many pods a restart may take down at once: a number or a percentage.'),
    activeMetadata: metadataWhile('active'),
    previewMetadata: metadataWhile('in preview'),
    antiAffinity: AntiAffinity,
    prePromotionAnalysis: described(
      RolloutAnalysis,
      'An analysis that must pass before traffic is switched.',
    ),
    postPromotionAnalysis: described(
      RolloutAnalysis,
      'An analysis that runs after the switch, and switches back if it fails.',
    ),
    scaleDownDelaySeconds: integer('How long the old pods stay after the switch. 30 if unset.'),
    scaleDownDelayRevisionLimit,
    abortScaleDownDelaySeconds: integer(
      'How long the new pods stay after an abort. 30 if unset; 0 keeps them.',
    ),
  },
);
export type BlueGreenStrategy = TypeOf<typeof BlueGreenStrategy>;

const WorkloadRef = object('Takes the pod template from another object, in place of spec.template.', {
  apiVersion: text('Its API version, such as apps/v1.'),
  kind: text('Deployment, ReplicaSet or PodTemplate.'),
  name: text("Its name, in the Rollout's namespace."),
  scaleDown: text('When to scale the Deployment down: never, onsuccess or progressively. never if unset.'),
});

export const RolloutSpec = object('The pods to run, and how to update them.', {
  replicas: integer('How many pods to run. If unset: 1, or the current size under an autoscaler.'),
  selector: orNull(
    withSchema(LabelSelector, {
      description:
        "Selects the Rollout's pods. It must match the labels of the template, and cannot be changed.",
      'x-kubernetes-validations': [{ rule: 'self == oldSelf', message: '.spec.selector is immutable' }],
    }),
  ),
  template: PodTemplate,
  workloadRef: WorkloadRef,
  strategy: object('How to move to a new revision. Set one field.', {
    canary: CanaryStrategy,
    blueGreen: BlueGreenStrategy,
  }),
  paused: flag('Holds an update where it is. Scaling goes on.'),
  restartAt: time('Replaces the pods that were created before this time, once it has come.'),
  minReadySeconds: integer('How long a pod must be ready to count as available. 0 if unset.'),
  progressDeadlineSeconds: integer(
    'How long an update may make no progress before it is Degraded. 600 if unset.',
  ),
  progressDeadlineAbort: flag('Aborts an update that misses its progress deadline.'),
  revisionHistoryLimit: integer('How many old ReplicaSets to keep. 10 if unset.'),
  rollbackWindow: object('Lets a return to a recent revision skip the steps.', {
    revisions: integer('How many revisions back count as recent.'),
  }),
  analysis: object('How many finished AnalysisRuns and Experiments to keep.', {
    successfulRunHistoryLimit: integer('Of those that passed. 5 if unset.'),
    unsuccessfulRunHistoryLimit: integer('Of the others. 5 if unset.'),
  }),
});
export type RolloutSpec = TypeOf<typeof RolloutSpec>;

export const RolloutManifest = manifest(
  'Runs pods as a Deployment does, and updates them by a canary or blue-green release.',
  RolloutSpec,
  { status: withSchema(RolloutStatus, { default: { conditions: [AWAITING_CONTROLLER] } }) },
);
export type RolloutManifest = TypeOf<typeof RolloutManifest>;
