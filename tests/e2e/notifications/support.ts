import { readFileSync } from 'node:fs';
import { stringify } from 'yaml';
import { launch } from '../../../src/sandbox/process.js';
import { standIn } from '../../unit/notify/stand-ins.js';
import { CLI, e2e, waitFor, workload } from '../support/index.js';

export const configMap = data => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'argo-rollouts-notification-configmap' },
  data: Object.fromEntries(Object.entries(data).map(([key, value]) => [key, stringify(value)])),
});

export const secret = stringData => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'argo-rollouts-notification-secret' },
  stringData,
});

export const subscribe = (...triggers) =>
  Object.fromEntries(
    triggers.map(trigger => [
      `notifications.argoproj.io/subscribe.${trigger}${trigger && '.'}slack`,
      'releases',
    ]),
  );

export const subscribed = (name, annotations, spec = {}) => ({
  ...workload('Rollout', name, { replicas: 1, strategy: { canary: {} }, ...spec }),
  metadata: { name, annotations },
});

/** An end-to-end test whose namespace has a token, and a Slack stand-in to use it on. */
export const withSlack = (name, body, options = {}) =>
  e2e(
    name,
    async cluster => {
      const service = await standIn();
      const slack = Object.assign(service, {
        configure: (data = {}) =>
          cluster.apply(
            configMap({ 'service.slack': { token: '$slack-token', apiURL: service.url }, ...data }),
          ),
        /** Without the namespace that the built-in templates begin with. */
        heard: () => service.texts().map(text => text.replace(`${cluster.namespace}/`, '')),
        hears: (...texts) => waitFor('Slack', () => expect(slack.heard()).toEqual(texts) ?? true),
      });
      try {
        await cluster.apply(secret({ 'slack-token': 'xoxb-stand-in' }));
        await slack.configure();
        await body(cluster, slack);
      } finally {
        service.close();
      }
    },
    options,
  );

export async function metrics(cluster) {
  const port = [...cluster.controller.logs().matchAll(/metricsPort=(\d+)/g)].at(-1)[1];
  return (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
}

export const warnings = async (cluster, reason, kind = 'Rollout') =>
  (await cluster.events(undefined, kind))
    .filter(event => event.reason === reason)
    .map(event => event.message);

export const isNotifiedWrite = request => request.query.fieldManager === 'glidepath-notifications';

/** A controller of the test's namespace, whose own is `home`. It has an administrator's rights, unless `flags` say otherwise. */
export function launchController(cluster, name, home, ...flags) {
  const logFile = `${cluster.kubeconfig}.${name}`;
  const program = ['env', `POD_NAMESPACE=${home}`, process.execPath, CLI, 'controller'];
  const ports = ['--bind-address=127.0.0.1', '--metricsPort=0', '--healthzPort=0'];
  const command = [...program, '--kubeconfig', cluster.kubeconfig, '--namespaced', ...ports, ...flags];
  return { ...launch({ name, command, logFile }), logs: () => readFileSync(logFile, 'utf8') };
}
