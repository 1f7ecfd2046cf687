import * as E from 'fp-ts/lib/Either.js';
import { sameJson } from '../../api/json.js';
import { Pattern } from '../../expression/go/pattern.js';
import { attempt, Budget } from '../../expression/limits.js';
import type { Match, Route, StringMatch } from './kinds.js';

/** Istio takes one test for each part of a request, so a user's test and a step's must become one. */

/** `none`: no request passes both. `unknown`: some may, but no single test says which. */
type Both<T> = T | 'none' | 'unknown';

const LITERAL = /^\^?((?:[\w/-](?![*?{]))*)(.*)$/s;

/** The text with which every value that passes begins, and whether the test asks no more than that. */
function startOf({ exact, prefix, regex }: StringMatch): { text: string; isAll: boolean } {
  if (regex === undefined) return { text: exact ?? prefix ?? '', isAll: exact === undefined };
  const [, text = '', rest = ''] = LITERAL.exec(regex) ?? [];
  return hasAlternatives(rest) ? { text: '', isAll: false } : { text, isAll: rest === '.*' };
}

/** Whether a pattern has a `|` outside every group. */
function hasAlternatives(regex: string): boolean {
  let depth = 0;
  for (const [token] of regex.matchAll(/\\.|\[[^\]]*\]?|[()|]/g)) {
    if (token === '|' && depth <= 0) return true;
    depth += token === '(' ? 1 : token === ')' ? -1 : 0;
  }
  return false;
}

function matchesWhole(regex: string, value: string): boolean | undefined {
  const result = attempt(regex, () => new Pattern(`^(?:${regex})$`, new Budget()).test(value));
  return E.isRight(result) ? result.right : undefined;
}

/** Whether every value that passes `narrow` also passes `wide`. Undefined if that is true of only some, or may be. */
function implies(
  narrow: StringMatch,
  wide: StringMatch,
  fold: (text: string) => string,
): boolean | undefined {
  if (sameJson(narrow, wide)) return true;
  if (narrow.exact !== undefined && wide.regex !== undefined) return matchesWhole(wide.regex, narrow.exact);
  const [inner, outer] = [fold(startOf(narrow).text), fold(startOf(wide).text)];
  if (narrow.exact !== undefined) return wide.exact === undefined ? inner.startsWith(outer) : inner === outer;
  if (inner.startsWith(outer)) return startOf(wide).isAll || undefined;
  return outer.startsWith(inner) ? undefined : false;
}

function both(theirs?: StringMatch, ours?: StringMatch, ignoresCase = false): Both<StringMatch | undefined> {
  if (!theirs || !ours) return theirs ?? ours;
  const fold = (text: string) => (ignoresCase ? text.toLowerCase() : text);
  const verdicts = [implies(theirs, ours, fold), implies(ours, theirs, fold)];
  if (verdicts.includes(true)) return verdicts[0] ? theirs : ours;
  return verdicts.includes(false) ? 'none' : 'unknown';
}

/** Every path begins with a slash. */
const pathTest = (uri?: StringMatch): StringMatch | undefined =>
  uri && startOf(uri).isAll && ['', '/'].includes(startOf(uri).text) ? undefined : uri;

function narrowed(theirs: Match, ours: Match): Both<Match> {
  const keyOf = (name: string) =>
    Object.keys(theirs.headers ?? {}).find(key => key.toLowerCase() === name.toLowerCase()) ?? name;
  const headers = Object.entries(ours.headers ?? {}).map(
    ([name, test]) => [keyOf(name), both(theirs.headers?.[keyOf(name)], test)] as const,
  );
  const uri = both(pathTest(theirs.uri), pathTest(ours.uri), theirs.ignoreUriCase) ?? theirs.uri ?? ours.uri;
  const method = both(theirs.method, ours.method);
  const parts = [uri, method, ...headers.map(([, test]) => test)];
  if (parts.includes('none')) return 'none';
  if (typeof uri === 'string' || typeof method === 'string' || parts.includes('unknown')) return 'unknown';
  const tests = headers.flatMap(([name, test]) => (typeof test === 'object' ? [[name, test] as const] : []));
  const all = tests.length > 0 ? { ...theirs.headers, ...Object.fromEntries(tests) } : theirs.headers;
  return { ...theirs, uri, method, headers: all };
}

const matchesOf = ({ match }: Route): Match[] => (match?.length ? match : [{}]);

/** The requests of a route that a step also asks for. Unless `isWhole`, some of them could not be written down. */
export function within(route: Route, wanted: readonly Match[]): { match: Match[]; isWhole: boolean } {
  const all = matchesOf(route).flatMap(theirs => wanted.map(ours => narrowed(theirs, ours)));
  return { match: all.filter(entry => typeof entry === 'object'), isWhole: !all.includes('unknown') };
}

/** Whether an earlier route leaves a later one no request at all. */
export function hides(earlier: Route, later: Route): boolean {
  const covers = ({ name, uri, ...rest }: Match, match: Match) => {
    const path = pathTest(uri);
    return (
      Object.entries(rest).every(([key, test]) => sameJson(test, Reflect.get(match, key))) &&
      (!path ||
        (match.uri !== undefined &&
          match.ignoreUriCase === rest.ignoreUriCase &&
          implies(match.uri, path, text => text) === true))
    );
  };
  return matchesOf(later).every(match => matchesOf(earlier).some(other => covers(other, match)));
}
