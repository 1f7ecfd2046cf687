import * as E from 'fp-ts/lib/Either.js';
import type { LabelSelector } from '../../api/schema/pod.js';

const PRESENCE = /^(!?)\s*([\w./-]+)$/;
const EQUALITY = /^([\w./-]+)\s*(==?|!=)\s*([\w.-]*)$/;
const MEMBERSHIP = /^([\w./-]+)\s+(in|notin)\s*\(([\w\s.,-]*)\)$/;

/** Reads a label selector as `kubectl get -l` takes it. An empty one selects everything. */
export function parseSelector(text: string): E.Either<string, LabelSelector> {
  const matchExpressions = [];
  for (const term of text.trim() ? text.split(/,(?![^(]*\))/).map(part => part.trim()) : []) {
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
