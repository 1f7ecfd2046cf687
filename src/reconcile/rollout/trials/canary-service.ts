/** While the new revision has no pod, the canary Service selects the stable ones, and a test through it would pass on those. */
import * as E from 'fp-ts/lib/Either.js';
import type { Rollout } from '../../../api/kinds/rollout.js';
import type { Problem } from '../../../api/problem.js';
import type { Argument, RolloutAnalysis } from '../../../api/schema/analysis.js';
import type { CanaryStrategy } from '../../../api/schema/rollout.js';
import { memoizeWhileSame } from '../../../dsl/memoize.js';
import { metricsOf } from '../../analysis/metrics.js';
import { runSpecFrom, type ObservedTemplates } from '../../analysis/templates.js';
import { unless } from '../../checks.js';
import { routerContext } from '../../traffic/context.js';
import { serviceNamed, type World } from '../world.js';
import { argumentsUpFront } from './arguments.js';
import { analysesOfStep } from './slots.js';

/** A name with a hyphen or a digit. A plain word, such as `canary`, means many things, so it must stand as a host. */
const SERVICE_NAMES = /(?<![\w-])(?:[a-z]*[\d-][\w-]*|(?<=\/\/|@)[a-z]+|[a-z]+(?=:\d|\.[\w-]+\.svc))/g;

/** Every word in an analysis's providers that could be the name of a Service. */
const wordsIn = memoizeWhileSame(
  (analysis: RolloutAnalysis, templates: ObservedTemplates, args: Argument[]) => {
    const metrics = E.flatMap(runSpecFrom(templates, analysis.templates ?? [], args, analysis), metricsOf);
    const providers = E.isRight(metrics) ? metrics.right.map(({ resolved }) => resolved.provider) : [];
    return new Set(JSON.stringify(providers).replace(/\\./g, ' ').match(SERVICE_NAMES));
  },
);

function names(
  rollout: Rollout,
  templates: ObservedTemplates,
  analysis: RolloutAnalysis,
  service: string,
): boolean {
  const args = argumentsUpFront(rollout, analysis.args);
  return E.isRight(args) && wordsIn(analysis, templates, args.right).has(service);
}

/** The Services that have the canary's role in this update, of those that these analyses name. */
export function canaryServicesIn(w: World, analyses: readonly RolloutAnalysis[]): string[] {
  const { rollout, strategy, observed } = w;
  if (strategy.kind !== 'canary' || analyses.length === 0) return [];
  const pingPong = strategy.pingPong && routerContext(rollout, strategy, 'pingPong', []).canaryService;
  return [strategy.canaryService, pingPong].flatMap(service =>
    service && analyses.some(analysis => names(rollout, observed.templates, analysis, service))
      ? service
      : [],
  );
}

/** The first of those that does not lead to a pod of the new revision yet. */
export const awaitsCanaryService = (w: World, analyses: readonly RolloutAnalysis[]): string | undefined =>
  canaryServicesIn(w, analyses).find(
    name => !w.current?.available || serviceNamed(w, name)?.hash !== w.current.hash,
  );

/** Without a router every pod gets traffic, so a pod cannot be started for the test alone. */
export function untestableGates(rollout: Rollout, templates: ObservedTemplates): Problem[] {
  const { canaryService, trafficRouting, steps = [] }: CanaryStrategy = rollout.spec.strategy?.canary ?? {};
  if (!canaryService || trafficRouting) return [];
  let weight = 0;
  return steps.flatMap((step, index) => {
    weight = step.setWeight ?? weight;
    return unless(
      weight > 0 ||
        !analysesOfStep(step).some(analysis => names(rollout, templates, analysis, canaryService)),
      `spec.strategy.canary.steps[${index}]`,
      `tests Service "${canaryService}" while that still selects the stable pods: add a step such as "setWeight: 10" before it`,
    );
  });
}
