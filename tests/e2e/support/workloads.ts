/** A pod template labelled `app=<name>`, with one container. */
export const template = (name: string, container = {}, spec = {}) => ({
  metadata: { labels: { app: name } },
  spec: { containers: [{ name: 'app', image: 'web:1', ...container }], ...spec },
});

/** A Deployment, ReplicaSet or Rollout of `template(name)`. */
export const workload = (kind: string, name: string, spec = {}) => ({
  apiVersion: kind === 'Rollout' ? 'argoproj.io/v1alpha1' : 'apps/v1',
  kind,
  metadata: { name },
  spec: { selector: { matchLabels: { app: name } }, template: template(name), ...spec },
});

/** The Rollout `web`, with two replicas unless `spec` says otherwise. */
export const canary = (strategy = {}, spec = {}, name = 'web') =>
  workload('Rollout', name, { replicas: 2, strategy: { canary: strategy }, ...spec });

/** The Services `active` and `preview`, and then a Rollout `web` that switches them. */
export const blueGreen = (strategy = {}, spec = {}) => [
  service('active', 'web'),
  service('preview', 'web'),
  workload('Rollout', 'web', {
    replicas: 2,
    strategy: { blueGreen: { activeService: 'active', previewService: 'preview', ...strategy } },
    ...spec,
  }),
];

/** Steps that hold half of the pods on the new revision, at step 1, until someone promotes. */
export const HALF_THEN_PAUSE = [{ setWeight: 50 }, { pause: {} }];

export const service = (name: string, app: string) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name },
  spec: { selector: { app }, ports: [{ port: 80 }] },
});

export const hpa = (name: string, minReplicas: number, maxReplicas: number) => ({
  apiVersion: 'autoscaling/v2',
  kind: 'HorizontalPodAutoscaler',
  metadata: { name },
  spec: {
    scaleTargetRef: { apiVersion: 'argoproj.io/v1alpha1', kind: 'Rollout', name },
    minReplicas,
    maxReplicas,
  },
});
