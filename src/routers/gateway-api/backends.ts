import { fitForService } from '../../api/service-name.js';
import type { ExtraDestination, RouterContext } from '../common/router.js';
import { withWeights, type Weighed } from '../common/weights.js';
import type { Backend, Rule } from './kinds.js';

/** The backends of a rule that are ours, and their weights. */

export const DEFAULT_WEIGHT = 1;

/** Our Services, by the spec or by the record of our changes. */
export interface Services {
  readonly namespace: string;
  readonly stable: string;
  readonly canary: string;
  readonly isExperiment: (backend: Backend) => boolean;
}

export const servicesOf = (context: RouterContext): Services => ({
  namespace: context.rollout.metadata.namespace,
  stable: context.stableService,
  canary: context.canaryService,
  isExperiment: backend => isExperiment(backend, context),
});

export function sidesOf({ backendRefs = [] }: Rule, services: Services) {
  const backendsTo = (service: string) =>
    backendRefs.filter(
      ({ name, namespace = services.namespace }) => name === service && namespace === services.namespace,
    );
  return { stable: backendsTo(services.stable), canary: backendsTo(services.canary) };
}

export const isSplit = (rule: Rule, services: Services): boolean =>
  Object.values(sidesOf(rule, services)).every(backends => backends.length > 0);

export const isAmbiguous = (rule: Rule, services: Services): boolean =>
  Object.values(sidesOf(rule, services)).some(backends => backends.length > 1);

/** Status may not name an experiment's Service yet, or any more, so its name is recognised too. */
function isExperiment({ name }: Backend, { rollout, canary }: RouterContext): boolean {
  const recorded = rollout.status?.canary?.weights?.additional ?? [];
  const templates = (canary.steps ?? []).flatMap(step => step.experiment?.templates ?? []);
  const isGeneratedFor = (template: string) => {
    if (!name.endsWith(`-${template}`)) return false;
    const experiment = name.slice(0, -template.length);
    // The Experiment of a retry has one more number in its name.
    return [/-[a-z0-9]+-\d+-\d+-$/, /-[a-z0-9]+-\d+-\d+-\d+-$/].some(pattern => {
      const middle = pattern.exec(experiment)?.[0];
      return middle !== undefined && fitForService(rollout.metadata.name + middle + template) === name;
    });
  };
  return (
    recorded.some(({ serviceName }) => serviceName === name) ||
    templates.some(
      template =>
        template.weight !== undefined && (template.service?.name === name || isGeneratedFor(template.name)),
    )
  );
}

export function listOf(
  rule: Rule,
  services: Services,
  percent = 0,
  extra: readonly ExtraDestination[] = [],
): Weighed[] {
  const { stable, canary } = sidesOf(rule, services);
  return (rule.backendRefs ?? []).map(backend => {
    const weight = backend.weight ?? DEFAULT_WEIGHT;
    if (canary.includes(backend)) return { role: 'canary', weight, percent };
    if (backend === stable[0]) return { role: 'stable', weight };
    const running = extra.find(({ serviceName }) => serviceName === backend.name);
    return {
      role: running || services.isExperiment(backend) ? 'experiment' : 'other',
      weight,
      percent: running?.weight,
    };
  });
}

export const weighed = (rule: Rule, list: readonly Weighed[], usersTotal?: number): Rule => ({
  ...rule,
  backendRefs: withWeights(rule.backendRefs ?? [], list, 'ours', usersTotal),
});

/** Adds a backend, as yet without weight, for each experiment that lacks one. */
export function withExperiments(
  rule: Rule,
  context: RouterContext,
  extra: readonly ExtraDestination[],
): Rule {
  const { backendRefs = [] } = rule;
  const added = extra
    .filter(({ serviceName }) => !backendRefs.some(({ name }) => name === serviceName))
    .map(({ serviceName, port }) => ({
      group: '',
      kind: 'Service',
      name: serviceName,
      namespace: context.rollout.metadata.namespace,
      port: port ?? sidesOf(rule, servicesOf(context)).canary[0]?.port,
      weight: 0,
    }));
  return { ...rule, backendRefs: [...backendRefs, ...added] };
}
