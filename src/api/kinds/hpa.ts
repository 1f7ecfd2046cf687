import * as t from 'io-ts';
import { childrenOf, decoder, type Kind, type Metadata } from '../object.js';
import { HPAS } from '../resources.js';

export interface Hpa {
  readonly metadata: Metadata;
  readonly target: { readonly kind: string; readonly name: string };
  readonly minReplicas: number;
}

const Raw = t.type({
  spec: t.intersection([
    t.type({ scaleTargetRef: t.type({ kind: t.string, name: t.string }) }),
    t.partial({ minReplicas: t.number }),
  ]),
});

export const Hpas: Kind<Hpa> = {
  resource: HPAS,
  indexes: ({ metadata, target }) => [childrenOf(target.kind, metadata.namespace, target.name)],
  decode: decoder(Raw, ({ spec }, metadata): Hpa => ({
    metadata,
    target: spec.scaleTargetRef,
    minReplicas: spec.minReplicas ?? 1,
  })),
};
