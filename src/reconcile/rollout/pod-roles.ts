import type { ReplicaSet } from '../../api/kinds/replica-set.js';
import { PodMetadata } from '../../api/schema/rollout.js';
import type { Strategy } from './settings.js';

export type Role = 'stable' | 'candidate';

/** The labels and annotations that pods carry while they have a role. */
export function metadataFor(strategy: Strategy, role: Role | undefined): PodMetadata {
  if (!role) return {};
  const [stable, candidate] =
    strategy.kind === 'canary'
      ? [strategy.stableMetadata, strategy.canaryMetadata]
      : [strategy.activeMetadata, strategy.previewMetadata];
  return (role === 'stable' ? stable : candidate) ?? {};
}

/** The form kept in an annotation: sorted keys, no empty map, and undefined for no metadata at all. */
export function encodeMetadata({ labels, annotations }: PodMetadata): string | undefined {
  if (!labels && !annotations) return undefined;
  const sorted = (map: object = {}) => {
    const entries = Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1));
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  const text = JSON.stringify({ labels: sorted(labels), annotations: sorted(annotations) });
  return text === '{}' ? undefined : text;
}

export function recordedMetadata(set: ReplicaSet, annotation: string): PodMetadata {
  const text = set.metadata.annotations[annotation];
  if (text === undefined) return {};
  try {
    const recorded: unknown = JSON.parse(text);
    return PodMetadata.is(recorded) ? recorded : {};
  } catch {
    // Someone has edited the annotation. It is written again from the spec.
    return {};
  }
}
