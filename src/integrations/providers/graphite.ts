import * as t from 'io-ts';
import { SECOND } from '../../api/time.js';
import type { Provider } from './provider.js';
import { arrayOf, endpoint, floatIn, jsonOf, listOf, orNull } from './replies.js';

const Reply = arrayOf(
  t.type({ datapoints: arrayOf(t.tuple([orNull(t.union([t.number, t.string])), t.unknown])) }),
);

export const graphite: Provider<'graphite'> = {
  field: 'graphite',

  async measure({ address, query = '' }, { send }) {
    // The query is the render API's query string, which manifests spread over several lines.
    const parameters = new URLSearchParams(query.replace(/\s/g, ''));
    parameters.set('format', 'json');
    const reply = await send({ url: endpoint(address, '/render', parameters), timeoutMs: 10 * SECOND });
    // A wildcard also finds every series that has ended, which is all nulls.
    const series = jsonOf(Reply, reply)
      .map(({ datapoints }) =>
        datapoints.flatMap(([value]) => (value === null ? [] : floatIn(String(value)))),
      )
      .filter(points => points.length > 0);
    const lists = series.map(points => listOf(points, value => value.toFixed(6)));
    const value = lists.length === 1 ? lists.join() : `[${lists.join()}]`;
    return { result: series[0] ?? [], value, series };
  },
};
