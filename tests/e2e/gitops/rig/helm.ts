import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findHelm, output } from '../../support/helm.js';
import type { Cluster } from '../../support/index.js';

export async function helm(
  { kubeconfig, namespace }: Pick<Cluster, 'kubeconfig' | 'namespace'>,
  ...args: string[]
) {
  const env = { KUBECONFIG: kubeconfig, KUBECACHEDIR: `${kubeconfig}.cache` };
  return output(await findHelm(4), [...args, '--namespace', namespace], { env });
}

/** Installs or upgrades the release `app`, from a chart that holds these objects. Rejects unless Helm exits with 0. */
export function release(cluster: Cluster, objects: object[], ...flags: string[]) {
  const chart = mkdtempSync(join(dirname(cluster.kubeconfig), 'app-'));
  mkdirSync(join(chart, 'templates'));
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: app\nversion: 1.0.0\n');
  objects.forEach((object, index) =>
    writeFileSync(join(chart, `templates/${index}.yaml`), JSON.stringify(object)),
  );
  return helm(cluster, 'upgrade', '--install', 'app', chart, ...flags);
}
