import type { Either } from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { decoder, type Metadata } from '../object.js';
import type { Problem } from '../problem.js';
import { parseTime } from '../time.js';

/** A ReplicaSet's pods are never cached. A pass lists them when it restarts or relabels them. */
export interface Pod {
  readonly metadata: Metadata;
  /** Epoch milliseconds; undefined while it is not ready. */
  readonly readySince?: number;
  /** Epoch milliseconds: when it was made or stopped being ready. Undefined while it is ready. */
  readonly downSince?: number;
  /** No disruption budget protects such a pod. */
  readonly isPending: boolean;
  /** It is being deleted or has ended, so its ReplicaSet no longer counts it. */
  readonly over: boolean;
}

const Raw = t.partial({
  status: t.partial({
    phase: t.string,
    conditions: t.array(
      t.partial({ type: t.string, status: t.string, lastTransitionTime: t.union([t.string, t.null]) }),
    ),
  }),
});

export const decodePod: (raw: unknown) => Either<Problem, Pod> = decoder(Raw, ({ status }, metadata): Pod => {
  const condition = status?.conditions?.find(({ type }) => type === 'Ready');
  const since = parseTime(condition?.lastTransitionTime);
  const isReady = condition?.status === 'True';
  return {
    metadata,
    readySince: isReady ? (since ?? 0) : undefined,
    downSince: isReady ? undefined : (since ?? parseTime(metadata.creationTimestamp)),
    isPending: (status?.phase ?? 'Pending') === 'Pending',
    over:
      metadata.deletionTimestamp !== undefined || status?.phase === 'Failed' || status?.phase === 'Succeeded',
  };
});
