import * as t from 'io-ts';
import { SECOND, timestamp } from '../../api/time.js';
import type { Context, Finding, Provider, Settings } from './provider.js';
import { arrayOf, durationIn, endpoint, jsonOf, orNull, postJson } from './replies.js';

type Kayenta = Settings<'kayenta'>;

const timeoutMs = 15 * SECOND;
const POLL_MS = 15 * SECOND;

const Configs = arrayOf(t.type({ id: t.string, name: t.string }));
const Started = t.type({ canaryExecutionId: t.string });
const Judgement = t.intersection([
  t.type({ score: t.type({ score: t.number }) }),
  t.partial({ results: orNull(arrayOf(t.partial({ classification: orNull(t.string) }))) }),
]);
const Execution = t.intersection([
  t.type({ complete: t.boolean }),
  t.partial({
    status: t.string,
    exception: t.unknown,
    result: orNull(t.partial({ judgeResult: orNull(Judgement) })),
  }),
]);

function scopesOf({ scopes, lookback }: Kayenta, { now, runStartedAt, metric }: Context) {
  const sideOf = ({ scope, region, step, start, end }: Kayenta['scopes'][number]['controlScope']) => ({
    scope,
    location: region,
    step,
    start: start || timestamp(lookback ? runStartedAt : now - durationIn('interval', metric.interval)),
    end: end || timestamp(now),
  });
  const entries = scopes.map(({ name, controlScope, experimentScope }) => {
    const lopsided = (['start', 'end'] as const).find(
      field => !controlScope[field] !== !experimentScope[field],
    );
    if (lopsided)
      throw new Error(
        `scope "${name}": set ${lopsided} in both controlScope and experimentScope, or in neither`,
      );
    return [name, { controlScope: sideOf(controlScope), experimentScope: sideOf(experimentScope) }] as const;
  });
  return Object.fromEntries(entries);
}

async function start(settings: Kayenta, context: Context): Promise<Finding> {
  const { address, application, canaryConfigName, threshold } = settings;
  const { configurationAccountName, metricsAccountName, storageAccountName } = settings;
  const request = postJson({ scopes: scopesOf(settings, context), thresholds: threshold });
  const listing = endpoint(address, '/canaryConfig', { application, configurationAccountName });
  const config = jsonOf(Configs, await context.send({ url: listing, timeoutMs })).find(
    ({ name }) => name === canaryConfigName,
  );
  if (!config) throw new Error(`canary config "${canaryConfigName}" not found`);

  const accounts = { application, metricsAccountName, configurationAccountName, storageAccountName };
  const url = endpoint(address, `/canary/${encodeURIComponent(config.id)}`, accounts);
  const { canaryExecutionId } = jsonOf(Started, await context.send({ url, ...request, timeoutMs }));
  return { phase: 'Running', resumeAt: context.now + POLL_MS, metadata: { canaryExecutionId } };
}

async function poll(
  { address, threshold, storageAccountName }: Kayenta,
  { send, now }: Context,
  id: string,
): Promise<Finding> {
  const url = endpoint(address, `/canary/${encodeURIComponent(id)}`, { storageAccountName });
  const { complete, status = '', exception, result } = jsonOf(Execution, await send({ url, timeoutMs }));
  if (!complete) return { phase: 'Running', resumeAt: now + POLL_MS };
  if (!result?.judgeResult)
    throw new Error(`the execution ended ${status} with no score: ${JSON.stringify(exception ?? null)}`);
  const score = Math.trunc(result.judgeResult.score.score);
  // A metric that must have data is `NodataFailMetric`, and then the score decides.
  if (result.judgeResult.results?.every(({ classification }) => classification === 'Nodata'))
    return {
      phase: 'Inconclusive',
      value: String(score),
      message: 'no data: Kayenta found none for any metric',
    };
  if (score >= threshold.pass) return { phase: 'Successful', value: String(score) };
  return { phase: score >= threshold.marginal ? 'Inconclusive' : 'Failed', value: String(score) };
}

export const kayenta: Provider<'kayenta'> = {
  field: 'kayenta',
  measure(settings, context) {
    const id = context.resume?.canaryExecutionId;
    return id ? poll(settings, context, id) : start(settings, context);
  },
};
