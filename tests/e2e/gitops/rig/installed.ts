import { readFileSync, writeFileSync } from 'node:fs';
import { clientFor } from '../../../../src/sandbox/kubeconfig.js';
import { Api } from '../../support/api.js';
import { Controller } from '../../support/controller.js';

/**
 * Pods are simulated, so this stands in for the one of an installed chart: a process with its Deployment's
 * arguments and its service account's rights.
 */
export async function startInstalledController(kubeconfig: string, namespace = 'glidepath') {
  const api = new Api(clientFor(kubeconfig), namespace);
  const { containers, serviceAccountName } = (await api.get('Deployment', 'glidepath')).spec.template.spec;
  const path = api.path('ServiceAccount', serviceAccountName, 'token');
  const { token } = (await api.send({ method: 'POST', path, body: { spec: {} } })).status;
  api.client.close();

  const config = JSON.parse(readFileSync(kubeconfig, 'utf8'));
  config.users[0].user = { token };
  writeFileSync(`${kubeconfig}.installed`, JSON.stringify(config));
  const loopback = ['--bind-address=127.0.0.1', '--metricsPort=0', '--healthzPort=0'];
  const flags = [...containers[0].args.slice(1), '--kubeconfig', `${kubeconfig}.installed`, ...loopback];
  const controller = new Controller(flags, `${kubeconfig}.installed.log`);
  controller.env = { POD_NAMESPACE: namespace };
  controller.start();
  return controller;
}
