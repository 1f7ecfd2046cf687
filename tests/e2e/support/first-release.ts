import { readFileSync } from 'node:fs';
import { objectsIn } from './api.js';

export const NOTIFICATIONS = 'argo-rollouts-notification-configmap';

export const objectsOfFile = (file: string) => objectsIn(readFileSync(file, 'utf8'));

/** The chart of version 0.1.0 made this even when it had no data, and people have added theirs by hand. */
export const emptyNotifications = (namespace = 'glidepath') => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: NOTIFICATIONS, namespace, labels: { 'app.kubernetes.io/name': 'glidepath' } },
});

/** What operator.yaml held in version 0.1.0: nothing kept its Namespace or its ConfigMap from a prune. */
export function firstOperatorYaml() {
  const [namespace, ...crds] = objectsOfFile('prerequisites.yaml');
  delete namespace.metadata.annotations;
  const others = objectsOfFile('operator.yaml').filter(
    ({ kind }) => kind !== 'ValidatingWebhookConfiguration',
  );
  return [namespace, ...crds, emptyNotifications(), ...others];
}
