import { SECOND } from '../../api/time.js';
import { formatValue } from '../../expression/go/format.js';
import { readTime } from '../../expression/go/time.js';
import type { Provider } from './provider.js';
import { bodyOf, endpoint, floatIn, grouped, postJson, profileNamed, shown } from './replies.js';

const MAX_ROWS = 50_000;

function typed(text: string, datatype = ''): unknown {
  if (text === '') return null;
  if (datatype === 'double') return floatIn(text);
  if (datatype === 'long' || datatype === 'unsignedLong') {
    if (!/^-?\d{1,20}$/.test(text)) throw new Error(`the reply has a ${datatype} that is not an integer`);
    return BigInt(text);
  }
  if (datatype === 'boolean') return text === 'true';
  return datatype.startsWith('dateTime') ? readTime(text) : text;
}

/** The table and `_value` of each record in annotated CSV. An error that comes after status 200 is a table of its own. */
function recordsIn(rows: readonly string[][]): [table: string, value: unknown][] {
  const records: [string, unknown][] = [];
  let table: { datatypes: string[]; defaults?: string[]; header?: string[] } | undefined;
  for (const row of rows) {
    const [annotation = ''] = row;
    if (annotation === '#datatype') table = { datatypes: row };
    else if (annotation === '#default' && table) table.defaults = row;
    if (annotation.startsWith('#')) continue;

    if (!table) throw new Error('the reply is not annotated CSV');
    if (!table.header) table.header = row;
    else if (table.header[1] === 'error') throw new Error(`the query failed: ${row[1] ?? ''}`);
    else {
      const { header, defaults, datatypes } = table;
      const cell = (name: string) => row[header.indexOf(name)] || defaults?.[header.indexOf(name)] || '';
      const value = typed(cell('_value'), datatypes[header.indexOf('_value')]);
      records.push([`${cell('result')}/${cell('table')}`, value]);
    }
  }
  return records;
}

export const influxdb: Provider<'influxdb'> = {
  field: 'influxdb',

  async measure({ profile, query }, context) {
    const key = await profileNamed(context, profile || 'influxdb');
    const dialect = { header: true, annotations: ['datatype', 'group', 'default'] };
    const reply = await context.send({
      url: endpoint(key('address'), '/api/v2/query', { org: key('org') }),
      ...postJson(
        { type: 'flux', query, dialect },
        { authorization: `Token ${context.conceal(key('authToken'))}` },
      ),
      timeoutMs: 30 * SECOND,
    });
    const { parse } = await import('csv-parse/sync');
    const rows = parse(bodyOf(reply), { relax_column_count: true, skip_empty_lines: true, to: MAX_ROWS + 1 });
    if (rows.length > MAX_ROWS)
      throw new Error(`the reply holds more than ${MAX_ROWS} rows: ask for less, or aggregate in the query`);
    await context.pause();
    const records = recordsIn(rows);
    const result = records.map(([, value]) => value);
    return { result, value: shown(result, formatValue), series: grouped(records), isJoined: true };
  },
};
