import * as t from 'io-ts';
import { SECOND } from '../../api/time.js';
import type { Provider } from './provider.js';
import { arrayOf, endpoint, jsonOf, listOf, NO_DATA, orNull, profileNamed, refuseIfCut } from './replies.js';

const Reply = t.partial({
  timeseries: orNull(arrayOf(t.partial({ data: arrayOf(t.tuple([t.number, t.number])) }))),
  warnings: orNull(t.string),
  errorType: orNull(t.string),
  errorMessage: orNull(t.string),
});

export const wavefront: Provider<'wavefront'> = {
  field: 'wavefront',

  async measure({ address = '', query = '' }, context) {
    // The Secret's keys are host names, so a token can go only to its own.
    const token = context.conceal((await profileNamed(context, 'wavefront-api-tokens'))(address));
    const now = Math.floor(context.now / SECOND);
    const [s, e] = [String(now * SECOND), String(now * SECOND)];
    const url = endpoint(`https://${address}`, '/api/v2/chart/api', {
      q: query,
      s,
      e,
      g: 's',
      p: '1',
      i: 'true',
      strict: 'false',
    });
    const headers = { authorization: `Bearer ${token}`, accept: 'application/json' };
    const { timeseries, warnings, errorType, errorMessage } = jsonOf(
      Reply,
      await context.send({ url, headers, timeoutMs: 30 * SECOND }),
    );
    if (errorMessage) throw new Error(`the query failed: ${errorType ?? ''} ${errorMessage}`);
    refuseIfCut([warnings ?? '']);

    const nearest = (timeseries ?? []).flatMap(({ data = [] }) =>
      data.toSorted(([a], [b]) => Math.abs(a - now) - Math.abs(b - now)).slice(0, 1),
    );
    if (nearest.length === 0) return { ...NO_DATA, metadata: warnings ? { warnings } : undefined };
    const isSingle = timeseries?.length === 1;
    const show = (numbers: number[], digits: number) => {
      const list = listOf(numbers, number => number.toFixed(digits));
      return isSingle ? list.slice(1, -1) : list;
    };
    const values = nearest.map(([, value]) => value);
    const times = nearest.map(([time]) => time);
    const metadata = {
      timestamps: show(times, 0),
      drift: show(
        times.map(time => time - now),
        0,
      ),
      ...(warnings && { warnings }),
    };
    const series = values.map(value => [value]);
    return {
      result: isSingle ? values[0] : values,
      value: show(values, 2),
      series,
      isJoined: true,
      metadata,
    };
  },
};
