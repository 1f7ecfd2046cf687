import { SECOND, timestamp } from '../../api/time.js';
import type { Provider } from './provider.js';
import { durationIn, endpoint, graphQlData, hasNoData, jsonFinding, postJson } from './replies.js';

/** `2030-01-02 1504`, in UTC. */
const minuteOf = (time: number) => timestamp(time).slice(0, 16).replace('T', ' ').replace(':', '');

export const skyWalking: Provider<'skywalking'> = {
  field: 'skywalking',

  async measure({ address, query, interval }, { now, send }) {
    const duration = {
      start: minuteOf(now - durationIn('interval', interval)),
      end: minuteOf(now),
      step: 'MINUTE',
    };
    const request = postJson({ query, variables: { duration } });
    const data = graphQlData(
      await send({ url: endpoint(address, '/graphql'), ...request, timeoutMs: 30 * SECOND }),
    );
    if (data === null || data === undefined) throw new Error('no results returned from SkyWalking query');
    return { ...jsonFinding(data), isEmpty: hasNoData(data) };
  },
};
