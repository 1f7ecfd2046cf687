/** Labels, annotations and field managers that other programs know by name. */

export const POD_HASH_LABEL = 'rollouts-pod-template-hash';
export const INSTANCE_ID_LABEL = 'argo-rollouts.argoproj.io/controller-instance-id';

export const REVISION = 'rollout.argoproj.io/revision';
export const REVISION_HISTORY = 'rollout.argoproj.io/revision-history';
export const DESIRED_REPLICAS = 'rollout.argoproj.io/desired-replicas';
export const WORKLOAD_GENERATION = 'rollout.argoproj.io/workload-generation';
export const EPHEMERAL_METADATA = 'rollout.argoproj.io/ephemeral-metadata';
export const CHANGE_CAUSE = 'kubernetes.io/change-cause';
export const SCALE_DOWN_DEADLINE = 'scale-down-deadline';
export const MANAGED_BY = 'argo-rollouts.argoproj.io/managed-by-rollouts';
export const MANAGED_ALB_ANNOTATIONS = 'rollouts.argoproj.io/managed-alb-annotations';
export const NOTIFIED = 'notified.notifications.argoproj.io';
export const EXPERIMENT_NAME = 'experiment.argoproj.io/name';
export const EXPERIMENT_TEMPLATE = 'experiment.argoproj.io/template-name';

/** On the Jobs of an AnalysisRun. The label is on their pods too. */
export const RUN_UID_LABEL = 'analysisrun.argoproj.io/uid';
export const RUN_NAME = 'analysisrun.argoproj.io/name';
export const RUN_NAMESPACE = 'analysisrun.argoproj.io/namespace';
export const RUN_METRIC = 'analysisrun.argoproj.io/metric-name';

/** On a ReplicaSet: the revision at which it was last stable. The highest one recovers a lost status. */
export const STABLE_AT_REVISION = 'glidepath.dev/stable-at-revision';
/** On a ReplicaSet: the hash that was stable when it was made, which shows that it was no first deploy. */
export const REPLACES = 'glidepath.dev/replaces';
/**
 * On an aborted ReplicaSet, until a retry: its revision and the stable hash, as `4:5cb4fd98cf`, for a lost status. If
 * status had yet to record the abort, a third part is the time of the last progress, in epoch seconds.
 */
export const ABORTED_AT_REVISION = 'glidepath.dev/aborted-at-revision';
/** On a ReplicaSet: the hash of the template that it was made from or matched to. */
export const TEMPLATE_HASH = 'glidepath.dev/template-hash';
/** On a ReplicaSet: the labels that its pods have only because a Service of theirs has begun to select them. */
export const LENT_LABELS = 'glidepath.dev/lent-labels';
/** On a ReplicaSet whose pods are yet to be relabelled: the metadata that they may still carry. */
export const STALE_POD_METADATA = 'glidepath.dev/stale-pod-metadata';
/**
 * On a ReplicaSet: the template's own values of the annotations that its role has replaced. Labels need no such
 * record, as a ReplicaSet's own labels are those of the template, also where Argo Rollouts made it.
 */
export const REPLACED_POD_METADATA = 'glidepath.dev/replaced-pod-metadata';
/** On the newest ReplicaSet: the routing of the last valid spec, which stays in force while the spec is invalid. */
export const ROUTING = 'glidepath.dev/routing';
/** On the stable ReplicaSet: what the traffic plugins were last asked, and what they answered. */
export const PLUGIN_TRAFFIC = 'glidepath.dev/plugin-traffic';
/** On a ReplicaSet of one pod: it has a second for as long as a restart replaces the first. */
export const SPARE_POD = 'glidepath.dev/spare-pod';
/** On a pod: its ReplicaSet removes the one with the lowest first. */
export const DELETION_COST = 'controller.kubernetes.io/pod-deletion-cost';
/** On a ReplicaSet: the last release of its group that it belonged to. */
export const OF_RELEASE = 'glidepath.dev/of-release';
/** On a ReplicaSet: the copies of ConfigMaps that its pods use, each with the name of its source. */
export const CONFIG_COPIES = 'glidepath.dev/config-copies';
/** A label on a ConfigMap: `true` on one that Rollouts may copy, and `copy` on a copy. Only these are watched. */
export const VERSIONED_LABEL = 'glidepath.dev/versioned';
/** On a copy of a ConfigMap: the Rollout that it was made for, and its source. They outlast its owner reference. */
export const COPY_OF = 'glidepath.dev/copy-of';
/** On a Deployment that a Rollout has scaled down: what it takes to undo that. */
export const DRAIN = 'glidepath.dev/drain';
/** On that Deployment until the Rollout lets go of it. It lets us watch those Deployments alone. */
export const DRAINED_LABEL = 'glidepath.dev/drained';
/** On a StatefulSet: the Rollout that keeps its partition, and what that has to remember. */
export const CLAIM = 'glidepath.dev/claim';
/** On a StatefulSet with a claim, so that a watch and the chart's admission policy find it. */
export const CLAIMED_LABEL = 'glidepath.dev/claimed';
/** Kubernetes' own, on a StatefulSet's pods: the name of the pod's ControllerRevision, and its own name. */
export const CONTROLLER_REVISION_LABEL = 'controller-revision-hash';
export const STATEFUL_POD_LABEL = 'statefulset.kubernetes.io/pod-name';
/** On an Experiment's AnalysisRun: the `availableAt` of the attempt that made it. A retry has a later one. */
export const EXPERIMENT_AVAILABLE_AT = 'glidepath.dev/experiment-available-at';

/** On a step's Experiment: the templates, joined by commas, that must have their traffic before it starts. */
export const WEIGHTED_TEMPLATES = 'glidepath.dev/weighted-templates';
/** On a step's Experiment: the stable Service's ports, which the Services of those templates get too. */
export const STABLE_PORTS = 'glidepath.dev/stable-ports';

/** On an AnalysisRun or Experiment that its Rollout ended early. It passes no gate, whatever its phase. */
export const CANCELLED = 'glidepath.dev/cancelled';
/** On a route, mid-update: what each Rollout has changed in it, so that it can be undone without the spec. */
export const ROUTE_CHANGES = 'glidepath.dev/route-changes';
/** On a route, mid-update: the weights that we last wrote in each list, by which an owner's edit is told from them. */
export const ROUTE_WEIGHTS = 'glidepath.dev/route-weights';
/** On an Istio object: the experiment Services that were added to it. */
export const EXPERIMENT_DESTINATIONS = 'glidepath.dev/experiment-destinations';

/** A label on a ReleaseRecord: the name of its Rollout, shortened if a label cannot hold it. */
export const RECORD_OF_LABEL = 'glidepath.dev/rollout';
/** A label on a ReleaseRecord until its attempt has ended. */
export const RECORD_OPEN_LABEL = 'glidepath.dev/open';

/** On a Rollout, every annotation with this prefix is one of `rollout-settings.ts`. */
export const OUR_PREFIX = 'glidepath.dev/';
export const SELECTOR_POLICY = 'glidepath.dev/selector-policy';
export const STANDARD_STATUS = 'glidepath.dev/standard-status';
export const TARGET_REGISTRATION = 'glidepath.dev/target-registration-seconds';
export const BEFORE_HOOK = 'glidepath.dev/before';
export const FIRST_DEPLOY_HOOK = 'glidepath.dev/first-deploy';
export const AFTER_HOOK = 'glidepath.dev/after';
export const ON_ABORT_HOOK = 'glidepath.dev/on-abort';
/** A label on an AnalysisRun: the hook that it runs. */
export const HOOK_LABEL = 'glidepath.dev/hook';
/** On that run: its Rollout's name, which outlasts its owner reference. */
export const HOOK_OF = 'glidepath.dev/hook-of';
export const GROUP = 'glidepath.dev/group';
export const RELEASE = 'glidepath.dev/release';
export const ON_ERROR = 'glidepath.dev/on-error';
export const VERSIONED_CONFIG = 'glidepath.dev/versioned-config';
export const VERIFY_TARGET_GROUPS = 'glidepath.dev/verify-target-groups';
/** On a ReplicaSet: what AWS has confirmed of its weights and of the Services that select it. */
export const VERIFIED = 'glidepath.dev/verified';
/** On a Service whose pods must register with a load balancer: when it began to select its revision. */
export const PINNED_AT = 'glidepath.dev/pinned-at';
/** On a Service or DestinationRule: the hashes, joined by commas, that the chart's admission policy keeps in it. */
export const PINNED_HASH = 'glidepath.dev/pinned-hash';
/** On a Service or DestinationRule that Argo CD tracks: the pins that a Rollout removed when it let go. */
export const RELEASED_PINS = 'glidepath.dev/released-pins';

/** Manages the fields of the objects that are ours. */
export const OUR_MANAGER = 'glidepath';
/** Writes to users' Services and routes. Their Argo CD ignore rules name it. */
export const TRAFFIC_MANAGER = 'rollouts-controller';
/** Writes a `spec.replicas` that is the user's, and gives the field up straight after. */
export const REPLICAS_MANAGER = 'glidepath-replicas';
/** Writes a StatefulSet's partition. The chart's admission policy knows our writes by it. */
export const PARTITION_MANAGER = 'glidepath-partition';
/** Puts a pod spec in Argo CD's form, and gives the fields back straight after. */
export const POD_SPEC_MANAGER = 'glidepath-pod-spec';

/** Edits a pod template for `set image`, `undo` and `rollback`. */
export const TEMPLATE_MANAGER = 'glidepath-template';

export const EVENT_SOURCE = 'rollouts-controller';

/** What a manifest refers to that is kept in other files. Only `lint` reads it, so it is not under `OUR_PREFIX`. */
export const DEFINED_ELSEWHERE = 'lint.glidepath.dev/elsewhere';
