/** The list of what a snapshot saves. A field that a rule begins to read must be added here. */
import { fields, hide, keepMap, kept, only, selector, type Saver } from '../../../api/censor.js';
import { ROUTERS } from '../../../routers/index.js';
import { analysisSpec, analysisStatus } from './analysis.js';
import { message } from './messages.js';
import { annotations, metadata } from './metadata.js';
import { conditions, POD, podTemplate } from './pods.js';
import { experimentSpec, experimentStatus, rolloutSpec, rolloutStatus } from './rollouts.js';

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
  podtemplates: { template: podTemplate },
  pods: POD,
  jobs: {
    spec: only('suspend parallelism completions'),
    status: fields({ ...kept('succeeded'), conditions }),
  },
  services: { spec: fields({ selector: keepMap, ports: only('name port targetPort protocol') }) },
  horizontalpodautoscalers: { spec: fields({ ...kept('minReplicas'), scaleTargetRef: only('kind name') }) },
  poddisruptionbudgets: {
    spec: fields({ selector }),
    status: only('disruptionsAllowed currentHealthy desiredHealthy'),
  },
  events: { ...kept('lastTimestamp'), message },
  leases: { spec: only('holderIdentity leaseDurationSeconds renewTime') },
};

const ROUTE_SPECS = new Map(ROUTERS.flatMap(router => Object.entries(router.saved(annotations).specs)));

/** Of a kind that is not listed, only the form is saved. */
export const saverFor = (plural: string): Saver =>
  fields({
    ...kept('apiVersion kind'),
    metadata,
    ...(BY_PLURAL[plural] ?? { spec: ROUTE_SPECS.get(plural) ?? hide }),
  });
