import type { Adoptee, Authored } from '../../../routers/common/adoption.js';

/** What the gates of an adopted app measure. */
export interface Subject {
  readonly name: string;
  readonly namespace?: string;
  readonly strategy: 'canary' | 'blue-green';
  /** A Deployment or a StatefulSet. */
  readonly workload: Authored;
  /** The share of the requests that the first step gives a new revision, if that is not the usual one. */
  readonly firstShare?: number;
  /** Those that select its pods. */
  readonly services: readonly Authored[];
  readonly routed?: {
    /** Its `Adoption.name`. */
    readonly router: string;
    readonly app: Adoptee;
    /** As they are now, and as they will be. */
    readonly routes: readonly Authored[];
    readonly changed: readonly Authored[];
    readonly added: readonly Authored[];
  };
}

export interface Gates {
  /** An AnalysisTemplate. */
  readonly template: Authored;
  readonly comment: string;
  /** What a step or `postPromotionAnalysis` holds: `templates`, and `args` if it needs any. */
  readonly analysis: Readonly<Record<string, unknown>>;
  /** What each query measured on the pods that serve now, and what else the user must know. */
  readonly notes: readonly string[];
}
