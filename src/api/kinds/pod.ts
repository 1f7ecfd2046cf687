import type { Either } from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { decoder, type Metadata } from '../object.js';
import type { Problem } from '../problem.js';
import { parseTime } from '../time.js';

/** Pods are never cached. A pass lists them when it restarts or relabels them. */
export interface Pod {
  readonly metadata: Metadata;
  /** Epoch milliseconds; undefined while it is not ready. */
  readonly readySince?: number;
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
  const ready = status?.conditions?.find(({ type, status }) => type === 'Ready' && status === 'True');
  return {
    metadata,
    readySince: ready && (parseTime(ready.lastTransitionTime) ?? 0),
    over:
      metadata.deletionTimestamp !== undefined || status?.phase === 'Failed' || status?.phase === 'Succeeded',
  };
});
