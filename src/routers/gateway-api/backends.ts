import { fitForService } from '../../api/service-name.js';
import type { Changes } from '../common/changes.js';
import { isSameNamespace } from '../common/objects.js';
import { experimentPort, stablePorts } from '../common/ports.js';
import type { ExtraDestination, RouterContext } from '../common/router.js';
import type { Dialect, Weighed } from '../common/weights.js';
import type { Backend, Route, Rule } from './kinds.js';

/** The backends of a rule that are ours, and their weights. */

export const DIALECT: Dialect<Backend> = { base: 'ours', defaultWeight: 1, nameOf: ({ name }) => name };

/** Our Services, by the spec or by the record of our changes. */
export interface Services {
  readonly namespace: string;
  /** Where a backend that names no namespace is. */
  readonly routeNamespace: string;
  readonly stable: string;
  readonly canary: string;
  readonly isExperiment: (service: string) => boolean;
}

export const servicesOf = (context: RouterContext, { metadata }: Route): Services => ({
  namespace: context.rollout.metadata.namespace,
  routeNamespace: metadata.namespace,
  stable: context.stableService,
  canary: context.canaryService,
  isExperiment: service => isExperiment(service, context),
});

export const recordedServices = (changes: Changes, namespace: string, { metadata }: Route): Services => ({
  ...changes,
  namespace,
  routeNamespace: metadata.namespace,
  isExperiment: service => changes.experiments.includes(service),
});

/** A backend's name, if it is a Service in the Rollout's namespace. */
export const serviceOf = (
  { group, kind = 'Service', name, namespace }: Backend,
  services: Services,
): string | undefined =>
  (!group || group === 'core') &&
  kind === 'Service' &&
  isSameNamespace(namespace ?? services.routeNamespace, services.namespace)
    ? name
    : undefined;

export function sidesOf({ backendRefs = [] }: Rule, services: Services) {
  const backendsTo = (service: string) =>
    backendRefs.filter(backend => serviceOf(backend, services) === service);
  return { stable: backendsTo(services.stable), canary: backendsTo(services.canary) };
}

export const isSplit = (rule: Rule, services: Services): boolean =>
  Object.values(sidesOf(rule, services)).every(backends => backends.length > 0);

export const isAmbiguous = (rule: Rule, services: Services): boolean =>
  Object.values(sidesOf(rule, services)).some(backends => backends.length > 1);

/** Status may not name an experiment's Service yet, or any more, so its name is recognised too. */
function isExperiment(name: string, { rollout, canary }: RouterContext): boolean {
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
    const weight = backend.weight ?? DIALECT.defaultWeight;
    if (canary.includes(backend)) return { role: 'canary', weight, percent };
    if (backend === stable[0]) return { role: 'stable', weight };
    const service = serviceOf(backend, services) ?? '';
    const running = extra.find(({ serviceName }) => serviceName === service);
    return {
      role: running || services.isExperiment(service) ? 'experiment' : 'other',
      weight,
      percent: running?.weight,
    };
  });
}

/** Adds a backend, as yet without weight, for each experiment that lacks one. It has the canary's filters. */
export function withExperiments(
  rule: Rule,
  services: Services,
  context: RouterContext,
  extra: readonly ExtraDestination[],
): Rule {
  const { backendRefs = [] } = rule;
  const { stable, canary } = sidesOf(rule, services);
  const added = extra
    .filter(({ serviceName }) => !backendRefs.some(backend => serviceOf(backend, services) === serviceName))
    .map(experiment => ({
      group: '',
      kind: 'Service',
      name: experiment.serviceName,
      namespace: services.namespace,
      port: experimentPort(experiment, stablePorts(context), stable[0]?.port),
      filters: canary[0]?.filters,
      weight: 0,
    }));
  return { ...rule, backendRefs: [...backendRefs, ...added] };
}
