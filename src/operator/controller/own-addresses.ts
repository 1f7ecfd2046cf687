import * as E from 'fp-ts/lib/Either.js';
import { backEndIn } from '../../api/comparison.js';
import type { Metric } from '../../api/schema/analysis.js';
import type { Surroundings } from '../../integrations/providers/take.js';

/** A URL without its query and its last slash. */
function placeOf(address: string): string | undefined {
  if (!URL.canParse(address)) return undefined;
  const { origin, pathname } = new URL(address);
  return origin + pathname.replace(/\/$/, '');
}

/**
 * The surroundings of one measurement, in which a request is marked if the controller's own settings gave its
 * address: its environment, or a provider's Secret in its namespace.
 */
export function knowingOwnAddresses(around: Surroundings, metric: Metric): Surroundings {
  const prometheus =
    backEndIn(metric).prometheus && placeOf(around.env.ARGO_ROLLOUTS_PROMETHEUS_ADDRESS ?? '');
  // A manifest also chooses where a token comes from, so the rest of that server is not opened to it.
  const queries = prometheus ? [`${prometheus}/api/v1/query`, `${prometheus}/api/v1/query_range`] : [];
  const stored: string[] = [];
  return {
    ...around,
    async readSecret(namespace, name) {
      const data = await around.readSecret(namespace, name);
      if (E.isRight(data) && namespace === around.ownNamespace)
        stored.push(...[...(data.right?.values() ?? [])].flatMap(value => placeOf(value) ?? []));
      return data;
    },
    http(request) {
      const place = placeOf(request.url) ?? '';
      const isOwn = queries.includes(place) || stored.some(base => `${place}/`.startsWith(`${base}/`));
      return around.http({ ...request, isOwn });
    },
  };
}
