import * as t from 'io-ts';
import { MANAGED_BY, POD_HASH_LABEL } from '../names.js';
import { childrenOf, decoder, type Kind, type Labels, type Metadata } from '../object.js';
import { keeperOf, managersOfSpecField } from '../pins.js';
import { SERVICES } from '../resources.js';

export const ServicePort = t.intersection([
  t.type({ port: t.number }),
  t.partial({
    name: t.string,
    protocol: t.string,
    appProtocol: t.string,
    targetPort: t.union([t.number, t.string]),
  }),
]);
export type ServicePort = t.TypeOf<typeof ServicePort>;

export interface Service {
  readonly metadata: Metadata;
  readonly selector: Labels;
  readonly ports: readonly ServicePort[];
  /** The pod hash in the selector. Without one, the Service selects every revision. */
  readonly hash?: string;
  /** The name of the Rollout that has claimed it. */
  readonly managedBy?: string;
  /** The field managers that own the selector. */
  readonly pinManagers: readonly string[];
}

const Raw = t.partial({
  spec: t.partial({ selector: t.record(t.string, t.string), ports: t.array(ServicePort) }),
});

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
    // A node port is this Service's alone.
    ports: (raw.spec?.ports ?? []).map(({ name, protocol, appProtocol, port, targetPort = port }) => ({
      name,
      protocol,
      appProtocol,
      port,
      targetPort,
    })),
    hash: raw.spec?.selector?.[POD_HASH_LABEL],
    managedBy: metadata.annotations[MANAGED_BY],
    pinManagers: managersOfSpecField(raw, 'selector'),
  })),
};
