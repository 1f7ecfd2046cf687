/** The ConfigMaps that roll out with a Rollout's pods, and the copies of them that its revisions use. */
import * as t from 'io-ts';
import { createHash } from 'node:crypto';
import { jsonIn } from '../decode.js';
import { CONFIG_COPIES, COPY_OF, VERSIONED_LABEL } from '../names.js';
import { childrenOf, decoder, type Kind, type KubeObject, type Labels, type Metadata } from '../object.js';
import { CONFIG_MAPS } from '../resources.js';

const strings = t.record(t.string, t.string);

/** A snapshot of `explain --save` has `savedDigest` in place of the content. */
export const ConfigContent = t.partial({ data: strings, binaryData: strings, savedDigest: t.string });
export type ConfigContent = t.TypeOf<typeof ConfigContent>;

const Origin = t.type({ rollout: t.string, source: t.string });
export type Origin = t.TypeOf<typeof Origin>;

export interface VersionedConfig {
  readonly metadata: Metadata;
  /** Stands for its content, which can weigh a megabyte. */
  readonly digest: string;
  /** Set on a copy. */
  readonly origin?: Origin;
  /** Set by a command on its stand-in for a source that its user may not read. */
  readonly assumedCopy?: string;
}

const sha256 = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('hex');

const inOrder = (map: Labels = {}) => Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1));

export const digestOf = ({ data, binaryData, savedDigest }: ConfigContent): string =>
  savedDigest ?? sha256([inOrder(data), inOrder(binaryData)]);

/** Leaves room for the digest in the 253 characters of a name. */
const MAX_PREFIX = 242;

/** It is part of a revision's hash, so a change here would restart pods. */
export function copyName({ rollout, source }: Origin, digest: string): string {
  const prefix = `${rollout}-${source}`.slice(0, MAX_PREFIX).replace(/\.$/, '');
  // The names are hashed too, as `a-b` with `c` and `a` with `b-c` have the same prefix.
  return `${prefix}-${sha256([rollout, source, digest]).slice(0, 10)}`;
}

export const VersionedConfigs: Kind<VersionedConfig> = {
  resource: CONFIG_MAPS,
  labelSelector: VERSIONED_LABEL,
  indexes: ({ metadata, origin }) =>
    origin ? [childrenOf('Rollout', metadata.namespace, origin.rollout)] : [],
  decode: decoder(ConfigContent, (content, metadata): VersionedConfig => {
    const [digest, origin] = [digestOf(content), jsonIn(Origin, metadata.annotations[COPY_OF])];
    // Its name vouches for its content. Someone's own ConfigMap that began as a copy of a copy is never pruned.
    const isCopy = origin !== undefined && copyName(origin, digest) === metadata.name;
    // Some deployers keep the whole manifest in an annotation.
    return { metadata: { ...metadata, annotations: {} }, digest, origin: isCopy ? origin : undefined };
  }),
};

/** The name of each copy that a revision uses, with the name of its source. */
export type Copies = Labels;

export const copiesOf = ({ metadata }: KubeObject): Copies =>
  jsonIn(strings, metadata.annotations[CONFIG_COPIES]) ?? {};

export const copiesRecord = (copies: Copies): string | undefined =>
  Object.keys(copies).length > 0 ? JSON.stringify(Object.fromEntries(inOrder(copies))) : undefined;

export const copyOfSource = (copies: Copies, source: string): string | undefined =>
  Object.keys(copies).find(copy => copies[copy] === source);
