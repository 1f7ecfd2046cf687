import * as t from 'io-ts';
import { MANAGED_BY, POD_HASH_LABEL } from '../names.js';
import { childrenOf, decoder, type Kind, type Labels, type Metadata } from '../object.js';
import { SERVICES } from '../resources.js';

export interface Service {
  readonly metadata: Metadata;
  readonly selector: Labels;
  /** The pod hash in the selector. Without one, the Service selects every revision. */
  readonly hash?: string;
  /** The name of the Rollout that has claimed it. */
  readonly managedBy?: string;
}

const Raw = t.partial({ spec: t.partial({ selector: t.record(t.string, t.string) }) });

export const Services: Kind<Service> = {
  resource: SERVICES,
  indexes: ({ metadata: { namespace, controller }, managedBy }) => [
    ...(managedBy ? [childrenOf('Rollout', namespace, managedBy)] : []),
    ...(controller?.kind === 'Experiment' ? [childrenOf(controller.kind, namespace, controller.name)] : []),
  ],
  decode: decoder(Raw, ({ spec }, metadata): Service => ({
    metadata,
    selector: spec?.selector ?? {},
    hash: spec?.selector?.[POD_HASH_LABEL],
    managedBy: metadata.annotations[MANAGED_BY],
  })),
};
