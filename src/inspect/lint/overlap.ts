/** Deployments that run pods beside a Rollout's, under the same labels. `lint`, `plan` and `explain` share this rule. */
import { namesStatefulSet } from '../../api/kinds/stateful-set.js';
import { podSelectorOf, podTemplateOf, replacesDeployment, type Workload } from '../../api/kinds/workload.js';
import type { Labels } from '../../api/object.js';
import { DEPLOYMENTS } from '../../api/resources.js';
import type { LabelSelector, PodTemplate } from '../../api/schema/pod.js';
import type { RolloutSpec } from '../../api/schema/rollout.js';
import { formatSelector, selectorKeys, selects } from '../../api/selector.js';
import { warning, type Warning } from './problem.js';

/** The pods of a Rollout or a Deployment. */
export interface Pods {
  readonly selector: LabelSelector;
  readonly labels: Labels;
}

/** Undefined for an empty selector, which is invalid. */
const selected = (selector?: LabelSelector, template?: PodTemplate): Pods | undefined =>
  selector && selectorKeys(selector).length > 0
    ? { selector, labels: template?.metadata?.labels ?? {} }
    : undefined;

const podsOf = ({ selector, template, replicas, metadata }: Workload): Pods | undefined =>
  replicas === 0 || metadata.deletionTimestamp ? undefined : selected(selector, template);

const overlap = (a: Pods, b: Pods): boolean => selects(a.selector, b.labels) || selects(b.selector, a.labels);

/** Gives at least the Deployments that overlap with some pods. */
export type Candidates = (pods: Pods) => Iterable<Workload>;

export interface Overlap extends Warning {
  readonly deployment: string;
}

/** Enough to show the mistake, and the search ends there. */
const MAX_NAMED = 3;

/** `workload` is what the Rollout's `workloadRef` names. */
export function overlapWarnings(
  spec: RolloutSpec,
  workload: Workload | undefined,
  candidates: Candidates,
): Overlap[] {
  // Its pods take the place of no Deployment's.
  if (namesStatefulSet(spec)) return [];
  const { kind, name: referred } = spec.workloadRef ?? {};
  const own = kind === DEPLOYMENTS.kind ? referred : undefined;
  const found = new Map<string, Warning>();
  if (own && workload && podsOf(workload) && !replacesDeployment(spec)) {
    const message = `Deployment "${own}" keeps running its own pods, which skip every step`;
    found.set(
      own,
      warning('spec.workloadRef', message, 'give it `replicas: 0`, or set workloadRef.scaleDown'),
    );
  }

  const ours = selected(podSelectorOf(spec, workload), podTemplateOf(spec, workload));
  for (const deployment of ours ? candidates(ours) : []) {
    const [{ name }, theirs] = [deployment.metadata, podsOf(deployment)];
    if (name === own || !ours || !theirs || !overlap(ours, theirs)) continue;
    const selector = formatSelector(theirs.selector);
    const how = selector === formatSelector(ours.selector) ? 'the same' : 'an overlapping';
    const message = `Deployment "${name}" runs beside the Rollout with ${how} selector (${selector}), so its pods skip every step and may get the same traffic`;
    const fix = 'scale it to 0 once the Rollout is Healthy, or give each a label of its own to select';
    found.set(name, warning('spec.selector', message, fix));
    if (found.size >= MAX_NAMED) break;
  }
  return [...found].map(([deployment, each]) => ({ ...each, deployment }));
}

/** What every pod has, for a selector that only rules labels out. */
const ANY = '';

const termsOf = (labels: Labels): string[] => [
  ANY,
  ...Object.entries(labels).flatMap(([key, value]) => [key, `${key}=${value}`]),
];

/** A selected pod has a term of each of these lists. */
const needsOf = ({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string[][] => [
  ...Object.entries(matchLabels).map(([key, value]) => [`${key}=${value}`]),
  ...matchExpressions.flatMap(({ key, operator, values = [] }) => {
    if (operator === 'In') return [values.map(value => `${key}=${value}`)];
    return operator === 'Exists' ? [[key]] : [];
  }),
  [ANY],
];

function file<T>(index: Map<string, T[]>, terms: readonly string[], item: T): void {
  for (const term of terms) {
    const items = index.get(term);
    if (items) items.push(item);
    else index.set(term, [item]);
  }
}

/** For many Rollouts. A selector is looked up by its rarest label, so none is tried on every Deployment. */
export function indexed(deployments: readonly Workload[]): Candidates {
  const byLabel = new Map<string, Workload[]>();
  const bySelector = new Map<string, Workload[]>();
  for (const deployment of deployments) {
    const pods = podsOf(deployment);
    if (!pods) continue;
    file(byLabel, termsOf(pods.labels), deployment);
    file(bySelector, [formatSelector(pods.selector)], deployment);
  }
  const countOf = (terms: string[]) => terms.reduce((sum, term) => sum + (byLabel.get(term)?.length ?? 0), 0);
  const rarest = (selector: LabelSelector) =>
    needsOf(selector).reduce((best, terms) => (countOf(terms) < countOf(best) ? terms : best));

  const byNeed = new Map<string, { selector: LabelSelector; alike: Workload[] }[]>();
  for (const alike of bySelector.values()) {
    const selector = alike[0]?.selector ?? {};
    file(byNeed, rarest(selector), { selector, alike });
  }
  return function* (pods) {
    for (const term of rarest(pods.selector)) yield* byLabel.get(term) ?? [];
    for (const term of termsOf(pods.labels))
      for (const { selector, alike } of byNeed.get(term) ?? [])
        if (selects(selector, pods.labels)) yield* alike;
  };
}
