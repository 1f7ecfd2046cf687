/** Comparisons that are valid, and cannot give a true verdict. */
import * as E from 'fp-ts/lib/Either.js';
import { COMPARE, COMPARE_FIELD, type Comparison } from '../../api/comparison.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { namesStatefulSet } from '../../api/kinds/stateful-set.js';
import { within } from '../../api/problem.js';
import type { AnalysisRunSpec, Metric, RolloutAnalysis } from '../../api/schema/analysis.js';
import { isObject } from '../../api/schema/codec.js';
import type { ExperimentSpec, ExperimentStep } from '../../api/schema/experiment.js';
import type { CanaryStrategy } from '../../api/schema/rollout.js';
import { parseDuration, SECOND } from '../../api/time.js';
import { analysisBudget } from '../../reconcile/analysis/effort.js';
import { metricsOf } from '../../reconcile/analysis/metrics.js';
import { runSpecFrom, type ObservedTemplates } from '../../reconcile/analysis/templates.js';
import { argumentsUpFront } from '../../reconcile/rollout/world/analyses.js';
import { maxWeightOf } from '../../routers/common/router.js';
import { settingsOf } from '../comparison.js';
import { warning, type Warning } from './problem.js';

const QUERIES = ['bad', 'total'] as const;
/** Each is valid beside any valid value of the others. */
const STAND_INS = { tolerate: 2, floor: 0.5, every: '1s', timeout: '100000h' };

const warnIf = (holds: boolean, message: string, fix: string): Warning[] =>
  holds ? [warning('', message, fix)] : [];

const writtenIn = ({ provider }: Metric) => [provider.plugin?.[COMPARE]].find(isObject);
const hasTag = (value: unknown) => typeof value === 'string' && value.includes('{{');
const outsideQuotes = (query: unknown): string =>
  typeof query === 'string' ? query.replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`|#.*/g, '') : '';

/** A template's metric, with something valid wherever a comparison leaves a setting to an argument. */
export function withSettledComparison(metric: Metric): Metric {
  const written = writtenIn(metric);
  if (!written) return metric;
  const limits = Object.entries(STAND_INS).filter(([field]) => hasTag(written[field]));
  const queries = QUERIES.filter(field => hasTag(written[field])).map((field): [string, string] => {
    // Outside quotes, an argument may bring any part of the query. And two arguments need not be equal.
    const brought = hasTag(outsideQuotes(written[field])) ? '$hash $elapsed' : '';
    return [field, `${String(written[field])} ${brought} ${written.bad === written.total ? '' : field}`];
  });
  const settled = { ...written, ...Object.fromEntries([...limits, ...queries]) };
  const plugin = { ...metric.provider.plugin, [COMPARE]: settled };
  return { ...metric, provider: { ...metric.provider, plugin } };
}

const queryWarnings = (query: string): Warning[] => [
  ...warnIf(
    /\bi?rate\s*\(/.test(query) && !/\*\s*\$elapsed|\$elapsed\s*\*/.test(query),
    'gives requests a second, and the comparison takes that for a number of requests',
    'write increase( in place of rate(',
  ),
  ...warnIf(
    /\bor\s+(on\s*\(\s*\)\s*)?vector\s*\(\s*0\s*\)/i.test(query),
    'gives 0 when it finds no series, so a mistyped name would go unnoticed',
    'remove "or vector(0)": bad counts as 0 on one side if the other side has a series',
  ),
];

const SAME_SIDES = 'give canary the Latest pod hash, and baseline the Stable one';

/** What holds whoever uses the template, or the run. */
export const comparisonWarnings = (metrics: readonly Metric[] = []): Warning[] =>
  metrics.flatMap((metric, index) => {
    const written = writtenIn(metric);
    if (!written) return [];
    const isSame = written.canary !== undefined && written.canary === written.baseline;
    return within(`spec.metrics[${index}].${COMPARE_FIELD}`, [
      ...QUERIES.flatMap(field => within(field, queryWarnings(outsideQuotes(written[field])))),
      ...within('baseline', warnIf(isSame, 'is the same as canary, so it ends in Error', SAME_SIDES)),
    ]);
  });

interface Use extends Comparison {
  readonly initialDelay: number;
}
type Run = E.Either<unknown, AnalysisRunSpec>;

const eachComparison = (run: Run, check: (use: Use) => Warning[]): Warning[] => {
  const metrics = E.flatMap(run, metricsOf);
  return (E.isRight(metrics) ? metrics.right : []).flatMap(({ name, resolved, initialDelay }) => {
    const settings = settingsOf(resolved);
    const found = settings ? check({ ...settings, initialDelay }) : [];
    return found.map(each => ({ ...each, message: `comparison "${name}" ${each.message}` }));
  });
};

/** What `podTemplateHashValue` gives here. */
const HASHES = { currentPodHash: '<Latest>', stableRS: '<Stable>' };

/** `stable` are the values that name pods of the stable revision. An empty value is yet to come. */
const sideWarnings = ({ canary, baseline }: Use, stable: readonly string[] = [HASHES.stableRS]): Warning[] =>
  canary === baseline
    ? warnIf(canary !== '', 'gets the same value for canary and baseline, so it ends in Error', SAME_SIDES)
    : warnIf(
        stable.includes(canary) && !stable.includes(baseline),
        'gets the stable revision as its canary, so a worse release would pass',
        'swap the values of canary and baseline',
      );

function lengthWarnings(
  { duration = '', analyses = [] }: ExperimentSpec | ExperimentStep,
  index: number,
  { initialDelay, timeoutMs }: Use,
): Warning[] {
  const needed = initialDelay + timeoutMs;
  const endsSooner =
    (parseDuration(duration) ?? Infinity) < needed || analyses.some(each => each.requiredForCompletion);
  return warnIf(
    endsSooner && !analyses[index]?.requiredForCompletion,
    `may take ${needed / SECOND}s, and the experiment may end before it has a verdict`,
    'set requiredForCompletion on this analysis',
  );
}

export const experimentComparisons = (spec: ExperimentSpec, index: number, run: Run): Warning[] =>
  eachComparison(run, use => [...sideWarnings(use), ...lengthWarnings(spec, index, use)]);

/** No step has the last pod of a StatefulSet. */
function weightWarnings(canary: CanaryStrategy, index: number, keepsOldPod: boolean): Warning[] {
  const before = (canary.steps ?? []).slice(0, index);
  const weight = before.findLast(({ setWeight }) => setWeight !== undefined)?.setWeight ?? 0;
  const hasOwnRoute = before.some(step => step.setHeaderRoute?.match ?? step.setMirrorRoute?.match);
  return warnIf(
    weight === 0 ? !hasOwnRoute : weight >= maxWeightOf(canary) && !keepsOldPod,
    `runs at weight ${weight}, where the ${weight === 0 ? 'canary' : 'baseline'} gets no requests`,
    'put it after a setWeight that leaves traffic on both sides',
  );
}

/** What only shows where a Rollout uses the template. */
export function rolloutComparisons(rollout: Rollout, templates: ObservedTemplates): Warning[] {
  const budget = analysisBudget();
  const at = (field: string, analysis: RolloutAnalysis | undefined, check: (use: Use) => Warning[]) => {
    if (!analysis?.templates?.length || budget.isSpent) return [];
    const run = E.flatMap(argumentsUpFront({ ...rollout, status: HASHES }, analysis.args), args =>
      runSpecFrom(templates, analysis.templates ?? [], args, analysis, budget),
    );
    return within(`spec.strategy.${field}`, eachComparison(run, check));
  };
  const ofExperiment = (field: string, experiment: ExperimentStep) => {
    const stable = experiment.templates
      .filter(({ specRef }) => specRef === 'stable')
      .flatMap(({ name }) =>
        ['podTemplateHash', 'replicaset.name'].map(key => `{{templates.${name}.${key}}}`),
      );
    return (experiment.analyses ?? []).flatMap((analysis, index) =>
      at(`${field}.analyses[${index}]`, { templates: [analysis], args: analysis.args }, use => [
        ...sideWarnings(use, [HASHES.stableRS, ...stable]),
        ...lengthWarnings(experiment, index, use),
      ]),
    );
  };
  const { canary = {}, blueGreen } = rollout.spec.strategy ?? {};
  return [
    ...(canary.steps ?? []).flatMap(({ analysis, experiment }, index) => [
      ...at(`canary.steps[${index}].analysis`, analysis, use => [
        ...sideWarnings(use),
        ...weightWarnings(canary, index, namesStatefulSet(rollout.spec)),
      ]),
      ...(experiment ? ofExperiment(`canary.steps[${index}].experiment`, experiment) : []),
    ]),
    ...at('blueGreen.prePromotionAnalysis', blueGreen?.prePromotionAnalysis, sideWarnings),
    ...at('blueGreen.postPromotionAnalysis', blueGreen?.postPromotionAnalysis, () => [
      warning(
        '',
        'runs after the switch, when the baseline gets no requests',
        'use a metric with a successCondition here, or compare in a canary step',
      ),
    ]),
  ];
}
