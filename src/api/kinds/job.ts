import * as t from 'io-ts';
import { RUN_UID_LABEL } from '../names.js';
import { decoder, type Kind, type Metadata } from '../object.js';
import { JOBS } from '../resources.js';

/** A Job that takes a measurement. */
export interface Job {
  readonly metadata: Metadata;
  /** Undefined while it runs. */
  readonly outcome?: 'Complete' | 'Failed';
}

const Raw = t.partial({
  status: t.partial({ conditions: t.array(t.type({ type: t.string, status: t.string })) }),
});

export const Jobs: Kind<Job> = {
  resource: JOBS,
  labelSelector: RUN_UID_LABEL,
  /** By the uid of its AnalysisRun, which cannot own a Job in another namespace. */
  indexes: ({ metadata }) => [metadata.labels[RUN_UID_LABEL] ?? ''],
  decode: decoder(Raw, ({ status }, metadata): Job => ({
    metadata,
    outcome: (['Failed', 'Complete'] as const).find(outcome =>
      status?.conditions?.some(({ type, status }) => type === outcome && status === 'True'),
    ),
  })),
};
