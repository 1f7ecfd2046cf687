import type { Labels } from './object.js';
import type { LabelSelector } from './schema/pod.js';

export const SELECTOR_OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'];

export function selects(selector: LabelSelector, labels: Labels): boolean {
  const equal = Object.entries(selector.matchLabels ?? {}).every(([key, value]) => labels[key] === value);
  const passes = (selector.matchExpressions ?? []).every(({ key, operator, values = [] }) => {
    const value = labels[key];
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
