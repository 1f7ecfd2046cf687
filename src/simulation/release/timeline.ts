import { isDeepStrictEqual } from 'node:util';
import { hooksIn, type HookEntry } from '../../api/hooks.js';
import { POD_HASH_LABEL } from '../../api/names.js';
import type { Target } from '../../api/object.js';
import { ANALYSIS_RUNS, EXPERIMENTS, REPLICA_SETS } from '../../api/resources.js';
import { findCondition } from '../../api/rollout-facts.js';
import type { RolloutStatus } from '../../api/schema/rollout-status.js';
import type { RolloutSpec } from '../../api/schema/rollout.js';
import { SECOND } from '../../api/time.js';
import { describeStep } from '../../reconcile/rollout/world/steps.js';
import { maxWeightOf } from '../../routers/common/router.js';
import type { Stored } from '../api-server.js';
import type { SimulatedCluster } from '../cluster.js';
import { valueAt } from '../json.js';
import { countPlaces } from './stateful.js';

export interface Pods {
  readonly wanted: number;
  readonly available: number;
}

/** A release at one instant. */
export interface Frame {
  readonly seconds: number;
  /** The canary step, counted from 1. */
  readonly step?: number;
  readonly doing: string;
  readonly old: Pods;
  readonly new: Pods;
  readonly experiment: Pods;
  /** The percentage of traffic on the new revision. Without a router, its share of the available pods. */
  readonly weight: number;
  /** What a person does here. */
  readonly person?: string;
  /** What the options make happen here. */
  readonly injected?: string;
}

/** Watches a simulated release, from the moment when it is made. */
export class Timeline {
  readonly frames: Frame[] = [];
  /** The frame at which each step ended. */
  readonly steps: Frame[] = [];
  peakPods = 0;
  lowestAvailable = Infinity;
  private readonly startedAt: number;
  private readonly oldHash: string | undefined;
  private previous: RolloutStatus;
  private readonly verdicts = new Map<string, Pick<HookEntry, 'hook' | 'state'>>();

  constructor(
    private readonly cluster: SimulatedCluster,
    private readonly target: Target,
    /** The StatefulSet that runs its pods, if one does. */
    private readonly statefulSet?: Target,
  ) {
    this.startedAt = cluster.now;
    this.previous = this.status;
    this.oldHash = this.status.stableRS;
    // What happens within an instant can be over before the cluster rests.
    cluster.controller.onSent = () => {
      this.afterRequest();
    };
    this.afterRequest();
  }

  get status(): RolloutStatus {
    return this.cluster.server.get(this.target)?.status ?? {};
  }

  get spec(): RolloutSpec {
    return this.cluster.server.get(this.target)?.spec ?? {};
  }

  /** The hooks that have ended, in order. */
  get hooks(): Pick<HookEntry, 'hook' | 'state'>[] {
    return [...this.verdicts.values()];
  }

  get elapsedMs(): number {
    return this.cluster.now - this.startedAt;
  }

  /** Adds a frame, unless it would only repeat the last. */
  record(details: Partial<Frame> = {}): Frame {
    const frame = { ...this.frame(this.status), ...details };
    const { person, injected, ...last } = this.frames.at(-1) ?? {};
    const isRepeat = isDeepStrictEqual({ ...last, seconds: 0 }, { ...frame, seconds: 0 });
    if (!isRepeat) this.frames.push(frame);
    return frame;
  }

  private afterRequest(): void {
    const [before, now] = [this.previous, this.status];
    this.previous = now;
    for (const { id, hook, state } of hooksIn(now))
      if (state !== 'Owed') this.verdicts.set(id, { hook, state });
    const pods = this.pods();
    this.peakPods = Math.max(this.peakPods, pods.old.wanted + pods.new.wanted + pods.experiment.wanted);
    const serving = this.target.resource === EXPERIMENTS ? [] : [pods.old, pods.new];
    this.lowestAvailable = Math.min(
      this.lowestAvailable,
      serving.reduce((sum, { available }) => sum + available, 0),
    );
    if (
      now.currentStepIndex === (before.currentStepIndex ?? NaN) + 1 &&
      now.currentPodHash === before.currentPodHash
    )
      this.steps.push(this.record(this.activity(before)));
  }

  private frame(status: RolloutStatus): Frame {
    const pods = this.pods();
    const seconds = Math.round(this.elapsedMs / SECOND);
    return { seconds, ...this.activity(status), ...pods, weight: this.weight(status, pods.old, pods.new) };
  }

  private pods(): Pick<Frame, 'old' | 'new' | 'experiment'> {
    if (this.statefulSet)
      return {
        ...countPlaces(this.cluster, this.statefulSet, this.oldHash),
        experiment: { wanted: 0, available: 0 },
      };
    const roleOf = ({ metadata }: Stored) => {
      const owner = metadata.ownerReferences?.[0]?.kind;
      if (owner === undefined || owner === EXPERIMENTS.kind) return owner && 'experiment';
      return metadata.labels?.[POD_HASH_LABEL] === this.oldHash ? 'old' : 'new';
    };
    const count = (role: string) =>
      this.cluster.server
        .list(REPLICA_SETS)
        .filter(set => roleOf(set) === role)
        .reduce(
          ({ wanted, available }, set) => {
            const size = Number(valueAt(set, ['spec', 'replicas']));
            const up = Number(valueAt(set, ['status', 'availableReplicas']) ?? 0);
            return { wanted: wanted + size, available: available + Math.min(size, up) };
          },
          { wanted: 0, available: 0 },
        );
    return { old: count('old'), new: count('new'), experiment: count('experiment') };
  }

  private weight({ canary, blueGreen }: RolloutStatus, old: Pods, fresh: Pods): number {
    const { strategy = {} } = this.spec;
    if (strategy.blueGreen) return blueGreen?.activeSelector === this.oldHash ? 0 : 100;
    if (!strategy.canary?.trafficRouting)
      return Math.round((100 * fresh.available) / Math.max(1, old.available + fresh.available));
    const weight = [canary?.weights?.stable, canary?.weights?.canary]
      .filter(side => side?.podTemplateHash !== this.oldHash)
      .reduce((sum, side) => sum + (side?.weight ?? 0), 0);
    return Number(((100 * weight) / maxWeightOf(strategy.canary)).toPrecision(6));
  }

  private activity(status: RolloutStatus): Pick<Frame, 'step' | 'doing'> {
    const { phase = 'Pending', currentStepIndex: index = 0, blueGreen } = status;
    const doing = (text: string) => ({ step: undefined, doing: text });
    if (this.target.resource === EXPERIMENTS) return doing(phase);
    const running = hooksIn(status).find(
      ({ state, run }) =>
        state === 'Owed' && this.cluster.server.get({ ...this.target, resource: ANALYSIS_RUNS, name: run }),
    );
    if (running) return doing(`${running.hook} hook`);
    if (findCondition(status, 'StepsBypassed')) return doing('steps bypassed');
    if (status.abort) return doing('aborted');
    if (phase === 'Degraded') return doing('timed out');
    if (status.currentPodHash === this.oldHash) return doing('before');
    if (status.stableRS !== this.oldHash) return doing(phase === 'Healthy' ? phase : 'promoted');
    const { canary } = this.spec.strategy ?? {};
    const step = canary?.steps?.[index];
    if (canary) return step ? { step: index + 1, doing: describeStep(step) } : doing('all pods');
    if (blueGreen?.activeSelector !== this.oldHash) return doing('post-promotion analysis');
    if (phase === 'Paused') return doing('pause');
    return doing(
      blueGreen?.prePromotionAnalysisRunStatus?.status === 'Running' ? 'pre-promotion analysis' : 'preview',
    );
  }
}
