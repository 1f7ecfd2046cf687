import type { Resource } from './object.js';

const argo = (kind: string): Resource => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind,
  plural: `${kind.toLowerCase()}s`,
});

export const ROLLOUTS = argo('Rollout');
export const ANALYSIS_TEMPLATES = argo('AnalysisTemplate');
export const CLUSTER_ANALYSIS_TEMPLATES: Resource = {
  ...argo('ClusterAnalysisTemplate'),
  clusterScoped: true,
};
export const ANALYSIS_RUNS = argo('AnalysisRun');
export const EXPERIMENTS = argo('Experiment');

export const RELEASE_RECORDS: Resource = {
  apiVersion: 'glidepath.dev/v1',
  kind: 'ReleaseRecord',
  plural: 'releaserecords',
};

export const REPLICA_SETS: Resource = { apiVersion: 'apps/v1', kind: 'ReplicaSet', plural: 'replicasets' };
export const DEPLOYMENTS: Resource = { apiVersion: 'apps/v1', kind: 'Deployment', plural: 'deployments' };
export const STATEFUL_SETS: Resource = { apiVersion: 'apps/v1', kind: 'StatefulSet', plural: 'statefulsets' };
export const CONTROLLER_REVISIONS: Resource = {
  apiVersion: 'apps/v1',
  kind: 'ControllerRevision',
  plural: 'controllerrevisions',
};
export const JOBS: Resource = { apiVersion: 'batch/v1', kind: 'Job', plural: 'jobs', isOfJobs: true };
export const CONFIG_MAPS: Resource = { apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps' };
export const SECRETS: Resource = { apiVersion: 'v1', kind: 'Secret', plural: 'secrets' };
export const POD_TEMPLATES: Resource = { apiVersion: 'v1', kind: 'PodTemplate', plural: 'podtemplates' };
export const PODS: Resource = { apiVersion: 'v1', kind: 'Pod', plural: 'pods' };
export const SERVICES: Resource = { apiVersion: 'v1', kind: 'Service', plural: 'services' };
export const EVENTS: Resource = { apiVersion: 'v1', kind: 'Event', plural: 'events' };
export const JOB_PODS: Resource = { ...PODS, isOfJobs: true };
export const JOB_EVENTS: Resource = { ...EVENTS, isOfJobs: true };
export const HPAS: Resource = {
  apiVersion: 'autoscaling/v2',
  kind: 'HorizontalPodAutoscaler',
  plural: 'horizontalpodautoscalers',
};

export const ISTIO_API = 'networking.istio.io/v1alpha3';
export const VIRTUAL_SERVICES: Resource = {
  apiVersion: ISTIO_API,
  kind: 'VirtualService',
  plural: 'virtualservices',
};
export const DESTINATION_RULES: Resource = {
  apiVersion: ISTIO_API,
  kind: 'DestinationRule',
  plural: 'destinationrules',
};
