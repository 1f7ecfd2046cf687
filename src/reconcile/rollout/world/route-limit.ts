/** Every plan reads all of a Rollout's routes, and each of them may be as large as the API server allows. */
import type { Kind, KubeObject } from '../../../api/object.js';
import type { Problem } from '../../../api/problem.js';
import { memoize } from '../../../dsl/memoize.js';
import type { View } from '../../../dsl/reconciler.js';

/** The largest route does not count, so one that many teams share works whatever the others add to it. */
const MAX_VALUES = 50_000;
/** Routes can grow past the limit mid-update, and an abort must still take their weight back. */
const MAX_READ = 3 * MAX_VALUES;

function valuesIn(value: unknown): number {
  if (typeof value !== 'object' || value === null) return 1;
  return Object.values(value).reduce<number>((sum, member) => sum + valuesIn(member), 1);
}

const sizeOf = memoize<KubeObject, number>(valuesIn);

/** A view for routers, which names the first route past the limit in `problems`, and leaves out those far past it. */
export function withRouteLimit(view: View, problems: Problem[]): View {
  let [total, largest] = [0, 0];
  return {
    get<T extends KubeObject>(kind: Kind<T>, namespace: string, name: string) {
      const route = view.get(kind, namespace, name);
      const size = route ? sizeOf(route) : 0;
      [total, largest] = [total + size, Math.max(largest, size)];
      if (total - largest <= MAX_VALUES) return route;
      if (problems.length === 0)
        problems.push({
          field: 'spec.strategy.canary.trafficRouting',
          message: `${kind.resource.kind} "${name}" takes its routes past their limit of ${MAX_VALUES} values`,
          fix: 'name fewer or smaller routes',
        });
      return total - largest <= MAX_READ ? route : undefined;
    },
    indexed: view.indexed.bind(view),
    availability: view.availability.bind(view),
    isLoaded: view.isLoaded?.bind(view),
    lastSeen: view.lastSeen,
  };
}
