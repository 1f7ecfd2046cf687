import { doubtAbout } from '../../../src/routers/common/acceptance.js';

const ROUTE = { name: 'web', namespace: 'shop', generation: 5 };
const is = (type, status, observedGeneration?, more = {}) => ({ type, status, observedGeneration, ...more });
const fine = generation => [is('Accepted', 'True', generation), is('ResolvedRefs', 'True', generation)];
const of = (parentRef, conditions) => ({ parentRef, controllerName: 'example.com/gateway', conditions });
const EDGE = { name: 'edge' };

const doubtOf = (parents, parentRefs: object[] = [EDGE]) =>
  doubtAbout({ spec: { parentRefs }, status: { parents } }, 'HTTPRoute', ROUTE);

test.each([
  ['has no status', undefined],
  ['has an empty list of parents', { parents: [] }],
  ['has a status of a shape that is not known', { parents: 'soon' }],
  ['has only conditions of other kinds, as from Istio', { conditions: [is('Reconciled', 'False', 1)] }],
])('a route that %s is taken at its word', (_, status) => {
  expect(doubtAbout({ spec: { parentRefs: [EDGE] }, status }, 'HTTPRoute', ROUTE)).toBeUndefined();
});

test.each([
  ['its gateway has accepted this generation', [of(EDGE, fine(5))]],
  ['its gateway states no generation', [of(EDGE, fine(undefined))]],
  ['its gateway always states generation 0', [of(EDGE, fine(0))]],
  [
    'a gateway that it no longer names once refused it',
    [of({ name: 'old' }, [is('Accepted', 'False', 2)]), of(EDGE, fine(5))],
  ],
  [
    'a namesake of its gateway in another namespace refuses it',
    [of({ ...EDGE, namespace: 'x' }, [is('Accepted', 'False', 5)])],
  ],
  [
    "the gateway's earlier controller left a refusal",
    [of(EDGE, [is('Accepted', 'False', 2)]), of(EDGE, fine(5))],
  ],
  [
    'one listener takes it and another does not',
    [
      of({ ...EDGE, sectionName: 'a' }, [is('Accepted', 'False', 5)]),
      of({ ...EDGE, sectionName: 'b' }, fine(5)),
    ],
  ],
  [
    'a condition of an earlier generation was left behind',
    [of(EDGE, [...fine(5), is('PartiallyInvalid', 'True', 3)])],
  ],
  [
    'Envoy Gateway says only that a Service has no endpoints',
    [of(EDGE, [is('Accepted', 'True', 5), is('ResolvedRefs', 'False', 5, { reason: 'EndpointsNotFound' })])],
  ],
])('a route is in effect when %s', (_, parents) => {
  expect(doubtOf(parents)).toBeUndefined();
});

test.each([
  ['Accepted', 'False'],
  ['Accepted', 'Unknown'],
  ['ResolvedRefs', 'False'],
  ['Programmed', 'False'],
  ['PartiallyInvalid', 'True'],
])("a route with %s=%s is refused, in the gateway's own words", (type, status) => {
  const condition = is(type, status, 5, { reason: 'Because', message: 'of this' });
  const parentRef = { group: 'gateway.networking.k8s.io', kind: 'Gateway', namespace: 'shop', ...EDGE };
  const others = fine(5).filter(other => other.type !== type);
  expect(doubtOf([of(parentRef, [...others, condition])])).toEqual({
    message: `HTTPRoute "web" is not in effect: Gateway "edge" reports ${type}=${status} (Because: of this)`,
    isRefusal: true,
  });
});

test("a policy's report on the same gateway does not cover for a refusal", () => {
  const parents = [of(EDGE, [is('example.com/Affected', 'True', 5)]), of(EDGE, [is('Accepted', 'False', 5)])];
  expect(doubtOf(parents)).toMatchObject({ isRefusal: true });
});

test('a route is in doubt while any one of its gateways is a generation behind', () => {
  const inner = { name: 'inner' };
  expect(doubtOf([of(EDGE, fine(5)), of(inner, fine(4))], [EDGE, inner])).toEqual({
    message: 'HTTPRoute "web" is not in effect yet: Gateway "inner" has not seen its latest change',
    isRefusal: false,
  });
});

describe.each(['NoMatchingParent', 'NotAllowedByListeners', 'NoMatchingListenerHostname'])(
  'a listener that reports %s',
  reason => {
    const [http, https] = ['http', 'https'].map(sectionName => ({ ...EDGE, sectionName }));
    const detached = of(http, [is('ResolvedRefs', 'False', 2), is('Accepted', 'False', 2, { reason })]);

    test('carries no request, so the one that has the route decides', () => {
      expect(doubtOf([detached, of(https, fine(5))], [http, https])).toBeUndefined();
      expect(doubtOf([detached, of(https, fine(4))], [http, https])).toMatchObject({ isRefusal: false });
    });

    test('refuses the route if no other is known to have it', () => {
      expect(doubtOf([detached], [http, https])).toMatchObject({ isRefusal: true });
    });
  },
);

test("an ApisixRoute is judged by its controller's latest condition", () => {
  const doubt = (...conditions) => doubtAbout({ spec: {}, status: { conditions } }, 'ApisixRoute', ROUTE);
  expect(doubt(is('ResourcesAvailable', 'False', 5))).toMatchObject({ isRefusal: true });
  expect(doubt(is('Accepted', 'True', 4))).toMatchObject({ isRefusal: false });
  expect(doubt(is('ResourcesAvailable', 'False', 2), is('Accepted', 'True', 5))).toBeUndefined();
});
