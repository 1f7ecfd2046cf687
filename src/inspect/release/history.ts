/** A Rollout's attempts, in sentences. */
import type { RecordedCommand, RecordedMetric } from '../../api/schema/release-record.js';
import { parseTime } from '../../api/time.js';
import { revisionList } from '../commands/revisions.js';
import type { PastAttempt } from '../history/attempts.js';
import { configFacts } from '../history/config.js';
import type { State } from '../screens/fleet.js';
import type { AttemptShown } from '../screens/release.js';
import { stepPlace } from '../step.js';
import { asSentence, firstOf, mapPart, SHOWN, together, type Remarked } from './parts.js';
import type { Scene } from './scene.js';
import { plainly } from '../plain-words.js';

const STATES: Partial<Record<string, State>> = {
  Succeeded: { label: 'Released', tone: 'good' },
  Aborted: { label: 'Aborted', tone: 'bad' },
  TimedOut: { label: 'Timed out', tone: 'bad' },
  Superseded: { label: 'Superseded', tone: 'idle' },
  Deleted: { label: 'Deleted', tone: 'idle' },
  Paused: { label: 'Paused', tone: 'waiting' },
  Progressing: { label: 'Under way', tone: 'busy' },
};

const VERBS: Partial<Record<string, string>> = {
  SkipStep: 'skip',
  PromoteFull: 'full promote',
  SetImage: 'set image',
};

function metricFact({ metric, phase, value, measurements, passed, role }: RecordedMetric): string {
  const verdicts: Partial<Record<string, string>> = {
    Error: 'ended in an error',
    Successful: 'passed',
    Failed: 'failed',
    Stopped: 'ran until the update ended',
  };
  const verdict = verdicts[phase] ?? `was ${phase.toLowerCase()}`;
  const found = value ? `, and it measured ${value}` : '';
  return `${role ? 'dry-run ' : ''}metric "${metric}" ${verdict}: ${passed} of ${measurements} passed${found}`;
}

function factsOf(each: PastAttempt, uid: string): string[] {
  const { attempt = 1, rollbackTo, outcome, step, steps, abort, changeCause, analysis = [] } = each;
  const where = step && steps ? ` at step ${stepPlace({ number: step, count: steps })}` : '';
  const cause = abort?.message ? `: ${plainly(abort.message)}` : '';
  const endings: Partial<Record<string, string>> = {
    Aborted:
      abort?.cause === 'Command'
        ? `someone aborted it${where}`
        : where + cause && `it was aborted${where}${cause}`,
    TimedOut: `it missed its progress deadline${where}`,
    Superseded: `a later revision took its place${where}`,
  };
  return [
    each.rolloutUID !== uid && 'this was of an earlier Rollout with the same name',
    rollbackTo !== undefined && `a rollback to revision ${rollbackTo}`,
    attempt > 1 && `attempt ${attempt} of this revision`,
    endings[outcome],
    ...configFacts(each),
    each.release && `release: ${each.release}`,
    changeCause && `change: ${changeCause}`,
    ...analysis.map(metricFact).map(plainly),
  ].flatMap(fact => (fact ? asSentence(fact) : []));
}

const commandOf = ({ at, verb, step, by, reason }: RecordedCommand): AttemptShown['commands'][number] => ({
  at: parseTime(at),
  what: `${VERBS[verb] ?? verb.toLowerCase()}${step ? ` at step ${step}` : ''}`,
  by,
  reason,
});

export function historyShown({
  w,
  attempts,
  revisions,
  whyNoRecords,
}: Scene): Remarked<readonly AttemptShown[]> {
  if (whyNoRecords && 'missing' in revisions) return { part: { missing: whyNoRecords } };
  const { part, remark } = firstOf(
    { value: attempts.toReversed() },
    SHOWN.attempts,
    count => `the newest ${count} attempts`,
  );
  const shown = (attempt: PastAttempt): AttemptShown => ({
    revision: attempt.revision,
    state: STATES[attempt.outcome] ?? { label: 'Outcome unknown', tone: 'idle' },
    images: attempt.images,
    startedAt: parseTime(attempt.startedAt),
    endedAt: parseTime(attempt.endedAt),
    facts: factsOf(attempt, w.rollout.metadata.uid),
    commands: (attempt.commands ?? []).map(commandOf),
  });
  return {
    part: mapPart(part, each => each.map(shown)),
    remark: together(
      whyNoRecords && `This is only what its ${revisionList(w.rollout).resource.kind}s tell. ${whyNoRecords}`,
      remark,
    ),
  };
}
