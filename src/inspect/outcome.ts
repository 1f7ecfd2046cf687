/** Follows one update of a Rollout from look to look, and says how it stands or how it ended. */
import { podSpecDigest } from '../api/hash/index.js';
import { sameJson } from '../api/json.js';
import { revisionOf } from '../api/kinds/revision.js';
import type { Rollout } from '../api/kinds/rollout.js';
import { podTemplateOf, type Workload } from '../api/kinds/workload.js';
import { findCondition, hasTimedOut } from '../api/rollout-facts.js';
import { hasImage, imagesOf, type PodTemplate } from '../api/schema/pod.js';
import { abortCauseOf, type AbortCause } from '../api/stored-texts.js';
import { gatesOf, type Gate, type Runs } from './gates.js';
import { healthOf, isBypassed, pauseOf, unseenEdit, type Pause } from './health.js';
import { hasFailedFirstDeploy, hookReports, withoutHookNotes, type HookReport } from './hooks.js';
import { revisionText, type Revision } from './revision.js';
import { stepOf, type Step } from './step.js';
import { unseenConfig, type ConfigSight } from './versioned-config.js';

/** Worst first. `Timeout` is the end of someone's wait, and says nothing against the update. */
export const OUTCOMES = [
  'Deleted',
  'Superseded',
  'InvalidSpec',
  'StepsBypassed',
  'Aborted',
  'HookFailed',
  'ProgressDeadlineExceeded',
  'Timeout',
  'Inconclusive',
  'Progressing',
  'Paused',
  'Healthy',
] as const;
export type Outcome = (typeof OUTCOMES)[number];

export const isFailure = (outcome: Outcome): boolean =>
  OUTCOMES.indexOf(outcome) <= OUTCOMES.indexOf('Timeout');

export interface Report extends Revision {
  readonly namespace: string;
  readonly name: string;
  readonly outcome: Outcome;
  readonly abortCause?: AbortCause;
  readonly pause?: Pause;
  readonly supersededBy?: Revision;
  /** Left out once the Rollout's phase is no longer about this update. */
  readonly phase?: string;
  readonly step?: Step;
  readonly message?: string;
  readonly gates?: readonly Gate[];
  readonly hooks?: readonly HookReport[];
}

/** What one look at the cluster found. Only the Rollout is needed. */
export interface Sight {
  readonly rollout: Rollout;
  readonly workload?: Workload;
  readonly runs?: Runs;
  readonly config?: ConfigSight;
}

/** What is known so far of the update that is followed. */
export interface Followed {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  /** Its number, and images that it must have, if the caller named any. */
  readonly expected: Revision;
  readonly known: Revision;
  /** Its template tells it from another until the controller has taken that up, and its pod hash from then on. */
  readonly template?: PodTemplate;
  readonly copies?: ConfigSight['wanted'];
  readonly hash?: string;
}

export interface Look {
  readonly followed: Followed;
  readonly report: Report;
  /** False while the controller has yet to see an edit, which may change the outcome or add a revision's number. */
  readonly isCertain: boolean;
}

export const startFollowing = (
  { metadata: { namespace, name, uid } }: Rollout,
  expected: Revision = {},
): Followed => ({ namespace, name, uid, expected, known: expected });

const isSameTemplate = (a: PodTemplate, b: PodTemplate): boolean =>
  a === b ||
  (podSpecDigest(a.spec) === podSpecDigest(b.spec) &&
    (['labels', 'annotations'] as const).every(map =>
      sameJson(a.metadata?.[map] ?? {}, b.metadata?.[map] ?? {}),
    ));

/** The revision that the spec asks for. */
function presentIn(sight: Sight) {
  const { rollout, workload, config } = sight;
  const { metadata, spec, status = {} } = rollout;
  const template = podTemplateOf(spec, workload);
  const isSpecSeen = unseenEdit(rollout, workload?.metadata.generation) === undefined;
  const isSeen = isSpecSeen && !unseenConfig(sight);
  // The controller takes up no config while the spec is invalid.
  const isInvalid = isSpecSeen && findCondition(status, 'InvalidSpec') !== undefined;
  // An invalid spec starts no update, so the number and the hash may be those of an earlier template.
  const hash = isSeen && !isInvalid ? status.currentPodHash : undefined;
  const revision = (hash && revisionOf(metadata)) || undefined;
  const images = template && imagesOf(template);
  return { template, copies: config?.wanted, isSeen, isInvalid, hash, revision, images };
}
type Present = ReturnType<typeof presentIn>;

function isAnother({ expected, hash, template, copies = new Map() }: Followed, present: Present): boolean {
  const hasOtherNumber =
    present.hash && expected.revision !== undefined && expected.revision !== present.revision;
  if (hasOtherNumber || expected.images?.some(image => !hasImage(present.template ?? {}, image))) return true;
  if (hash && present.hash) return hash !== present.hash;
  if ([...copies].some(([source, copy]) => copy && (present.copies?.get(source) ?? copy) !== copy))
    return true;
  return Boolean(template && present.template && !isSameTemplate(template, present.template));
}

/** Without a `sight`, the Rollout is gone. */
export function look(before: Followed, sight: Sight | undefined): Look {
  const { namespace, name } = before;
  const ended = (outcome: Outcome, details: Partial<Report>, isCertain = true): Look => ({
    followed: before,
    report: { namespace, name, outcome, ...before.known, ...details },
    isCertain,
  });
  if (sight?.rollout.metadata.uid !== before.uid || sight.rollout.metadata.deletionTimestamp)
    return ended('Deleted', { message: 'the Rollout was deleted' });

  const present = presentIn(sight);
  const { revision, images, isSeen } = present;
  const isOurs = !isAnother(before, present);
  if (!isOurs && !present.isInvalid) {
    const supersededBy = { revision, images };
    const other = revisionText(supersededBy, 'another template');
    const message =
      (before.hash ?? before.template)
        ? `${other} has taken the place of ${revisionText(before.known)}`
        : `the Rollout has ${other}, not ${revisionText(before.known, 'the one that was asked for')}`;
    return ended('Superseded', { supersededBy, message }, isSeen);
  }

  const followed = isOurs ? learning(before, present) : before;
  const { outcome, ...standing } = standingOf(sight, present);
  return {
    followed,
    report: { namespace, name, outcome, ...followed.known, ...standing },
    isCertain: isSeen,
  };
}

function learning(followed: Followed, { template, copies, hash, revision, images }: Present): Followed {
  const { expected, known } = followed;
  // A template with no number yet may turn out not to be the revision that was named.
  if (expected.revision !== undefined && !hash) return followed;
  return {
    ...followed,
    known: { revision: revision ?? known.revision, images: images ?? known.images },
    template: template ?? followed.template,
    copies: copies ?? followed.copies,
    hash: hash ?? followed.hash,
  };
}

function standingOf(sight: Sight, { isSeen, isInvalid }: Present): Omit<Report, 'namespace' | 'name'> {
  const { rollout, workload, runs } = sight;
  const { status = {} } = rollout;
  const edited = !isInvalid && unseenConfig(sight);
  const { phase, message } = edited
    ? { phase: 'Progressing', message: `waiting for the edit of ConfigMap ${edited} to be observed` }
    : healthOf(rollout, workload?.metadata.generation);
  const gates = isSeen ? gatesOf(status, runs) : [];
  const facts = {
    phase,
    step: isSeen ? stepOf(rollout) : undefined,
    // Scripts compare the line that says Healthy, and no hook changes that outcome.
    message: phase === 'Healthy' ? withoutHookNotes(status) : message,
    gates: gates.length > 0 ? gates : undefined,
    hooks: isSeen ? hookReports(status) : undefined,
  };
  if (isInvalid) return { outcome: 'InvalidSpec', ...facts };
  if (phase === 'Degraded') {
    if (hasFailedFirstDeploy(status)) return { outcome: 'HookFailed', ...facts };
    if (isBypassed(status)) return { outcome: 'StepsBypassed', ...facts };
    return hasTimedOut(status) && !status.abort
      ? { outcome: 'ProgressDeadlineExceeded', ...facts }
      : { outcome: 'Aborted', abortCause: abortCauseOf(status) ?? 'Command', ...facts };
  }
  if (phase !== 'Paused') return { outcome: phase === 'Healthy' ? phase : 'Progressing', ...facts };
  const pause = pauseOf(rollout);
  return { outcome: pause === 'Inconclusive' ? pause : 'Paused', pause, ...facts };
}

/** What someone waits for. An update that finishes without a pause has got that far too. */
export type Until = 'healthy' | 'paused';

/**
 * Only a pause that a promote is meant to end is waited for. A timed one would end under whoever relied on it, and a
 * promote would lift a `spec.paused` that someone else had set.
 */
export const hasArrived = ({ outcome, pause }: Report, until: Until): boolean =>
  outcome === 'Healthy' || (until === 'paused' && outcome === 'Paused' && pause === 'UntilPromoted');

/** A person may still see an inconclusive update through to Healthy, but it is not the pause that was planned. */
export const hasFailed = ({ outcome }: Report, until: Until): boolean =>
  isFailure(outcome) || (until === 'paused' && outcome === 'Inconclusive');

/** The wait for several ends with the first that fails. */
export const isOver = (looks: readonly Look[], until: Until): boolean =>
  looks.some(({ report, isCertain }) => isCertain && hasFailed(report, until)) ||
  looks.every(({ report }) => hasArrived(report, until));

export const outOfTime = (report: Report, until: Until): Report =>
  hasArrived(report, until) || hasFailed(report, until) ? report : { ...report, outcome: 'Timeout' };

export const worstOf = (reports: readonly Report[]): Outcome | undefined =>
  OUTCOMES.find(outcome => reports.some(report => report.outcome === outcome));
