/** Keeps an argument one value, in the syntax of the text that it goes into. */
import type { Metric } from '../../api/schema/analysis.js';

/** Writes one text. It is shown the text's own parts and its arguments' values, in order. */
export interface Escaper {
  readonly own: (text: string) => void;
  /** The value as it goes in, or undefined if it cannot. `next` is the own part that follows, if anything does. */
  readonly value: (value: string, next: string | undefined) => string | undefined;
}

const plain = (): Escaper => ({ own: () => undefined, value: value => value });

interface Language {
  /** Finds a whole comment, or the quote that opens a string. */
  readonly openers: RegExp;
  /** What may follow a backslash in a string. */
  readonly escapes: string;
  /** What else a string must escape, besides its quote and the backslash. */
  readonly special?: string;
}

const GO_ESCAPES = String.raw`[abfnrtv\\]|[0-7]{3}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}`;
const JSON_ESCAPES = String.raw`[bfnrt/\\]|u[\da-fA-F]{4}`;
const CONTROLS = String.raw`[\x00-\x1f]`;

const JSON_TEXT: Language = { openers: /"/g, escapes: JSON_ESCAPES, special: CONTROLS };
const GRAPHQL: Language = { ...JSON_TEXT, openers: /#.*|"/g };
const PROMQL: Language = { openers: /#.*|["'`]/g, escapes: GO_ESCAPES, special: '\n' };
const EXPR: Language = { ...PROMQL, openers: /\/\/.*|\/\*[^]*?(?:\*\/|$)|["'`]/g };
const NRQL: Language = { openers: /(?:--|\/\/).*|\/\*[^]*?(?:\*\/|$)|["'`]/g, escapes: '[^]' };
const FLUX: Language = {
  openers: /\/\/.*|~\s*\/(?:[^/\\\n]|\\.)*\/|"/g,
  escapes: String.raw`[nrt\\]|x[\da-fA-F]{2}|\$\{`,
  special: String.raw`\$(?=\{)`,
};
/** For languages that only say how to escape a quote. */
const QUOTED: Language = { openers: /["']/g, escapes: '[^]' };

/** A value that is valid between the quotes as it is has been escaped already, or needs nothing. */
function inString(value: string, quote: string, { escapes, special = quote }: Language): string | undefined {
  if (quote === '`') return value.includes(quote) ? undefined : value;
  const unsafe = new RegExp(`[${quote}\\\\]|${special}`, 'g');
  const rest = value.replace(new RegExp(String.raw`\\(?:${quote}|${escapes})`, 'g'), '_');
  if (rest.search(unsafe) < 0) return value;
  return value.replace(unsafe, found => (found < ' ' ? JSON.stringify(found).slice(1, -1) : `\\${found}`));
}

/** Escapes a value between quotes. Elsewhere it is a part of the query, and goes in as it is. */
function inQuotes(language: Language): Escaper {
  const openers = new RegExp(language.openers);
  let quote: string | undefined;
  return {
    own(text) {
      for (let at = 0; at < text.length; at++) {
        if (!quote) {
          openers.lastIndex = at;
          const [found] = openers.exec(text) ?? [];
          if (!found) return;
          at = openers.lastIndex - 1;
          if (/^["'`]$/.test(found)) quote = found;
        } else if (text[at] === quote) quote = undefined;
        else if (text[at] === '\\' && quote !== '`') at++;
      }
    },
    value: value => (quote ? inString(value, quote, language) : value),
  };
}

const percent = (text: string) =>
  [...Buffer.from(text)].map(byte => `%${byte.toString(16).toUpperCase().padStart(2, '0')}`).join('');

/** Has a `%XX`, and nothing that an encoder would have left out. */
const isEncoded = (value: string) => /%[\da-f]{2}/i.test(value) && !/%(?![\da-f]{2})|[&#"\s]/i.test(value);

/** A URL's parser drops the line break that often ends a Secret. */
const withoutLineEnd = (value: string) => value.replace(/\r?\n$/, '');

const encoded = (value: string, unsafe: RegExp) =>
  isEncoded(value) ? value : value.replace(unsafe, percent);

const IN_PARAMETER = /[%&#+;"\s]/g;

/** Follows `name=value&name=value`. An argument that stands for whole parameters goes in as it is. */
function inParameters(write = (value: string) => encoded(withoutLineEnd(value), IN_PARAMETER)): Escaper {
  let isInValue = false;
  const own = (text: string) => {
    const last = Math.max(text.lastIndexOf('&'), text.lastIndexOf('='));
    if (last >= 0) isInValue = text[last] === '=';
  };
  return {
    own,
    value(value, next) {
      if (isInValue || next?.startsWith('=')) return write(value);
      own(value);
      return value;
    },
  };
}

/** Its slashes stay, since it may be several segments, unless they would lead out of the path. */
function inPath(value: string, query: RegExp | undefined): string {
  const [rest = ''] = query?.exec(value) ?? [];
  const path = value.slice(0, value.length - rest.length);
  const written = isEncoded(path) ? path.replaceAll('?', percent) : path.replace(/[%?#\\"\s]/g, percent);
  return (path.split('/').includes('..') ? written.replaceAll('/', percent) : written) + rest;
}

const LONGEST_ORIGIN = 4096;

function inAddress(address: string): Escaper {
  const hasLogin = /^[^/?]*\/\/[^/?]*@/.test(address);
  const parameters = inParameters();
  /** The beginning of what has been written. */
  let start = '';
  let isInQuery = false;
  const own = (text: string) => {
    const mark = isInQuery ? -1 : text.indexOf('?');
    start += text.slice(0, LONGEST_ORIGIN - start.length);
    isInQuery ||= mark >= 0;
    if (isInQuery) parameters.own(text.slice(mark + 1));
  };
  const write = (value: string, next: string | undefined) => {
    const authority = start.indexOf('://') + 3;
    if (authority < 3) return value;
    const root = start.indexOf('/', authority);
    if (root < 0)
      return hasLogin && !start.includes('@') ? encoded(withoutLineEnd(value), /[%/?#\\\s]/g) : value;
    // What ends the path may bring a query: any if it is the whole path, and else one that has a `name=`.
    const isLast = next === undefined || next.startsWith('&');
    const query = root === start.length - 1 ? /\?[^?#]*$/ : /\?[^?=#]+=[^?#]*$/;
    return inPath(withoutLineEnd(value), isLast ? query : undefined);
  };
  return {
    own,
    value(value, next) {
      if (isInQuery) return parameters.value(value, next);
      const written = write(value, next);
      own(written);
      return written;
    },
  };
}

/** A target is a parameter's value, and has strings of its own. White space is dropped from the rest. */
function inGraphiteQuery(): Escaper {
  const strings = inQuotes(QUOTED);
  const parameters = inParameters(value => {
    const text = withoutLineEnd(value);
    return isEncoded(text) ? text : (strings.value(text, undefined) ?? '').replace(/[%&#+]/g, percent);
  });
  return {
    own(text) {
      strings.own(text);
      parameters.own(text);
    },
    value: parameters.value,
  };
}

function inBody(body: string, { provider }: Metric): Escaper {
  const type = provider.web?.headers?.find(({ key }) => key.toLowerCase() === 'content-type')?.value ?? '';
  if (/x-www-form-urlencoded/i.test(type)) return inParameters();
  return /json/i.test(type) || /^\s*(?:["[]|\{(?!\{))/.test(body) ? inQuotes(JSON_TEXT) : plain();
}

/** By the path of a field in a metric. Any other field, such as a Job's or a header, is plain text. */
const ESCAPERS: readonly (readonly [RegExp, (text: string, metric: Metric) => Escaper])[] = [
  [/^(success|failure)Condition$|^provider\.prometheus\.rangeQuery\./, () => inQuotes(EXPR)],
  [
    /^provider\.(\w+|plugin\.glidepath\/compare\.prometheus)\.(url|address|authentication\.oauth2\.tokenUrl)$/,
    inAddress,
  ],
  [/^provider\.web\.body$/, inBody],
  [/^provider\.web\.jsonPath$/, () => inQuotes({ ...PROMQL, openers: /["']/g })],
  [/^provider\.(prometheus\.query|plugin\.glidepath\/compare\.(bad|total))$/, () => inQuotes(PROMQL)],
  [/^provider\.newRelic\.query$/, () => inQuotes(NRQL)],
  [/^provider\.influxdb\.query$/, () => inQuotes(FLUX)],
  [/^provider\.skywalking\.query$/, () => inQuotes(GRAPHQL)],
  [/^provider\.graphite\.query$/, inGraphiteQuery],
  [/^provider\.(wavefront|datadog)\.(query$|queries\.|formula$)/, () => inQuotes(QUOTED)],
  [/^provider\.cloudWatch\.metricDataQueries\.\d+\.expression$/, () => inQuotes(QUOTED)],
];

export const escaperFor = (path: string, text: string, metric: Metric): Escaper =>
  ESCAPERS.find(([pattern]) => pattern.test(path))?.[1](text, metric) ?? plain();
