import type { PastAttempt } from './attempts.js';

/** How an attempt's versioned ConfigMaps differ from those of the revision that it replaces. */
export function configFacts({ configMaps = [], replaces }: PastAttempt): string[] {
  if (!replaces) return [];
  const earlier = replaces.configMaps ?? [];
  const changed = configMaps.flatMap(({ name, copy }) => {
    const was = earlier.find(other => other.name === name)?.copy;
    if (was === copy) return [];
    return was
      ? `ConfigMap ${name} changed: ${copy}, in place of ${was}`
      : `ConfigMap ${name} is now versioned: ${copy}`;
  });
  const left = earlier.filter(({ name }) => !configMaps.some(other => other.name === name));
  return [
    ...changed,
    ...left.map(({ name }) => `ConfigMap ${name} is no longer versioned, or no longer used`),
  ];
}
