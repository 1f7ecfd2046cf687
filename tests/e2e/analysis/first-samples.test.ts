/** The queries of a comparison, as the example and the manual write them, in Prometheus' own engine. */
import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { parse } from 'yaml';
import { COMPARE } from '../../../src/api/comparison.js';
import { withFirstSamples } from '../../../src/integrations/providers/first-samples.js';
import { unless } from '../../support/did-not-run.js';
import { findPromtool, whyNo } from '../support/debian.js';
import { example } from '../traffic/examples.js';

const settingsOf = ({ metrics }) => metrics[0].provider.plugin[COMPARE];
const errors = settingsOf(example('comparison').AnalysisTemplate.spec);
const [, onPage] = /### Latency.*?```yaml\n(.*?)```/s.exec(readFileSync('docs/comparison.md', 'utf8'));
const slow = settingsOf(parse(onPage));

/** A sample each minute, from minute 0 to 30. The comparison counts from minute 20. */
const series = (name: string, hash: string, labels: string, values: string) => ({
  series: `${name}{rollouts_pod_template_hash="${hash}",${labels}}`,
  values,
});
const failed = (hash: string, values: string, pod = 0) =>
  series('http_requests_total', hash, `status="500",pod="${pod}"`, values);
const timed = (hash: string, le: string) =>
  [
    ['count', 'pod="0"', '_x25 10+10x5'],
    ['bucket', `pod="0",le="${le}"`, '_x25 7+10x5'],
    ['bucket', 'pod="0",le="100"', '_x25 10+10x5'],
  ].map(([part, labels, values]) => series(`http_request_duration_seconds_${part}`, hash, labels, values));

const input_series = [
  ...Array.from({ length: 12 }, (_, pod) => failed('sparse', '_x25 1+0x5', pod)),
  failed('old', '500+1x30'),
  failed('warming', '_x19 9+0x11'),
  failed('unscraped', '500+0x9 _x12 500+0x8'),
  failed('gone', '_x22 1 2 stale'),
  failed('reset', '_x22 0 5 5 0 4 4 4 4 4'),
  ...timed('whole', '1'),
  ...timed('decimal', '1.0'),
];

const gives = (query: string, hash: string, value: number) => ({
  expr: `round(${query.replaceAll('$hash', hash).replaceAll('$elapsed', '600s')})`,
  eval_time: '30m',
  exp_samples: [{ labels: '{}', value }],
});

unless(whyNo('promtool'), test)(
  "a comparison counts a new counter's first errors and slow requests, and none from before its window",
  async () => {
    const promql_expr_test = [
      gives(errors.bad, 'sparse', 0),
      ...Object.entries({ sparse: 12, old: 10, warming: 0, unscraped: 0, gone: 2, reset: 9 }).map(
        ([hash, count]) => gives(withFirstSamples(errors.bad), hash, count),
      ),
      gives(withFirstSamples(slow.bad), 'whole', 3),
      gives(withFirstSamples(slow.bad), 'decimal', 3),
      gives(withFirstSamples(slow.total), 'whole', 60),
    ];
    const folder = mkdtempSync(join(tmpdir(), 'glidepath-promtool-'));
    try {
      const file = join(folder, 'input.yaml');
      writeFileSync(file, JSON.stringify({ tests: [{ interval: '1m', input_series, promql_expr_test }] }));
      const { stdout } = await promisify(execFile)(await findPromtool(), ['test', 'rules', file]);
      expect(stdout).toContain('SUCCESS');
    } finally {
      rmSync(folder, { recursive: true });
    }
  },
  300_000,
);
