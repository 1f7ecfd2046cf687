import * as E from 'fp-ts/lib/Either.js';
import { isComparison } from '../../../api/comparison.js';
import type { Rollout } from '../../../api/kinds/rollout.js';
import { withWorkload } from '../../../api/kinds/workload.js';
import { unless, within, type Problem } from '../../../api/problem.js';
import type { Argument, RolloutAnalysis, RolloutArgument } from '../../../api/schema/analysis.js';
import type { CanaryStep, CanaryStrategy, RolloutSpec } from '../../../api/schema/rollout.js';
import { memoize, memoizeWhileSame } from '../../../dsl/memoize.js';
import { routerContext } from '../../../routers/common/router.js';
import { routersOf } from '../../../routers/index.js';
import { analysisBudget, withinLimits } from '../../analysis/effort.js';
import { metricsOf } from '../../analysis/metrics.js';
import { runsForever, runSpecFrom, type ObservedTemplates } from '../../analysis/templates.js';
import { serviceNamed, type World } from './world.js';

/** Gives each argument its value: as written, a pod hash, or a field of the Rollout `withWorkload`. */
export function resolveArguments(
  rollout: Rollout,
  args: readonly RolloutArgument[] = [],
): E.Either<Problem, Argument[]> {
  const resolved: Argument[] = [];
  for (const [index, arg] of args.entries()) {
    const found = valueOf(rollout, arg);
    if (E.isLeft(found)) return E.left({ field: `args[${index}].valueFrom`, message: found.left });
    resolved.push({ name: arg.name, value: found.right });
  }
  return E.right(resolved);
}

/** Status has its values only once an update is under way, and a workload only once it is there. */
const isYetToCome = ({ spec }: Rollout, path = ''): boolean =>
  path.startsWith('status') ||
  (spec.workloadRef !== undefined && !spec.template && /^spec\.(template|selector)\b/.test(path));

/** Before an update has begun. The values that are yet to come are empty. */
export const argumentsUpFront = (
  rollout: Rollout,
  args: readonly RolloutArgument[] = [],
): E.Either<Problem, Argument[]> =>
  resolveArguments(
    rollout,
    args.map(arg => (isYetToCome(rollout, arg.valueFrom?.fieldRef?.fieldPath) ? { name: arg.name } : arg)),
  );

function valueOf(
  rollout: Rollout,
  { value = '', valueFrom = {} }: RolloutArgument,
): E.Either<string, string> {
  const { podTemplateHashValue: which, fieldRef } = valueFrom;
  if (which === 'Latest') return E.right(rollout.status?.currentPodHash ?? '');
  if (which === 'Stable') return E.right(rollout.status?.stableRS ?? '');
  if (which) return E.left('podTemplateHashValue must be Stable or Latest');
  return fieldRef ? fieldValue(rollout, fieldRef.fieldPath) : E.right(value);
}

/** Paths look like `metadata.labels['app']` or `spec.template.spec.containers[0].image`. */
function fieldValue(rollout: Rollout, path: string): E.Either<string, string> {
  // As in a pod's downward API, a whole map is a line for each entry.
  const map = (['labels', 'annotations'] as const).find(name => path === `metadata.${name}`);
  if (map) {
    const entries = Object.entries(rollout.metadata[map]).sort(([a], [b]) => (a < b ? -1 : 1));
    return E.right(entries.map(([key, text]) => `${key}=${JSON.stringify(text)}`).join('\n'));
  }
  const keys = [...path.matchAll(/\['([^']*)'\]|[^.[\]]+/g)].map(([whole, quoted]) => quoted ?? whole);
  const value = keys.reduce<unknown>(
    (node, key) =>
      typeof node === 'object' && node !== null && Object.hasOwn(node, key)
        ? (node as Record<string, unknown>)[key]
        : undefined,
    rollout,
  );
  if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean')
    return E.right(String(value));
  // As in a pod's downward API, a label or an annotation that is not set is empty.
  if (value === undefined && /^metadata\.(labels|annotations)\[/.test(path)) return E.right('');
  return E.left(value === undefined ? `the Rollout has no field ${path}` : `${path} is not a single value`);
}

export interface PlannedAnalysis {
  readonly field: string;
  readonly analysis: RolloutAnalysis;
  readonly isGate: boolean;
}

/** An experiment's analyses each name one template. */
const analysesOfExperiment = ({ experiment }: CanaryStep): RolloutAnalysis[] =>
  (experiment?.analyses ?? []).map(({ templateName, clusterScope, args }) => ({
    templates: [{ templateName, clusterScope }],
    args,
  }));

export const analysesOfStep = memoize((step: CanaryStep): readonly RolloutAnalysis[] => [
  ...(step.analysis ? [step.analysis] : []),
  ...analysesOfExperiment(step),
]);

/** Every analysis in a spec, with its field. */
export const analysesIn = memoize(({ strategy }: RolloutSpec): readonly PlannedAnalysis[] => {
  const { canary, blueGreen } = strategy ?? {};
  const all = [
    { field: 'canary.analysis', analysis: canary?.analysis, isGate: false },
    { field: 'blueGreen.prePromotionAnalysis', analysis: blueGreen?.prePromotionAnalysis, isGate: true },
    { field: 'blueGreen.postPromotionAnalysis', analysis: blueGreen?.postPromotionAnalysis, isGate: true },
    ...(canary?.steps ?? []).flatMap((step, index) => [
      { field: `canary.steps[${index}].analysis`, analysis: step.analysis, isGate: true },
      ...analysesOfExperiment(step).map((analysis, position) => ({
        field: `canary.steps[${index}].experiment.analyses[${position}]`,
        analysis,
        isGate: false,
      })),
    ]),
  ];
  return all.flatMap(({ field, analysis, isGate }) =>
    analysis?.templates?.length ? [{ field: `spec.strategy.${field}`, analysis, isGate }] : [],
  );
});

/** While the new revision has no pod, the canary Service selects the stable ones, and a test through it would pass on those. */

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
  const { strategy, observed } = w;
  if (strategy.kind !== 'canary' || analyses.length === 0) return [];
  const rollout = withWorkload(w.rollout, observed.workload);
  const pingPong =
    strategy.pingPong && routerContext(rollout, strategy, 'pingPong', { services: [] }).canaryService;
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

/** The same object for as long as no template changes, so that each analysis can see that at once. */
const firstAlike = memoizeWhileSame((_: RolloutSpec, templates: ObservedTemplates) => templates);

/** Checks every analysis against its templates up front, so that a mistake shows before a release rests on it. */
export function analysisProblems(stored: Rollout, observed: World['observed']): Problem[] {
  const templates = firstAlike(stored.spec, observed.templates);
  const rollout = withWorkload(stored, observed.workload);
  const problems: Problem[] = [];
  const budget = analysisBudget();
  for (const planned of analysesIn(stored.spec)) {
    const args = argumentsUpFront(rollout, planned.analysis.args);
    const checked = E.flatMap(args, given =>
      withinLimits('templates', () => {
        const { found, steps } = templateProblems(planned, templates, given);
        budget.spend(steps);
        return E.right(found);
      }),
    );
    problems.push(...within(planned.field, E.isLeft(checked) ? [checked.left] : checked.right));
    if (budget.isSpent || problems.length >= MAX_PROBLEMS) return problems;
  }
  return [...problems, ...untestableGates(rollout, templates)];
}

const MAX_PROBLEMS = 20;

const templateProblems = memoizeWhileSame(
  ({ field, analysis, isGate }: PlannedAnalysis, templates: ObservedTemplates, args: Argument[]) => {
    const budget = analysisBudget();
    const spec = runSpecFrom(templates, analysis.templates ?? [], args, analysis, budget);
    const found = E.isLeft(spec)
      ? [spec.left]
      : [
          ...unless(
            !isGate || !runsForever(spec.right),
            'templates',
            'a metric has an interval and no count, so the gate would never open',
            'give the metric a count, or run it as background analysis',
          ),
          ...unless(
            field !== 'spec.strategy.canary.analysis' || !spec.right.metrics.some(isComparison),
            'templates',
            "a comparison cannot run in the background, as it is valid only while the canary's share stays the same",
            'run it as an analysis step, or in an experiment',
          ),
        ];
    return { found, steps: budget.spent };
  },
);

/** Without a router every pod gets traffic, so a pod cannot be started for the test alone. */
function untestableGates(rollout: Rollout, templates: ObservedTemplates): Problem[] {
  const canary: CanaryStrategy = rollout.spec.strategy?.canary ?? {};
  const { canaryService, pingPong, steps = [] } = canary;
  const services = [canaryService, pingPong?.pingService, pingPong?.pongService].flatMap(name => name || []);
  if (services.length === 0 || routersOf(canary).length > 0) return [];
  let [weight, isScaledUp] = [0, false];
  return steps.flatMap((step, index) => {
    const { setWeight, setCanaryScale: scale } = step;
    weight = setWeight ?? weight;
    if (scale) isScaledUp = !scale.matchTrafficWeight && (scale.replicas ?? scale.weight ?? 0) > 0;
    const tested = (weight > 0 || isScaledUp ? [] : services).find(service =>
      analysesOfStep(step).some(analysis => names(rollout, templates, analysis, service)),
    );
    return unless(
      tested === undefined,
      `spec.strategy.canary.steps[${index}]`,
      `tests Service "${tested ?? ''}" while that still selects the stable pods: add a step such as "setWeight: 10" before it`,
    );
  });
}
