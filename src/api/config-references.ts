/** The places in a pod template that name a ConfigMap. */
import { isObject } from './schema/codec.js';
import type { PodTemplate } from './schema/pod.js';

const EACH = '*';

const PATHS: readonly (readonly string[])[] = [
  ['volumes', EACH, 'configMap'],
  ['volumes', EACH, 'projected', 'sources', EACH, 'configMap'],
  ...['initContainers', 'containers'].flatMap(containers => [
    [containers, EACH, 'env', EACH, 'valueFrom', 'configMapKeyRef'],
    [containers, EACH, 'envFrom', EACH, 'configMapRef'],
  ]),
].map(path => ['spec', ...path, 'name']);

type Rename = (name: string) => string;

/** A pod spec is not decoded, so whatever has another shape is left for the API server to refuse. */
function renamed(value: unknown, [key, ...rest]: readonly string[], rename: Rename): unknown {
  if (key === undefined) return typeof value === 'string' ? rename(value) : value;
  if (key === EACH) return Array.isArray(value) ? value.map(item => renamed(item, rest, rename)) : value;
  return isObject(value) && key in value ? { ...value, [key]: renamed(value[key], rest, rename) } : value;
}

export const renameConfigMaps = (pods: PodTemplate, rename: Rename): PodTemplate =>
  PATHS.reduce((result: unknown, path) => renamed(result, path, rename), pods) as PodTemplate;

export function configMapsIn(pods: PodTemplate): string[] {
  const names = new Set<string>();
  renameConfigMaps(pods, name => {
    names.add(name);
    return name;
  });
  return [...names];
}
