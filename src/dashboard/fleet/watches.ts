import * as E from 'fp-ts/lib/Either.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { namesStatefulSet } from '../../api/kinds/stateful-set.js';
import { childrenOf, type Kind, type KubeObject } from '../../api/object.js';
import { EXPERIMENTS, ROLLOUTS } from '../../api/resources.js';
import { SECOND } from '../../api/time.js';
import type { Failure } from '../../dsl/action.js';
import type { Key } from '../../dsl/reconciler.js';
import type { Delta } from '../../engine/store.js';
import {
  KeptExperiments,
  KeptReplicaSets,
  KeptRollouts,
  KeptRuns,
  KeptStatefulSets,
  type KeptReplicaSet,
  type KeptRollout,
  type KeptStatefulSet,
} from '../../inspect/fleet/kept.js';
import type { ApiClient } from '../../kube/client.js';
import { Informer } from '../../kube/informer.js';
import type { Log } from '../../operator/telemetry/log.js';

export interface WatchesListener {
  /** The Rollout has changed, or something of its own. */
  changed(key: Key): void;
  /** The Rollouts have been listed, or cannot be. */
  standingChanged(): void;
}

/** A watch that is back within this time has not been in trouble. */
const BLIP_MS = 2 * SECOND;

/** The watches of one namespace, or of them all. */
export class Watches {
  readonly rollouts: Informer<KeptRollout>;
  private readonly replicaSets: Informer<KeptReplicaSet>;
  private readonly experiments: Informer<KubeObject>;
  private readonly children: readonly Informer<KubeObject>[];
  /** There is none until a Rollout names a StatefulSet. */
  private statefulSets?: Informer<KeptStatefulSet>;
  private failing?: { readonly code: number; readonly since: number };

  constructor(
    private readonly client: ApiClient,
    readonly namespace: string | undefined,
    private readonly listener: WatchesListener,
    private readonly log: Log,
  ) {
    this.replicaSets = this.child(KeptReplicaSets);
    this.experiments = this.child(KeptExperiments);
    this.children = [this.replicaSets, this.experiments, this.child(KeptRuns)];
    let isFirst = true;
    this.rollouts = new Informer(
      client,
      KeptRollouts,
      { namespace },
      {
        changed: deltas => {
          for (const { namespace, name } of deltas) listener.changed({ namespace, name });
          if (!this.statefulSets && deltas.some(key => this.isStateful(key))) {
            this.statefulSets = this.child(KeptStatefulSets);
            this.statefulSets.start();
          }
          if (!isFirst) return;
          isFirst = false;
          listener.standingChanged();
          // There are ten times as many of them, and the page needs none to begin with.
          for (const child of this.children) child.start();
        },
        failed: (failure, before) => {
          this.warn(KeptRollouts, failure, before);
          this.failing = { code: failure.code, since: this.failing?.since ?? performance.now() };
          listener.standingChanged();
        },
        recovered: () => {
          this.failing = undefined;
        },
        availabilityChanged: () => {
          listener.standingChanged();
        },
      },
    );
    this.rollouts.start();
  }

  /** The status that keeps the Rollouts from being watched, which is 0 without a reply. */
  get refusal(): number | undefined {
    const isUnavailable = typeof this.rollouts.availability === 'object';
    const hasLasted = this.failing && performance.now() - this.failing.since > BLIP_MS;
    return isUnavailable || hasLasted ? (this.failing?.code ?? 0) : undefined;
  }

  /** Undefined while the ReplicaSets are not known. */
  replicaSetsOf({ namespace, name }: Key): KeptReplicaSet[] | undefined {
    const { hasSynced, availability, store } = this.replicaSets;
    const isKnown = hasSynced && (typeof availability !== 'object' || this.failing !== undefined);
    return isKnown ? store.indexed(childrenOf(ROLLOUTS.kind, namespace, name)) : undefined;
  }

  statefulSetOf({ metadata: { namespace, name }, spec }: Rollout): KeptStatefulSet | undefined {
    const found = this.statefulSets?.store.get(namespace, spec.workloadRef?.name ?? '');
    return namesStatefulSet(spec) && found?.claimant === name ? found : undefined;
  }

  stop(): void {
    for (const informer of [this.rollouts, ...this.children, this.statefulSets]) informer?.stop();
  }

  private isStateful({ namespace, name }: Key): boolean {
    const { rollout } = this.rollouts.store.get(namespace, name) ?? {};
    return rollout !== undefined && E.isRight(rollout) && namesStatefulSet(rollout.right.spec);
  }

  private child<T extends KubeObject>(kind: Kind<T>): Informer<T> {
    let failedAt = 0;
    return new Informer(
      this.client,
      kind,
      { namespace: this.namespace },
      {
        changed: deltas => {
          for (const delta of deltas) this.tellOwners(delta);
        },
        failed: (failure, before) => {
          failedAt = performance.now();
          this.warn(kind, failure, before);
        },
        // The fleet does without a kind that is missing or forbidden, so it is seldom asked for.
        isNeeded: () => performance.now() - failedAt > 60 * SECOND,
      },
    );
  }

  private tellOwners({ namespace, before, after }: Delta): void {
    for (const name of new Set([this.rolloutOf(before), this.rolloutOf(after)]))
      if (name) this.listener.changed({ namespace, name });
  }

  /** An Experiment has ReplicaSets and runs of its own. */
  private rolloutOf(child: (KubeObject & Pick<KeptStatefulSet, 'claimant'>) | undefined): string | undefined {
    const { namespace = '', controller } = child?.metadata ?? {};
    const owner =
      controller?.kind === EXPERIMENTS.kind
        ? this.experiments.store.get(namespace, controller.name)?.metadata.controller
        : controller;
    return owner?.kind === ROLLOUTS.kind ? owner.name : child?.claimant;
  }

  private warn({ resource }: Kind<KubeObject>, { code, message }: Failure, before?: Failure): void {
    if (code !== before?.code)
      this.log.warn(`Cannot watch ${resource.plural}`, { namespace: this.namespace, error: message });
  }
}
