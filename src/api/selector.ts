import * as E from 'fp-ts/lib/Either.js';
import type { Labels } from './object.js';
import type { LabelSelector } from './schema/pod.js';

export const SELECTOR_OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'];

export function selects(selector: LabelSelector, labels: Labels): boolean {
  const equal = Object.entries(selector.matchLabels ?? {}).every(([key, value]) => labels[key] === value);
  const passes = (selector.matchExpressions ?? []).every(({ key, operator, values = [] }) => {
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    if (operator === 'Exists') return value !== undefined;
    if (operator === 'DoesNotExist') return value === undefined;
    const listed = value !== undefined && values.includes(value);
    return operator === 'In' ? listed : !listed;
  });
  return equal && passes;
}

export const selectorKeys = (selector: LabelSelector): string[] => [
  ...Object.keys(selector.matchLabels ?? {}),
  ...(selector.matchExpressions ?? []).map(({ key }) => key),
];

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

/** For a selector in its text form. One that cannot be read selects nothing. */
export function matchesSelector(text: string | undefined, labels: Labels): boolean {
  const selector = parseSelector(text ?? '');
  return E.isRight(selector) && selects(selector.right, labels);
}

/** The text form, as in `kubectl get -l`, sorted by key. */
export function formatSelector(selector: LabelSelector): string {
  const equalities = Object.entries(selector.matchLabels ?? {}).map(([key, value]) => ({
    key,
    text: `${key}=${value}`,
  }));
  const expressions = (selector.matchExpressions ?? []).map(({ key, operator, values = [] }) => {
    if (operator === 'Exists') return { key, text: key };
    if (operator === 'DoesNotExist') return { key, text: `!${key}` };
    return { key, text: `${key} ${operator.toLowerCase()} (${values.toSorted().join(',')})` };
  });
  return [...equalities, ...expressions]
    .sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key))
    .map(({ text }) => text)
    .join(',');
}

export const withLabel = (selector: LabelSelector, key: string, value: string): LabelSelector => ({
  ...selector,
  matchLabels: { ...selector.matchLabels, [key]: value },
});

/** The fewest labels that a selector selects. */
export function labelsFor({ matchLabels, matchExpressions = [] }: LabelSelector): Labels {
  const required = matchExpressions.filter(({ operator }) => ['In', 'Exists'].includes(operator));
  return {
    ...Object.fromEntries(required.map(({ key, values = [] }) => [key, values[0] ?? 'stand-in'])),
    ...matchLabels,
  };
}
