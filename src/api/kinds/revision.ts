/** What the course of an update knows of a revision, whichever kind of object stands for it. */
import { REVISION, REVISION_HISTORY } from '../names.js';
import type { Labels, Metadata } from '../object.js';

/** One pod template of a Rollout. Its object is a ReplicaSet, or a StatefulSet's ControllerRevision. */
export interface RevisionRecord {
  readonly metadata: Metadata;
  readonly hash: string;
  readonly revision: number;
  /** The revision at which it was made. It orders them by age, even after a restore from backup. */
  readonly firstRevision: number;
  readonly images: readonly string[];
  readonly podLabels: Labels;
  readonly podAnnotations: Labels;
  /** Stands for the pod spec, which is most of the object's weight. */
  readonly podSpecDigest: string;
}

/** A revision and its pods. */
export interface Revision extends RevisionRecord {
  /** The pods that it is meant to have now. */
  readonly size: number;
  /** Those that it has. */
  readonly pods: number;
  /** Counts lag the size, so `ready` and `available` are capped by it. */
  readonly ready: number;
  readonly available: number;
  /** Whether the counts describe the present spec. */
  readonly caughtUp: boolean;
  /** Why it cannot make or remove pods: a quota, say. */
  readonly failure?: { readonly reason: string; readonly message: string };
}

export const revisionOf = ({ annotations }: Metadata): number =>
  Number.parseInt(annotations[REVISION] ?? '') || 0;

export const firstRevisionOf = (metadata: Metadata): number =>
  Number.parseInt(metadata.annotations[REVISION_HISTORY] ?? '') || revisionOf(metadata);
