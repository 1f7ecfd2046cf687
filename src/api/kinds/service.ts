import * as t from 'io-ts';
import { MANAGED_BY, POD_HASH_LABEL } from '../names.js';
import { childrenOf, decoder, type Kind, type Labels, type Metadata } from '../object.js';
import { keeperOf, managersOfSpecField } from '../pins.js';
import { SERVICES } from '../resources.js';

export interface Service {
  readonly metadata: Metadata;
  readonly selector: Labels;
  /** The pod hash in the selector. Without one, the Service selects every revision. */
  readonly hash?: string;
  /** The name of the Rollout that has claimed it. */
  readonly managedBy?: string;
  /** The field managers that own the selector. */
  readonly pinManagers: readonly string[];
}

const Raw = t.partial({ spec: t.partial({ selector: t.record(t.string, t.string) }) });

export const Services: Kind<Service> = {
  resource: SERVICES,
  indexes: service => {
    const { namespace, controller } = service.metadata;
    const keeper = keeperOf(service, [service.hash]);
    return [
      ...(keeper ? [childrenOf('Rollout', namespace, keeper)] : []),
      ...(controller?.kind === 'Experiment' ? [childrenOf(controller.kind, namespace, controller.name)] : []),
    ];
  },
  decode: decoder(Raw, (raw, metadata): Service => ({
    metadata,
    selector: raw.spec?.selector ?? {},
    hash: raw.spec?.selector?.[POD_HASH_LABEL],
    managedBy: metadata.annotations[MANAGED_BY],
    pinManagers: managersOfSpecField(raw, 'selector'),
  })),
};
