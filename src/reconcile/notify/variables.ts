import type { AnalysisRun } from '../../api/kinds/analysis.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { namesStatefulSet, sizeOf } from '../../api/kinds/stateful-set.js';
import { withWorkload, type Workload } from '../../api/kinds/workload.js';
import { POD_HASH_LABEL, REVISION } from '../../api/names.js';
import type { Metadata, Resource } from '../../api/object.js';
import { ANALYSIS_RUNS, ROLLOUTS } from '../../api/resources.js';
import type { KubeEvent } from '../../dsl/action.js';
import { TIME_HELPERS } from '../../expression/go/time.js';
import type { Config } from './config.js';
import type { Destination } from './subscriptions.js';
import { updateOf } from './update.js';

/** A Rollout as it was stored at one moment, with the objects that templates see beside it. */
export interface Snapshot {
  readonly rollout: Rollout;
  readonly workload?: Workload;
  readonly analysisRuns: readonly AnalysisRun[];
  /** As `runsInStatus` gives them. */
  readonly gateRuns?: readonly AnalysisRun[];
  /** The event that is being told, if it is one. */
  readonly event?: KubeEvent;
}

export type Variables = Readonly<Record<string, unknown>>;

/** Puts a cached object back in the shape that `kubectl get -o json` shows. */
function manifestOf({ apiVersion, kind }: Resource, metadata: Metadata, spec: object, status: object = {}) {
  const { hasAnnotations, managers, appliers, controller, ...kept } = metadata;
  return {
    apiVersion,
    kind,
    metadata: { ...kept, ownerReferences: controller && [controller] },
    spec,
    status,
  };
}

/** What conditions and templates see. They get no Secret but that of their own configuration. */
export function variablesOf(snapshot: Snapshot, config: Config, to: Destination): Variables {
  const { rollout, workload, gateRuns = [], event } = snapshot;
  const { metadata, spec, status } = withWorkload(rollout, workload);
  const replicas = namesStatefulSet(spec) ? sizeOf(rollout) : spec.replicas;
  // Copying them is most of the work here.
  const analysisRuns = (config.readsAnalysisRuns ? snapshot.analysisRuns : [])
    .filter(run => run.metadata.labels[POD_HASH_LABEL] === status?.currentPodHash)
    .filter(run => run.metadata.annotations[REVISION] === metadata.annotations[REVISION])
    .sort((a, b) => b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp))
    .map(run => manifestOf(ANALYSIS_RUNS, run.metadata, run.spec, run.status));
  const variables = {
    rollout: manifestOf(ROLLOUTS, metadata, { ...spec, replicas }, status),
    analysisRuns,
    update: updateOf(rollout, gateRuns, event),
    event,
    secrets: config.secrets,
    serviceType: to.service,
    recipient: to.recipient,
  };
  // Drops the members that are undefined, which a template would count and print.
  return { ...(JSON.parse(JSON.stringify(variables)) as Variables), time: TIME_HELPERS };
}
