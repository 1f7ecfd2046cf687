import { fields, hide, keep, keepMap, kept, only, part, selector, type Saver } from '../../../api/censor.js';
import { isObject } from '../../../api/schema/codec.js';
import { CanaryStep } from '../../../api/schema/rollout.js';
import { prefixPattern } from '../../../routers/common/header-tests.js';
import { ROUTERS } from '../../../routers/index.js';
import { ANALYSIS, args } from './analysis.js';
import { message } from './messages.js';
import { annotations, podMetadata } from './metadata.js';
import { conditions, podTemplate } from './pods.js';

const analysis = fields({ ...ANALYSIS, startingStep: keep });

export const experimentSpec = fields({
  ...ANALYSIS,
  ...kept('duration scaleDownDelaySeconds progressDeadlineSeconds terminate'),
  templates: fields({
    ...kept('name replicas specRef weight minReadySeconds'),
    service: only('name'),
    metadata: podMetadata,
    selector,
    template: podTemplate,
  }),
  analyses: fields({ ...kept('name templateName clusterScope requiredForCompletion'), args }),
});

export const experimentStatus = fields({
  ...kept('phase availableAt'),
  message,
  conditions,
  templateStatuses: fields({
    ...kept(`name status lastTransitionTime replicas updatedReplicas readyReplicas availableReplicas
      podTemplateHash collisionCount serviceName`),
    message,
  }),
  analysisRuns: fields({ ...kept('name analysisRun phase'), message }),
});

/** A router that cannot test a prefix writes it as a pattern. */
const headerValue: Saver = (value, censor) => {
  if (isObject(value) && typeof value.prefix === 'string') {
    censor.derive(value.prefix, prefixPattern);
    censor.derive(value.prefix, prefix => `^${prefixPattern(prefix)}`);
  }
  return hide(value, censor);
};

const steps = fields({
  setWeight: keep,
  pause: only('duration'),
  setCanaryScale: only('weight replicas matchTrafficWeight'),
  analysis,
  experiment: experimentSpec,
  setHeaderRoute: fields({ name: keep, match: fields({ headerName: keep, headerValue }) }),
  setMirrorRoute: fields({ ...kept('name percentage'), match: hide }),
  plugin: only('name'),
} satisfies Record<keyof CanaryStep, Saver>);

/** A router's field is its key under `trafficRouting`, or `plugins["<key>"]`. */
const settingsOf = (pattern: RegExp): Record<string, Saver> =>
  Object.fromEntries(
    ROUTERS.flatMap(router => {
      const [, key] = pattern.exec(router.field) ?? [];
      return key ? [[key, router.saved(annotations).settings]] : [];
    }),
  );

const trafficRouting = part('maxTrafficWeight', {
  ...settingsOf(/^(\w+)$/),
  managedRoutes: only('name'),
  plugins: part('', settingsOf(/^plugins\["(.+)"\]$/)),
});

const BOTH_STRATEGIES = {
  ...kept('maxUnavailable scaleDownDelaySeconds scaleDownDelayRevisionLimit abortScaleDownDelaySeconds'),
  antiAffinity: fields({}, only('weight')),
};

export const rolloutSpec = fields({
  ...kept(`replicas paused restartAt minReadySeconds progressDeadlineSeconds progressDeadlineAbort
    revisionHistoryLimit`),
  selector,
  template: podTemplate,
  workloadRef: only('apiVersion kind name scaleDown'),
  rollbackWindow: only('revisions'),
  analysis: only('successfulRunHistoryLimit unsuccessfulRunHistoryLimit'),
  strategy: fields({
    canary: fields({
      ...BOTH_STRATEGIES,
      ...kept('maxSurge canaryService stableService dynamicStableScale minPodsPerReplicaSet'),
      replicaProgressThreshold: only('type value'),
      pingPong: only('pingService pongService'),
      canaryMetadata: podMetadata,
      stableMetadata: podMetadata,
      steps,
      analysis,
      trafficRouting,
    }),
    blueGreen: fields({
      ...BOTH_STRATEGIES,
      ...kept('activeService previewService previewReplicaCount autoPromotionEnabled autoPromotionSeconds'),
      activeMetadata: podMetadata,
      previewMetadata: podMetadata,
      prePromotionAnalysis: analysis,
      postPromotionAnalysis: analysis,
    }),
  }),
});

const run = fields({ ...kept('name status'), message });
const destination = only('weight serviceName podTemplateHash');

export const rolloutStatus = fields({
  ...kept(`phase observedGeneration workloadObservedGeneration replicas updatedReplicas readyReplicas
    availableReplicas HPAReplicas selector currentPodHash stableRS collisionCount currentStepHash currentStepIndex
    controllerPause promoteFull abort abortedAt restartedAt`),
  message,
  conditions,
  pauseConditions: only('reason startTime'),
  duration: keepMap,
  canary: fields({
    ...kept('stablePingPong currentExperiment'),
    weights: fields({ canary: destination, stable: destination, additional: destination, verified: keep }),
    currentStepAnalysisRunStatus: run,
    currentBackgroundAnalysisRunStatus: run,
  }),
  blueGreen: fields({
    ...kept('activeSelector previewSelector scaleUpPreviewCheckPoint'),
    prePromotionAnalysisRunStatus: run,
    postPromotionAnalysisRunStatus: run,
  }),
});
