// The differences that docs/compatibility.md lists. Each says what both controllers must show for it to apply.
import type { Point } from './play.js';
import { LONG_SECONDS, type Scenario } from './scenario.js';
import { differingFields, neverReady, revisionsOf, type Snapshot } from './snapshot.js';

export interface Situation extends Point {
  readonly scenario: Scenario;
  /** The earlier resting points, oldest first. */
  readonly before: Point[];
}

interface Known {
  readonly name: string;
  /** The fields that it accounts for, if it applies. */
  explains(situation: Situation): string[] | false;
}

const size = (snapshot: Snapshot, revision: string) => snapshot[`size.${revision}`] ?? 0;
const sizeFields = (revisions: string[]) => revisions.map(revision => `size.${revision}`);
const oldRevisions = (ours: Snapshot) =>
  revisionsOf(ours).filter(it => it !== ours.current && it !== ours.stable);
const hasPodsUp = (snapshot: Snapshot, revision: string) =>
  size(snapshot, revision) > 0 && !neverReady(revision);
const canaryHasNoWeight = ({ weights = '100/0' }: Snapshot) => weights === '100/0';
const last = ({ before }: Situation) => before.at(-1);
const everything = ({ ours, theirs }: Situation) => differingFields(ours, theirs);
/** Apart from making an empty ReplicaSet. */
const peerStoodStill = (s: Situation) =>
  differingFields(last(s).theirs, s.theirs).every(
    field => last(s).theirs[field] === undefined && s.theirs[field] === 0,
  );

/** The moves after the last resting point that fits, up to the present one. */
function movesSince(s: Situation, fits: (point: Point) => boolean) {
  const points = [...s.before, s];
  return points.slice(points.findLastIndex(fits) + 1).map(({ move }) => move.verb);
}

const movesOfThisUpdate = (s: Situation) => movesSince(s, ({ ours }) => ours.current !== s.ours.current);

const COMMANDS: Known[] = [
  {
    name: 'abort-on-fast-track',
    explains: s =>
      s.move.verb === 'abort' &&
      s.ours.aborted &&
      peerStoodStill(s) &&
      (movesOfThisUpdate(s).includes('promoteFull') ||
        (movesOfThisUpdate(s)[0] === 'undo' && s.scenario.spec.rollbackWindow !== undefined)) &&
      everything(s),
  },
  {
    name: 'promote-while-paused',
    explains: s =>
      s.move.verb === 'promote' &&
      last(s).spec.paused &&
      s.theirs.phase === 'Paused' &&
      s.theirs.step === last(s).theirs.step &&
      (s.ours.step > s.theirs.step || s.ours.stable === s.ours.current) &&
      everything(s),
  },
  {
    name: 'promote-before-auto-promotion',
    explains: s =>
      s.move.verb === 'promote' &&
      s.scenario.strategy.autoPromotionEnabled === true &&
      s.scenario.strategy.autoPromotionSeconds === LONG_SECONDS &&
      s.theirs.phase === 'Paused' &&
      peerStoodStill(s) &&
      (s.ours.stable === s.ours.current || (s.ours.aborted && s.ours.current.endsWith('fails'))) &&
      everything(s),
  },
  {
    name: 'retry-after-post-promotion-analysis',
    explains: s =>
      s.move.verb === 'retry' &&
      s.scenario.strategy.postPromotionAnalysis !== undefined &&
      s.messages[1].includes('post-promotion analysis') &&
      s.ours.phase === 'Paused' &&
      peerStoodStill(s) &&
      everything(s),
  },
  {
    name: 'new-image-after-scaling-while-paused',
    explains: s =>
      s.move.verb === 'image' &&
      s.scenario.kind !== 'blue-green' &&
      movesSince(s, point => !point.spec.paused).includes('scale') &&
      peerStoodStill(s) &&
      s.ours.current === s.move.to &&
      size(s.ours, s.ours.current) === 0 &&
      everything(s),
  },
  {
    name: 'analysis-while-paused',
    explains: ({ spec, ours, theirs, messages }) =>
      spec.paused &&
      ours.phase === 'Paused' &&
      ours.current.endsWith('fails') &&
      size(ours, ours.current) === 0 &&
      theirs.aborted &&
      messages[1].includes('Background analysis') && ['phase', 'aborted'],
  },
  {
    name: 'rollback-with-preview-count',
    explains: s =>
      s.move.verb === 'undo' &&
      s.ours.phase === 'Healthy' &&
      s.ours.stable === s.move.to &&
      s.theirs.phase === 'Progressing' &&
      s.theirs.stable === last(s).theirs.stable &&
      size(s.theirs, s.theirs.current) === s.scenario.strategy.previewReplicaCount &&
      everything(s),
  },
  {
    name: 'pause-with-unready-subset',
    explains: ({ scenario, ours, theirs }) =>
      scenario.router === 'istio-subsets' &&
      neverReady(ours.current) &&
      scenario.strategy.steps?.[ours.step]?.pause !== undefined &&
      ours.phase === 'Paused' &&
      theirs.phase === 'Progressing' && ['phase'],
  },
];

const SIZES: Known[] = [
  {
    name: 'sizes-while-paused',
    explains(s) {
      const { ours, theirs, spec } = s;
      const applies =
        s.scenario.kind !== 'blue-green' &&
        spec.paused &&
        movesSince(s, point => !point.spec.paused).some(verb => ['scale', 'abort', 'image'].includes(verb)) &&
        revisionsOf(theirs).every(revision => size(theirs, revision) === size(last(s).theirs, revision)) &&
        size(ours, ours.stable) <= spec.replicas &&
        size(ours, ours.stable) + size(ours, ours.current) >= spec.replicas;
      return applies && sizeFields(revisionsOf(ours));
    },
  },
  {
    name: 'zero-scale-down-delay',
    explains: ({ scenario, ours }) =>
      scenario.strategy.scaleDownDelaySeconds === 0 &&
      sizeFields(oldRevisions(ours).filter(revision => size(ours, revision) === 0)),
  },
  {
    name: 'size-of-idle-revision',
    explains(s) {
      const { ours, theirs, scenario, spec } = s;
      const idle = [
        ...(scenario.strategy.scaleDownDelaySeconds === LONG_SECONDS ? oldRevisions(ours) : []),
        ...(scenario.strategy.abortScaleDownDelaySeconds === 0 && ours.aborted ? [ours.current] : []),
      ];
      const wasRestarted = (revision: string) =>
        movesSince(s, point => point.ours.current === revision).includes('restart');
      const peerResized = (revision: string) =>
        scenario.kind === 'blue-green'
          ? size(theirs, revision) === spec.replicas
          : wasRestarted(revision) && !neverReady(revision) && size(theirs, revision) < size(ours, revision);
      const keptItsSize = (revision: string) =>
        size(ours, revision) > 0 && size(ours, revision) === size(last(s).ours, revision);
      return sizeFields(idle.filter(keptItsSize).filter(peerResized));
    },
  },
  {
    name: 'preview-while-paused',
    explains: ({ scenario, spec, ours, theirs }) =>
      scenario.kind === 'blue-green' &&
      spec.paused &&
      size(ours, ours.current) === 0 &&
      size(theirs, ours.current) === (scenario.strategy.previewReplicaCount ?? spec.replicas) && [
        `size.${ours.current}`,
        'selector.preview',
      ],
  },
  {
    name: 'delay-for-overtaken-canary',
    explains(s) {
      const { scenario, ours, theirs, before } = s;
      const wasStable = (revision: string) => before.some(point => point.ours.stable === revision);
      const differs = (revision: string) => {
        const index = before.findLastIndex(point => point.ours.current === revision);
        const [asCanary, overtaking] = [...before, s].slice(index);
        const kept = size(asCanary.ours, revision);
        if (asCanary.ours.stable === revision || neverReady(revision)) return false;
        return size(theirs, revision) === 0
          ? size(ours, revision) === kept && wasStable(revision)
          : size(ours, revision) === 0 && overtaking.ours.current === overtaking.ours.stable;
      };
      return (
        scenario.kind === 'routed' &&
        scenario.strategy.scaleDownDelaySeconds === LONG_SECONDS &&
        sizeFields(oldRevisions(ours).filter(differs))
      );
    },
  },
  {
    name: 'zero-abort-delay',
    explains: s =>
      s.scenario.kind === 'routed' &&
      s.scenario.strategy.abortScaleDownDelaySeconds === 0 &&
      s.ours.aborted &&
      size(s.ours, s.ours.current) === size(last(s).ours, s.ours.current) &&
      size(s.theirs, s.ours.current) === 0 && [`size.${s.ours.current}`],
  },
  {
    name: 'abort-of-overtaking-canary',
    explains: s =>
      s.scenario.kind === 'basic' &&
      neverReady(s.ours.current) &&
      movesOfThisUpdate(s).includes('abort') &&
      oldRevisions(s.ours).every(revision => size(s.ours, revision) === 0) &&
      oldRevisions(s.ours).some(revision => size(s.theirs, revision) > 0) &&
      size(s.ours, s.ours.stable) > size(s.theirs, s.ours.stable) &&
      sizeFields(revisionsOf(s.ours)),
  },
  {
    name: 'dynamic-stable-at-100',
    explains: ({ scenario, ours, theirs }) =>
      scenario.strategy.dynamicStableScale === true &&
      ours.weights === '0/100' &&
      size(ours, ours.stable) === 1 &&
      size(theirs, ours.stable) === 0 && [`size.${ours.stable}`],
  },
  {
    name: 'canary-scale-at-zero',
    explains: ({ scenario, spec, ours, theirs }) =>
      spec.replicas === 0 &&
      size(ours, ours.current) === 0 &&
      canaryHasNoWeight(ours) &&
      scenario.strategy.steps?.some(step => step.setCanaryScale?.replicas === size(theirs, ours.current)) && [
        `size.${ours.current}`,
        'weights',
        'selector.canary',
      ],
  },
  {
    name: 'preview-count-at-zero',
    explains: ({ scenario, spec, ours, theirs }) =>
      spec.replicas === 0 &&
      size(ours, ours.current) === 0 &&
      size(theirs, ours.current) === scenario.strategy.previewReplicaCount && [`size.${ours.current}`],
  },
  {
    name: 'surge-behind-router',
    // A canary whose pods come up has climbed to the same size by the time that it rests.
    explains: ({ scenario: { kind, strategy }, ours, theirs }) =>
      kind === 'routed' &&
      strategy.dynamicStableScale === true &&
      strategy.maxSurge !== undefined &&
      neverReady(ours.current) &&
      size(ours, ours.current) < size(theirs, ours.current) &&
      sizeFields([ours.current]),
  },
  {
    name: 'high-weight-without-surge',
    explains({ scenario: { kind, strategy }, spec, ours, theirs }) {
      const weight = strategy.steps?.slice(0, ours.step + 1).findLast(step => step.setWeight)?.setWeight;
      return (
        kind === 'basic' &&
        strategy.maxSurge === 0 &&
        weight < 100 &&
        Math.ceil((spec.replicas * weight) / 100) === spec.replicas &&
        size(ours, ours.current) === spec.replicas - 1 &&
        size(theirs, ours.current) === 0 && [...sizeFields([ours.current, ours.stable]), 'selector.canary']
      );
    },
  },
];

const SELECTORS: Known[] = [
  {
    name: 'canary-side-without-pods',
    explains: ({ ours, theirs }) =>
      !hasPodsUp(ours, ours.current) &&
      ours['selector.canary'] === ours.stable &&
      [ours, theirs].every(canaryHasNoWeight) &&
      revisionsOf(theirs).includes(theirs['selector.canary']) && ['selector.canary'],
  },
  {
    name: 'selectors-at-zero',
    explains: s =>
      s.spec.replicas === 0 &&
      ['selector.stable', 'selector.canary'].filter(
        field => s.ours[field] === s.ours.stable && s.theirs[field] === last(s).theirs[field],
      ),
  },
  {
    name: 'stable-service-at-100',
    explains: ({ scenario, ours, theirs }) =>
      scenario.kind === 'basic' &&
      size(ours, ours.stable) === 0 &&
      ours['selector.stable'] === ours.current &&
      theirs['selector.stable'] === theirs.stable && ['selector.stable'],
  },
  {
    name: 'aborted-canary-service-flaps',
    explains: ({ scenario, ours, theirs }) =>
      scenario.kind === 'routed' &&
      theirs.aborted &&
      hasPodsUp(theirs, theirs.current) &&
      [ours, theirs].every(canaryHasNoWeight) &&
      ours['selector.canary'] === ours.stable && ['restless.theirs', 'selector.canary'],
  },
];

export const KNOWN = [...COMMANDS, ...SIZES, ...SELECTORS];
