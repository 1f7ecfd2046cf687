/** Inputs that can be made at any size. Each must be taken, or it would measure only a refusal. */
import { podHashes, podSpecDigest, stepHashes } from '../../src/api/hash/index.js';
import { parseQuantity } from '../../src/api/hash/quantity.js';
import { AnalysisRuns } from '../../src/api/kinds/analysis.js';
import { Experiments } from '../../src/api/kinds/experiment.js';
import { ReplicaSets } from '../../src/api/kinds/replica-set.js';
import { Rollouts } from '../../src/api/kinds/rollout.js';
import { parseDuration } from '../../src/api/time.js';
import { parseManifests } from '../../src/cli/manifests/parse.js';
import { evaluateExpression } from '../../src/expression/expr/index.js';
import { findJsonPath } from '../../src/expression/jsonpath/index.js';
import { renderTemplate } from '../../src/expression/template/index.js';
import { under } from '../../src/integrations/notifiers/notifier.js';
import { parseSelector } from '../../src/api/selector.js';
import { problemsOf } from '../../src/reconcile/notify/subscriptions.js';
import { parseYaml } from '../../src/api/yaml/settings.js';
import { VirtualServices } from '../../src/routers/istio/kinds.js';
import { configOf } from '../unit/notify/fixtures.js';
import { measure } from './targets/replies.js';

const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, i) => make(i));
const lines = (count: number, make: (index: number) => string) => times(count, make).join('\n');
const rows = count => times(count, n => ({ n, s: `s${n}` }));
const table = count => Object.fromEntries(times(count, i => [`k${(i * 7919) % count}`, `v${i}`]));

function taken(outcome) {
  const refusal = outcome?.left ?? outcome?.right?.unreadableSpec ?? outcome?.faults?.[0]?.message;
  if (refusal || outcome?.phase === 'Error')
    throw new Error(`refused: ${JSON.stringify(refusal ?? outcome.message)}`);
}

/** A family of shapes that one function reads. A shape is a name, the usual size and the input for a size. */
const family = (prefix: string, read, shapes: [string, number, (size: number) => unknown][]) =>
  shapes.map(([name, usual, make]) => {
    const prepare = (size: number) => {
      const input = make(size);
      return async () => taken(await read(input));
    };
    return [`${prefix}: ${name}`, usual, prepare] as const;
  });

const metadata = { name: 'web', uid: 'u', resourceVersion: '1' };
const podSpec = (container: object) => ({ containers: [{ name: 'app', image: 'web:1', ...container }] });
const variables = count => ({ env: times(count, i => ({ name: `V${i}`, value: 'x' })) });
const steps = count => times(count, i => (i % 2 ? { pause: { duration: '1m' } } : { setWeight: 5 }));
const HEAD = 'apiVersion: v1\nkind: ConfigMap\n';

const YAML: Parameters<typeof family>[2] = [
  ['many keys', 300, n => lines(n, i => `k${i}: v`)],
  ['a flow list', 500, n => `a: [${'b, '.repeat(n)}]`],
  ['a block of text', 2000, n => `a: |\n${'  text\n'.repeat(n)}`],
  ['many aliases', 100, n => lines(n, i => `a${i}: &a${i} {x: 1}\nb${i}: {<<: *a${i}}`)],
];

export const SHAPES = [
  ...family('expression', ([source, x]) => evaluateExpression(source, { x }), [
    ['a long list', 300, n => [`[${'1, '.repeat(n)}]`]],
    ['a long sum', 9, n => [`1${' + 1'.repeat(n)}`]],
    ['comments', 150, n => [`${'/* */ '.repeat(n)}1`]],
    ['filter, map and sum', 1000, n => ['sum(map(filter(x, .n >= 0), .n * 2))', rows(n)]],
    ['sort', 1000, n => ['sort(x)', times(n, i => (i * 7919) % n)]],
    ['uniq', 1000, n => ['uniq(x)', times(n, i => i)]],
    ['toJSON', 500, n => ['toJSON(x)', table(n)]],
    ['matches', 2000, n => ['x matches "^(a+)+$"', `${'a'.repeat(n)}!`]],
  ]),
  ...family('JSONPath', ([source, x]) => findJsonPath(source, { x }), [
    ['many paths', 100, n => ['{.x}'.repeat(n), 1]],
    ['a wide union', 400, n => [`{.x[${'0,'.repeat(n)}0]}`, [1]]],
    ['descent', 1000, n => ['{..n}', rows(n)]],
    ['a filter', 1000, n => ['{.x[?(@.n>1.0)]}', rows(n)]],
    ['every value', 1000, n => ['{.x.*}', table(n)]],
  ]),
  ...family('template', ([source, x]) => renderTemplate(source, { x }), [
    ['many actions', 500, n => ['{{.x | upper}} '.repeat(n), 'a']],
    ['white space', 4000, n => [`{{print${' '.repeat(n)}1}}${' '.repeat(n)}{{- 1}}`]],
    ['many variables', 300, n => [lines(n, i => `{{$v${i} := 1}}{{$v${i}}}`)]],
    ['many definitions', 200, n => [lines(n, i => `{{define "d${i}"}}x{{end}}`)]],
    ['range', 1000, n => ['{{range .x}}{{toJson .}}{{end}}', rows(n)]],
    ['uniq', 1000, n => ['{{uniq .x}}', times(n, i => `s${i}`)]],
    ['text functions', 2000, n => ['{{.x | title | replace "b" "c" | indent 2 | quote}}', 'ab\n'.repeat(n)]],
  ]),
  ...family('decoder', ([kind, body]) => kind.decode({ metadata, ...body }), [
    ["a Rollout's steps", 100, n => [Rollouts, { spec: { strategy: { canary: { steps: steps(n) } } } }]],
    ["a Rollout's annotations", 300, n => [Rollouts, { metadata: { ...metadata, annotations: table(n) } }]],
    [
      "a ReplicaSet's variables",
      100,
      n => [ReplicaSets, { spec: { replicas: 1, selector: {}, template: { spec: podSpec(variables(n)) } } }],
    ],
    [
      "an AnalysisRun's metrics",
      100,
      n => [AnalysisRuns, { spec: { metrics: times(n, i => ({ name: `m${i}`, provider: {} })) } }],
    ],
    [
      "an Experiment's templates",
      100,
      n => [
        Experiments,
        { spec: { templates: times(n, i => ({ name: `t${i}`, selector: {}, template: {} })) } },
      ],
    ],
    [
      "a VirtualService's routes",
      100,
      n => [VirtualServices, { spec: { http: times(n, () => ({ route: [{ weight: 1 }] })) } }],
    ],
  ]),
  ...family('pod hash', spec => (podSpecDigest(spec), podHashes({ spec }, undefined)), [
    ['variables', 100, n => podSpec(variables(n))],
    ['a map', 100, n => ({ ...podSpec({}), nodeSelector: table(n) })],
    ['a long image name', 2000, n => podSpec({ image: `${'a-'.repeat(n)}a:1` })],
    ['an image name with many parts', 2000, n => podSpec({ image: `${'a/'.repeat(n)}a:1` })],
  ]),
  ...family('step hash', stepHashes, [['steps', 100, steps]]),
  ...family('duration', parseDuration, [
    ['many units', 1000, n => '1s'.repeat(n)],
    ['many digits', 10_000, n => '1'.repeat(n)],
  ]),
  ...family('quantity', parseQuantity, [
    ['leading zeros', 10_000, n => `${'0'.repeat(n)}1`],
    ['zeros, and no quantity', 1000, n => `${'0'.repeat(n)}x`],
  ]),
  ...family('manifest', text => parseManifests(Buffer.from(HEAD + text), 'file'), [
    ...YAML,
    ['many documents', 100, n => `---\n${HEAD}`.repeat(n)],
  ]),
  ...family('notification YAML', parseYaml, YAML),
  ...family('notification settings', entries => problemsOf(configOf(entries)), [
    ['templates', 50, n => Object.fromEntries(times(n, i => [`template.t${i}`, 'message: "{{.a}}"']))],
    [
      'recipients times triggers',
      200,
      n => ({
        subscriptions: JSON.stringify([
          { recipients: times(n, i => `s:${i}`), triggers: times(n, i => `t${i}`) },
        ]),
      }),
    ],
  ]),
  ...family('notification selector', parseSelector, [['many terms', 2000, n => `${'a,'.repeat(n)}a`]]),
  ...family('notification address', base => under(base, 'api'), [
    ['slashes', 5000, n => `${'/'.repeat(n)}a`],
  ]),
  ...family('reply', ([name, body]) => measure(name, body), [
    [
      'a Prometheus matrix',
      1000,
      n => [
        'matrix',
        JSON.stringify({
          data: { resultType: 'matrix', result: [{ values: times(n, i => [i, `${i}.5`]) }] },
        }),
      ],
    ],
    ['a JSON document', 1000, n => ['web', JSON.stringify({ a: rows(n) })]],
    ['InfluxDB rows', 1000, n => ['influxdb', `#datatype,double\n,_value\n${',1.5\n'.repeat(n)}`]],
  ]),
];
