import { Command } from 'commander';
import { withGateFlags } from '../../../../src/cli/adopt/gates-flags.js';
import { gatesFor } from '../../../../src/cli/adopt/gates.js';
import { addressOf } from '../../../../src/inspect/adopt/gates/address.js';
import { scrapeMsOf, windowFor } from '../../../../src/inspect/adopt/gates/gate.js';
import { needsZero, ownQuery } from '../../../../src/inspect/adopt/gates/own-query.js';
import { longestRange } from '../../../../src/inspect/adopt/gates/promql.js';
import { newRevision, servingNow } from '../../../../src/inspect/adopt/gates/revision.js';
import { SOURCES, sourcesFor, withoutProbes } from '../../../../src/inspect/adopt/gates/sources.js';
import { ROUTERS } from '../../../../src/routers/index.js';
import { subjectOf } from '../../../support/gate-subject.js';

const flagsOf = (...words: string[]) =>
  withGateFlags(new Command().exitOverride().configureOutput({ writeErr: () => undefined }))
    .parse(words, { from: 'user' })
    .opts();

describe('the flags of the gates', () => {
  test.each([
    ['1%', 0.01],
    ['0.01', 0.01],
    ['0.7%', 0.007],
    ['0', 0],
  ])('--max-error-rate %s is %d', (text, maxErrorRate) => {
    expect(flagsOf('--max-error-rate', text)).toEqual({ maxErrorRate });
  });

  test.each(['1', '5', '100%', '-1%', '', 'NaN'])('--max-error-rate "%s" is refused', text => {
    expect(() => flagsOf(`--max-error-rate=${text}`)).toThrow('such as 1%');
  });

  test('--max-latency needs a unit, and is kept in seconds', () => {
    expect(flagsOf('--max-latency', '250ms')).toEqual({ maxLatency: 0.25 });
    for (const text of ['500', '0s']) expect(() => flagsOf('--max-latency', text)).toThrow('with its unit');
  });

  test('without --prometheus there are no gates, and their other flags are refused', async () => {
    expect(await gatesFor(subjectOf('shop'), {})).toBeUndefined();
    await expect(gatesFor(subjectOf('shop'), { maxErrorRate: 0 })).rejects.toThrow(
      '--max-error-rate needs --prometheus',
    );
  });

  test.each([
    [undefined, 'give it with -n'],
    ['shop|.*', 'is not valid in a Kubernetes name'],
  ])('the namespace %s is refused before Prometheus is asked', (namespace, cause) =>
    expect(gatesFor(subjectOf(namespace), { prometheus: 'http://127.0.0.1:1' })).rejects.toThrow(cause),
  );
});

describe('the address of Prometheus', () => {
  test.each([
    ['http://prom:9090/', 'http://prom:9090'],
    ['https://me:word@mimir/prometheus/api/v1/query#x', 'https://mimir/prometheus'],
    ['http://thanos?partial_response=true', 'http://thanos?partial_response=true'],
  ])('%s is written as %s', (given, written) => {
    expect(addressOf('web', given).right.settings.address).toBe(written);
  });

  test.each(['me:hunter2@prom:9090', 'ftp://me:hunter2@prom', 'http://prom?token=hunter2'])(
    '%s is refused, and not repeated',
    given => {
      expect(addressOf('web', given).left).toMatch(/^--prometheus (?!.*hunter2)/);
    },
  );

  test('loopback is warned of only if the controller is to call it', () => {
    expect(addressOf('web', 'http://localhost:9090').right.notes[0]).toMatch(
      /--denied-addresses.*--prometheus-via/,
    );
    expect(addressOf('web', 'http://prom', 'http://localhost:9090').right.notes).toEqual([]);
  });
});

describe('the usual metrics', () => {
  const tried = (router?: string, more = {}) =>
    sourcesFor(subjectOf('shop', router, more)).map(({ name }) => name);

  test('name only routers that adopt knows', () => {
    const known = ROUTERS.map(({ adoption }) => adoption?.name);
    expect(known).toEqual(expect.arrayContaining(SOURCES.flatMap(({ routers = [] }) => routers)));
  });

  test("are tried from the router's to the pods', and blue-green has only the pods'", () => {
    expect(tried('gateway-api')).toEqual(['Traefik', 'Istio', ...tried()]);
    expect(tried('gateway-api', { strategy: 'blue-green' })).toEqual(tried());
  });

  test("are not tried by pod if the pods' names would lose their hash", () => {
    expect(tried('nginx', { name: 'a'.repeat(47) })).toEqual(['ingress-nginx']);
  });

  test("take a dot in a name and a probe's path as text", () => {
    const subject = subjectOf('shop', undefined, { name: 'web.v2' });
    expect([newRevision(subject).pods, servingNow(subject).pods]).toEqual([
      'web\\.v2-{{args.pod-hash}}-[^-]+',
      'web\\.v2-[4-9bcdf]{6,10}-[^-]+',
    ]);
    subject.workload.spec.template.spec.containers[0].readinessProbe.httpGet.path = 'a"b|{{c}}';
    expect(withoutProbes('path', subject).quoted).toBe(
      String.raw`"/metrics|/actuator.*|/a\"b\\|\\{\\{c\\}\\}"`,
    );
  });
});

test.each([
  [1, 5],
  [15, 60],
  [30, 90],
  [60, 180],
])('a scrape every %d s gives a window of %d s, even if one was missed', (scrape, window) => {
  expect(windowFor(scrapeMsOf([0, 1, 3, 4].map(count => count * scrape + count / 100)))).toBe(window * 1000);
});

describe("a user's query", () => {
  const HASH = 'pod=~"web-{{args.pod-hash}}-.+"';

  test.each(
    [
      ['sum(rate(errors{app="web"}[1m]))', 'would measure the stable pods too'],
      ['sum(rate(errors{namespace="{{args.namespace}}"}[1m]))', 'would measure the stable pods too'],
      [`sum(rate(errors[1m])) # errors{${HASH}}`, 'would measure the stable pods too'],
      ['sum(rate(errors{hash!="{{args.pod-hash}}"}[1m]))', 'would measure the stable pods too'],
      [`sum(rate(errors{${HASH}}[1m])) / sum(rate(requests[1m]))`, 'too, in requests.'],
      [`sum(rate(errors{${HASH}}[1m])) / sum(rate(requests{a="}"} [1m]))`, 'too, in requests{a="}"}.'],
      ['errors{hash="{{args.hash}}"}', 'is not known. It may use {{args.pod-hash}}, {{args.namespace}}'],
      ['errors{service="{{args.service}}"}', 'needs a canary behind a router'],
      ['x'.repeat(10_001), 'is longer than 10000 characters'],
    ].map(([query, cause]) => [query.slice(0, 99), query, cause]),
  )('%s is refused', (_, query, cause) => {
    expect(ownQuery(query, subjectOf('shop')).left).toContain(cause);
  });

  test.each([
    ['up{service="{{args.service}}", ns="{{args.namespace}}"}', 'up{service="web", ns="shop"}'],
    [`up{rs='web.v2-{{args.pod-hash}}'}`, String.raw`up{rs=~"web\\.v2-[4-9bcdf]{6,10}"}`],
    [
      'rate(errors[1m]) * on (pod) labels{label_rollouts_pod_template_hash="{{args.pod-hash}}"}',
      'rate(errors[1m]) * on (pod) labels{label_pod_template_hash=~"[4-9bcdf]{6,10}", label_app="web"}',
    ],
  ])('%s is checked as %s', (query, now) => {
    expect(ownQuery(query, subjectOf('shop', 'istio')).right.now).toBe(now);
  });

  test('needs a fallback only if it picks out errors and has none', () => {
    const queries = [
      'a{code=~"5.."} / a',
      'a{status!~"2.."} / a',
      '1 - a{code!~"5.."} / a',
      '(a{code="500"} or vector(0)) / a',
    ];
    expect(queries.map(needsZero)).toEqual([true, true, false, false]);
  });

  test('has a longest range, which no pattern in a string adds to', () => {
    expect(longestRange('rate(a{b=~"[9h]"}[90s]) + max_over_time(c[1d2h:1m])')).toBe(26 * 3_600_000);
  });

  test('has the range that the name of a recording rule tells', () => {
    expect(longestRange('service:errors:ratio_rate5m{a="b:9h"} + load15m + rate(c[1m:10s])')).toBe(300_000);
  });
});
