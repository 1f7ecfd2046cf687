import type { Kind, KubeObject } from '../api/object.js';
import type { Change } from './store.js';

/** The things that a pass can look up. Kinds that share a resource share topics, at worst waking too many. */
export const topics = {
  kind: ({ resource }: Kind<KubeObject>) => `${resource.apiVersion}/${resource.plural}`,
  object: (kind: Kind<KubeObject>, namespace: string, name: string) =>
    `${topics.kind(kind)} ${namespace}/${name}`,
  index: (kind: Kind<KubeObject>, index: string) => `${topics.kind(kind)}#${index}`,
};

export function topicsOf({ kind, namespace, name, before, after }: Change): string[] {
  const indexes = [before, after].flatMap(object => (object && kind.indexes?.(object)) ?? []);
  return [topics.object(kind, namespace, name), ...indexes.map(index => topics.index(kind, index))];
}

/** Which keys looked up which topics in their last plan. */
export class Dependencies {
  private readonly byTopic = new Map<string, Set<string>>();
  private readonly byKey = new Map<string, ReadonlySet<string>>();

  on(topic: string): Iterable<string> {
    return this.byTopic.get(topic) ?? [];
  }

  replace(key: string, lookedUp: ReadonlySet<string>): void {
    for (const topic of this.byKey.get(key) ?? []) {
      if (lookedUp.has(topic)) continue;
      const keys = this.byTopic.get(topic);
      keys?.delete(key);
      if (keys?.size === 0) this.byTopic.delete(topic);
    }
    for (const topic of lookedUp) {
      this.byTopic.set(topic, (this.byTopic.get(topic) ?? new Set<string>()).add(key));
    }
    if (lookedUp.size > 0) this.byKey.set(key, lookedUp);
    else this.byKey.delete(key);
  }
}
