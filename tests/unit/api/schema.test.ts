import { left, right } from 'fp-ts/lib/Either.js';
import { decode } from '../../../src/api/decode.js';
import { withoutNulls } from '../../../src/api/nulls.js';
import { AnalysisTemplate } from '../../../src/api/schema/analysis.js';
import { RolloutManifest } from '../../../src/api/schema/rollout.js';
import { timestamp } from '../../../src/api/time.js';
import { VirtualServices } from '../../../src/routers/istio/kinds.js';

const withSteps = (...steps) => ({ spec: { strategy: { canary: { steps } } } });

test('decoding gives back the very same value, with the fields that it does not know', () => {
  const raw = {
    spec: {
      template: { metadata: { labels: { app: 'shop' } }, spec: { containers: [{ name: 'web' }] } },
      strategy: { canary: { steps: [{ setWeight: 20 }, { pause: {} }, { fromANewerCrd: true }] } },
    },
  };
  const before = structuredClone(raw);
  expect(decode(RolloutManifest, raw).right).toBe(raw);
  expect(raw).toEqual(before);
});

test('the nulls that Go clients write are accepted', () => {
  const raw = {
    spec: { selector: null, template: { metadata: { creationTimestamp: null }, spec: { containers: null } } },
    status: { pauseConditions: [{ reason: 'CanaryPauseStep', startTime: null }] },
  };
  expect(decode(RolloutManifest, raw)).toEqual(right(raw));
});

test.each(['3', 3])('observedGeneration may be %j', observedGeneration => {
  expect(RolloutManifest.is({ spec: {}, status: { observedGeneration } })).toBe(true);
});

test.each([
  [{}, 'spec: expected an object, got nothing'],
  [{ spec: { replicas: 1.5 } }, 'spec.replicas: expected an integer, got 1.5'],
  [{ spec: { replicas: 1e308 } }, 'spec.replicas: expected an integer, got 1e+308'],
  [{ spec: { strategy: [] } }, 'spec.strategy: expected an object, got []'],
  [
    { spec: { strategy: { blueGreen: {} } } },
    'spec.strategy.blueGreen.activeService: expected a string, got nothing',
  ],
  [
    { spec: { selector: { matchLabels: { app: 1 } } } },
    'spec.selector.matchLabels.app: expected a string, got 1',
  ],
  [
    withSteps({ pause: {} }, { setWeight: '20' }),
    'spec.strategy.canary.steps[1].setWeight: expected an integer, got "20"',
  ],
  [
    withSteps({ pause: { duration: true } }),
    'spec.strategy.canary.steps[0].pause.duration: expected an integer or a string, got true',
  ],
])('%j is refused by field', (raw, message) => {
  expect(decode(RolloutManifest, raw)).toEqual(left(message));
});

test('a value outside an enumeration is refused with the choices', () => {
  const raw = { spec: { metrics: [{ name: 'errors', provider: { datadog: { apiVersion: 'v3' } } }] } };
  expect(decode(AnalysisTemplate, raw)).toEqual(
    left('spec.metrics[0].provider.datadog.apiVersion: expected one of v1, v2, got "v3"'),
  );
});

test('withoutNulls drops null members at any depth, and keeps empty values', () => {
  const spec = {
    affinity: null,
    containers: [{ args: [''], tty: false, resources: { limits: { cpu: null } } }],
  };
  expect(withoutNulls(spec)).toStrictEqual({
    containers: [{ args: [''], tty: false, resources: { limits: {} } }],
  });
});

test('an open object may nest 100 levels, and no more', () => {
  const nested = levels => JSON.parse(`${'{"a":'.repeat(levels)}1${'}'.repeat(levels)}`);
  const decoded = levels => decode(RolloutManifest, { spec: { template: { spec: nested(levels) } } });
  expect(decoded(100)._tag).toBe('Right');
  for (const levels of [101, 9000])
    expect(decoded(levels)).toEqual(left('spec.template.spec: is nested more than 100 levels deep'));
});

test('a field that no codec names, or the spec of a route, is refused if it nests too deep', () => {
  const deep = JSON.parse('['.repeat(9000) + ']'.repeat(9000));
  expect(decode(RolloutManifest, withSteps({ newer: deep }))).toEqual(
    left('spec.strategy.canary.steps[0].newer: is nested more than 100 levels deep'),
  );
  const metadata = { name: 'web', uid: 'u', resourceVersion: '1' };
  expect(VirtualServices.decode({ metadata, spec: { deep } })).toEqual(
    left({ field: 'spec', message: 'is nested more than 100 levels deep' }),
  );
});

test.each([2 ** 53 * 1000, Infinity])('a delay of %d ms ends with the calendar', delay => {
  expect([timestamp(delay), timestamp(-delay)]).toEqual(['9999-12-31T23:59:59Z', '0000-01-01T00:00:00Z']);
});
