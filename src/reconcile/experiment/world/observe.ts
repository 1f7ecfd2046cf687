import {
  AnalysisRuns,
  AnalysisTemplates,
  ClusterAnalysisTemplates,
  type AnalysisRun,
} from '../../../api/kinds/analysis.js';
import { Experiments, type Experiment } from '../../../api/kinds/experiment.js';
import { ReplicaSets, type ReplicaSet } from '../../../api/kinds/replica-set.js';
import { Rollouts, type Rollout } from '../../../api/kinds/rollout.js';
import { Services, type Service } from '../../../api/kinds/service.js';
import { childrenOf, type Kind, type KubeObject, type Target } from '../../../api/object.js';
import { EXPERIMENTS } from '../../../api/resources.js';
import type { Key, PassMemory, View } from '../../../dsl/reconciler.js';
import { observeTemplates, type ObservedTemplates } from '../../analysis/templates.js';
import { replicaSetName, runName, serviceName } from './children.js';

/** All that `reconcile` knows, as plain data. Each list holds the children, and whatever else has a name that they need. */
export interface Observed {
  readonly experiment: Experiment;
  readonly replicaSets: readonly ReplicaSet[];
  readonly services: readonly Service[];
  readonly runs: readonly AnalysisRun[];
  readonly templates: ObservedTemplates;
  /** The Rollout whose step it is. */
  readonly rollout?: Rollout;
  /** Why a kind that it needs cannot be watched. An empty cache then proves nothing. */
  readonly blindSpot?: string;
  readonly memory: PassMemory;
}

export function observe(view: View, { namespace, name }: Key, memory: PassMemory): Observed | Departed {
  const experiment = view.get(Experiments, namespace, name);
  if (!experiment || experiment.metadata.deletionTimestamp)
    return observeDeparted(view, { namespace, name }, memory);
  const { templates, analyses = [] } = experiment.spec;
  const { controller } = experiment.metadata;

  const find = <T extends KubeObject>(kind: Kind<T>, names: readonly string[]): T[] => [
    ...new Set([
      ...view.indexed(kind, childrenOf('Experiment', namespace, name)),
      ...names.flatMap(wanted => view.get(kind, namespace, wanted) ?? []),
    ]),
  ];
  const takenRunNames = analyses.flatMap(analysis => {
    const taken: string[] = [];
    const next = () => runName(experiment, analysis, taken.length);
    while (view.get(AnalysisRuns, namespace, next())) taken.push(next());
    return taken;
  });

  const observedTemplates = observeTemplates(view, namespace, analyses);
  const needed = [
    ReplicaSets,
    Services,
    ...(analyses.length > 0 ? [AnalysisRuns] : []),
    ...(controller?.kind === 'Rollout' ? [Rollouts] : []),
  ].map(kind => view.availability(kind));
  // A kind of template that was never in reach is the spec's fault.
  const named = Object.values(observedTemplates)
    .map(({ target }) =>
      view.availability(target.resource.clusterScoped ? ClusterAnalysisTemplates : AnalysisTemplates),
    )
    .filter(state => typeof state === 'object' && state.isOutage);

  return {
    experiment,
    replicaSets: find(
      ReplicaSets,
      templates.map(template => replicaSetName(experiment, template)),
    ),
    services: find(
      Services,
      templates.map(template => serviceName(experiment, template)),
    ),
    runs: find(AnalysisRuns, takenRunNames),
    templates: observedTemplates,
    rollout: controller?.kind === 'Rollout' ? view.get(Rollouts, namespace, controller.name) : undefined,
    blindSpot: [...needed, ...named].find(state => typeof state === 'object')?.unavailable,
    memory,
  };
}

/** An Experiment that is not in the cache, and the runs that still are. */
export interface Departed {
  readonly target: Target;
  readonly runs: readonly AnalysisRun[];
  readonly memory: PassMemory;
}

const observeDeparted = (view: View, key: Key, memory: PassMemory): Departed => ({
  target: { resource: EXPERIMENTS, ...key },
  runs: view.indexed(AnalysisRuns, childrenOf('Experiment', key.namespace, key.name)),
  memory,
});
