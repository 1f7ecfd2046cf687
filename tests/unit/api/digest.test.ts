import fc from 'fast-check';
import { podSpecDigest } from '../../../src/api/hash/index.js';
import { fixture } from './fixture.js';

const pod = (fields = {}, container = {}) => ({
  containers: [{ name: 'web', image: 'shop:1', ...container }],
  ...fields,
});

const apartFrom = key => ({
  topologyKey: 'kubernetes.io/hostname',
  labelSelector: { matchExpressions: [{ key, operator: 'In', values: ['abc'] }] },
});
const mustAvoid = (...terms) =>
  pod({ affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } } });
const prefersToAvoid = podAffinityTerm =>
  pod({
    affinity: {
      podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, podAffinityTerm }] },
    },
  });
const limits = given => pod({}, { resources: { limits: given } });
const port = (hostNetwork, hostPort) => pod({ hostNetwork }, { ports: [{ containerPort: 80, hostPort }] });
const injected = apartFrom('rollouts-pod-template-hash');

test("a spec and the API server's defaulted copy of it digest the same", () => {
  expect(podSpecDigest(fixture('pod-spec-defaulted'))).toBe(podSpecDigest(fixture('pod-spec')));
});

test.each([
  [
    'the old name of serviceAccountName',
    pod({ serviceAccount: 'shop' }),
    pod({ serviceAccountName: 'shop' }),
  ],
  ['the spelling of a quantity', limits({ memory: '1Ki', cpu: 0.5 }), limits({ cpu: '500m', memory: 1024 })],
  ['a null', limits({ cpu: null }), pod({ affinity: null })],
  ['injected required anti-affinity', mustAvoid(injected), pod()],
  ['injected preferred anti-affinity', prefersToAvoid(injected), pod()],
  [
    "injected anti-affinity beside the user's",
    mustAvoid(apartFrom('app'), injected),
    mustAvoid(apartFrom('app')),
  ],
  ["a host port that the host's network implies", port(true, 80), port(true, undefined)],
])('%s makes no difference', (_, one, other) => {
  expect(podSpecDigest(one)).toBe(podSpecDigest(other));
});

test.each([
  ['the image', pod({}, { image: 'shop:2' }), pod()],
  ['a pull policy other than the default', pod({}, { imagePullPolicy: 'Always' }), pod()],
  ['a zero where the default is not zero', pod({ terminationGracePeriodSeconds: 0 }), pod()],
  ['an explicit false', pod({ automountServiceAccountToken: false }), pod()],
  ['running as root', pod({ securityContext: { runAsUser: 0 } }), pod()],
  ['the order of arguments', pod({}, { args: ['a', 'b'] }), pod({}, { args: ['b', 'a'] })],
  ['a quantity', limits({ memory: '1G' }), limits({ memory: '1Gi' })],
  ['a node selector with an empty value', pod({ nodeSelector: { gpu: '' } }), pod()],
  ["the user's own anti-affinity", mustAvoid(apartFrom('app')), pod()],
  ['an empty selector, which matches everything,', mustAvoid({ namespaceSelector: {} }), mustAvoid({})],
  ['a host port', port(false, 80), port(false, undefined)],
  ['a field of a newer Kubernetes', pod({ newerField: false }), pod()],
])('%s makes a difference', (_, one, other) => {
  expect(podSpecDigest(one)).not.toBe(podSpecDigest(other));
});

test('values of the wrong type still give a digest', () => {
  const anything = fc.jsonValue();
  const spec = fc.record({
    hostNetwork: fc.boolean(),
    volumes: anything,
    overhead: anything,
    affinity: fc.record({ podAntiAffinity: anything }),
    containers: fc.array(fc.oneof(anything, fc.record({ image: anything, ports: anything }))),
  });
  fc.assert(
    fc.property(fc.oneof(anything, spec), value => {
      expect(podSpecDigest(value)).toHaveLength(16);
    }),
    { seed: 1 },
  );
});
