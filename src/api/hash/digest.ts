import { createHash } from 'node:crypto';
import { POD_HASH_LABEL } from '../names.js';
import { isObject } from '../schema/codec.js';
import { LabelSelector } from '../schema/pod.js';
import { isGiven } from './go-json.js';
import type { Field, Struct } from './layout.js';
import { POD_LAYOUT } from './pod-layout.js';
import { divideRoundingUp, parseQuantity } from './quantity.js';
import { SCALARS, sortedJson } from './scalars.js';

type Members = Readonly<Record<string, unknown>>;

/**
 * Equal for pod specs that mean the same pods, such as a user's spec and the API server's copy of it in a
 * ReplicaSet. The anti-affinity that the controller adds does not count.
 */
export const podSpecDigest = (spec: unknown): string =>
  createHash('sha256')
    .update(sortedJson(essence('PodSpec', spec ?? {})))
    .digest('base64url')
    .slice(0, 16);

/** The value without anything that goes without saying. What the layout cannot explain is kept as it is. */
function essence(typeName: string, value: unknown): unknown {
  if (typeName === 'Quantity') return thousandths(value) ?? value;
  const struct = POD_LAYOUT.get(typeName);
  if (!struct || !isObject(value)) return value;
  return structEssence(struct, ADJUSTMENTS[typeName]?.(value) ?? value);
}

function structEssence(struct: Struct, value: Members): Members {
  const kept = Object.entries(value).flatMap(([key, member]) => {
    if (!isGiven(member)) return [];
    const field = struct.get(key);
    if (!field) return [[key, member] as const];
    const reduced = fieldEssence(field, member);
    return goesWithoutSaying(field, reduced) ? [] : [[key, reduced] as const];
  });
  return Object.fromEntries(kept);
}

function fieldEssence({ shape, name }: Field, value: unknown): unknown {
  // Go reads a null in a list as an empty item.
  const empty = (): unknown => JSON.parse(SCALARS[name]?.zero ?? '{}');
  if (shape === 'list')
    return Array.isArray(value) ? value.map(item => essence(name, item ?? empty())) : value;
  if (shape !== 'map') return essence(name, value);
  if (!isObject(value)) return value;
  const given = Object.entries(value).filter(([, item]) => isGiven(item));
  return Object.fromEntries(given.map(([key, item]) => [key, essence(name, item)]));
}

function goesWithoutSaying(field: Field, value: unknown): boolean {
  const isPointer = field.shape === 'pointer';
  if (typeof value === 'object' && value !== null)
    return Object.keys(value).length === 0 && (!isPointer || field.default === '{}');
  return (
    String(value) === field.default || (!isPointer && JSON.stringify(value) === SCALARS[field.name]?.zero)
  );
}

/** The API server rounds resources up to thousandths. */
function thousandths(value: unknown): string | undefined {
  const quantity = parseQuantity(value);
  return quantity && String(divideRoundingUp(quantity.nanos, 10n ** 6n));
}

const REPOSITORY_PART = '[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*';

/** A well-formed image name with the tag `latest`, or with neither tag nor digest. */
const LATEST_IMAGE = new RegExp(
  `^(?:[-.:[\\]a-zA-Z0-9]+/)?${REPOSITORY_PART}(?:/${REPOSITORY_PART})*(?::latest(?:@\\w+:[0-9a-f]{32,})?)?$`,
);

const isSet = (value: unknown): boolean => isGiven(value) && value !== '';

const withPullPolicy = (imageKey: string, policyKey: string) => (source: Members) => {
  if (isSet(source[policyKey])) return source;
  const image = source[imageKey];
  return {
    ...source,
    [policyKey]: typeof image === 'string' && LATEST_IMAGE.test(image) ? 'Always' : 'IfNotPresent',
  };
};

const mapObjects = (items: unknown, change: (item: Members) => Members): unknown =>
  Array.isArray(items) ? items.map((item: unknown) => (isObject(item) ? change(item) : item)) : items;

/** On the host's network a port is its own host port. Servers before Kubernetes 1.28 wrote that down. */
const withoutImpliedHostPorts = (containers: unknown) =>
  mapObjects(containers, container => ({
    ...container,
    ports: mapObjects(container.ports, port =>
      port.hostPort === port.containerPort ? { ...port, hostPort: undefined } : port,
    ),
  }));

function adjustPodSpec({ serviceAccount, ...spec }: Members): Members {
  const named = {
    ...spec,
    serviceAccountName: isSet(spec.serviceAccountName) ? spec.serviceAccountName : serviceAccount,
  };
  if (spec.hostNetwork !== true) return named;
  return {
    ...named,
    containers: withoutImpliedHostPorts(spec.containers),
    initContainers: withoutImpliedHostPorts(spec.initContainers),
  };
}

function selectsOnPodHash(term: unknown): boolean {
  if (!isObject(term)) return false;
  if (term.podAffinityTerm) return selectsOnPodHash(term.podAffinityTerm);
  if (!LabelSelector.is(term.labelSelector)) return false;
  const { matchLabels = {}, matchExpressions = [] } = term.labelSelector;
  return POD_HASH_LABEL in matchLabels || matchExpressions.some(({ key }) => key === POD_HASH_LABEL);
}

const withoutInjectedTerms = (antiAffinity: Members): Members =>
  Object.fromEntries(
    Object.entries(antiAffinity).map(([key, terms]) => [
      key,
      Array.isArray(terms) ? terms.filter(term => !selectsOnPodHash(term)) : terms,
    ]),
  );

/** By struct: the rules that depend on more than one field, and so do not fit the layout. */
const ADJUSTMENTS: Readonly<Record<string, (value: Members) => Members>> = {
  PodSpec: adjustPodSpec,
  PodAntiAffinity: withoutInjectedTerms,
  Container: withPullPolicy('image', 'imagePullPolicy'),
  EphemeralContainer: withPullPolicy('image', 'imagePullPolicy'),
  ImageVolume: withPullPolicy('reference', 'pullPolicy'),
};
