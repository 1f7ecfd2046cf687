import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import {
  AnalysisTemplates,
  ClusterAnalysisTemplates,
  type AnalysisTemplate,
} from '../../api/kinds/analysis.js';
import { withWorkload } from '../../api/kinds/workload.js';
import type { Metadata } from '../../api/object.js';
import { describeProblem } from '../../api/problem.js';
import { findCondition } from '../../api/rollout-facts.js';
import type { Metric } from '../../api/schema/analysis.js';
import { standInsFor } from '../../reconcile/analysis/arguments.js';
import { metricsOf } from '../../reconcile/analysis/metrics.js';
import { examine, statusChangeOf, writesOf } from '../explain/examine.js';
import { queryId, Replay, Unanswered, type Answer, type Answers, type Query } from '../explain/replay.js';
import { batchWarnings, rollbackWarnings, rolloutWarnings, templateWarnings } from '../lint/differences.js';
import { programProblems } from '../lint/programs.js';
import type { Warning } from '../lint/problem.js';
import { spareNotes } from '../lint/restart.js';
import { check, type Check } from './check.js';

const describe = (warning: Warning) => `${describeProblem(warning)}; ${warning.fix}`;

const Named = t.type({ metadata: t.type({ name: t.string }) });

/** For many Rollouts: one list of a namespace answers every `get` in it. */
class Bulk extends Replay {
  protected override answerTo(query: Query): Answer {
    if (query.verb !== 'get' || this.answers.has(queryId(query))) return super.answerTo(query);
    const { resource, namespace, name } = query.target;
    const list: Query = { verb: 'list', resource, namespace };
    const listed = this.answers.get(queryId(list));
    if (!listed) throw new Unanswered(list);
    const objects = listed.objects.filter(object => Named.is(object) && object.metadata.name === name);
    if (listed.code !== 403) this.answers.set(queryId(query), { objects });
    return super.answerTo(query);
  }
}

/** The controller's first pass over a Rollout, without its writes. */
export function checkRollout(answers: Answers, { namespace, name }: Metadata, now: number): Check {
  const subject = `${namespace}/${name}`;
  const replay = new Bulk(answers, namespace);
  const examination = examine(replay, { namespace, name }, now);
  if (E.isLeft(examination)) return check(subject, 'refused', examination.left);
  const { w, plan } = examination.right;
  if (replay.denied.size > 0) return check(subject, 'unknown', `you may not read ${replay.describeDenied()}`);
  if (w.problems.length > 0) {
    const already = findCondition(w.status, 'InvalidSpec')
      ? ['its status already says that it is invalid']
      : [];
    return check(subject, 'refused', ...w.problems.map(describeProblem), ...already);
  }
  const changes = [
    ...writesOf(plan).map(
      ({ verb, target, reason }) => `${verb} ${target.resource.kind} ${target.name}: ${reason}`,
    ),
    ...[statusChangeOf(examination.right) ?? []].flat().map(({ reason }) => `status: ${reason}`),
    ...[
      ...rolloutWarnings(withWorkload(w.rollout, w.observed.workload), w.observed.templates),
      ...rollbackWarnings(w),
      ...batchWarnings(w),
    ].map(describe),
  ];
  if (changes.length > 0) return check(subject, 'changes', ...changes, ...spareNotes(w));
  const isUnfinished = w.stage === 'updating' || w.stage === 'aborted';
  return check(
    subject,
    'same',
    ...(isUnfinished ? [`its update stays as it is: ${w.status.phase ?? ''}`] : []),
    ...spareNotes(w),
  );
}

/** In `namespace`, or in all. */
export function checkTemplates(replay: Replay, namespace: string | undefined): Check[] {
  return [AnalysisTemplates, ClusterAnalysisTemplates].flatMap(kind => {
    const { resource } = kind;
    const { objects, code } = replay.ask({ verb: 'list', resource, namespace });
    if (code === 403) return [check(resource.plural, 'unknown', 'you may not list them')];
    return objects
      .map(raw => kind.decode(raw))
      .filter(E.isRight)
      .map(({ right: template }) => {
        const { namespace, name } = template.metadata;
        const subject = namespace ? `${namespace}/${name}` : `${name} (cluster)`;
        const faults = faultsOf(template);
        if (faults.length > 0) return check(subject, 'refused', ...faults);
        const warnings = templateWarnings(template.spec).map(describe);
        return check(subject, warnings.length > 0 ? 'changes' : 'same', ...warnings);
      });
  });
}

/** Valid values for the fields that an argument may fill, as only a Rollout has the real ones. */
const SAMPLES = {
  interval: '1s',
  initialDelay: '1s',
  count: 1000,
  failureLimit: 0,
  inconclusiveLimit: 0,
  consecutiveErrorLimit: 0,
  consecutiveSuccessLimit: 1,
};
const hasArgument = (value: unknown) => typeof value === 'string' && value.includes('{{');

function faultsOf({ spec, unreadableSpec }: AnalysisTemplate): string[] {
  if (unreadableSpec) return [`spec.${describeProblem(unreadableSpec)}`];
  return (spec.metrics ?? []).flatMap((metric: Metric) => {
    // A template may use arguments that another one declares.
    const args = standInsFor(metric, spec.args ?? []);
    const samples = Object.entries(SAMPLES).filter(([field]) => hasArgument(Reflect.get(metric, field)));
    const checked = metricsOf({ args, metrics: [{ ...metric, ...Object.fromEntries(samples) }] });
    const conditions = programProblems(metric).map(describeProblem);
    return (E.isLeft(checked) ? [checked.left.message] : conditions).map(
      fault => `metric "${metric.name}": ${fault}`,
    );
  });
}
