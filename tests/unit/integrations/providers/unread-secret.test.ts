import * as E from 'fp-ts/lib/Either.js';
import { measure, P } from './measure.js';

const around = { readSecret: async () => E.left('etcd is slow') };
const args = [{ name: 'token', valueFrom: { secretKeyRef: { name: 'team', key: 'token' } } }];

test.each([
  ["an argument's", 'team', P.web, args],
  ["Datadog's", 'datadog', P.v1, []],
  ["New Relic's", 'newrelic', P.newRelic, []],
  ["InfluxDB's", 'influxdb', P.influxdb, []],
  ["Wavefront's", 'wavefront-api-tokens', P.wavefront, []],
])('a measurement stays open while %s Secret cannot be read', async (_, name, provider, args) => {
  const result = await measure(provider, [], { args, around });
  expect(result).toMatchObject({
    phase: 'Running',
    message: `cannot read Secret "${name}": etcd is slow`,
    requests: [],
  });
  expect(result.resumeAt).toBeGreaterThan(result.startedAt);
});

test('a Kayenta measurement that had to wait for a Secret starts its execution', async () => {
  const replies = [{ body: [{ id: 'c1', name: 'cfg' }] }, { body: { canaryExecutionId: 'e1' } }];
  expect(await measure(P.kayenta, replies, { resume: {} })).toMatchObject({
    phase: 'Running',
    metadata: { canaryExecutionId: 'e1' },
  });
});
