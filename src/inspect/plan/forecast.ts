import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { isUnknownField } from '../../api/errors.js';
import { Rollouts } from '../../api/kinds/rollout.js';
import { copiesOf } from '../../api/kinds/versioned-config.js';
import { podTemplateOf, withWorkload } from '../../api/kinds/workload.js';
import { ABORTED_AT_REVISION } from '../../api/names.js';
import { CONFIG_MAPS, ROLLOUTS } from '../../api/resources.js';
import type { Key } from '../../dsl/reconciler.js';
import { nextRevision } from '../../reconcile/rollout/pods/new-replica-set.js';
import { isRestartPending } from '../../reconcile/rollout/position/restart.js';
import { isRollback, isStillOnStandby } from '../../reconcile/rollout/position/rollback.js';
import { stableAtLostAbort } from '../../reconcile/rollout/position/stable.js';
import { firedRule, type RuleName } from '../../reconcile/rollout/rules.js';
import { pods } from '../../reconcile/rollout/world/language.js';
import { describeStep } from '../../reconcile/rollout/world/steps.js';
import { stepsChanged } from '../../reconcile/rollout/world/strategy.js';
import { isWithinWindow } from '../../reconcile/rollout/world/window.js';
import { isStateful, type World } from '../../reconcile/rollout/world/world.js';
import type { Document } from '../../simulation/documents.js';
import { withCopiesMade } from '../explain/assumed-config.js';
import { candidatesIn, deploymentsQuery } from '../explain/deployments.js';
import { examine, writesOf, type Examination } from '../explain/examine.js';
import { Replay } from '../explain/replay.js';
import { endlessSteps } from '../lint/endless.js';
import { overlapWarnings } from '../lint/overlap.js';
import type { Warning } from '../lint/problem.js';
import { restartsWithSpare } from '../lint/restart.js';
import { errorsAhead, idleOnError, onErrorChange } from '../lint/on-error.js';
import { batchesAhead } from '../lint/surge.js';
import { changedSources, idleConfig } from '../versioned-config.js';
import { Applied, type Application } from './applied.js';
import { isComparable, objectChanges, podChanges, type Change } from './changes.js';
import { gateChanges } from './gates.js';
import { peersLeftBehind } from './group.js';
import { hooksAhead, removedHooks } from './hooks.js';
import {
  bypassesAhead,
  partitionWarnings,
  PLANNED,
  replacementAhead,
  takingOver,
  withRevisionMade,
} from './stateful.js';

export type EffectKind =
  | 'refused'
  | 'invalid'
  | 'first-deploy'
  | 'new-revision'
  | 'rollback'
  | 'steps'
  | 'abort-stands'
  | 'gate-loosened'
  | 'gate-changed'
  | 'scaling'
  | 'pause'
  | 'restart'
  | 'other';

export interface Effect {
  readonly kind: EffectKind;
  readonly summary: string;
  readonly details: readonly string[];
}

/** What applying the documents would do to one Rollout. No effect means nothing. */
export interface Forecast extends Key {
  readonly effects: readonly Effect[];
  readonly changes: readonly Change[];
  readonly warnings: readonly Omit<Warning, 'severity'>[];
  readonly notes: readonly string[];
  /** The documents that were compared with the cluster. */
  readonly examined: readonly Document[];
}

const effect = (kind: EffectKind, summary: string, ...details: (string | false | undefined)[]): Effect => ({
  kind,
  summary,
  details: details.flatMap(detail => detail || []),
});

const withAllMade: typeof withCopiesMade = (observed, now) => withRevisionMade(withCopiesMade(observed, now));

export function forecast(
  { answers, documents, namespace, now }: Application,
  key: Key,
): E.Either<string, Forecast> {
  const live = new Replay(answers, key.namespace);
  const { code } = live.ask({ verb: 'get', target: { resource: ROLLOUTS, ...key } });
  const isNew = code === 404 && live.availability(Rollouts) === 'ready';
  const before = isNew ? E.right(undefined) : examine(live, key, now, withAllMade);
  if (E.isLeft(before)) return before;
  const applied = new Applied(answers, key.namespace, documents, namespace);
  const after = examine(applied, key, now, withAllMade);
  if (E.isLeft(after)) return after;
  if ([...applied.denied].some(plural => plural !== CONFIG_MAPS.plural))
    return E.left(`cannot plan for Rollout "${key.name}": you may not read ${applied.describeDenied()}`);
  return E.right(compare(key, applied, before.right, after.right));
}

function compare(key: Key, applied: Applied, before: Examination | undefined, after: Examination): Forecast {
  const notes = applied.isUnchecked
    ? ['The API server would not take a dry run, so it has not checked the file.']
    : [];
  const isBlind = applied.denied.has(CONFIG_MAPS.plural);
  if (isBlind)
    notes.push(
      'You may not read all ConfigMaps, so changed keys may not be shown, and one that is not in the files is taken to be unchanged.',
    );
  const edits = [...applied.edits.values()].filter(
    edit => isComparable(edit) && (edit.target.resource !== ROLLOUTS || edit.target.name === key.name),
  );
  const examined = edits.map(({ document }) => document);
  // A peer's refusal is told of in that peer's forecast.
  const refusals = [...applied.refusals].filter(
    ([{ kind, name }]) => kind !== ROLLOUTS.kind || name === key.name,
  );
  if (refusals.length > 0) {
    const reasons = refusals.map(([{ kind, name }, reason]) =>
      kind === ROLLOUTS.kind ? reason : `${kind} ${name}: ${reason}`,
    );
    const effects = [effect('refused', 'the API server would refuse it', ...reasons)];
    return { ...key, notes, effects, changes: [], warnings: [], examined };
  }
  const problems = [
    ...after.w.problems.map(({ field, message }) => `${field}: ${message}`),
    ...templateRefusals(applied, after),
  ];
  const changes = [
    ...(before ? podChanges(before.w, after.w) : []),
    // All of a new Rollout is new, but it may come with an edit to what others read too.
    ...edits
      .filter(({ live, target }) => live ?? (before && !(isBlind && target.resource === CONFIG_MAPS)))
      .flatMap(objectChanges),
  ];
  const bypasses = isStateful(after.w) ? bypassesAhead(after.w, before?.w) : [];
  const effects = [
    ...(problems.length > 0
      ? [effect('invalid', 'it would turn Degraded, with an invalid spec', ...problems)]
      : [...revisionEffects(before?.w, after), ...(before ? gateEffects(before.w, after.w) : [])]),
    ...(before ? fieldEffects(before.w, after.w) : []),
    ...(bypasses.length > 0 ? [effect('gate-loosened', 'the steps are bypassed', ...bypasses)] : []),
  ];
  const isQuiet = effects.every(({ kind }) => kind === 'abort-stands');
  const isMeasuring = after.w.runs.some(({ outcome }) => outcome === 'running');
  if (isMeasuring && changes.some(({ kind }) => kind.endsWith('AnalysisTemplate')))
    notes.push('An analysis that is running keeps the template with which it began.');
  return {
    ...key,
    notes,
    effects: [...effects, ...(before && isQuiet ? otherEffects(before, after, changes) : [])],
    changes,
    warnings: [
      ...warningsOf(applied, after.w),
      ...peersLeftBehind(after.w, applied),
      ...[...idleOnError(after.w), ...(isStateful(after.w) ? partitionWarnings(after.w, before?.w) : [])].map(
        ({ field, message, fix }) => ({ field, message, fix }),
      ),
    ],
    examined,
  };
}

function warningsOf(applied: Applied, { rollout, spec, observed, template }: World): Forecast['warnings'] {
  // Without the right to list Deployments, there are only those of the files.
  const deployments = candidatesIn(applied.aside(deploymentsQuery(rollout.metadata.namespace)));
  return [
    ...overlapWarnings(spec, observed.workload, deployments),
    ...idleConfig(rollout, podTemplateOf(spec, observed.workload), template?.copies),
    ...endlessSteps(withWorkload(rollout, observed.workload), observed.templates),
  ].map(({ field, message, fix }) => ({ field, message, fix }));
}

function gateEffects(before: World, after: World): Effect[] {
  const onError = onErrorChange(before, after);
  const changes = [
    ...gateChanges(before, after),
    ...(onError?.isLooser ? [onError] : []),
    ...removedHooks(before, after).map(text => ({ text, isLooser: true })),
  ];
  const of = (kind: EffectKind, summary: string, isLooser: boolean) => {
    const details = changes.filter(each => each.isLooser === isLooser).map(({ text }) => text);
    return details.length > 0 ? [{ kind, summary, details }] : [];
  };
  return [
    ...of('gate-loosened', 'a gate is removed or loosened', true),
    ...of('gate-changed', 'a gate changes, and may be looser', false),
    ...(onError?.isLooser === false ? [effect('other', onError.text)] : []),
  ];
}

/** The Rollout's CRD leaves the pod spec open, so only its ReplicaSet shows a mistake there. */
function templateRefusals(applied: Applied, { w, plan }: Examination): string[] {
  return writesOf(plan).flatMap(write => {
    if (write.verb !== 'create' || write.rule !== ('create-replica-set' satisfies RuleName)) return [];
    const { code, message = '' } = applied.ask({
      verb: 'try-create',
      target: write.target,
      body: write.body,
    });
    return code === 422 || (code === 400 && !isUnknownField({ code, message }))
      ? [`spec.${w.spec.workloadRef ? 'workloadRef' : 'template'}: ${message}`]
      : [];
  });
}

function revisionEffects(before: World | undefined, { w, plan }: Examination): Effect[] {
  const { desired, current, stable } = w;
  if (isStateful(w) && w.stage === 'new' && !w.stateful.set.claim) {
    const [summary = '', ...details] = takingOver(w);
    return [effect('first-deploy', summary, ...details, ...hooksAhead(w))];
  }
  const isCreated = firedRule(plan, 'create-replica-set') !== undefined || desired?.hash === PLANNED;
  if (isCreated && !stable)
    return [
      effect(
        'first-deploy',
        `a first deploy of ${pods(w.replicas)}, with no steps or analysis`,
        ...hooksAhead(w),
      ),
    ];

  const overtakes =
    w.stage === 'updating' && `it ends the unfinished update to revision ${current?.revision ?? 0}`;
  const images = before ? [...imageChanges(before, w), ...configChanges(w)] : [];
  if (isCreated)
    return [
      effect(
        'new-revision',
        `a new revision, ${desired?.revision ?? nextRevision(w)}`,
        ...images,
        overtakes,
        course(w),
        batchesAhead(w),
        replacementAhead(w),
        errorsAhead(w),
        ...hooksAhead(w),
      ),
    ];
  if (desired && (desired === current ? w.stage === 'aborted' : stableAtLostAbort(w, desired)))
    return [
      effect(
        'abort-stands',
        `the abort of revision ${desired.revision} stands: to apply it again is no retry`,
        stable && `the stable revision ${stable.revision} (${stable.images.join(', ')}) keeps serving`,
        `\`retry rollout ${w.rollout.metadata.name}\` tries it again, and \`explain\` says why it was aborted`,
      ),
    ];
  if (desired && desired !== current) {
    const isFast = desired === stable || isWithinWindow(w, desired) || isStillOnStandby(w, desired);
    const wasAborted = ABORTED_AT_REVISION in desired.metadata.annotations && 'its last attempt was aborted';
    const details = [
      ...images,
      wasAborted,
      overtakes,
      isFast ? 'it skips every step, pause and analysis' : course(w),
      desired !== stable && batchesAhead(w),
      desired !== stable && replacementAhead(w),
      !isFast && errorsAhead(w),
      ...hooksAhead(w, desired),
    ];
    return isRollback(w, desired)
      ? [
          effect(
            'rollback',
            `a rollback to ${desired === stable ? 'the stable ' : ''}revision ${desired.revision}`,
            ...details,
          ),
        ]
      : [effect('new-revision', `a new attempt at revision ${desired.revision}`, ...details)];
  }
  return w.stage === 'updating' && stepsChanged(w.spec, w.status)
    ? [
        effect(
          'steps',
          `the update to revision ${current?.revision ?? 0} starts again from the beginning`,
          course(w),
        ),
      ]
    : [];
}

const Containers = t.type({ containers: t.array(t.type({ name: t.string, image: t.string })) });

function imageChanges(before: World, after: World): string[] {
  const containersOf = ({ template }: World) =>
    Containers.is(template?.pods.spec) ? template.pods.spec.containers : [];
  return containersOf(after).flatMap(({ name, image }) => {
    const was = containersOf(before).find(other => other.name === name)?.image;
    return was === image ? [] : `${name}: ${was ?? '(new)'} -> ${image}`;
  });
}

/** Against what runs, as the user may not be able to read what the ConfigMaps hold now. */
function configChanges({ current, template }: World): string[] {
  const [earlier, later] = [current ? copiesOf(current) : {}, template?.copies ?? {}];
  const [was, is] = [Object.values(earlier), Object.values(later)];
  return [
    ...changedSources(earlier, later).map(source => `ConfigMap ${source} has other content`),
    ...is.filter(source => !was.includes(source)).map(source => `ConfigMap ${source} becomes versioned`),
    ...was
      .filter(source => !is.includes(source))
      .map(source => `its pods use no copy of ConfigMap ${source} any more`),
  ];
}

function course({ spec }: World): string {
  const { canary, blueGreen } = spec.strategy ?? {};
  if (!blueGreen)
    return canary?.steps?.length
      ? `steps: ${canary.steps.map(describeStep).join(', ')}`
      : 'a rolling update, with no steps';
  const when = blueGreen.autoPromotionEnabled === false ? 'after a promote' : 'by itself';
  return `blue-green: Service ${blueGreen.activeService} switches ${when}`;
}

function fieldEffects(before: World, after: World): Effect[] {
  const { hpa } = after.observed;
  const isPaused = after.spec.paused ?? false;
  const effects = [
    before.replicas !== after.replicas &&
      effect(
        'scaling',
        `a scaling from ${before.replicas} to ${pods(after.replicas)}`,
        hpa &&
          !after.stateful &&
          `HPA ${hpa.metadata.name} also sets the size: leave spec.replicas out of the file`,
        after.spec.replicas === undefined && !after.stateful && 'the file no longer has spec.replicas',
      ),
    isPaused !== (before.spec.paused ?? false) &&
      effect('pause', isPaused ? 'it is paused' : 'it is resumed'),
    isRestartPending(after) &&
      after.spec.restartAt !== before.spec.restartAt &&
      effect(
        'restart',
        `a restart of the pods from before ${after.spec.restartAt ?? ''}`,
        restartsWithSpare(after) &&
          'a second pod starts first, and the only one stays until that is available',
        after.stateful && after.replicas === 1 && 'nothing serves until the only pod is ready again',
      ),
  ];
  return effects.filter(each => each !== false);
}

/** Whatever else the rules would do that they do not do now, such as to pin a Service that the file adds. */
function otherEffects(before: Examination, after: Examination, changes: readonly Change[]): Effect[] {
  const already = writesOf(before.plan).map(({ reason }) => reason);
  const reasons = writesOf(after.plan)
    .map(({ reason }) => reason)
    .filter(reason => !already.includes(reason));
  const isMended = before.w.problems.length > 0;
  const summary = isMended ? 'its spec becomes valid, and it goes on' : 'no new revision, but other changes';
  return reasons.length + changes.length > 0 || isMended ? [effect('other', summary, ...reasons)] : [];
}
