import * as E from 'fp-ts/lib/Either.js';
import type { Experiment } from '../../../api/kinds/experiment.js';
import { POD_HASH_LABEL } from '../../../api/names.js';
import { describeProblem, unless, within, type Problem } from '../../../api/problem.js';
import type { ExperimentSpec } from '../../../api/schema/experiment.js';
import { selectorKeys, selects, withLabel } from '../../../api/selector.js';
import type { TemplateSpec } from './children.js';
import { podHashOf } from './pod-hash.js';
import { validateSettings } from './settings.js';

export const progressDeadlineSeconds = (spec: ExperimentSpec): number => spec.progressDeadlineSeconds ?? 600;

/** The API server judges the rest of a pod spec when it is given the ReplicaSet. */
export function validate({ spec, unreadableSpec }: Experiment): Problem[] {
  if (unreadableSpec) return [{ field: 'spec', message: describeProblem(unreadableSpec) }];
  const deadline = progressDeadlineSeconds(spec);
  return within('spec', [
    ...validateSettings(spec),
    ...unless(deadline > 0, 'progressDeadlineSeconds', 'must be greater than 0'),
    ...spec.templates.flatMap((template, index) =>
      within(`templates[${index}]`, validateTemplate(template, deadline)),
    ),
  ]);
}

function validateTemplate(
  { selector, template, minReadySeconds = 0 }: TemplateSpec,
  deadline: number,
): Problem[] {
  const hash = podHashOf(template);
  if (E.isLeft(hash)) return [{ ...hash.left, field: hash.left.field.replace(/^spec\./, '') }];
  const labels = { ...template.metadata?.labels, [POD_HASH_LABEL]: hash.right };
  return [
    ...unless(
      selectorKeys(selector).length > 0,
      'selector',
      'must not be empty, as it would select every pod',
    ),
    ...unless(
      selects(withLabel(selector, POD_HASH_LABEL, hash.right), labels),
      'template.metadata.labels',
      'do not match the selector',
      'give the pod template every label that the selector asks for',
    ),
    ...unless(minReadySeconds <= deadline, 'minReadySeconds', 'must not exceed spec.progressDeadlineSeconds'),
  ];
}
