import { template, workload } from '../../support/index.js';

/** A StatefulSet of three pods, and a Rollout that holds an update at one. Many charts render an empty `rollingUpdate`. */
export function statefulApp(image: string, { annotations = {}, rollingUpdate = {} } = {}) {
  const set = workload('StatefulSet', 'db', {
    replicas: 3,
    podManagementPolicy: 'Parallel',
    updateStrategy: { type: 'RollingUpdate', rollingUpdate },
    template: template('db', { image }),
  });
  const rollout = {
    apiVersion: 'argoproj.io/v1alpha1',
    kind: 'Rollout',
    metadata: { name: 'db' },
    spec: {
      workloadRef: { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db' },
      strategy: { canary: { steps: [{ setWeight: 33 }, { pause: {} }] } },
    },
  };
  return [{ ...set, metadata: { name: 'db', annotations } }, rollout];
}
