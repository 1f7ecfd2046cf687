import * as E from 'fp-ts/lib/Either.js';
import type { LabelSelector } from '../../api/schema/pod.js';

const PRESENCE = /^(!?)\s*([\w./-]+)$/;
const EQUALITY = /^([\w./-]+)\s*(==?|!=)\s*([\w.-]*)$/;
const MEMBERSHIP = /^([\w./-]+)\s+(in|notin)\s*\(([\w\s.,-]*)\)$/;

/** Splits at the commas that stand outside parentheses. */
function termsOf(text: string): string[] {
  const terms: string[] = [];
  let start = 0;
  for (const { 0: token, index } of text.matchAll(/\([^()]*\)|,|$/g)) {
    if (token.startsWith('(')) continue;
    terms.push(text.slice(start, index).trim());
    start = index + 1;
  }
  return terms;
}

/** Reads a label selector as `kubectl get -l` takes it. An empty one selects everything. */
export function parseSelector(text: string): E.Either<string, LabelSelector> {
  const matchExpressions = [];
  for (const term of text.trim() ? termsOf(text) : []) {
    const [, not, present] = PRESENCE.exec(term) ?? [];
    const [, key, operator = '', list = ''] = EQUALITY.exec(term) ?? MEMBERSHIP.exec(term) ?? [];
    if (present) matchExpressions.push({ key: present, operator: not ? 'DoesNotExist' : 'Exists' });
    else if (key) {
      const values = list.split(',').map(value => value.trim());
      matchExpressions.push({ key, operator: ['!=', 'notin'].includes(operator) ? 'NotIn' : 'In', values });
    } else return E.left(`selector: cannot read "${term}"`);
  }
  return E.right({ matchExpressions });
}
