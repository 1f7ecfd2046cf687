/** Finds a gate among the usual metrics. */
import * as E from 'fp-ts/lib/Either.js';
import {
  ERROR_RATE,
  errorRateQuery,
  fewRequestsNotes,
  hasData,
  LATENCY,
  latencyQuery,
  naming,
  readingNote,
  requestsQuery,
  USUAL_SCRAPE_MS,
  windowFor,
  type Checked,
  type Gate,
  type GateKind,
} from '../../inspect/adopt/gates/gate.js';
import { grpcRoute, grpcService } from '../../inspect/adopt/gates/grpc.js';
import type { Selector } from '../../inspect/adopt/gates/promql.js';
import {
  hasHashInPodNames,
  LONGEST_NAME,
  losesHash,
  newRevision,
  REVISION_LABEL,
  servingNow,
} from '../../inspect/adopt/gates/revision.js';
import type { Placed, Revision } from '../../inspect/adopt/gates/revision.js';
import {
  ANY_PATH,
  anyStatus,
  badStatus,
  probedPaths,
  sourcesFor,
  withoutProbes,
} from '../../inspect/adopt/gates/sources.js';
import type { Source } from '../../inspect/adopt/gates/sources.js';
import { FIRST_WEIGHT } from '../../inspect/adopt/rollout.js';
import { titleOf } from '../../routers/common/authored.js';
import type { Miss, Prometheus } from './gates-prometheus.js';

export interface Search {
  readonly prometheus: Prometheus;
  readonly subject: Placed;
  readonly kind: GateKind;
  readonly limit: number;
}

const metricIn = (source: Source, kind: GateKind) => (kind === LATENCY ? source.durations : source.requests);

/** A percentile never reads more than the histogram's highest bound, so a limit at or above that passes anything. */
export async function refuseBlindLimit({ prometheus, limit }: Search, buckets: Selector, unitsPerSecond = 1) {
  const bounds = (await prometheus.valuesOf('le', buckets, 1000)).map(Number).filter(Number.isFinite);
  const highest = Math.max(0, ...bounds) / unitsPerSecond;
  if (limit >= highest)
    throw new Error(
      `the buckets of ${buckets.metric} end at ${LATENCY.show(highest)}, so a limit of ${LATENCY.show(limit)} ` +
        'could never fail. Give a lower --max-latency, or a --latency-query of another metric',
    );
}

/** What a source's count of errors gets wrong for this app. */
function blindSpots(source: Source, subject: Placed, hasPath: boolean): string[] {
  const grpc = source.seesGrpc ? undefined : grpcService(subject);
  return [
    source.isOfApp &&
      hasPath &&
      probedPaths(subject).includes('/') &&
      `A probe asks for /, so ${source.requests} counts it as a request, and a release that no user reaches can pass. Give the probe a path of its own.`,
    grpc &&
      `${titleOf(grpc)} has a port for gRPC, and the error-rate gate does not see failed calls. To count them, give --error-rate-query.`,
  ].filter(note => typeof note === 'string');
}

async function gateFrom(
  search: Search,
  source: Source,
): Promise<E.Either<Miss, Checked & { isIdle: boolean }>> {
  const { prometheus, subject, kind, limit } = search;
  const metric = metricIn(source, kind);
  const now = servingNow(subject);
  const choices = [...source.select(now, subject), ...(kind === LATENCY ? [] : [anyStatus(source)])];
  const chosen = await prometheus.narrow({ metric, matchers: [] }, choices);
  if (E.isLeft(chosen)) return chosen;

  const found = { metric, matchers: chosen.right };
  if (kind === LATENCY) await refuseBlindLimit(search, found, source.unitsPerSecond);
  const path = source.isOfApp ? await prometheus.firstOf(found, ANY_PATH) : undefined;
  const windowMs = windowFor((await prometheus.scrapeMs(found)) ?? USUAL_SCRAPE_MS);
  const labels = chosen.right.map(({ label }) => label);
  const selectorOf = (revision: Revision): Selector => {
    const own = source
      .select(revision, subject)
      .flatMap(choice => choice.filter(each => labels.includes(each.label)));
    return { metric, matchers: [...own, ...(path ? [withoutProbes(path.label, subject)] : [])] };
  };
  const gateOf = (revision: Revision): Gate => {
    const selector = selectorOf(revision);
    const text =
      kind === LATENCY
        ? latencyQuery(selector, source.unitsPerSecond, windowMs)
        : errorRateQuery(selector, badStatus(labels.at(-1) ?? ''), windowMs);
    const query = source.routers ? naming(revision.service, text) : text;
    return { kind, limit, query, windowMs, delayMs: windowMs, result: 'result[0]' };
  };

  const reading = await prometheus.read(gateOf(now));
  if (E.isLeft(reading)) throw new Error(`the query of ${metric} failed: ${reading.left}`);
  const gate = gateOf(newRevision(subject));
  const notes = [readingNote(gate, `${metric} of ${source.name}`, reading.right)];
  if (source.isOfApp && !path)
    notes.push(`${metric} has no label for the path, so probes that the app counts there can pass its gate.`);
  if (kind === ERROR_RATE) {
    const requests = await prometheus.numberOf(requestsQuery(selectorOf(now), windowMs));
    const share = subject.firstShare ?? (subject.strategy === 'canary' ? FIRST_WEIGHT / 100 : 1);
    notes.push(
      ...blindSpots(source, subject, path !== undefined),
      ...fewRequestsNotes(gate, requests * share),
    );
  }
  return E.right({ gate, notes, isIdle: !hasData(reading.right) });
}

/** The first source with requests, or else the first with series. On the left is what was tried. */
export async function usualGate(search: Search): Promise<E.Either<string, Checked>> {
  const { subject, kind } = search;
  const absent = new Set<string>();
  const lines: string[] = [];
  let idle: Checked | undefined;
  const grpc = kind === ERROR_RATE ? grpcRoute(subject) : undefined;
  if (grpc)
    lines.push(`${titleOf(grpc)} carries gRPC, and only Linkerd's metrics are read for failed calls.`);
  for (const source of sourcesFor(subject).filter(({ seesGrpc }) => !grpc || seesGrpc)) {
    const found = await gateFrom(search, source);
    if (E.isRight(found)) {
      if (!found.right.isIdle) return found;
      idle ??= found.right;
    } else if (found.left.lacks !== 'metric') lines.push(`For ${source.name}, ${found.left.why}.`);
    else absent.add(metricIn(source, kind));
  }
  if (idle) return E.right(idle);
  if (absent.size > 0) lines.push(`Prometheus has no ${[...absent].join(', ')}.`);
  if (!hasHashInPodNames(subject))
    lines.push(
      `The series of a StatefulSet's pods need the label ${REVISION_LABEL}. In a PodMonitor or ServiceMonitor, add controller-revision-hash to podTargetLabels.`,
    );
  if (losesHash(subject))
    lines.push(
      `Metrics by pod were not tried: a name of over ${LONGEST_NAME} characters cuts the hash off its pods' names.`,
    );
  return E.left(
    [
      `No usual metric gives the ${kind.name} of the pods that serve now.`,
      ...lines.map(line => `- ${line}`),
      `Give a query of your own with --${kind.name}-query.`,
    ].join('\n'),
  );
}
