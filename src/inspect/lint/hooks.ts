/** What the controller accepts in a hook's template, but would bite a migration. */
import * as E from 'fp-ts/lib/Either.js';
import { HOOK_SETTINGS, type Hook } from '../../api/hooks.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import type { Labels } from '../../api/object.js';
import { SERVICES } from '../../api/resources.js';
import { settingField } from '../../api/rollout-settings.js';
import { isObject } from '../../api/schema/codec.js';
import { imagesOf, type PodTemplate } from '../../api/schema/pod.js';
import { selects } from '../../api/selector.js';
import { metricsUnderWay } from '../../reconcile/analysis/metrics.js';
import { runSpecFrom, type ObservedTemplates } from '../../reconcile/analysis/templates.js';
import { hookArguments, hookTemplates } from '../../reconcile/rollout/world/hooks.js';
import { valueAt } from '../../simulation/json.js';
import { warning, type Warning } from './problem.js';
import type { FileView } from './view.js';

const labelsAt = (value: unknown, path: string[]): Labels => {
  const found = valueAt(value, path);
  return isObject(found) ? (found as Labels) : {};
};

/** What takes a pod with these labels for one of the Rollout's. */
function selectorOver(
  labels: Labels,
  { metadata, spec }: Rollout,
  pods: PodTemplate,
  files: FileView,
): string | undefined {
  const shared = Object.fromEntries(
    Object.entries(labels).filter(([key, value]) => pods.metadata?.labels?.[key] === value),
  );
  if (Object.keys(shared).length === 0) return undefined;
  const service = files.ofKind(SERVICES.kind, metadata.namespace).find(({ object }) => {
    const matchLabels = labelsAt(object, ['spec', 'selector']);
    return Object.keys(matchLabels).length > 0 && selects({ matchLabels }, shared);
  });
  if (service) return `Service "${service.name}"`;
  return spec.selector && selects(spec.selector, labels)
    ? "a Service with the Rollout's selector"
    : undefined;
}

const HELD_UP: Partial<Record<Hook, string>> = {
  before: 'this release and every later one',
  'on-abort': 'a retry, and every later before hook',
};

export function hookWarnings(
  rollout: Rollout,
  pods: PodTemplate | undefined,
  templates: ObservedTemplates,
  files: FileView,
): Warning[] {
  return hookTemplates(rollout).flatMap(({ hook, templateName }) => {
    const args = hookArguments({ id: 'id', hash: 'hash', stableHash: 'hash', images: imagesOf(pods ?? {}) });
    const run = runSpecFrom(templates, [{ templateName }], args);
    const metrics = E.isRight(run) ? E.getOrElseW(() => [])(metricsUnderWay(run.right)) : [];
    return metrics.flatMap(({ name, count, dryRun, resolved: { provider } }) => {
      const warn = (holds: unknown, message: string, fix: string) =>
        holds
          ? [
              warning(
                settingField(HOOK_SETTINGS[hook]),
                `metric "${name}" of "${templateName}" ${message}`,
                fix,
              ),
            ]
          : [];
      const job = provider.job?.spec;
      const selector =
        pods && selectorOver(labelsAt(job, ['template', 'metadata', 'labels']), rollout, pods, files);
      const hasDeadline = [[], ['template', 'spec']].some(path =>
        valueAt(job, [...path, 'activeDeadlineSeconds']),
      );
      return [
        ...warn(
          selector,
          `has a Job whose pods ${selector ?? ''} would select, and may send requests to`,
          "give the Job's pods labels of their own",
        ),
        ...warn(
          job && HELD_UP[hook] && !hasDeadline,
          `has a Job with no deadline, and if it hangs it holds up ${HELD_UP[hook] ?? ''}`,
          'give the Job activeDeadlineSeconds',
        ),
        ...warn(
          job && hook !== 'first-deploy' && count > 1 && count < Infinity,
          `runs its Job ${count} times`,
          'remove its count and interval',
        ),
        ...warn(
          job && dryRun,
          'is a dry run: its Job really runs, but the hook passes even if it fails',
          'take it out of dryRun',
        ),
      ];
    });
  });
}
