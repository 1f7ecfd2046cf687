import * as t from 'io-ts';
import { decoder, type Kind, type Labels, type Metadata } from '../object.js';

/** A ConfigMap or a Secret, with its values as text. */
export interface Settings {
  readonly metadata: Metadata;
  readonly data: Labels;
}

const settingsKind = (kind: string, toText: (value: string) => string): Kind<Settings> => ({
  resource: { apiVersion: 'v1', kind, plural: `${kind.toLowerCase()}s` },
  decode: decoder(t.partial({ data: t.record(t.string, t.string) }), ({ data = {} }, metadata) => ({
    metadata,
    data: Object.fromEntries(Object.entries(data).map(([key, value]) => [key, toText(value)])),
  })),
});

export const ConfigMaps = settingsKind('ConfigMap', text => text);
export const Secrets = settingsKind('Secret', encoded => Buffer.from(encoded, 'base64').toString());
