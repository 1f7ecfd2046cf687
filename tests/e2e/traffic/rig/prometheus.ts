import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { waitFor, type Cluster } from '../../support/index.js';
import type { Network } from './network.js';
import { metricsAddresses } from './traefik.js';

export const PROMETHEUS = { binary: 'prometheus', spec: 'prometheus' };

let started = 0;

/** A Prometheus that scrapes one namespace's Traefik and pods each second, and keeps the pods' labels. It ends with the network. */
export async function startPrometheus(binary: string, network: Network, { namespace }: Cluster) {
  const host = `127.0.2.${++started}`;
  const home = join(network.dir, `${namespace}.prometheus`);
  const pods = {
    role: 'pod',
    kubeconfig_file: join(network.dir, 'kubeconfig'),
    namespaces: { names: [namespace] },
  };
  const job = {
    job_name: 'pods',
    scrape_interval: '1s',
    kubernetes_sd_configs: [pods],
    relabel_configs: [{ action: 'labelmap', regex: '__meta_kubernetes_pod_label_(.+)' }],
  };
  const proxy = {
    job_name: 'traefik',
    scrape_interval: '1s',
    static_configs: [{ targets: [metricsAddresses.get(namespace) ?? []].flat() }],
  };
  writeFileSync(`${home}.yaml`, JSON.stringify({ scrape_configs: [job, proxy] }));
  const address = `http://127.0.0.1:${await network.expose(9090, host)}`;
  /** After a kill, it comes back at the same address and with its data. */
  async function start() {
    const program = await network.run(`${namespace}.prometheus`, [
      binary,
      `--config.file=${home}.yaml`,
      `--storage.tsdb.path=${home}`,
      `--web.listen-address=${host}:9090`,
    ]);
    await waitFor('Prometheus', async () => {
      expect(program.logs()).toContain('ready to receive');
      return (await fetch(`${address}/-/ready`)).ok;
    });
    return program;
  }
  return { ...(await start()), address, start };
}
