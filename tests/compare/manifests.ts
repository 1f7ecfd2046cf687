import type { Json } from '../e2e/support/api.js';
import { service, template, workload } from '../e2e/support/workloads.js';
import { ROUTERS } from './routers.js';
import { LONG_SECONDS, type Scenario } from './scenario.js';

/** None runs here, and its minute would outlast every wait for rest. */
const NO_LOAD_BALANCER = { 'glidepath.dev/target-registration-seconds': '0' };

export const VERDICT_PORT = 18080;

const analysisTemplate = (name: string, schedule: object) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind: 'AnalysisTemplate',
  metadata: { name },
  spec: {
    args: [{ name: 'verdict', value: '1' }],
    metrics: [
      {
        name: 'verdict',
        successCondition: 'result.value == 1',
        provider: { web: { url: `http://127.0.0.1:${VERDICT_PORT}/{{args.verdict}}` } },
        ...schedule,
      },
    ],
  },
});

/** Each measures once, and passes if the Rollout's `verdict` label is 1. The watch then stays running. */
export const ANALYSIS_TEMPLATES = [
  analysisTemplate('gate', {}),
  analysisTemplate('watch', { interval: `${LONG_SECONDS}s` }),
];

type Shape = Pick<Scenario, 'kind' | 'router' | 'services' | 'spec' | 'strategy'>;

function serviceRoles({ kind, router, services }: Shape): string[] {
  if (kind === 'blue-green') return services ? ['active', 'preview'] : ['active'];
  return (router ? !ROUTERS[router].subsets : services) ? ['stable', 'canary'] : [];
}

/** The Rollout comes last. Every name is `name`, or starts with `name-`. */
export function manifestsOf(name: string, shape: Shape): Json[] {
  const router = ROUTERS[shape.router];
  const roles = serviceRoles(shape);
  const settings = {
    ...shape.strategy,
    ...Object.fromEntries(roles.map(role => [`${role}Service`, `${name}-${role}`])),
    trafficRouting: router?.trafficRouting(name),
  };
  const rollout = workload('Rollout', name, {
    ...shape.spec,
    template: template(name, { image: 'web:v1' }),
    strategy: shape.kind === 'blue-green' ? { blueGreen: settings } : { canary: settings },
  });
  return [
    ...roles.map(role => service(`${name}-${role}`, name)),
    ...(router?.objects(name) ?? []),
    { ...rollout, metadata: { name, labels: { verdict: '1' }, annotations: NO_LOAD_BALANCER } },
  ];
}
