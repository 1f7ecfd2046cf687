import { COMPARE } from '../comparison.js';
import { COMPARED_COUNTS } from '../stored-texts.js';
import { fields, hide, keep, keepIf, kept, only, type Saver } from './censor.js';
import { backEndMessage, condition, message } from './messages.js';
import { podMetadata } from './metadata.js';

/** A metric's count, interval or floor may come from an argument, and must stay valid. */
const QUANTITY = /^-?\d{0,4}(\.\d+)?(e-\d)?%?$|^(\d{1,6}(\.\d+)?(ms|s|m|h))+$/;

export const args = fields({
  name: keep,
  value: keepIf(QUANTITY),
  valueFrom: fields({
    podTemplateHashValue: keep,
    fieldRef: only('fieldPath'),
    secretKeyRef: only('name key'),
  }),
});

const backEnd = fields(
  kept('apiVersion aggregator interval method requestTimeout timeout timeoutSeconds'),
  hide,
);

/** Such as `0.1%`, `30m` or `{{args.minutes}}m`. */
const limit = keepIf(/^(?:[\d\s.%ehms-]|\{\{\s*args\.[\w.-]+\s*\}\}){0,12}$/);
const comparison = fields(
  { prometheus: backEnd, tolerate: limit, floor: limit, timeout: limit, every: limit },
  hide,
);

/** The rules check a provider's form, and take no measurement here. */
const provider = fields({ plugin: fields({ [COMPARE]: comparison }, hide) }, backEnd);

export const ANALYSIS: Readonly<Record<string, Saver>> = {
  args,
  templates: only('templateName clusterScope'),
  dryRun: only('metricName'),
  measurementRetention: only('metricName limit'),
  analysisRunMetadata: podMetadata,
};

export const analysisSpec = fields({
  ...ANALYSIS,
  terminate: keep,
  ttlStrategy: only('secondsAfterCompletion secondsAfterFailure secondsAfterSuccess'),
  metrics: fields({
    ...kept(`name initialDelay interval count failureLimit inconclusiveLimit consecutiveErrorLimit
      consecutiveSuccessLimit`),
    successCondition: condition,
    failureCondition: condition,
    provider,
  }),
});

/** Numbers, flags and lists of them. Any other value is a back end's reply, or a part of it. */
const MEASURED =
  /^(?:[\s,[\]]|(?:[+-]?(?:\d{1,9}(?:\.\d+)?(?:e[+-]?\d+)?|Inf)|NaN|true|false|null)(?![^\s,\]]))*$/;

const VALUE = new RegExp(`${MEASURED.source}|^${COMPARED_COUNTS}$`);

/** A plugin may have notes of the same names, so only a figure or a time is kept. */
const COMPARISON_NOTES = Object.fromEntries(
  ['canaryBad', 'canaryTotal', 'baselineBad', 'baselineTotal', 'toPass', 'toFail', 'until', 'missed'].map(
    name => [name, keepIf(/^[\d.e+:TZ-]{1,24}$/)],
  ),
);

const TALLY = 'count successful failed inconclusive error';

export const analysisStatus = fields({
  ...kept('phase startedAt completedAt'),
  message,
  runSummary: only(TALLY),
  dryRunSummary: only(TALLY),
  metricResults: fields({
    ...kept(`name phase ${TALLY} consecutiveError consecutiveSuccess dryRun`),
    message: backEndMessage,
    measurements: fields({
      ...kept('phase startedAt finishedAt resumeAt'),
      value: keepIf(VALUE),
      message: backEndMessage,
      metadata: fields(
        { ...kept('job-name job-namespace job-cluster noDataSince'), ...COMPARISON_NOTES },
        hide,
      ),
    }),
  }),
});

export const rolloutAnalysis = fields({ ...ANALYSIS, startingStep: keep });
