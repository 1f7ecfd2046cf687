import { KubeConfig } from '@kubernetes/client-node';
import { KubeClient } from '../kube/client.js';

export const CONTEXT = 'glidepath-sandbox';

/** A kubeconfig that needs no other file, so it can be copied anywhere. */
export function kubeconfigText(server: string, certificate: Buffer, token: string): string {
  const cluster = { server, 'certificate-authority-data': certificate.toString('base64') };
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': CONTEXT,
    clusters: [{ name: CONTEXT, cluster }],
    users: [{ name: CONTEXT, user: { token } }],
    contexts: [{ name: CONTEXT, context: { cluster: CONTEXT, user: CONTEXT, namespace: 'default' } }],
  };
  return `${JSON.stringify(config, null, 2)}\n`;
}

export function clientFor(kubeconfigFile: string): KubeClient {
  const config = new KubeConfig();
  config.loadFromFile(kubeconfigFile);
  return new KubeClient(config);
}
