import { alb } from '../../../src/routers/alb/index.js';
import { bench, object, patched } from './router-bench.js';

const to = (name: string, path: string, pathType: string) => ({
  path,
  pathType,
  backend: { service: { name, port: { name: 'use-annotation' } } },
});
const balancer = (rule: object, steps: object[] = [], settings = {}) =>
  bench(
    alb,
    { alb: { ingress: 'front', servicePort: 80, ...settings } },
    [object('networking.k8s.io/v1', 'Ingress', 'front', { rules: [rule] })],
    { steps },
  );
const ruleOf = (...paths: object[]) => ({ http: { paths } });
const ROOT = ruleOf(to('stable', '/', 'Prefix'));

const tests = (count: number, headerName = 'X-User', exact = 'qa') =>
  Array(count).fill({ headerName, headerValue: { exact } });
const headerStep = (match = tests(1), name = 'qa') => ({ setHeaderRoute: { name, match } });
const experiment = (count: number) => ({ experiment: { templates: Array(count).fill({ weight: 1 }) } });

test('a header route has a copy of each path to the root Service, just ahead of that path', () => {
  const paths = [
    to('docs', '/docs', 'Prefix'),
    to('stable', '/', 'Prefix'),
    to('stable', '/login', 'Exact'),
    to('stable', '/*.png', 'ImplementationSpecific'),
  ];
  const withHeader = { managedRoutes: [{ name: 'qa', header: headerStep().setHeaderRoute }] };
  const [rule] = patched(balancer(ruleOf(...paths)).write(0, withHeader)[0], '/spec/rules');
  expect(rule).toEqual(
    ruleOf(
      paths[0],
      to('qa', '/', 'Prefix'),
      paths[1],
      to('qa', '/login', 'Exact'),
      paths[2],
      to('qa', '/*.png', 'ImplementationSpecific'),
      paths[3],
    ),
  );
  expect(patched(balancer(rule).write(0, withHeader)[0], '/spec/rules')).toBeUndefined();
});

const x = (length: number) => 'x'.repeat(length);

test.each([
  ['setHeaderRoute.name: must be at most 52', 52, n => balancer(ROOT, [headerStep(tests(1), x(n))])],
  ['headerName: must be at most 40', 40, n => balancer(ROOT, [headerStep(tests(1, x(n)))])],
  ['exact: must be at most 128', 128, n => balancer(ROOT, [headerStep(tests(1, 'X', x(n)))])],
  ['at most 3 may have a weight', 3, n => balancer(ROOT, [experiment(n)])],
  [
    'rootService: must be at most 55',
    55,
    n => balancer(ruleOf(to(x(n), '/', 'Prefix')), [], { rootService: x(n) }),
  ],
  ['tests too many values', 4, n => balancer(ROOT, [headerStep(tests(n))])],
  [
    'tests too many values',
    2,
    n => balancer({ host: 'a', ...ruleOf(to('stable', '/a', 'Prefix')) }, [headerStep(tests(n))]),
  ],
])('a Rollout is refused with "%s" just past a limit of %i', (problem, limit, sized) => {
  expect(sized(limit).problems).toEqual([]);
  expect(sized(limit + 1).problems).toEqual([expect.stringContaining(problem)]);
});

test('the Host header cannot be tested', () => {
  expect(balancer(ROOT, [headerStep(tests(1, 'Host'))]).problems).toEqual([
    expect.stringContaining('cannot be Host'),
  ]);
});

test("the user's own conditions count towards a header route's values", () => {
  const conditions = [{ field: 'source-ip', sourceIpConfig: { values: ['10.0.0.0/8', '172.16.0.0/12'] } }];
  const annotations = { 'alb.ingress.kubernetes.io/conditions.stable': JSON.stringify(conditions) };
  const ingress = object('networking.k8s.io/v1', 'Ingress', 'front', { rules: [ROOT] }, { annotations });
  const problems = count =>
    bench(alb, { alb: { ingress: 'front', servicePort: 80 } }, [ingress], {
      steps: [headerStep(tests(count))],
    }).problems;
  expect([problems(2), problems(3)]).toEqual([[], [expect.stringContaining('tests too many values')]]);
});

test.each([
  [80, false, false],
  [9000, true, false],
  [80, true, true],
])(
  'a second path that leads straight to stable on port %i, with dynamicStableScale %s, is refused: %s',
  (number, dynamicStableScale, isRefused) => {
    const direct = { path: '/admin', backend: { service: { name: 'stable', port: { number } } } };
    const ingress = object('networking.k8s.io/v1', 'Ingress', 'front', {
      rules: [ruleOf(direct, ...ROOT.http.paths)],
    });
    const { problems } = bench(alb, { alb: { ingress: 'front', servicePort: 80 } }, [ingress], {
      dynamicStableScale,
    });
    expect(problems).toEqual(isRefused ? [expect.stringContaining('use-annotation')] : []);
  },
);
