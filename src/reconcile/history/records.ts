/** Where an entry goes among a Rollout's records. Entering it a second time changes nothing. */
import { sameJson } from '../../api/json.js';
import type { Outcome } from '../../api/kinds/release-record.js';
import type { Attempt, RecordedCommand, RecordedMetric } from '../../api/schema/release-record.js';
import { parseTime, SECOND } from '../../api/time.js';
import type { SeenCommand } from './commands.js';
import type { Entry } from './entries.js';
import { withHooks } from './hooks.js';
import { LIMITS } from './limits.js';

/** A note follows its edit of the spec at once, but its time is by the client's clock. */
const SAME_COMMAND_MS = 60 * SECOND;

/** A command's trace and its note can come apart. */
function isSameCommand(last: RecordedCommand, next: SeenCommand): boolean {
  const apart = Math.abs((parseTime(last.at) ?? 0) - (parseTime(next.at) ?? 0));
  const isNear = next.isLate === true || apart <= SAME_COMMAND_MS;
  return last.verb === next.verb && last.step === next.step && !(last.id && next.id) && isNear;
}

function withCommand(commands: readonly RecordedCommand[], next: SeenCommand): readonly RecordedCommand[] {
  const { isLate, ...command } = next;
  const at = commands.findLastIndex(({ verb }) => verb === next.verb);
  const last = commands[at];
  if (!last || !isSameCommand(last, next)) return [...commands, command].slice(-LIMITS.commands);
  return next.id ? commands.with(at, command) : commands;
}

/** The runs of an earlier attempt at the same revision are still there. */
function ownResults(analysis: readonly RecordedMetric[] | undefined, others: readonly Attempt[]) {
  const known = others.flatMap(other => other.analysis ?? []);
  const own = analysis?.filter(
    ({ run, startedAt }) => !known.some(other => other.run === run && other.startedAt === startedAt),
  );
  // The failures are what a reader came for.
  const kept = own?.toSorted((a, b) => Number(isMiss(a)) - Number(isMiss(b))).slice(-LIMITS.metrics);
  return kept?.length ? own?.filter(metric => kept.includes(metric)) : undefined;
}

const isMiss = ({ phase }: RecordedMetric): boolean => phase !== 'Successful' && phase !== 'Stopped';

/** For an attempt whose end no controller saw. What was stable when the next one began tells how it went. */
function unseenOutcome(last: Attempt, next: Entry['attempt']): Outcome {
  if (last.rolloutUID !== next.rolloutUID) return 'Deleted';
  return last.replaces && last.podHash === next.replaces?.podHash ? 'Succeeded' : 'Superseded';
}

/** `records` are those of one name, oldest first. It returns those that are new or changed. */
export function enter(records: readonly Attempt[], entry: Entry): Attempt[] {
  const changed = enterAttempt(records, entry);
  if (!entry.hooks) return changed;
  const all = new Map([...records, ...changed].map(record => [record.sequence, record]));
  return withHooks([...all.values()], entry.attempt.rolloutUID, entry.hooks).filter(
    (record, index) => !sameJson(record, records[index]),
  );
}

function enterAttempt(
  records: readonly Attempt[],
  { attempt: seen, commands, at, isWitnessed }: Entry,
): Attempt[] {
  const known = new Set(records.flatMap(record => record.commands ?? []).map(({ id }) => id));
  const fresh = commands.filter(({ id }) => id === undefined || !known.has(id));
  const withFresh = (earlier: readonly RecordedCommand[] | undefined) =>
    fresh.length > 0 ? fresh.reduce(withCommand, earlier ?? []) : earlier;
  const isOfRevision = (record: Attempt) =>
    record.rolloutUID === seen.rolloutUID && record.podHash === seen.podHash;

  const last = records.at(-1);
  if (last && isOfRevision(last) && (!last.outcome || last.outcome === seen.outcome)) {
    const { outcome, endedAt, step, abort } = seen;
    const end = !last.outcome && {
      outcome,
      endedAt,
      step,
      abort,
      analysis: ownResults(seen.analysis, records),
    };
    const next = { ...last, ...end, commands: withFresh(last.commands) };
    return sameJson(next, last) ? [] : [next];
  }

  const closed = last && !last.outcome ? [{ ...last, outcome: unseenOutcome(last, seen), endedAt: at }] : [];
  if (!isWitnessed && fresh.length === 0) return closed;
  const attempts = records.filter(
    record => record.rolloutUID === seen.rolloutUID && record.revision === seen.revision,
  );
  // An older template that never got through is a release like any other. Only the records still know that.
  const earlier = records.filter(isOfRevision);
  const isUnreleased =
    earlier.length > 0 && earlier.every(({ outcome, rollbackTo }) => outcome !== 'Succeeded' && !rollbackTo);
  // Going back leaves the annotation of the release that it undoes, unless someone writes another.
  const caused = records.findLast(({ changeCause }) => changeCause);
  const isLeftOver =
    seen.rollbackTo && caused && !isOfRevision(caused) && caused.changeCause === seen.changeCause;
  const opened = {
    ...seen,
    changeCause: isLeftOver ? undefined : seen.changeCause,
    rollbackTo: isUnreleased && seen.replaces ? undefined : seen.rollbackTo,
    sequence: (last?.sequence ?? 0) + 1,
    attempt: (attempts.at(-1)?.attempt ?? 0) + 1,
    analysis: ownResults(seen.analysis, records),
    commands: withFresh(undefined),
  };
  return [...closed, opened];
}
