import { object } from '../support/plan.js';
import {
  ABORTED,
  given,
  HASH,
  INVALID,
  pod,
  podsOf,
  ROUTED,
  SERVICES,
  templateOf,
  weights,
} from './scene.js';

const [LENT, STALE] = ['glidepath.dev/lent-labels', 'glidepath.dev/stale-pod-metadata'];
const TIER = { tier: 'front' };
const record = labels => JSON.stringify({ labels });

/** A revision whose template has these labels too. */
const made = (size, labels) => ({ size, labels, podLabels: labels });
const borrowing = (labels, own = {}, annotations = {}) => ({
  size: 4,
  labels: own,
  podLabels: labels,
  annotations: { [LENT]: record(labels), ...annotations },
});
/** The template has the labels, and both Services select them. */
const asking = (selector, { canary = 'v2', labels = selector } = {}) => ({
  spec: { template: { ...templateOf('v2'), metadata: { labels: { app: 'web', ...labels } } } },
  services: { stable: { hash: 'v1', selector }, canary: { hash: canary, selector } },
});
const relabels = (version, labels, loans = labels) => ({
  [`ReplicaSet web-${version}`]: expect.objectContaining({
    ...Object.fromEntries(
      Object.entries(labels).map(([key, value]) => [`spec/template/metadata/labels/${key}`, value]),
    ),
    [`metadata/annotations/${LENT}`]: loans && record(loans),
  }),
});
const lends = (...given) => ({ patches: relabels(...given) });
const lendsNothing = { fired: { 'lend-labels': undefined } };
const names = (service, label, revision = 1) => {
  const text = `${service} selects ${label}, which the pods of revision ${revision} do not have`;
  return {
    conditions: { Available: `False AvailableReason: ${text}` },
    status: { message: expect.stringContaining(text) },
  };
};
const IS_AVAILABLE = { conditions: { Available: expect.stringMatching(/^True/) } };

const stranger = selector => object('Service', 'other', { spec: { selector } });

const MID_UPDATE = {
  canary: { ...ROUTED, steps: weights(25) },
  step: 1,
  weight: 25,
  sets: { v1: 4, v2: made(1, TIER) },
  ...asking(TIER),
};

describe('a label that the template and the Services gain together', () => {
  const it = given(MID_UPDATE);
  const lent = { v1: borrowing(TIER), v2: made(1, TIER) };

  it("is lent to the stable ReplicaSet's template", {}, lends('v1', TIER));
  it(
    'is lent though another Service selects it, as that is to select the new pods anyway',
    { objects: [stranger({ app: 'web', ...TIER })] },
    lends('v1', TIER),
  );
  it('is lent with an invalid spec', { spec: INVALID }, lends('v1', TIER));
  it(
    'is lent after an abort',
    { status: ABORTED, weight: 0 },
    { patches: expect.objectContaining(relabels('v1', TIER)) },
  );
  it(
    'is lent by a canary without a router',
    { canary: { ...SERVICES, trafficRouting: undefined } },
    lends('v1', TIER),
  );
  it(
    "is lent for blue-green's active Service",
    { blueGreen: { activeService: 'stable', previewService: 'canary', autoPromotionEnabled: false } },
    lends('v1', TIER),
  );
  it(
    'is lent for a Service whose name the same edit misspells',
    { canary: { stableService: 'typo' } },
    {
      patches: expect.objectContaining(relabels('v1', TIER)),
    },
  );
  it(
    'goes from the template to the running pods, and the Service is named until it has',
    {
      sets: { ...lent, v1: borrowing(TIER, {}, { [STALE]: record(TIER) }) },
      objects: [...podsOf('v1', 3, { labels: TIER }), pod('v1-late')],
    },
    {
      patches: { 'Pod v1-late': { 'metadata/labels/tier': 'front' } },
      ...names('Service "stable"', 'tier=front'),
    },
  );
  it('costs no request once it is lent', { sets: lent }, { reads: [], patches: {}, ...IS_AVAILABLE });
  it(
    'stays lent while a sync has unpinned the stable Service',
    { sets: lent, services: { stable: { managedBy: 'web', selector: TIER } } },
    lendsNothing,
  );
  it(
    'is taken back once no Service asks for it',
    { sets: lent, ...asking({}, { labels: TIER }) },
    lends('v1', { tier: null }, null),
  );
  it(
    "does not make the stable ReplicaSet pass for the new template's",
    {
      sets: { v1: borrowing(TIER) },
      spec: { template: { ...templateOf('v1'), metadata: { labels: { app: 'web', ...TIER } } } },
      metadata: { generation: 2 },
      services: asking(TIER, { canary: 'v1' }).services,
      weight: 0,
    },
    { fired: { 'create-replica-set': 'no ReplicaSet runs the pod template' } },
  );
});

describe('a label whose value changes in the template and the Services', () => {
  const [ONE, TWO, THREE] = ['one', 'two', 'three'].map(chart => ({ chart }));
  const it = given({ ...MID_UPDATE, sets: { v1: made(4, ONE), v2: made(1, TWO) }, ...asking(TWO) });

  it('is lent with its new value', {}, lends('v1', TWO));
  it(
    'is lent to an overtaken canary too, while that has traffic',
    { ...asking(THREE), spec: { ...asking(THREE).spec, ...INVALID } },
    { patches: { ...relabels('v1', THREE), ...relabels('v2', THREE) } },
  );
  it(
    'gets its own value back when the Services do',
    {
      sets: { v1: borrowing(TWO, ONE), v2: made(1, TWO) },
      services: { stable: { hash: 'v1', selector: ONE } },
    },
    lends('v1', ONE, null),
  );
  it(
    'keeps the value that the stable Service selects, though the canary Service rests on the same pods',
    {
      weight: 0,
      sets: { v1: made(4, ONE), v2: made(0, TWO) },
      services: { stable: { hash: 'v1', selector: ONE }, canary: { hash: 'v1', selector: TWO } },
    },
    lendsNothing,
  );
});

describe('an undo that leaves the Services selecting a label', () => {
  const it = given({ ...MID_UPDATE, image: 'v1', spec: {} });

  it(
    'goes back to a stable revision that has it on loan',
    {
      sets: {
        v1: {
          ...borrowing(TIER),
          revision: 3,
          annotations: { [LENT]: record(TIER), 'rollout.argoproj.io/revision-history': '1' },
        },
        v2: made(1, TIER),
      },
    },
    { ...lendsNothing, status: { currentPodHash: 'v1' }, conditions: { InvalidSpec: undefined } },
  );
  it(
    'lends it to a revision from before the stable one',
    {
      sets: { v1: 0, v2: made(4, TIER) },
      status: { stableRS: 'v2' },
      weight: 0,
      services: { stable: { hash: 'v2', selector: TIER } },
    },
    { patches: expect.objectContaining(relabels('v1', TIER)), conditions: { InvalidSpec: undefined } },
  );
  it(
    'is invalid if the template is a new one',
    { image: 'v3', sets: { v1: borrowing(TIER), v2: made(1, TIER) } },
    { ...lendsNothing, conditions: { InvalidSpec: expect.stringContaining('selects tier=front') } },
  );
});

describe('a label is not lent, and status names the Service', () => {
  const it = given(MID_UPDATE);
  const isRefused = label => ({ patches: {}, ...names('Service "stable"', label) });

  it(
    'if the template lacks it',
    { services: { stable: { hash: 'v1', selector: { off: 'yes' } } }, sets: { v1: 4, v2: made(1, TIER) } },
    isRefused('off=yes'),
  );
  it(
    "if the ReplicaSet's selector has another value for it",
    {
      ...asking({ app: 'shop' }),
      spec: { ...asking({ app: 'shop' }).spec, selector: { matchLabels: { app: 'shop' } } },
      sets: { v1: 4, v2: made(1, { app: 'shop' }) },
    },
    { ...isRefused('app=shop'), conditions: { ...isRefused('app=shop').conditions, InvalidSpec: undefined } },
  );
  it(
    "if it is a role's",
    { canary: { canaryMetadata: { labels: TIER } } },
    { ...lendsNothing, ...names('Service "stable"', 'tier=front') },
  );
  it(
    'if old and new labels together would match a Service that selects neither revision',
    { sets: { v1: made(4, { team: 'a' }), v2: made(1, TIER) }, objects: [stranger({ team: 'a', ...TIER })] },
    isRefused('tier=front'),
  );
});

describe("a canary Service that selects its role's label", () => {
  const it = given({ canary: { ...ROUTED, canaryMetadata: { labels: { role: 'canary' } } } });
  it(
    'rests on stable with no pod, and the Rollout is Healthy',
    { services: { canary: { hash: 'v1', selector: { role: 'canary' } } } },
    { writes: [], status: { phase: 'Healthy' }, ...IS_AVAILABLE },
  );
});

describe('Istio subsets', () => {
  const subsets = { name: 'web', stableSubsetName: 'stable', canarySubsetName: 'canary' };
  const mesh = (labels, selector = {}) => [
    object('Service', 'host', { spec: { selector: { app: 'web', ...selector } } }),
    object('DestinationRule', 'web', {
      metadata: { annotations: { 'argo-rollouts.argoproj.io/managed-by-rollouts': 'web' } },
      spec: {
        host: 'host.shop.svc.cluster.local',
        subsets: Object.entries({ stable: 'v1', canary: 'v2' }).map(([name, hash]) => ({
          name,
          labels: { ...labels, [HASH]: hash },
        })),
      },
    }),
    object('VirtualService', 'web', {
      spec: {
        http: [
          {
            route: Object.entries({ stable: 75, canary: 25 }).map(([subset, weight]) => ({
              destination: { host: 'host', subset },
              weight,
            })),
          },
        ],
      },
    }),
  ];
  const it = given({
    ...MID_UPDATE,
    canary: {
      steps: weights(25),
      trafficRouting: { istio: { virtualService: { name: 'web' }, destinationRule: subsets } },
    },
    services: {},
  });
  const isLent = { patches: expect.objectContaining(relabels('v1', TIER)) };

  it(
    'keep their pods when they gain a label',
    { objects: mesh(TIER) },
    {
      ...isLent,
      ...names('subset "stable" of DestinationRule "web"', 'tier=front'),
    },
  );
  it("keep their pods when their host's Service gains a label", { objects: mesh({}, TIER) }, isLent);
  it(
    'may select by a label that only the mesh gives a pod',
    { objects: mesh({ 'topology.kubernetes.io/zone': 'a' }) },
    { ...lendsNothing, ...IS_AVAILABLE },
  );
});
