import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { reusing } from '../json.js';
import { decodeSpec } from '../limits.js';
import { childrenOf, decoder, type Kind, type Metadata } from '../object.js';
import type { Problem } from '../problem.js';
import { EXPERIMENTS } from '../resources.js';
import { ExperimentSpec, ExperimentStatus } from '../schema/experiment.js';

export interface Experiment {
  readonly metadata: Metadata;
  readonly spec: ExperimentSpec;
  /** Undefined until a controller has written one, and again after a retry. */
  readonly status?: ExperimentStatus;
  /** Why the spec could not be read. `spec` then holds only `terminate`. */
  readonly unreadableSpec?: Problem;
}

const Envelope = t.partial({ spec: t.UnknownRecord, status: ExperimentStatus });

export const Experiments: Kind<Experiment> = {
  resource: EXPERIMENTS,
  indexes: ({ metadata: { namespace, controller } }) =>
    controller ? [childrenOf(controller.kind, namespace, controller.name)] : [],
  decode: decoder(Envelope, ({ spec = {}, status }, metadata, earlier): Experiment => {
    const decoded = decodeSpec(ExperimentSpec, reusing(earlier?.spec, spec));
    if (E.isRight(decoded)) return { metadata, spec: decoded.right, status };
    const terminate = t.boolean.is(spec.terminate) ? spec.terminate : undefined;
    return { metadata, spec: { templates: [], terminate }, status, unreadableSpec: decoded.left };
  }),
};
