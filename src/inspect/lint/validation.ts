/** The controller's own validation, of each kind that it runs. */
import * as E from 'fp-ts/lib/Either.js';
import { AnalysisRuns, AnalysisTemplates } from '../../api/kinds/analysis.js';
import { Experiments } from '../../api/kinds/experiment.js';
import { Rollouts } from '../../api/kinds/rollout.js';
import { namesStatefulSet } from '../../api/kinds/stateful-set.js';
import { podTemplateOf, withWorkload } from '../../api/kinds/workload.js';
import type { Manifest } from '../../api/manifest.js';
import type { Kind, KubeObject } from '../../api/object.js';
import { unless, within, type Problem } from '../../api/problem.js';
import type { AnalysisTemplateSpec } from '../../api/schema/analysis.js';
import type { View } from '../../dsl/reconciler.js';
import { standInsFor } from '../../reconcile/analysis/arguments.js';
import { analysisBudget } from '../../reconcile/analysis/effort.js';
import { metricsOf } from '../../reconcile/analysis/metrics.js';
import { observeTemplates, runSpecFrom } from '../../reconcile/analysis/templates.js';
import { validate as validateExperiment } from '../../reconcile/experiment/world/validate.js';
import { observe } from '../../reconcile/rollout/world/observe.js';
import { worldOf } from '../../reconcile/rollout/world/world.js';
import { valueAt } from '../../simulation/json.js';
import { groupFindings } from './group.js';
import { idleOnError } from './on-error.js';
import { claimWarnings } from './restart.js';
import { selectorWarnings } from './stateful.js';
import { surgeWarnings } from './surge.js';
import { idleConfig } from '../versioned-config.js';
import {
  comparisonWarnings,
  experimentComparisons,
  rolloutComparisons,
  withSettledComparison,
} from './comparison.js';
import { rolloutWarnings, templateWarnings } from './differences.js';
import { endlessExperiment, endlessJobs, endlessRun, endlessSteps } from './endless.js';
import { hookWarnings } from './hooks.js';
import { idleRules, idleRulesIn, idleSettings } from './idle.js';
import { warning, type LintProblem } from './problem.js';
import { filledPrograms, metricPrograms, templateExcess } from './programs.js';
import { nearest } from '../../api/spelling.js';
import { asStored, type FileView } from './view.js';

const leftOf = <Left>(result: E.Either<Left, unknown>): Left[] => (E.isLeft(result) ? [result.left] : []);

export function validate(manifest: Manifest, files: FileView): readonly LintProblem[] {
  const as = <T extends KubeObject & { unreadableSpec?: Problem }>(
    kind: Kind<T>,
    check: (object: T) => readonly LintProblem[],
  ) => {
    const stored = asStored(kind, manifest);
    // Only bad metadata gets this far, and the reader has named that.
    if (E.isLeft(stored)) return [];
    const { unreadableSpec } = stored.right;
    return unreadableSpec ? within('spec', [unreadableSpec]) : check(stored.right);
  };
  switch (manifest.kind) {
    case 'Rollout':
      return as(Rollouts, rollout => {
        // The files may hold several Rollouts of one name, and this one is meant.
        const view: View = {
          get: <T extends KubeObject>(kind: Kind<T>, namespace: string, name: string) =>
            kind.resource === Rollouts.resource
              ? E.getOrElseW(() => undefined)(asStored(kind, manifest))
              : files.get(kind, namespace, name),
          indexed: () => files.indexed(),
          availability: () => files.availability(),
        };
        const observed = observe(view, rollout.metadata, { replies: {}, failures: {} });
        const whole = withWorkload(rollout, observed.workload);
        const w = worldOf(observed, rollout, 0);
        return [
          ...w.problems,
          ...(namesStatefulSet(rollout.spec)
            ? selectorWarnings(whole, observed.templates)
            : [...surgeWarnings(w), ...claimWarnings(w, files)]),
          ...idleOnError(w),
          ...filledPrograms(whole, observed.templates),
          ...rolloutWarnings(whole, observed.templates),
          ...rolloutComparisons(whole, observed.templates),
          ...endlessSteps(whole, observed.templates),
          ...idleSettings(rollout.spec, observed.workload),
          ...idleConfig(rollout, podTemplateOf(rollout.spec, observed.workload)),
          ...hookWarnings(whole, podTemplateOf(rollout.spec, observed.workload), observed.templates, files),
          ...groupFindings(rollout, files),
          ...idleRulesIn(whole, observed.templates),
        ];
      });
    case 'Experiment': {
      const budget = analysisBudget();
      return as(Experiments, experiment => [
        ...validateExperiment(experiment),
        ...endlessExperiment(experiment.spec, files, experiment.metadata.namespace),
        ...(experiment.spec.analyses ?? []).flatMap((analysis, index) => {
          const templates = observeTemplates(files, experiment.metadata.namespace, [analysis]);
          const run = runSpecFrom(templates, [analysis], analysis.args ?? [], {}, budget);
          return within(`spec.analyses[${index}]`, [
            ...(E.isLeft(run) ? [run.left] : idleRules(run.right, budget)),
            ...experimentComparisons(experiment.spec, index, run),
          ]);
        }),
      ]);
    }
    case 'AnalysisRun':
      return as(AnalysisRuns, ({ spec }) => [
        ...within('spec', leftOf(metricsOf(spec))),
        ...within('spec', idleRules(spec)),
        ...metricPrograms(spec.metrics, spec.args),
        ...templateWarnings(spec),
        ...comparisonWarnings(spec.metrics),
        // The run of a background analysis, as `kubectl get` prints it, is ended by its Rollout.
        ...(valueAt(manifest.object, ['metadata', 'ownerReferences']) ? [] : endlessRun(spec)),
        ...endlessJobs(spec.metrics),
      ]);
    default:
      return as(AnalysisTemplates, ({ spec }) => [
        ...checkTemplate(spec),
        ...templateExcess(spec),
        ...comparisonWarnings(spec.metrics),
        ...templateWarnings(spec),
        ...endlessJobs(spec.metrics),
      ]);
  }
}

const hasTag = (value: unknown) => typeof value === 'string' && value.includes('{{');

/** A template's arguments get their values from its user, so only what holds for any value is checked. */
function checkTemplate({ metrics = [], args = [], templates = [] }: AnalysisTemplateSpec): LintProblem[] {
  const declared = args.map(({ name }) => name);
  const eachMetric = metrics.flatMap((metric, index): LintProblem[] => {
    const field = `spec.metrics[${index}]`;
    const standIns = standInsFor(metric, args);
    const isSettled = !Object.entries(metric).some(
      ([key, value]) => /count|Limit|interval|Delay/.test(key) && hasTag(value),
    );
    const problems = leftOf(metricsOf({ metrics: [withSettledComparison(metric)], args: standIns }))
      .filter(problem => isSettled || problem.field.includes('provider'))
      .map(problem => ({ ...problem, field: problem.field.replace('metrics[0]', field) }));
    const undeclared = standIns
      .map(({ name }) => name)
      .filter(name => !declared.includes(name) && templates.length === 0);
    return [
      ...problems,
      ...(metrics.findIndex(({ name }) => name === metric.name) < index
        ? [warning(`${field}.name`, 'is used twice', 'give each metric its own name')]
        : []),
      ...undeclared.map((name): LintProblem => {
        const meant = nearest(name, declared);
        const fix = meant ? `write {{args.${meant}}}` : 'add it to spec.args';
        // Another template of the same analysis may declare it.
        return warning(field, `uses {{args.${name}}}, which is not declared`, fix);
      }),
    ];
  });
  return [
    ...unless(metrics.length + templates.length > 0, 'spec.metrics', 'no metrics specified'),
    ...eachMetric,
    ...metricPrograms(metrics),
  ];
}
