import type { Resource } from '../../src/api/object.js';
import { DEPLOYMENTS, ROLLOUTS } from '../../src/api/resources.js';
import { podTemplate } from './pod-template.js';

export const INGRESSES: Resource = {
  apiVersion: 'networking.k8s.io/v1',
  kind: 'Ingress',
  plural: 'ingresses',
};

export const TWO_STEPS = { canary: { steps: [{ setWeight: 25 }, { setWeight: 50 }] } };

export const namesOf = (count: number, from = 0): string[] =>
  Array.from({ length: count }, (_, index) => `service-${String(from + index).padStart(5, '0')}`);

const workload = ({ apiVersion, kind }: Resource, name: string, spec: object, labels?: object) => ({
  apiVersion,
  kind,
  metadata: { name, labels },
  spec: { replicas: 4, selector: { matchLabels: { app: name } }, template: podTemplate(name, 1), ...spec },
});

/** By default, a canary of 4 pods with two steps. */
export const rollout = (name: string, spec = {}, labels?: object) =>
  workload(ROLLOUTS, name, { strategy: TWO_STEPS, ...spec }, labels);

export const deployment = (name: string) => workload(DEPLOYMENTS, name, {});

export const service = (name: string, app: string) => ({
  metadata: { name },
  spec: { selector: { app }, ports: [{ name: 'http', port: 80, targetPort: 8080 }] },
});

export function ingress(name: string, serviceName: string) {
  const backend = { service: { name: serviceName, port: { number: 80 } } };
  const paths = [{ path: '/', pathType: 'Prefix', backend }];
  return {
    metadata: { name },
    spec: { ingressClassName: 'nginx', rules: [{ host: `${name}.example.com`, http: { paths } }] },
  };
}
