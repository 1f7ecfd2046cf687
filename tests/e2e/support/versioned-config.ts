import { findTool, HELM } from '../../../src/sandbox/tools.js';
import { isReady, objectsIn, type Api } from './api.js';
import { CHART, output } from './helm.js';

/** What the chart's `versionedConfig.enabled` adds to a release that runs one namespace, rendered as the manual says. */
export async function versionedConfigObjects(namespace: string, ...values: string[]) {
  const set = ['versionedConfig.enabled=true', 'clusterInstall=false', ...values].join(',');
  const args = ['-n', namespace, '--set', set, '--show-only', 'templates/versioned-config.yaml'];
  return objectsIn(await output(await findTool(HELM), ['template', 'glidepath', CHART, ...args]));
}

export const copiesIn = (api: Api) => api.list('ConfigMap', 'glidepath.dev/versioned=copy');

/** How many ready pods mount each value of a key. Pods are simulated, so it reads what a kubelet would. */
export async function mounted(api: Api, key: string) {
  const configMaps = await api.list('ConfigMap');
  const counts = {};
  for (const { spec } of (await api.pods()).filter(isReady)) {
    const { name } = spec.volumes.find(volume => volume.configMap).configMap;
    const value = configMaps.find(({ metadata }) => metadata.name === name)?.data[key];
    counts[value] = (counts[value] ?? 0) + 1;
  }
  return counts;
}
