import type { Resource } from '../../api/object.js';
import { ANALYSIS_TEMPLATES, HPAS, ROLLOUTS } from '../../api/resources.js';

/** The shop that the demo releases. */

export const NAMESPACE = 'default';
export const NAME = 'shop';

/** What the shop's monitoring reports for each version. Version 3 is the bad one. */
export const errorRateOf = (image: string): number => (image.endsWith(':v3') ? 0.31 : 0.002);

export const podTemplate = (version: string) => ({
  metadata: { labels: { app: NAME } },
  spec: { containers: [{ name: NAME, image: `${NAME}:${version}` }] },
});

export function manifests(monitoringUrl: string): { resource: Resource; spec: object }[] {
  const metric = {
    name: 'error-rate',
    count: 2,
    interval: '1s',
    successCondition: 'result < 0.01',
    provider: { web: { url: `${monitoringUrl}/{{args.image}}`, jsonPath: '{$.errorRate}' } },
  };
  const image = {
    name: 'image',
    valueFrom: { fieldRef: { fieldPath: 'spec.template.spec.containers[0].image' } },
  };
  const steps = [
    { setWeight: 10 },
    { analysis: { templates: [{ templateName: NAME }], args: [image] } },
    { setWeight: 50 },
    { pause: { duration: '3s' } },
  ];
  return [
    { resource: ANALYSIS_TEMPLATES, spec: { args: [{ name: 'image' }], metrics: [metric] } },
    {
      resource: ROLLOUTS,
      spec: {
        replicas: 4,
        selector: { matchLabels: { app: NAME } },
        template: podTemplate('v1'),
        strategy: { canary: { maxSurge: 2, maxUnavailable: 0, steps } },
      },
    },
    {
      resource: HPAS,
      spec: {
        scaleTargetRef: { apiVersion: ROLLOUTS.apiVersion, kind: ROLLOUTS.kind, name: NAME },
        minReplicas: 4,
        maxReplicas: 10,
      },
    },
  ];
}
