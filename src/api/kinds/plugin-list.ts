/** The ConfigMap that lists Argo Rollouts' plugins. */
import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { COMPARE } from '../comparison.js';
import { decode } from '../decode.js';
import type { Labels } from '../object.js';
import { isObject } from '../schema/codec.js';
import { plainScalar, type Scalar } from '../yaml/scalar.js';
import { parseYaml } from '../yaml/settings.js';

export const PLUGIN_CONFIG_MAP = 'argo-rollouts-config';

/** Each kind of plugin, with the key that lists it. */
export const PLUGIN_KEYS = {
  traffic: 'trafficRouterPlugins',
  metric: 'metricProviderPlugins',
  step: 'stepPlugins',
} as const;
export type PluginKind = keyof typeof PLUGIN_KEYS;
export const PLUGIN_KINDS = Object.keys(PLUGIN_KEYS) as PluginKind[];

/** Its entry is of no use, so nothing in it matters. */
export const isBuiltIn = (kind: PluginKind, name: string): boolean =>
  (kind === 'traffic' && name === 'argoproj-labs/gatewayAPI') || (kind === 'metric' && name === COMPARE);

export interface PluginEntry {
  readonly kind: PluginKind;
  readonly name: string;
  /** A path may be relative to the working directory. A URL may hold a credential. */
  readonly source: { readonly url: string } | { readonly path: string };
  readonly sha256?: string;
  readonly args: readonly string[];
  /** The Secrets whose keys are the headers of the download. */
  readonly headersFrom: readonly string[];
  /** For one method. Argo Rollouts has no such field, and ignores it. */
  readonly timeoutSeconds?: number;
}

/** On the left is what is wrong with the entry. */
export type Listing = E.Either<string, PluginEntry | 'disabled'>;

export interface PluginList {
  readonly byName: ReadonlyMap<string, Listing>;
  /** What is wrong with the list itself, or with an item that has no name. Any plugin may have been meant. */
  readonly faults: readonly string[];
  readonly builtIn: readonly string[];
}
export type PluginLists = Readonly<Record<PluginKind, PluginList>>;

const NAME = /^[a-z\d-]+\/[\w.-]+$/i;
const SHA256 = /^[\da-f]{64}$/i;
const MAX_TIMEOUT_SECONDS = 3600;

const Fields = t.intersection([
  t.type({ location: t.string }),
  t.partial({
    sha256: t.string,
    args: t.array(t.string),
    headersFrom: t.array(t.type({ secretRef: t.type({ name: t.string }) })),
    timeoutSeconds: t.string,
  }),
]);

const FIELD_NAMES = new Map(
  ['name', 'location', 'sha256', 'args', 'disabled', 'headersFrom', 'secretRef', 'timeoutSeconds'].map(
    name => [name.toLowerCase(), name],
  ),
);

/** Go puts a number or a boolean into a field of text, as in `args: [--port, 8080]`. A checksum may look like a number. */
function asText(text: string): Scalar {
  const value = SHA256.test(text) ? text : plainScalar(text);
  return value === null ? null : String(value);
}

/** Go matches the names of fields whatever their case. */
function respelt(raw: unknown): unknown {
  if (Array.isArray(raw)) return raw.map(respelt);
  if (!isObject(raw)) return raw;
  return Object.fromEntries(
    Object.entries(raw).map(([key, value]) => [FIELD_NAMES.get(key.toLowerCase()) ?? key, respelt(value)]),
  );
}

function sourceOf(location: string): PluginEntry['source'] | undefined {
  if (/^https?:\/\//i.test(location)) return URL.canParse(location) ? { url: location } : undefined;
  // What would be the host begins the path, so `file://./x` is relative.
  const [, path] = /^file:(?:\/\/)?([^?]+)/i.exec(location) ?? [];
  const unescaped = (run: string) => Buffer.from(run.replaceAll('%', ''), 'hex').toString();
  return path ? { path: path.replace(/(?:%[\da-f]{2})+/gi, unescaped) } : undefined;
}

function listingOf(kind: PluginKind, name: string, raw: Readonly<Record<string, unknown>>): Listing {
  if (!NAME.test(name)) return E.left('name: must have the form owner/name');
  if (kind === 'step' && raw.disabled !== undefined && raw.disabled !== 'false')
    return raw.disabled === 'true' ? E.right('disabled') : E.left('disabled: must be true or false');
  const fields = decode(Fields, raw, { isSecret: true });
  if (E.isLeft(fields)) return fields;

  const { location, args = [], headersFrom = [] } = fields.right;
  const source = sourceOf(location.trim());
  if (!source) return E.left('location: must be an http://, https:// or file:// URL');
  const sha256 = fields.right.sha256?.trim().toLowerCase() || undefined;
  if (sha256 && !SHA256.test(sha256)) return E.left('sha256: must be 64 hexadecimal digits');
  const timeoutSeconds = fields.right.timeoutSeconds ? Number(fields.right.timeoutSeconds) : undefined;
  if (timeoutSeconds !== undefined && !(timeoutSeconds >= 1 && timeoutSeconds <= MAX_TIMEOUT_SECONDS))
    return E.left(`timeoutSeconds: must be a number from 1 to ${MAX_TIMEOUT_SECONDS}`);
  const secrets = headersFrom.map(({ secretRef }) => secretRef.name);
  return E.right({ kind, name, source, sha256, args, headersFrom: secrets, timeoutSeconds });
}

function listOf(kind: PluginKind, text = ''): PluginList {
  const byName = new Map<string, Listing>();
  const parsed = parseYaml(text, asText);
  if (E.isLeft(parsed)) return { byName, faults: [parsed.left], builtIn: [] };
  const items = respelt(parsed.right ?? []);
  if (!Array.isArray(items)) return { byName, faults: ['it is not a list'], builtIn: [] };

  const faults: string[] = [];
  const builtIn = new Set<string>();
  for (const [index, item] of items.entries()) {
    if (!isObject(item) || typeof item.name !== 'string') faults.push(`item ${index + 1} has no name`);
    else if (isBuiltIn(kind, item.name)) builtIn.add(item.name);
    else if (!byName.has(item.name)) byName.set(item.name, listingOf(kind, item.name, item));
  }
  return { byName, faults, builtIn: [...builtIn] };
}

/** Of two entries with one name, the first counts. */
export const pluginListsIn = (data: Labels = {}): PluginLists => ({
  traffic: listOf('traffic', data[PLUGIN_KEYS.traffic]),
  metric: listOf('metric', data[PLUGIN_KEYS.metric]),
  step: listOf('step', data[PLUGIN_KEYS.step]),
});

export const describeConfigMap = (namespace?: string): string =>
  `ConfigMap "${PLUGIN_CONFIG_MAP}"${namespace ? ` of namespace "${namespace}"` : ''}`;

/** On the left is why the plugin cannot be used, as a clause that follows its name. */
export function findPlugin(lists: PluginLists, kind: PluginKind, name: string, namespace?: string): Listing {
  const place = `under ${PLUGIN_KEYS[kind]} in ${describeConfigMap(namespace)}`;
  const { byName, faults } = lists[kind];
  const listing = byName.get(name);
  if (listing) return E.mapLeft((fault: string) => `has a faulty entry ${place}: ${fault}`)(listing);
  return E.left(faults[0] ? `cannot be found ${place}: ${faults[0]}` : `is not listed ${place}`);
}
