/** What is valid beside a Rollout of a StatefulSet, and defeats its steps or its analysis. */
import * as E from 'fp-ts/lib/Either.js';
import { Rollouts, type Rollout } from '../../api/kinds/rollout.js';
import { StatefulSets } from '../../api/kinds/stateful-set.js';
import { placeOf, type Finding, type Manifest } from '../../api/manifest.js';
import { CONTROLLER_REVISION_LABEL, POD_HASH_LABEL } from '../../api/names.js';
import { within } from '../../api/problem.js';
import { ROLLOUTS, STATEFUL_SETS } from '../../api/resources.js';
import { analysisBudget } from '../../reconcile/analysis/effort.js';
import { metricsOf } from '../../reconcile/analysis/metrics.js';
import { runSpecFrom, type ObservedTemplates } from '../../reconcile/analysis/templates.js';
import { analysesIn, argumentsUpFront } from '../../reconcile/rollout/world/analyses.js';
import { valueAt } from '../../simulation/json.js';
import { locate, warning, type Warning } from './problem.js';
import { asStored, type FileView } from './view.js';

/** A scaler in the files, and what it aims at. */
export interface Aim {
  readonly scaler: Manifest;
  readonly kind: string;
  readonly name: string;
}

const byStatefulSet = ({ object }: Manifest): string | undefined => {
  const [kind, name] = ['kind', 'name'].map(key => valueAt(object, ['spec', 'workloadRef', key]));
  return kind === STATEFUL_SETS.kind && typeof name === 'string' ? name : undefined;
};

const PARTITION = ['spec', 'updateStrategy', 'rollingUpdate', 'partition'];

export const NO_CANARY =
  'with one replica there is no canary: the steps test only the old pod, which is replaced after the last of them';

export function statefulTraps(manifest: Manifest, aims: readonly Aim[], files: FileView): Finding[] {
  const stored = asStored(Rollouts, manifest);
  if (E.isLeft(stored)) return [];
  const { spec, metadata } = stored.right;
  const { name = '' } = spec.workloadRef ?? {};
  const title = `StatefulSet "${name}"`;
  const findings: Finding[] = [];

  const [first] = files.filed(ROLLOUTS.kind, metadata.namespace, byStatefulSet, name);
  // One in another file may be of another overlay, which is applied instead of this one.
  if (first && first.name !== manifest.name && first.at().file === manifest.at().file) {
    const message = `${title} is managed by another Rollout, "${first.name}" (${placeOf(first.at())})`;
    findings.push(...locate(manifest, [{ field: 'spec.workloadRef', message, fix: 'keep one of the two' }]));
  }

  for (const { scaler, kind, name: target } of aims) {
    if (target !== metadata.name || kind !== ROLLOUTS.kind) continue;
    const message = `aims at Rollout "${target}", which has no size of its own, and turns invalid if it is given one`;
    const fix = `name apiVersion ${STATEFUL_SETS.apiVersion}, kind StatefulSet and name ${name}`;
    findings.push(...locate(scaler, [warning('spec.scaleTargetRef', message, fix)]));
  }

  const set = files.get(StatefulSets, metadata.namespace, name);
  const written = files.manifestOf(STATEFUL_SETS, metadata.namespace, name);
  if (!set || !written) return findings;
  const warn = (field: string, message: string, fix: string) =>
    findings.push(...locate(written, [warning(field, message, fix)]));
  // The output of `kubectl get` rightly holds what the controller wrote.
  const isInGit = valueAt(written.object, ['metadata', 'uid']) === undefined;
  if (isInGit && typeof valueAt(written.object, PARTITION) === 'number')
    warn(
      PARTITION.join('.'),
      `Rollout "${metadata.name}" keeps this field, so an apply that sets it is refused, or lets Kubernetes update pods without the steps`,
      'remove it',
    );
  const isAutoscaled = aims.some(aim => aim.kind === STATEFUL_SETS.kind && aim.name === name);
  if (spec.strategy?.canary?.steps?.length && !(isAutoscaled && set.replicas > 0)) {
    if (set.replicas === 1) warn('spec.replicas', NO_CANARY, "run at least 2, or remove the Rollout's steps");
    if (set.replicas === 0)
      warn(
        'spec.replicas',
        'at 0 replicas Kubernetes makes a new pod template current at once, without the steps',
        'scale it up before you edit its template',
      );
  }
  return findings;
}

/** What `podTemplateHashValue` gives here. */
const HASH = 'somepodhash';
/** Each back end spells a label's dashes its own way. */
const spelling = (label: string) => label.replaceAll('-', '[-_.]');
const BY_POD_HASH = new RegExp(spelling(POD_HASH_LABEL));
const BY_BARE_HASH = new RegExp(String.raw`${spelling(CONTROLLER_REVISION_LABEL)}[\s=:"'\\]{1,8}${HASH}`);

/** Queries that can find no pod of a StatefulSet. */
export function selectorWarnings(rollout: Rollout, templates: ObservedTemplates): Warning[] {
  const budget = analysisBudget();
  const status = { currentPodHash: HASH, stableRS: HASH };
  const fix = `select by ${CONTROLLER_REVISION_LABEL}, whose value is "${rollout.spec.workloadRef?.name ?? ''}-" and then the hash`;
  return analysesIn(rollout.spec).flatMap(({ field, analysis }) => {
    if (budget.isSpent) return [];
    const run = E.flatMap(argumentsUpFront({ ...rollout, status }, analysis.args), args =>
      runSpecFrom(templates, analysis.templates ?? [], args, analysis, budget),
    );
    const metrics = E.flatMap(run, metricsOf);
    return (E.isRight(metrics) ? metrics.right : []).flatMap(({ name, resolved }) => {
      const text = JSON.stringify(resolved.provider);
      const fault = BY_POD_HASH.test(text)
        ? `selects by ${POD_HASH_LABEL}, which a StatefulSet's pods do not have`
        : BY_BARE_HASH.test(text) &&
          `compares ${CONTROLLER_REVISION_LABEL} with the hash alone, which matches no pod`;
      return fault ? within(field, [warning('', `metric "${name}" ${fault}`, fix)]) : [];
    });
  });
}
