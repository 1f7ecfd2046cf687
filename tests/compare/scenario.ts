import fc from 'fast-check';
import type { Json } from '../e2e/support/api.js';
import { ROUTERS } from './routers.js';

/** A delay is either over in a second or outlasts the scenario, so that no resting point depends on speed. */
export const LONG_SECONDS = 3600;
const MOVES = 7;

export interface Scenario {
  readonly id: number;
  readonly kind: 'basic' | 'routed' | 'blue-green';
  readonly router?: string;
  /** Whether it has the Services that its strategy could do without. */
  readonly services: boolean;
  readonly spec: Json;
  /** The settings under `strategy.canary` or `strategy.blueGreen`, less the names of other objects. */
  readonly strategy: Json;
  /** Two numbers in [0, 1) for each move: they choose it from those that make sense by then. */
  readonly dice: [number, number][];
}

const oneOf = fc.constantFrom<Json>;
/** Present once in `times`. */
const sometimes = (times: number, ...values: Json[]) =>
  oneOf(...values, ...Array(values.length * (times - 1)).fill(undefined));

const analysis = (templateName: string) => ({
  templates: [{ templateName }],
  args: [{ name: 'verdict', valueFrom: { fieldRef: { fieldPath: "metadata.labels['verdict']" } } }],
});

const setWeight = oneOf(5, 10, 20, 25, 33, 40, 50, 60, 75, 90, 100).map(weight => ({ setWeight: weight }));
const setCanaryScale = oneOf(
  { replicas: 1 },
  { replicas: 2 },
  { weight: 25 },
  { weight: 60 },
  { matchTrafficWeight: true },
).map(scale => ({ setCanaryScale: scale }));
const hold = oneOf(
  ...Array(5).fill([{ pause: {} }]),
  [{ pause: { duration: LONG_SECONDS } }],
  [{ pause: { duration: 1 } }],
  [{ analysis: analysis('gate') }, { pause: {} }],
  [],
);

const steps = (action: fc.Arbitrary<object>) =>
  oneOf(0, 1, 1, 1, 2, 2, 2, 2, 3, 3)
    .chain(length => fc.array(fc.tuple(action, hold), { minLength: length, maxLength: length }))
    .map(stages => (stages.length > 0 ? stages.flat(2) : undefined));

const budget = oneOf(
  {},
  {},
  { maxSurge: 1, maxUnavailable: 0 },
  { maxSurge: 0, maxUnavailable: 1 },
  { maxSurge: 2, maxUnavailable: 1 },
  { maxSurge: '50%', maxUnavailable: '50%' },
  { maxSurge: '100%', maxUnavailable: 0 },
);

const delays = {
  // 0 is rare, because Argo Rollouts then reconciles without a break.
  scaleDownDelaySeconds: oneOf(...Array(18).fill(1), ...Array(6).fill(LONG_SECONDS), 0),
  scaleDownDelayRevisionLimit: sometimes(4, 1),
  abortScaleDownDelaySeconds: oneOf(1, 1, 1, 0),
};

const canary = (settings: object) =>
  fc
    .tuple(budget, fc.record({ analysis: sometimes(6, analysis('watch')), ...settings }))
    .map(parts => Object.assign({}, ...parts));

const STRATEGIES = {
  basic: canary({ steps: steps(setWeight) }),
  routed: fc.oneof(
    canary({
      steps: steps(fc.oneof(setWeight, setWeight, setCanaryScale)),
      minPodsPerReplicaSet: sometimes(5, 2),
      ...delays,
    }),
    canary({ steps: steps(setWeight), ...delays }),
    canary({
      steps: steps(setWeight),
      dynamicStableScale: fc.constant(true),
      minPodsPerReplicaSet: sometimes(5, 2),
      abortScaleDownDelaySeconds: sometimes(3, 1),
    }),
  ),
  'blue-green': fc.record({
    autoPromotionEnabled: oneOf(false, false, true),
    autoPromotionSeconds: sometimes(3, 1, LONG_SECONDS),
    previewReplicaCount: sometimes(3, 1, 2),
    prePromotionAnalysis: sometimes(5, analysis('gate')),
    postPromotionAnalysis: sometimes(5, analysis('gate')),
    ...delays,
  }),
};

const die = fc.nat(999).map(face => face / 1000);

const scenario = oneOf(
  'basic',
  'basic',
  'routed',
  'routed',
  'routed',
  'routed',
  'blue-green',
  'blue-green',
).chain(kind =>
  fc.record({
    kind: fc.constant(kind),
    router: kind === 'routed' ? oneOf(...Object.keys(ROUTERS)) : fc.constant(undefined),
    services: fc.boolean(),
    spec: fc.record({
      replicas: oneOf(1, 2, 2, 2, 3, 3, 4),
      rollbackWindow: sometimes(4, { revisions: 2 }),
      progressDeadlineSeconds: fc.constant(2 * LONG_SECONDS),
    }),
    strategy: STRATEGIES[kind],
    dice: fc.array(fc.tuple(die, die), { minLength: MOVES, maxLength: MOVES }),
  }),
);

/** A scenario depends on its seed and its id alone, not on how many there are. */
export const generate = (seed: number, count: number): Scenario[] =>
  fc
    .sample(scenario, { seed, numRuns: count, unbiased: true })
    .map((drawn, index) => ({ id: index + 1, ...JSON.parse(JSON.stringify(drawn)) }));
