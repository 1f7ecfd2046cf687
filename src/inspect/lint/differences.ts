/** Valid manifests on which Glidepath is stricter than Argo Rollouts. `lint` and `plan --takeover` name them. */
import * as E from 'fp-ts/lib/Either.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { within } from '../../api/problem.js';
import type { AnalysisTemplateSpec, Argument, Metric } from '../../api/schema/analysis.js';
import { escapedArguments, substitute, valuesOf } from '../../reconcile/analysis/arguments.js';
import { wasStable } from '../../reconcile/analysis/evidence.js';
import { analysisBudget, withinLimits } from '../../reconcile/analysis/effort.js';
import { picker } from '../../reconcile/analysis/picking.js';
import { metricsUnderWay } from '../../reconcile/analysis/metrics.js';
import { passedOnNoData } from '../../reconcile/analysis/no-data.js';
import { formerDryRuns, runSpecFrom, type ObservedTemplates } from '../../reconcile/analysis/templates.js';
import { analysesIn, argumentsUpFront } from '../../reconcile/rollout/world/analyses.js';
import type { World } from '../../reconcile/rollout/world/world.js';
import { isCapped } from './surge.js';
import { warning, type Warning } from './problem.js';

const warnIf = (holds: boolean, message: string, fix: string): Warning[] =>
  holds ? [warning('', message, fix)] : [];

const about = (metric: Metric, warnings: readonly Warning[]): Warning[] =>
  warnings.map(each => ({ ...each, message: `metric "${metric.name}" ${each.message}` }));

function limitsAllowNoPass(metric: Metric, args: readonly Argument[]): boolean {
  const metrics = metricsUnderWay({ metrics: [metric], args });
  return (E.isRight(metrics) ? metrics.right : []).some(
    ({ count, failureLimit, inconclusiveLimit, consecutiveSuccessLimit }) =>
      consecutiveSuccessLimit === 0 && failureLimit + inconclusiveLimit >= count,
  );
}

/** A query that ends in a grouping, such as `sum by (pod) (…)`, whose condition reads only the first series. */
function ignoresSeries({ provider, successCondition = '', failureCondition = '' }: Metric): boolean {
  let depth = 0;
  const outermost = (provider.prometheus?.query ?? '').replace(/"(?:[^"\\]|\\.)*"|[^]/g, token => {
    depth += Number(token === '(') - Number(token === ')');
    return depth > 0 || token.length > 1 ? ' ' : token;
  });
  return /\b(by|without)\b/.test(outermost) && /result\[0\]/.test(successCondition + failureCondition);
}

const gateWarnings = (metric: Metric, args: readonly Argument[]): Warning[] => [
  ...warnIf(
    limitsAllowNoPass(metric, args),
    'has limits that let every measurement miss, and is Inconclusive if none passes',
    'if it must never hold a release, name it in dryRun',
  ),
  ...warnIf(
    passedOnNoData(metric),
    'has a condition that an empty result would meet, and is Inconclusive on one',
    'if no data is good news, say so in the condition, as in "len(result) == 0 || ..."',
  ),
  ...warnIf(
    ignoresSeries(metric),
    'reads result[0] of a grouped query, and every series must meet that condition',
    'if only one series matters, select it in the query',
  ),
];

const LOOPBACK_ADDRESS =
  /"(?:url|address|tokenUrl)":"https?:\/\/(?:[^/"@]*@)?(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1?\])[:/?"]/i;

const loopbackWarnings = (metric: Metric): Warning[] =>
  warnIf(
    !metric.provider.job && LOOPBACK_ADDRESS.test(JSON.stringify(metric.provider)),
    "calls the controller's loopback, which the chart refuses unless it lists a sidecar",
    'for an injected sidecar, put --denied-addresses=link-local,metadata in controller.extraArgs',
  );

/** What holds whoever uses the template, or the run. */
export function templateWarnings({ metrics = [], args = [], dryRun = [] }: AnalysisTemplateSpec): Warning[] {
  // One without a default may be a count, so it must not pass for a small one.
  const given = args.map(arg => ({ value: '1000', ...arg }));
  const picks = picker(analysisBudget());
  return metrics.flatMap((metric, index) => {
    const isDry = withinLimits('', () => E.right(dryRun.some(rule => picks(rule, metric))));
    const counts = E.isRight(isDry) && !isDry.right;
    const warnings = [...(counts ? gateWarnings(metric, given) : []), ...loopbackWarnings(metric)];
    return within(`spec.metrics[${index}]`, about(metric, warnings));
  });
}

/** What only shows once a metric has its arguments. */
function argumentWarnings(metric: Metric, args: readonly Argument[]): Warning[] {
  const values = valuesOf(args);
  const filled = substitute(metric, values);
  if (E.isLeft(filled)) return [];
  return about(metric, [
    ...(loopbackWarnings(metric).length > 0 ? [] : loopbackWarnings(filled.right)),
    ...escapedArguments(metric, values)
      .filter(name => /["'&+]/.test(values.get(name) ?? ''))
      .map(name =>
        warning(
          '',
          `gets args.${name} escaped, as one value`,
          'if it is meant as several matchers or parameters, put its tag outside the quotes or the value',
        ),
      ),
  ]);
}

export function rolloutWarnings(rollout: Rollout, templates: ObservedTemplates): Warning[] {
  const budget = analysisBudget();
  return analysesIn(rollout.spec).flatMap(({ field, analysis }) => {
    if (budget.isSpent) return [];
    const refs = analysis.templates ?? [];
    const args = E.getOrElse((): Argument[] => [])(argumentsUpFront(rollout, analysis.args));
    const run = runSpecFrom(templates, refs, args, analysis, budget);
    const counted = formerDryRuns(templates, refs, args, analysis).map(name =>
      warning(
        '',
        `metric "${name}" counts, since another template's dryRun does not reach it`,
        "if it is meant as a dry run, name it in this analysis's dryRun",
      ),
    );
    const { metrics = [], args: merged = [] } = E.isRight(run) ? run.right : {};
    return within(field, [...counted, ...metrics.flatMap(metric => argumentWarnings(metric, merged))]);
  });
}

/** Argo Rollouts does not record which of its revisions were stable. */
export const rollbackWarnings = ({ spec, stable, replicaSets }: World): Warning[] =>
  within(
    'spec.rollbackWindow',
    warnIf(
      Boolean(spec.rollbackWindow?.revisions) &&
        replicaSets.some(set => set.firstRevision < (stable?.firstRevision ?? 0) && !wasStable(set)),
      'a rollback to an older revision runs the steps, as nothing shows that it was ever stable',
      'use promote --full for such a rollback',
    ),
  );

/** Argo Rollouts ignores `maxSurge` behind a router. Only a takeover is told, as anyone else who wrote it meant it. */
export const batchWarnings = (w: World): Warning[] =>
  within(
    'spec.strategy.canary.maxSurge',
    warnIf(
      isCapped(w),
      'now holds behind the router, so the canary grows in batches and an update takes longer',
      "remove it to start all of a step's pods at once",
    ),
  );
