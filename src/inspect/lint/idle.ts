/** Settings that are valid and have no effect, so that their author probably meant something else. */
import * as E from 'fp-ts/lib/Either.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { namesStatefulSet } from '../../api/kinds/stateful-set.js';
import { podTemplateOf, type Workload } from '../../api/kinds/workload.js';
import { fieldOf } from '../../api/manifest.js';
import { within } from '../../api/problem.js';
import type { AnalysisRunSpec, Argument } from '../../api/schema/analysis.js';
import type { CanaryStrategy, RolloutSpec } from '../../api/schema/rollout.js';
import { nearest } from '../../api/spelling.js';
import { analysisBudget, withinLimits } from '../../reconcile/analysis/effort.js';
import { metricsOf } from '../../reconcile/analysis/metrics.js';
import { picker } from '../../reconcile/analysis/picking.js';
import { runSpecFrom, type ObservedTemplates } from '../../reconcile/analysis/templates.js';
import { analysesIn, argumentsUpFront } from '../../reconcile/rollout/world/analyses.js';
import { hasContainers } from '../../reconcile/rollout/world/validate.js';
import { routersOf } from '../../routers/index.js';
import { warning, type Warning } from './problem.js';

const idleIf = (holds: boolean, field: string, why: string, fix = 'remove it'): Warning[] =>
  holds ? [warning(field, `has no effect ${why}`, fix)] : [];

export const idleSettings = (spec: RolloutSpec, workload?: Workload): Warning[] => [
  ...within('spec', besideWorkload(spec, workload)),
  // A StatefulSet refuses each of these.
  ...within('spec.strategy.canary', namesStatefulSet(spec) ? [] : inCanary(spec.strategy?.canary ?? {})),
];

const SCALE_DOWNS = ['never', 'onsuccess', 'progressively'];

function besideWorkload(spec: RolloutSpec, workload?: Workload): Warning[] {
  const { workloadRef, template } = spec;
  if (!workloadRef) return [];
  const scaleDown = workloadRef.scaleDown || 'never';
  const pods = podTemplateOf(spec, workload);
  const fix = `put it in ${workloadRef.kind ?? ''} "${workloadRef.name ?? ''}"`;
  return [
    ...idleIf(
      !SCALE_DOWNS.includes(scaleDown) && !namesStatefulSet(spec),
      'workloadRef.scaleDown',
      `as "${scaleDown}"`,
      `write ${nearest(scaleDown, SCALE_DOWNS) ?? SCALE_DOWNS.join(' or ')}`,
    ),
    ...idleIf(hasContainers(template), 'template.spec', 'beside workloadRef', fix),
    // Kustomize gives the workload the same ones.
    ...(['labels', 'annotations'] as const).flatMap(map =>
      Object.entries(template?.metadata?.[map] ?? {}).flatMap(([key, value]) =>
        idleIf(
          pods !== undefined && pods.metadata?.[map]?.[key] !== value,
          fieldOf(`template.metadata.${map}`, key),
          'beside workloadRef',
          fix,
        ),
      ),
    ),
  ];
}

function inCanary(canary: CanaryStrategy): Warning[] {
  const { trafficRouting, dynamicStableScale = false, scaleDownDelaySeconds = 0, steps = [] } = canary;
  const routers = routersOf(canary);
  const { managedRoutes, maxTrafficWeight, plugins, ...named } = trafficRouting ?? {};
  const isEmpty = trafficRouting !== undefined && Object.keys({ ...named, ...plugins }).length === 0;
  const passOver = routers.filter(({ passesOver }) => passesOver?.includes('mirrorRoutes'));
  const mirrors = routers.some(({ features }) => features.includes('mirrorRoutes'));
  return [
    ...(isEmpty
      ? [
          warning(
            'trafficRouting',
            'names no router, so weights size the canary and steer no traffic',
            'name one, or remove it',
          ),
        ]
      : []),
    ...idleIf(dynamicStableScale && routers.length === 0, 'dynamicStableScale', 'without a router'),
    ...idleIf(
      scaleDownDelaySeconds > 0 && (!trafficRouting || dynamicStableScale),
      'scaleDownDelaySeconds',
      trafficRouting ? 'with dynamicStableScale' : 'without trafficRouting',
    ),
    ...steps.flatMap(({ setMirrorRoute }, index) =>
      passOver.flatMap(({ field }) =>
        idleIf(setMirrorRoute !== undefined && !mirrors, `steps[${index}].setMirrorRoute`, `with ${field}`),
      ),
    ),
    ...routers
      .flatMap(router => router.idleSettings?.(canary) ?? [])
      .map(({ field, message, fix = 'remove it' }) => warning(field, message, fix)),
  ];
}

/** The entries of a run's `dryRun` and `measurementRetention` that pick no metric. */
export function idleRules(spec: AnalysisRunSpec, budget = analysisBudget()): Warning[] {
  const picks = picker(budget);
  const found = E.flatMap(metricsOf(spec), metrics =>
    withinLimits('', () =>
      E.right(
        (['dryRun', 'measurementRetention'] as const).flatMap(field =>
          (spec[field] ?? [])
            .filter(rule => !metrics.some(metric => picks(rule, metric)))
            .map(({ metricName }) =>
              warning(field, `"${metricName}" matches no metric`, 'correct it, or remove it'),
            ),
        ),
      ),
    ),
  );
  return E.isRight(found) ? found.right : [];
}

export function idleRulesIn(rollout: Rollout, templates: ObservedTemplates): Warning[] {
  const budget = analysisBudget();
  return analysesIn(rollout.spec).flatMap(({ field, analysis }) => {
    if (budget.isSpent) return [];
    const args = E.getOrElse((): Argument[] => [])(argumentsUpFront(rollout, analysis.args));
    const run = runSpecFrom(templates, analysis.templates ?? [], args, analysis, budget);
    return E.isRight(run) ? within(field, idleRules(run.right, budget)) : [];
  });
}
