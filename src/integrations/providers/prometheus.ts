import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { SECOND } from '../../api/time.js';
import { evaluateTime } from '../../expression/expr/index.js';
import type { HttpRequest } from '../http/client.js';
import { FORM, headersFor } from './authentication.js';
import type { Context, Finding, Provider, Settings } from './provider.js';
import { durationIn, endpoint, floatIn, jsonOf, listOf, plainFloat, shaped } from './replies.js';

const Reply = t.partial({
  status: t.string,
  error: t.string,
  warnings: t.array(t.string),
  data: t.type({ resultType: t.string, result: t.unknown }),
});
const Sample = t.tuple([t.number, t.string]);
const Vector = t.array(t.type({ value: Sample }));
const Matrix = t.array(t.type({ values: t.array(Sample) }));

const floatOf = ([, text]: t.TypeOf<typeof Sample>) => floatIn(text);

function findingOf(type: string, data: unknown): Finding {
  if (type === 'scalar') {
    const result = floatOf(shaped(Sample, data));
    return { result, value: plainFloat(result) };
  }
  if (type !== 'vector' && type !== 'matrix')
    throw new Error(`Prometheus result type "${type}" is not supported`);
  // Some compatible servers write no series as null.
  const samples =
    type === 'vector'
      ? shaped(Vector, data ?? []).map(({ value }) => value)
      : shaped(Matrix, data ?? []).flatMap(({ values }) => values);
  const result = samples.map(floatOf);
  return { result, value: listOf(result) };
}

function parametersOf(
  { query = '', rangeQuery }: Settings<'prometheus'>,
  now: number,
): Record<string, string> {
  if (!rangeQuery) return { query, time: String(now / SECOND) };
  const timeIn = (field: 'start' | 'end') => {
    const time = evaluateTime(rangeQuery[field] ?? '', { now });
    if (E.isLeft(time)) throw new Error(`failed to parse rangeQuery.${field} as time: ${time.left}`);
    return String(time.right / SECOND);
  };
  const step = String(durationIn('rangeQuery.step', rangeQuery.step) / SECOND);
  return { query, start: timeIn('start'), end: timeIn('end'), step };
}

/** Amazon Managed Service for Prometheus, directly or through a VPC endpoint. Captures the region. */
const AMAZON =
  /^https:\/\/(?:vpce-[a-z\d-]+\.)?aps-workspaces(?:-fips)?\.([a-z]{2}(?:-[a-z]+)+-\d)\.(?:(?:vpce\.)?amazonaws\.com(?:\.cn)?|api\.aws)$/;

/** The controller's AWS identity goes only to Amazon, or to the address that the controller itself was given. */
function signerFor({ authentication, insecure }: Settings<'prometheus'>, origin: string, context: Context) {
  const { region: given, profile, roleArn } = authentication?.sigv4 ?? {};
  if (!given && !profile && !roleArn) return undefined;
  const { ARGO_ROLLOUTS_PROMETHEUS_ADDRESS: own = '', AWS_REGION, AWS_DEFAULT_REGION } = context.env;
  const [, hostRegion] = AMAZON.exec(origin) ?? [];
  if (!hostRegion && !(URL.canParse(own) && new URL(own).origin === origin)) return 'withheld';
  if (insecure) throw new Error('sigv4 cannot be used with insecure');
  const region = given || hostRegion || AWS_REGION || AWS_DEFAULT_REGION || '';
  if (!/^[a-z\d-]+$/.test(region)) throw new Error(`sigv4.region: "${region}" is not an AWS region`);
  return async (request: HttpRequest) =>
    (await import('./aws.js')).signed(request, 'aps', { region, profile, roleArn }, context);
}

export const prometheus: Provider<'prometheus'> = {
  field: 'prometheus',
  describe: ({ query = '' }) => ({ ResolvedPrometheusQuery: query }),

  async measure(settings, context) {
    const { insecure, timeout = 0 } = settings;
    if (timeout < 0) throw new Error('prometheus timeout should not be negative');
    const timeoutMs = (timeout || 30) * SECOND;
    const address = settings.address || context.env.ARGO_ROLLOUTS_PROMETHEUS_ADDRESS;
    const path = settings.rangeQuery ? '/api/v1/query_range' : '/api/v1/query';
    const url = endpoint(address, path);
    const parameters = parametersOf(settings, context.now);
    const headers = await headersFor(settings, timeoutMs, context);
    const sign = signerFor(settings, new URL(url).origin, context);
    const send = async (request: HttpRequest) =>
      context.send(typeof sign === 'function' ? await sign(request) : request);

    const body = new URLSearchParams(parameters).toString();
    let reply = await send({
      url,
      method: 'POST',
      headers: { ...headers, ...FORM },
      body,
      timeoutMs,
      insecure,
    });
    // A proxy in front of the server may pass only GET.
    if ([403, 405, 501].includes(reply.status))
      reply = await send({ url: endpoint(address, path, parameters), headers, timeoutMs, insecure });

    const { status, error, warnings = [], data } = jsonOf(Reply, reply);
    if (status === 'error' || !data) throw new Error(`the query failed: ${error ?? 'the reply has no data'}`);
    const metadata = {
      ...(warnings.length > 0 && { warnings: warnings.map(warning => `"${warning}"`).join(', ') }),
      ...(sign === 'withheld' && { sigv4: "not signed: the address is not Amazon's" }),
    };
    return { ...findingOf(data.resultType, data.result), metadata };
  },
};
