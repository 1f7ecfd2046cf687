import { substitute } from '../../../src/reconcile/analysis/arguments.js';

const ODD = 'a+b&c#d"e';
const fill = (metric, value) => substitute(metric, new Map([['v', value]]));

/** The text of one field of a provider, with `@@` standing for an argument that has this value. */
function filled(path: string, text: string, value: string, others = {}) {
  const [provider, field] = path.split('.');
  const settings = { ...others, [field]: text.replaceAll('@@', '{{ args.v }}') };
  return fill({ provider: { [provider]: settings } }, value).right.provider[provider][field];
}

test.each([ODD, '100%', 'a b;c=d', 'a%26b&c', 'é?/\\', "it's"])(
  '%j stays one value wherever it goes',
  value => {
    for (const path of ['web.url', 'prometheus.address', 'kayenta.address']) {
      const url = new URL(filled(path, 'http://h/?v=@@&w=1', value));
      expect(Object.fromEntries(url.searchParams)).toEqual({ v: value, w: '1' });
    }
    const { pathname, search } = new URL(filled('web.url', 'http://h/v/@@/x?w=1', value));
    expect([decodeURIComponent(pathname), search]).toEqual([`/v/${value}/x`, '?w=1']);
    const { password, host } = new URL(filled('web.url', 'http://me:@@@h/', value));
    expect([decodeURIComponent(password), host]).toEqual([value, 'h']);
    expect(JSON.parse(filled('web.body', '{"v":"<@@>","w":1}', value))).toEqual({ v: `<${value}>`, w: 1 });
    const headers = [{ key: 'Content-Type', value: 'application/x-www-form-urlencoded' }];
    const form = new URLSearchParams(filled('web.body', 'v=@@&w=1', value, { headers }));
    expect(Object.fromEntries(form)).toEqual({ v: value, w: '1' });
    const target = new URLSearchParams(filled('graphite.query', 'target=a.@@.b&from=1', value));
    expect(Object.fromEntries(target)).toEqual({ target: `a.${value}.b`, from: '1' });
  },
);

test.each([
  ['web.url', 'http://h/v/@@', 'a?b#c', 'http://h/v/a%3Fb%23c'],
  ['web.url', 'http://h/v/@@/x', '../admin', 'http://h/v/..%2Fadmin/x'],
  ['web.url', 'http://h/?@@=1', 'a&b', 'http://h/?a%26b=1'],
  ['web.url', '@@&w=@@', 'http://h/?a=1&b=2', 'http://h/?a=1&b=2&w=http://h/?a=1%26b=2'],
  ['web.url', 'http://h/?v=@@', 'token\n', 'http://h/?v=token'],
  ['web.body', '{"v":"@@"}', 'a\nb', '{"v":"a\\nb"}'],
  ['web.jsonPath', '{.a[?(@.v == "@@")]}', 'a"b', '{.a[?(@.v == "a\\"b")]}'],
  ['prometheus.query', 'up{v="@@"}', 'a", b="c', 'up{v="a\\", b=\\"c"}'],
  ['prometheus.query', "up{v='@@'}", `'"`, `up{v='\\'"'}`],
  ['prometheus.query', 'up{v=~"@@"}', 'a\\.b', 'up{v=~"a\\\\.b"}'],
  ['prometheus.query', 'up{v="@@"}', 'a\\', 'up{v="a\\\\"}'],
  ['prometheus.query', `# it's\nup{w="\\"#", v="@@"}`, '"', `# it's\nup{w="\\"#", v="\\""}`],
  ['newRelic.query', "WHERE v = '@@'", "' OR '", "WHERE v = '\\' OR \\''"],
  ['influxdb.query', 'r.w =~ /"/ and r.v == "@@"', '"${x}', 'r.w =~ /"/ and r.v == "\\"\\${x}"'],
  ['skywalking.query', '{ a(v: "@@") }', ODD, '{ a(v: "a+b&c#d\\"e") }'],
  ['wavefront.query', 'ts(x, v="@@")', ODD, 'ts(x, v="a+b&c#d\\"e")'],
  ['graphite.query', 'target=f("v=@@")', ODD, 'target=f("v=a%2Bb%26c%23d\\"e")'],
])('%s %j escapes %j', (path, text, value, expected) => {
  expect(filled(path, text, value)).toBe(expected);
});

test.each([
  ['web.url', '@@', 'https://me:pw@h/a?b=c+d&e=f'],
  ['web.url', 'http://@@/x', 'h:8080'],
  ['web.url', 'http://h@@', '/a/b?c=d&e=f'],
  ['web.url', 'http://h/@@', 'health?verbose'],
  ['web.url', 'http://h/api/@@', 'a/b?c=d&e=f'],
  ['web.url', 'http://h/repos/@@/tags', 'team/app'],
  ['web.url', 'http://h/v/@@/x', 'a%2Fb'],
  ['web.url', 'http://h/?@@', 'a=1&b=2'],
  ['web.url', 'http://h/?a=1&@@', 'b=2&c=3'],
  ['web.url', 'http://h/?v=@@', 'a%26b+c'],
  ['web.url', 'http://h/?v=@@', 'shop/app:1.2,3'],
  ['web.body', '@@', '{"a":"b"}'],
  ['web.body', '{"a":@@}', '["b"]'],
  ['web.body', '{"a":"@@"}', 'b\\"c\\n'],
  ['web.body', 'say "@@"', ODD],
  ['prometheus.query', '@@', 'up{a="b"}'],
  ['prometheus.query', 'up{@@}', 'a="b", c="d"'],
  ['prometheus.query', 'up{a=~"@@"}', '(b|c)+\\\\.d.*'],
  ['prometheus.query', 'up{a=~`@@`}', 'b\\."'],
  ['newRelic.query', "WHERE a RLIKE r'@@'", 'b\\.c'],
  ['datadog.query', 'sum:x{@@}', 'a:b,c:d'],
  ['graphite.query', '@@', 'target=f(a,"b")&from=-5min'],
  ['graphite.query', 'target=@@', 'f(a.{b,c}.*,"d")'],
  ['graphite.query', 'target=a.@@', 'b%2Bc'],
  ['job.spec', 'curl "http://h/?v=@@"', ODD],
])('%s %j takes %j as it is', (path, text, value) => {
  expect(filled(path, text, value)).toBe(text.replace('@@', () => value));
});

test('an argument stays one string in a condition and in a CloudWatch search', () => {
  const metricWith = text => ({
    successCondition: `result == "${text}"`,
    provider: { cloudWatch: { metricDataQueries: [{ expression: `SEARCH("${text}")` }] } },
  });
  expect(fill(metricWith('{{args.v}}'), '" || "').right).toEqual(metricWith('\\" || \\"'));
});

test('a backtick cannot end a raw string', () => {
  expect(fill({ provider: { prometheus: { query: 'up{a=`{{args.v}}`}' } } }, '`').left).toContain('backtick');
});

test.each([
  '{{ with secret "db" }}{{ .Data.v }}{{ end }}',
  '{{- range $k, $v := .Args }}',
  '{{ inventory_hostname }}',
])('another tool’s %s is left alone', text => {
  expect(filled('job.spec', text, 'x')).toBe(text);
});

test('an argument inside another tool’s tag is filled in', () => {
  expect(filled('job.spec', '{{ with secret "db/@@" }}', 'x')).toBe('{{ with secret "db/x" }}');
});

test.each([
  '{{args.w}}',
  '{{arg.w}}',
  '{{Args.v}}',
  '{{.args.v}}',
  '{{agrs.w}}',
  '{{args v}}',
  '{{args.v | quote}}',
  '{{v}}',
  '{{inputs.parameters.w}}',
])('%s is refused as a mistake', spec => {
  expect(fill({ provider: { job: { spec } } }, 'x').left).toBe(`failed to resolve ${spec}`);
});
