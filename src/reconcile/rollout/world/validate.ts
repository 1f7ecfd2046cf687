import { workloadKind } from '../../../api/kinds/workload.js';
import { tooMany } from '../../../api/limits.js';
import { POD_HASH_LABEL } from '../../../api/names.js';
import { among, between, notNegative, required, unless, within, type Problem } from '../../../api/problem.js';
import type { LabelSelector, PodTemplate } from '../../../api/schema/pod.js';
import type {
  AntiAffinity,
  BlueGreenStrategy,
  CanaryStrategy,
  PodMetadata,
  RolloutSpec,
} from '../../../api/schema/rollout.js';
import { SELECTOR_OPERATORS, selectorKeys, selects } from '../../../api/selector.js';
import { memoize } from '../../../dsl/memoize.js';
import { validateRouting } from '../../../routers/validate.js';
import { PLUGIN_LIMITS } from './plugin-answers.js';
import { rolesIn } from './pod-roles.js';
import { validateStep } from './steps.js';
import { DEFAULTS, podCount } from './strategy.js';

/** Everything that can be checked from the manifest alone. */
export const validateSpec = memoize((spec: RolloutSpec): readonly Problem[] => {
  const { canary, blueGreen } = spec.strategy ?? {};
  const deadline = spec.progressDeadlineSeconds ?? DEFAULTS.progressDeadlineSeconds;
  return within('spec', [
    ...(spec.workloadRef ? validateWorkloadRef(spec) : []),
    ...notNegative(spec, ['replicas', 'minReadySeconds', 'revisionHistoryLimit']),
    ...within('rollbackWindow', notNegative(spec.rollbackWindow ?? {}, ['revisions'])),
    ...unless(
      deadline > (spec.minReadySeconds ?? 0),
      'progressDeadlineSeconds',
      'must be greater than minReadySeconds',
    ),
    ...unless(
      Boolean(canary ?? blueGreen),
      'strategy',
      'needs either canary or blueGreen',
      'for a plain rolling update, write `canary: {}`',
    ),
    ...unless(!canary || !blueGreen, 'strategy', 'cannot have both canary and blueGreen'),
    ...within('strategy.canary', canary ? validateCanary(canary) : []),
    ...within('strategy.blueGreen', blueGreen ? validateBlueGreen(blueGreen) : []),
  ]);
});

const TWO_TEMPLATES = 'template must be empty for workload reference rollout';

/** Checks the selector against the template, which may both come from a `workloadRef`. */
export function validatePods(spec: RolloutSpec, template?: PodTemplate, selector?: LabelSelector): Problem[] {
  if (!selector) return required(false, 'spec.selector');
  const keys = selectorKeys(selector);
  const labels = template?.metadata?.labels ?? {};
  const keepsOffSelector = ({ field, metadata }: { field: string; metadata?: PodMetadata }) =>
    Object.entries(metadata?.labels ?? {}).flatMap(([key, value]) =>
      unless(
        key !== POD_HASH_LABEL && (!keys.includes(key) || selects(selector, { ...labels, [key]: value })),
        `strategy.${field}.labels`,
        `"${key}" is a selector label, which must not change`,
      ),
    );
  return within('spec', [
    ...unless(keys.length > 0, 'selector', 'must not be empty, as it would select every pod'),
    ...(selector.matchExpressions ?? []).flatMap(({ operator }, index) =>
      unless(
        SELECTOR_OPERATORS.includes(operator),
        `selector.matchExpressions[${index}].operator`,
        `must be one of ${SELECTOR_OPERATORS.join(', ')}`,
      ),
    ),
    ...unless(hasContainers(template), 'template.spec.containers', 'needs at least one container'),
    ...unless(
      selects(selector, labels),
      spec.workloadRef ? 'workloadRef' : 'template.metadata.labels',
      `${spec.workloadRef ? "its pods' labels " : ''}do not match spec.selector`,
      'give the pod template every label that the selector asks for',
    ),
    // Its author may believe that these labels count. They do only where they complete the selector.
    ...unless(
      selects(selector, labels) || !spec.workloadRef || !spec.template?.metadata?.labels,
      'template',
      TWO_TEMPLATES,
      "put the labels in the workload's template",
    ),
    ...rolesIn(spec).flatMap(keepsOffSelector),
  ]);
}

export function hasContainers(template?: PodTemplate): boolean {
  const containers = template?.spec?.containers;
  return Array.isArray(containers) && containers.length > 0;
}

/** Kustomize adds labels to any Rollout. But of two whole templates, edits to one would ship nothing. */
function validateWorkloadRef({ workloadRef = {}, template }: RolloutSpec): Problem[] {
  const { kind, name } = workloadRef;
  const hasTemplate = hasContainers(template) && Object.keys(template?.metadata?.labels ?? {}).length > 0;
  return [
    ...unless(!hasTemplate, 'template', TWO_TEMPLATES, 'remove either template or workloadRef'),
    ...unless(
      Boolean(workloadKind(kind)),
      'workloadRef.kind',
      'must be Deployment, StatefulSet, ReplicaSet or PodTemplate',
    ),
    ...required(Boolean(name), 'workloadRef.name'),
  ];
}

function validateCanary(canary: CanaryStrategy): Problem[] {
  const { maxSurge = DEFAULTS.maxSurge, maxUnavailable = DEFAULTS.maxUnavailable } = canary;
  const threshold = canary.replicaProgressThreshold;
  const pluginSteps = canary.steps?.filter(step => step.plugin).length ?? 0;
  const isZero = (amount: number | string) => podCount(amount, 100, Math.ceil) === 0;
  return [
    ...validAmount('maxSurge', maxSurge),
    ...validAmount('maxUnavailable', maxUnavailable),
    ...unless(
      !isZero(maxSurge) || !isZero(maxUnavailable),
      'maxSurge',
      'cannot be 0 when maxUnavailable is 0 too',
    ),
    ...unless(
      !canary.stableService || canary.stableService !== canary.canaryService,
      'stableService',
      'must differ from canaryService',
      'give each its own Service',
    ),
    ...among(threshold?.type ?? 'Pods', ['Percent', 'Pods'], 'replicaProgressThreshold.type'),
    ...within('replicaProgressThreshold', notNegative(threshold ?? {}, ['value'])),
    ...notNegative(canary, [...DELAYS, 'minPodsPerReplicaSet']),
    ...validateAntiAffinity(canary.antiAffinity),
    ...(canary.steps ?? []).flatMap((step, index) => within(`steps[${index}]`, validateStep(step, canary))),
    // Each has entries in status, which must stay small enough to be written.
    ...(pluginSteps > PLUGIN_LIMITS.steps
      ? [tooMany('steps', pluginSteps, PLUGIN_LIMITS.steps, 'plugin steps')]
      : []),
    ...validateRouting(canary),
  ];
}

function validateBlueGreen(blueGreen: BlueGreenStrategy): Problem[] {
  return [
    ...required(blueGreen.activeService !== '', 'activeService'),
    ...unless(
      blueGreen.activeService !== blueGreen.previewService,
      'previewService',
      'must differ from activeService',
      'give each its own Service',
    ),
    ...validAmount('maxUnavailable', blueGreen.maxUnavailable ?? DEFAULTS.maxUnavailable),
    ...notNegative(blueGreen, [...DELAYS, 'previewReplicaCount', 'autoPromotionSeconds']),
    ...validateAntiAffinity(blueGreen.antiAffinity),
  ];
}

function validateAntiAffinity(antiAffinity?: AntiAffinity): Problem[] {
  if (!antiAffinity) return [];
  const weight = antiAffinity.preferredDuringSchedulingIgnoredDuringExecution?.weight ?? 1;
  return within('antiAffinity', [
    ...unless(
      Object.keys(antiAffinity).length === 1,
      '',
      'needs exactly one of its preferred and required forms',
    ),
    ...between(weight, 1, 100, 'preferredDuringSchedulingIgnoredDuringExecution.weight'),
  ]);
}

const DELAYS = [
  'scaleDownDelaySeconds',
  'scaleDownDelayRevisionLimit',
  'abortScaleDownDelaySeconds',
] as const;

const validAmount = (field: string, amount: number | string) =>
  unless(
    podCount(amount, 100, Math.ceil) !== undefined,
    field,
    `"${amount}" is not a number of pods or a percentage such as 25%`,
  );
