/** A StatefulSet's pods leave by eviction, so its PodDisruptionBudget decides whether they can. */
import * as t from 'io-ts';
import { integerOrText } from '../../../api/schema/codec.js';
import { LabelSelector } from '../../../api/schema/pod.js';
import { selects } from '../../../api/selector.js';
import { BUDGETS, neighbours, refusedOf } from '../survey.js';
import { allOf, sayIf, titleOf } from '../words.js';
import type { StatefulApp } from './app.js';

const Budget = t.intersection([
  t.type({ selector: LabelSelector }),
  t.partial({ minAvailable: integerOrText(), maxUnavailable: integerOrText() }),
]);

/** Kubernetes rounds a percentage up, in either field. */
const podsIn = (amount: number | string, size: number) =>
  typeof amount === 'number' ? amount : Math.ceil((Number.parseInt(amount) * size) / 100);

export function budgetWarnings({ survey, set, size }: StatefulApp): string[] {
  const why = 'Without one, nothing else keeps a quorum up when a release goes on past a pod that is down.';
  if (refusedOf(survey, BUDGETS).length > 0)
    return [`You may not list ${BUDGETS.plural}, so see for yourself that its pods have one. ${why}`];
  const budgets = neighbours(survey, BUDGETS).flatMap(({ object }) =>
    Budget.is(object.spec) && selects(object.spec.selector, set.spec.template.metadata.labels)
      ? { title: titleOf(object), ...object.spec }
      : [],
  );
  const where = survey.source === 'files' ? ' in these files' : '';
  return [
    ...sayIf(
      budgets.length === 0 && size > 1,
      `No PodDisruptionBudget${where} selects its pods. ${why} Add one with maxUnavailable: 1.`,
    ),
    ...sayIf(
      budgets.length > 1,
      `${allOf(budgets.map(({ title }) => title))} all select its pods. Kubernetes evicts no pod that has several, so each release would wait for ever. Keep one.`,
    ),
    ...budgets.flatMap(({ title, minAvailable = 0, maxUnavailable = size }) =>
      sayIf(
        podsIn(minAvailable, size) >= size || podsIn(maxUnavailable, size) === 0,
        `${title} allows no eviction at a size of ${size}. Kubernetes' own updates ignore it, but a release would wait for ever. Give it maxUnavailable: 1.`,
      ),
    ),
  ];
}
