import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { reusing } from '../json.js';
import { decodeSpec } from '../limits.js';
import { HOOK_OF } from '../names.js';
import { childrenOf, decoder, type Kind, type Metadata } from '../object.js';
import type { Problem } from '../problem.js';
import { ANALYSIS_RUNS, ANALYSIS_TEMPLATES, CLUSTER_ANALYSIS_TEMPLATES } from '../resources.js';
import { AnalysisRunSpec, AnalysisRunStatus, AnalysisTemplateSpec } from '../schema/analysis.js';

export interface AnalysisRun {
  readonly metadata: Metadata;
  readonly spec: AnalysisRunSpec;
  /** Undefined until a controller has written one. A client may have stored one with an empty phase. */
  readonly status?: AnalysisRunStatus;
  /** Why the spec could not be read. `spec` then holds only `terminate`. */
  readonly unreadableSpec?: Problem;
}

export interface AnalysisTemplate {
  readonly metadata: Metadata;
  readonly spec: AnalysisTemplateSpec;
  /** Why the spec could not be read. `spec` is then empty. */
  readonly unreadableSpec?: Problem;
}

const RunEnvelope = t.partial({ spec: t.UnknownRecord, status: AnalysisRunStatus });

export const AnalysisRuns: Kind<AnalysisRun> = {
  resource: ANALYSIS_RUNS,
  indexes: ({ metadata: { namespace, controller, annotations }, status }) => {
    if (controller) return [childrenOf(controller.kind, namespace, controller.name)];
    // A Rollout that is made again must wait for a migration that its namesake left running.
    const rollout = status?.completedAt ? undefined : annotations[HOOK_OF];
    return rollout ? [childrenOf('Rollout', namespace, rollout)] : [];
  },
  decode: decoder(RunEnvelope, ({ spec = {}, status }, metadata, earlier): AnalysisRun => {
    const decoded = decodeSpec(AnalysisRunSpec, reusing(earlier?.spec, spec));
    if (E.isRight(decoded)) return { metadata, spec: decoded.right, status };
    const terminate = t.boolean.is(spec.terminate) ? spec.terminate : undefined;
    return { metadata, spec: { metrics: [], terminate }, status, unreadableSpec: decoded.left };
  }),
};

const decodeTemplate = decoder(
  t.partial({ spec: t.UnknownRecord }),
  ({ spec = {} }, metadata): AnalysisTemplate => {
    const decoded = decodeSpec(AnalysisTemplateSpec, spec);
    return E.isRight(decoded)
      ? { metadata, spec: decoded.right }
      : { metadata, spec: {}, unreadableSpec: decoded.left };
  },
);

export const AnalysisTemplates: Kind<AnalysisTemplate> = {
  resource: ANALYSIS_TEMPLATES,
  decode: decodeTemplate,
};

export const ClusterAnalysisTemplates: Kind<AnalysisTemplate> = {
  resource: CLUSTER_ANALYSIS_TEMPLATES,
  decode: decodeTemplate,
};
