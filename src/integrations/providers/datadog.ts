import * as t from 'io-ts';
import { SECOND } from '../../api/time.js';
import type { HttpReply } from '../http/client.js';
import type { Context, Finding, Provider, Settings } from './provider.js';
import {
  arrayOf,
  durationIn,
  endpoint,
  jsonOf,
  listOf,
  NO_DATA,
  orNull,
  plainFloat,
  postJson,
  shaped,
} from './replies.js';

type Datadog = Settings<'datadog'>;

const GROUPS_KEPT = 100;

/** Keys are taken together with the address beside them, never with one from elsewhere. */
async function accountOf(
  { secretRef: { name, namespaced } = {} }: Datadog,
  { env, secret, conceal }: Context,
) {
  if (namespaced && !name) throw new Error('secretRef.namespaced needs secretRef.name');
  const account = (address?: string, apiKey?: string, appKey?: string) =>
    apiKey && appKey
      ? {
          address: address?.trim() || 'https://api.datadoghq.com',
          headers: { 'dd-api-key': conceal(apiKey.trim()), 'dd-application-key': conceal(appKey.trim()) },
        }
      : undefined;
  const fromEnv = name ? undefined : account(env.DD_ADDRESS, env.DD_API_KEY, env.DD_APP_KEY);
  if (fromEnv && env.DD_ADDRESS !== undefined) return fromEnv;

  const data = await secret(name || 'datadog', namespaced ? 'run' : undefined);
  const found = account(data?.get('address'), data?.get('api-key'), data?.get('app-key')) ?? fromEnv;
  if (found) return found;
  const place = namespaced ? "the run's namespace" : "the controller's namespace";
  throw new Error(`found no api-key and app-key in Secret "${name || 'datadog'}" in ${place}`);
}

function faultIn({ apiVersion, query, queries = {}, formula, aggregator }: Datadog): string | undefined {
  const count = Object.keys(queries).length;
  if (Boolean(query) === count > 0) return 'set either query or queries';
  if (apiVersion !== 'v2' && (count > 0 || aggregator)) return 'queries and aggregator need apiVersion v2';
  if (formula && count === 0) return 'formula needs queries';
  return count > 1 && !formula ? 'several queries need a formula' : undefined;
}

const TimeseriesReply = t.partial({
  status: t.string,
  error: orNull(t.string),
  series: orNull(arrayOf(t.partial({ pointlist: orNull(arrayOf(t.tuple([t.number, orNull(t.number)]))) }))),
});

/** Conditions see one number at a time. */
function oneByOne(series: readonly number[]): Finding {
  const [result] = series;
  if (result === undefined) return NO_DATA;
  return { result, value: series.length > 1 ? listOf(series) : plainFloat(result), series };
}

function lastPoints(reply: HttpReply): Finding {
  const { status, error, series } = jsonOf(TimeseriesReply, reply);
  if (status === 'error' || error) throw new Error(`the query failed: ${error ?? ''}`);
  // A null point is a gap, not a zero.
  return oneByOne(
    (series ?? []).flatMap(({ pointlist }) => pointlist?.findLast(([, value]) => value !== null)?.[1] ?? []),
  );
}

const TAGS_KEPT = 100;
const MAX_NAME = 10_000;

const Column = t.partial({ type: t.string, values: orNull(t.UnknownArray) });
const ScalarReply = t.partial({
  errors: t.union([t.string, arrayOf(t.string), t.null]),
  data: orNull(t.partial({ attributes: t.partial({ columns: orNull(arrayOf(Column)) }) })),
});

function scalars(reply: HttpReply): Finding {
  const { errors, data } = jsonOf(ScalarReply, reply);
  if (errors?.length) throw new Error(`the query failed: ${String(errors)}`);
  const columns = data?.attributes?.columns ?? [];
  const tags = columns
    .filter(({ type }) => type === 'group')
    .map(({ values }) => shaped(arrayOf(arrayOf(t.string)), values ?? []));
  const groups = columns
    .filter(({ type = 'number' }) => type === 'number')
    .flatMap(({ values }) =>
      shaped(arrayOf(orNull(t.number)), values ?? []).flatMap((value, row) =>
        value === null ? [] : [{ row, value }],
      ),
    );
  const result = groups.map(({ value }) => value);
  if (tags.length === 0 || result.length === 0) return oneByOne(result);

  // Of too many groups, the lowest and the highest are those that explain a verdict.
  const extremes = groups
    .toSorted((a, b) => a.value - b.value)
    .toSpliced(GROUPS_KEPT / 2, groups.length - GROUPS_KEPT);
  const isCut = groups.length > GROUPS_KEPT;
  const named = tags.slice(0, TAGS_KEPT);
  const nameOf = (row: number) =>
    named
      .flatMap(column => column[row] ?? [])
      .join(',')
      .slice(0, MAX_NAME);
  const metadata = {
    groups: JSON.stringify(
      (isCut ? extremes : groups).map(({ row, value }) => ({ name: nameOf(row), value })),
    ),
    ...(isCut && { groups_truncated: 'true' }),
  };
  return { result, value: listOf(result), series: result.map(value => [value]), isJoined: true, metadata };
}

export const datadog: Provider<'datadog'> = {
  field: 'datadog',

  async measure(settings, context) {
    const fault = faultIn(settings);
    if (fault) throw new Error(fault);
    const { query, formula, aggregator = 'last' } = settings;
    const timeoutMs = durationIn('requestTimeout', settings.requestTimeout || '10s');
    const to = Math.floor(context.now / SECOND);
    const from = to - Math.floor(durationIn('interval', settings.interval || '5m') / SECOND);
    const { address, headers } = await accountOf(settings, context);

    if (settings.apiVersion !== 'v2') {
      const url = endpoint(address, '/api/v1/query', {
        from: String(from),
        to: String(to),
        query: query ?? '',
      });
      return lastPoints(await context.send({ url, headers, timeoutMs }));
    }
    const named = Object.entries(query ? { query } : (settings.queries ?? {}));
    const attributes = {
      from: from * SECOND,
      to: to * SECOND,
      queries: named.map(([name, query]) => ({ data_source: 'metrics', name, query, aggregator })),
      formulas: formula ? [{ formula }] : [],
    };
    const request = postJson({ data: { type: 'scalar_request', attributes } }, headers);
    return scalars(
      await context.send({ url: endpoint(address, '/api/v2/query/scalar'), ...request, timeoutMs }),
    );
  },
};
