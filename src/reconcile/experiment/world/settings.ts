/** The checks of what an Experiment and a Rollout's experiment step have in common. */
import { unless, within, type Problem } from '../../../api/problem.js';
import type { ExperimentSpec, ExperimentStep } from '../../../api/schema/experiment.js';
import { parseDuration } from '../../../api/time.js';

/** A name that can end the name of a child. */
const NAME = /^[-.a-z0-9]*[a-z0-9]$/;

function validateNames(field: string, items: readonly { name: string }[]): Problem[] {
  return items.flatMap(({ name }, index) =>
    within(`${field}[${index}].name`, [
      ...unless(NAME.test(name), '', `"${name}" must be lower-case letters, digits, "-" and "."`),
      ...unless(items.findIndex(other => other.name === name) === index, '', `"${name}" is used twice`),
    ]),
  );
}

export function validateSettings(settings: ExperimentSpec | ExperimentStep): Problem[] {
  const { templates, analyses = [], duration, scaleDownDelaySeconds = 0 } = settings;
  return [
    ...unless(templates.length > 0, 'templates', 'needs at least one template'),
    ...validateNames('templates', templates),
    ...validateNames('analyses', analyses),
    ...templates.flatMap(({ replicas = 0 }, index) =>
      unless(replicas >= 0, `templates[${index}].replicas`, 'must not be negative'),
    ),
    ...unless(
      !duration || (parseDuration(duration) ?? -1) >= 0,
      'duration',
      `"${duration ?? ''}" is not a duration such as 30s, 10m or 1h`,
    ),
    ...unless(scaleDownDelaySeconds >= 0, 'scaleDownDelaySeconds', 'must not be negative'),
  ];
}
