import * as t from 'io-ts';
import { SECOND } from '../../api/time.js';
import type { Provider } from './provider.js';
import { endpoint, jsonOf, listOf, orNull } from './replies.js';

const Reply = t.array(
  t.type({ datapoints: t.array(t.tuple([orNull(t.union([t.number, t.string])), t.unknown])) }),
);

export const graphite: Provider<'graphite'> = {
  field: 'graphite',

  async measure({ address, query = '' }, { send }) {
    // The query is the render API's query string, which manifests spread over several lines.
    const parameters = new URLSearchParams(query.replace(/\s/g, ''));
    parameters.set('format', 'json');
    const [series] = jsonOf(
      Reply,
      await send({ url: endpoint(address, '/render', parameters), timeoutMs: 10 * SECOND }),
    );
    if (!series?.datapoints.length) throw new Error('no values found');
    const result = series.datapoints.flatMap(([value]) => (value === null ? [] : [Number(value)]));
    return { result, value: listOf(result, value => value.toFixed(6)) };
  },
};
