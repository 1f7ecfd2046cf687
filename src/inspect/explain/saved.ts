/** The list of what a snapshot saves. A field that a rule begins to read must be added here. */
import { ConfigContent, digestOf } from '../../api/kinds/versioned-config.js';
import { GROUP, INSTANCE_ID_LABEL, RELEASE } from '../../api/names.js';
import { CONFIG_MAPS } from '../../api/resources.js';
import { analysisSpec, analysisStatus, rolloutAnalysis } from '../../api/saved/analysis.js';
import {
  fields,
  hide,
  keep,
  keepMap,
  kept,
  only,
  part,
  selector,
  type Censor,
  type Saver,
} from '../../api/saved/censor.js';
import { experimentSpec, experimentStatus } from '../../api/saved/experiment.js';
import { isNote } from '../../api/command-notes.js';
import { backEndMessage, message } from '../../api/saved/messages.js';
import { metadataWith, podMetadata } from '../../api/saved/metadata.js';
import { conditions, POD, podTemplate } from '../../api/saved/pods.js';
import { isObject } from '../../api/schema/codec.js';
import { STEP_KINDS } from '../../reconcile/rollout/world/steps.js';
import { savedRouteStatus } from '../../routers/common/acceptance.js';
import { ROUTERS } from '../../routers/index.js';

const steps = fields(
  Object.fromEntries(Object.entries(STEP_KINDS).map(([field, { saved }]) => [field, saved])),
);

/** A router's field is its key under `trafficRouting`, or `plugins["<key>"]`. */
const settingsOf = (pattern: RegExp): Record<string, Saver> =>
  Object.fromEntries(
    ROUTERS.flatMap(router => {
      const [, key] = pattern.exec(router.field) ?? [];
      return key ? [[key, router.saved.settings]] : [];
    }),
  );

const trafficRouting = part('maxTrafficWeight', {
  ...settingsOf(/^(\w+)$/),
  managedRoutes: only('name'),
  plugins: part('', settingsOf(/^plugins\["(.+)"\]$/)),
});

const ROUTING = {
  ...kept('canaryService stableService dynamicStableScale'),
  pingPong: only('pingService pongService'),
  trafficRouting,
};

const metadata = metadataWith(fields(ROUTING));

const BOTH_STRATEGIES = {
  ...kept('maxUnavailable scaleDownDelaySeconds scaleDownDelayRevisionLimit abortScaleDownDelaySeconds'),
  antiAffinity: fields({}, only('weight')),
};

const rolloutSpec = fields({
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
      ...ROUTING,
      ...kept('maxSurge minPodsPerReplicaSet'),
      replicaProgressThreshold: only('type value'),
      canaryMetadata: podMetadata,
      stableMetadata: podMetadata,
      steps,
      analysis: rolloutAnalysis,
    }),
    blueGreen: fields({
      ...BOTH_STRATEGIES,
      ...kept('activeService previewService previewReplicaCount autoPromotionEnabled autoPromotionSeconds'),
      activeMetadata: podMetadata,
      previewMetadata: podMetadata,
      prePromotionAnalysis: rolloutAnalysis,
      postPromotionAnalysis: rolloutAnalysis,
    }),
  }),
});

const run = fields({ ...kept('name status'), message });
const destination = only('weight serviceName podTemplateHash');
// An ARN holds the number of an account.
const awsResource = fields({ name: keep }, hide);
const alb = fields({ ingress: keep }, awsResource);

const rolloutStatus = fields({
  ...kept(`phase observedGeneration workloadObservedGeneration replicas updatedReplicas readyReplicas
    availableReplicas HPAReplicas selector currentPodHash stableRS collisionCount currentStepHash currentStepIndex
    controllerPause promoteFull abort abortedAt restartedAt`),
  message,
  // A command's note holds a person's name and words.
  conditions: (list, censor) =>
    conditions(Array.isArray(list) ? list.filter(each => !isNote(each)) : list, censor),
  pauseConditions: only('reason startTime'),
  duration: keepMap,
  alb,
  albs: alb,
  canary: fields({
    ...kept('stablePingPong currentExperiment'),
    weights: fields({ canary: destination, stable: destination, additional: destination, verified: keep }),
    currentStepAnalysisRunStatus: run,
    currentBackgroundAnalysisRunStatus: run,
    // A plugin's own status is left out.
    stepPluginStatuses: fields({
      ...kept('index name operation phase startedAt updatedAt finishedAt backoff executions disabled'),
      message: backEndMessage,
    }),
  }),
  blueGreen: fields({
    ...kept('activeSelector previewSelector scaleUpPreviewCheckPoint'),
    prePromotionAnalysisRunStatus: run,
    postPromotionAnalysisRunStatus: run,
  }),
});

const WORKLOAD = {
  spec: fields({ ...kept('replicas minReadySeconds'), selector, template: podTemplate }),
  status: fields({ ...kept('replicas readyReplicas availableReplicas observedGeneration'), conditions }),
};

const BY_PLURAL: Readonly<Record<string, Readonly<Record<string, Saver>>>> = {
  rollouts: { spec: rolloutSpec, status: rolloutStatus },
  experiments: { spec: experimentSpec, status: experimentStatus },
  analysisruns: { spec: analysisSpec, status: analysisStatus },
  analysistemplates: { spec: analysisSpec },
  clusteranalysistemplates: { spec: analysisSpec },
  replicasets: WORKLOAD,
  deployments: WORKLOAD,
  statefulsets: {
    spec: fields({
      ...kept('replicas minReadySeconds podManagementPolicy'),
      ordinals: only('start'),
      updateStrategy: fields({ type: keep, rollingUpdate: only('partition') }),
      selector,
      template: podTemplate,
    }),
    status: only('observedGeneration currentRevision updateRevision availableReplicas'),
  },
  controllerrevisions: { revision: keep, data: fields({ spec: fields({ template: podTemplate }) }) },
  podtemplates: { template: podTemplate },
  pods: POD,
  jobs: {
    spec: only('suspend parallelism completions'),
    status: fields({ ...kept('succeeded'), conditions }),
  },
  services: { spec: fields({ selector: keepMap, ports: only('name port targetPort protocol appProtocol') }) },
  horizontalpodautoscalers: { spec: fields({ ...kept('minReplicas'), scaleTargetRef: only('kind name') }) },
  poddisruptionbudgets: {
    spec: fields({ selector }),
    status: only('disruptionsAllowed currentHealthy desiredHealthy'),
  },
  events: { ...kept('lastTimestamp'), message },
  leases: { spec: only('holderIdentity leaseDurationSeconds renewTime') },
};

const ROUTE_SPECS = new Map(ROUTERS.flatMap(router => Object.entries(router.saved.specs)));

/** A digest would confirm a guess at the content, and the rules only compare them. */
export const hiddenDigest = (digest: string, censor: Censor): string => `hidden-${censor.numberOf(digest)}`;

/** Neither its keys nor its values. */
const configMap: Saver = (object, censor) => ({
  ...(fields({ ...kept('apiVersion kind'), metadata })(object, censor) as object),
  savedDigest: ConfigContent.is(object) ? hiddenDigest(digestOf(object), censor) : undefined,
});

const peerConditions: Saver = (list, censor) =>
  (Array.isArray(list) ? list : []).flatMap((each: unknown) => {
    const type = isObject(each) && each.type;
    if (type === 'Group' || type === 'Hooks') return conditions([each], censor);
    return type === 'InvalidSpec' ? conditions([{ ...(each as object), message: '' }], censor) : [];
  });

/** Of another member of its group, only where it stands: nothing of its pods, its analyses or its messages. */
export const savedPeer: Saver = fields({
  ...kept('apiVersion kind'),
  metadata: fields({
    ...kept('name namespace uid resourceVersion generation creationTimestamp deletionTimestamp'),
    labels: only(INSTANCE_ID_LABEL),
    annotations: only(`${GROUP} ${RELEASE}`),
  }),
  spec: fields({
    paused: keep,
    strategy: fields({ canary: fields({ steps: fields({ pause: only('duration') }) }) }),
  }),
  status: fields({
    ...kept(
      'phase observedGeneration currentPodHash stableRS currentStepIndex controllerPause promoteFull abort abortedAt',
    ),
    pauseConditions: only('reason startTime'),
    conditions: peerConditions,
  }),
});

/** Of a kind that is not listed, only the form is saved. */
export const saverFor = (plural: string): Saver =>
  plural === CONFIG_MAPS.plural
    ? configMap
    : fields({
        ...kept('apiVersion kind'),
        metadata,
        ...(BY_PLURAL[plural] ?? { spec: ROUTE_SPECS.get(plural) ?? hide, status: savedRouteStatus }),
      });
