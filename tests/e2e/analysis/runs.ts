import { waitFor } from '../support/index.js';

export const run = (name, metrics, more = {}) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'AnalysisRun',
  metadata: { name },
  spec: { metrics, ...more },
});
export const web = (name, settings, more = {}) => ({
  name,
  provider: { web: { timeoutSeconds: 170, ...settings } },
  ...more,
});
export const job = (name, container, more = {}) => {
  const containers = [{ name: 'check', image: 'busybox', ...container }];
  const spec = { backoffLimit: 0, template: { spec: { restartPolicy: 'Never', containers } } };
  return { name, provider: { job: { spec } }, ...more };
};

export const statusWhen = (cluster, name, check) =>
  waitFor(`AnalysisRun ${name}`, async () => {
    const { status } = await cluster.get('AnalysisRun', name);
    return check(status) && status;
  });
export const ended = (cluster, name) => statusWhen(cluster, name, status => status.completedAt);
