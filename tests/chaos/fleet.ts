import type { Json } from '../e2e/support/api.js';
import { hpa, service, workload } from '../e2e/support/workloads.js';
import { crd, resourceIn } from '../e2e/traffic/crds.js';

export const ISTIO_CRDS = ['VirtualService', 'DestinationRule'].map(kind =>
  crd('networking.istio.io', 'v1alpha3', kind),
);
export const VIRTUAL_SERVICES = resourceIn(ISTIO_CRDS, 'VirtualService');
export const INGRESSES = { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', plural: 'ingresses' };
export const NAMESPACES = ['shop', 'search', 'billing', 'media'];

const GATE = { pause: {} };
/** Two gates in a row show a promote that is applied twice. */
const STEPS = [{ setWeight: 30 }, GATE, GATE, { setWeight: 60 }, { pause: { duration: 2 } }];
const DELAYS = { scaleDownDelaySeconds: 3, abortScaleDownDelaySeconds: 3 };

const services = (name: string) => [service(`${name}-stable`, name), service(`${name}-next`, name)];
const routed = (name: string, trafficRouting: object) => ({
  canary: {
    stableService: `${name}-stable`,
    canaryService: `${name}-next`,
    trafficRouting,
    steps: STEPS,
    ...DELAYS,
  },
});

function ingress(name: string) {
  const backend = { service: { name: `${name}-stable`, port: { number: 80 } } };
  const rules = [{ host: `${name}.test`, http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } }];
  const { apiVersion, kind } = INGRESSES;
  return { apiVersion, kind, metadata: { name }, spec: { ingressClassName: 'nginx', rules } };
}

function virtualService(name: string) {
  const route = [
    { destination: { host: `${name}-stable` }, weight: 100 },
    { destination: { host: `${name}-next` }, weight: 0 },
  ];
  const { apiVersion, kind } = VIRTUAL_SERVICES;
  return { apiVersion, kind, metadata: { name }, spec: { hosts: [name], http: [{ name: 'main', route }] } };
}

/** Each gives a strategy, and the objects that it needs. */
const STYLES: Record<string, (name: string) => [strategy: object, ...needs: object[]]> = {
  basic: () => [{ canary: { steps: STEPS } }],
  nginx: name => [routed(name, { nginx: { stableIngress: name } }), ...services(name), ingress(name)],
  istio: name => [
    routed(name, { istio: { virtualService: { name, routes: ['main'] } } }),
    ...services(name),
    virtualService(name),
  ],
  bluegreen: name => [
    {
      blueGreen: {
        activeService: `${name}-stable`,
        previewService: `${name}-next`,
        autoPromotionEnabled: false,
        ...DELAYS,
      },
    },
    ...services(name),
  ],
  analysed: () => [
    { canary: { steps: [{ setWeight: 30 }, { analysis: { templates: [{ templateName: 'ok' }] } }, GATE] } },
  ],
  rolling: () => [{ canary: {} }],
};

/** An analysis that always passes, if `url` answers `{"ok": true}`. */
export const analysisTemplate = (url: string) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'AnalysisTemplate',
  metadata: { name: 'ok' },
  spec: {
    metrics: [
      {
        name: 'ok',
        count: 2,
        interval: '1s',
        successCondition: 'result.ok == true',
        provider: { web: { url } },
      },
    ],
  },
});

/** Every image is good and every analysis passes, so only a commanded abort may make one of these Degraded. */
export function fleet(size: number) {
  const styles = Object.keys(STYLES);
  return Array.from({ length: size }, (_, index) => {
    const style = styles[index % styles.length];
    const name = `${style}-${index}`;
    const [strategy, ...needs] = STYLES[style](name);
    const spec = { replicas: 1, revisionHistoryLimit: 2, progressDeadlineSeconds: 120, strategy };
    const manifests = [...needs, workload('Rollout', name, spec), hpa(name, 1, 1)];
    return { namespace: NAMESPACES[Math.floor(index / styles.length) % NAMESPACES.length], manifests };
  });
}

/** The steps that only a person may end. A blue-green preview counts as step 0. */
export const gatesOf = ({ strategy }: Json): number[] =>
  strategy.blueGreen
    ? [0]
    : (strategy.canary.steps ?? []).flatMap(({ pause }, index) => (pause && !pause.duration ? [index] : []));
