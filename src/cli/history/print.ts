import type { RecordedCommand, RecordedHook, RecordedMetric } from '../../api/schema/release-record.js';
import { parseTime, SECOND, timestamp } from '../../api/time.js';
import type { PastAttempt } from '../../inspect/history/attempts.js';
import { configFacts } from '../../inspect/history/config.js';
import type { Figures, Fleet } from '../../inspect/history/figures.js';
import { stepPlace } from '../../inspect/step.js';
import { columnsToDrop, tableWithout } from '../common/table.js';
import { stdout, styled, type Line, type Style } from '../common/terminal.js';
import { labelled, shortDuration } from '../common/text.js';

const LABEL_WIDTH = 10;

const OUTCOMES: Readonly<Record<string, readonly [string, Style]>> = {
  Succeeded: ['Succeeded', 'green'],
  Aborted: ['Aborted', 'red'],
  TimedOut: ['Timed out', 'red'],
  Paused: ['Paused', 'yellow'],
  Progressing: ['Progressing', 'cyan'],
  Deleted: ['Deleted with its Rollout', 'dim'],
  Unknown: ['Outcome unknown', 'dim'],
};

const VERBS: Readonly<Record<string, string>> = {
  SkipStep: 'promote --skip-current-step',
  PromoteFull: 'promote --full',
  SetImage: 'set image',
};

const ABORTS: Readonly<Record<string, string>> = { Command: 'someone aborted it' };

/** A line break in someone's text must not pass for a line of ours. */
const oneLine = (text: string): string => text.replace(/\s*\n\s*/g, ' ');

function titleOf({ revision, attempt = 1, rollbackTo, outcome, step, steps }: PastAttempt): Line {
  const [word, style] = OUTCOMES[outcome] ?? [outcome, 'dim'];
  const what = [
    `Revision ${revision}`,
    attempt > 1 && `attempt ${attempt}`,
    rollbackTo && `a rollback to revision ${rollbackTo}`,
  ];
  const where = step && steps ? ` at step ${stepPlace({ number: step, count: steps })}` : '';
  return [styled('bold', `${what.filter(Boolean).join(', ')}: `), styled(style, word + where)];
}

function imagesOf(attempt: PastAttempt): string {
  const { images, replaces } = attempt;
  const [now, before] = [images.join(', '), replaces?.images.join(', ')];
  if (!replaces || !before) return now;
  const otherwise = configFacts(attempt).length > 0 ? '' : ': another part of the pod template changed';
  return now === before
    ? `${now}, as in revision ${replaces.revision}${otherwise}`
    : `${now}, in place of ${before} (revision ${replaces.revision})`;
}

function timeOf({ startedAt, endedAt }: PastAttempt): string | undefined {
  const [start, end] = [startedAt, endedAt].map(parseTime);
  if (start === undefined) return endedAt && `ended ${endedAt}`;
  return end === undefined ? startedAt : `${timestamp(start)}, for ${shortDuration(end - start)}`;
}

const metricOf = ({ metric, phase, value, measurements, passed, role, run }: RecordedMetric): string =>
  `${metric}${role ? ' (dry run)' : ''}: ${phase}, ${passed} of ${measurements} passed${value ? `, value ${value}` : ''} (${run})`;

const commandOf = ({ at, verb, step, by, reason }: RecordedCommand): string =>
  [
    `${at} ${VERBS[verb] ?? verb.toLowerCase()}`,
    step && ` at step ${step}`,
    by ? ` by ${by}` : ' by someone unnamed',
    reason && `: ${reason}`,
  ]
    .filter(Boolean)
    .join('');

const HOOK_STATES: Readonly<Record<string, string>> = {
  Owed: 'has yet to end',
  Dropped: 'was skipped or overtaken before its verdict',
};

const hookOf = ({ hook, run, state, cause }: RecordedHook): string =>
  `${hook} ${HOOK_STATES[state] ?? state.toLowerCase()} (${run})${cause ? `: ${cause}` : ''}`;

function blockOf(attempt: PastAttempt): Line[] {
  const { changeCause, abort, analysis = [], hooks = [], commands = [], source } = attempt;
  const fields = {
    Images: [imagesOf(attempt)],
    Config: configFacts(attempt),
    Release: [attempt.release],
    Change: [changeCause],
    Time: [timeOf(attempt)],
    Cause: [abort && (abort.message ?? ABORTS[abort.cause])],
    Analysis: analysis.map(metricOf),
    Hooks: hooks.map(hookOf),
    Commands: commands.map(commandOf),
    Source: [source === 'ReleaseRecord' ? undefined : `its ${source}, as it has no record`],
  };
  const lines = Object.entries(fields).flatMap(([label, texts]) =>
    texts.flatMap((text, at) => (text ? labelled(at === 0 ? label : '', oneLine(text), LABEL_WIDTH) : [])),
  );
  return [titleOf(attempt), ...lines];
}

/** Oldest first, so that the latest is beside the prompt. */
export const attemptLines = (attempts: readonly PastAttempt[]): Line[] =>
  attempts.flatMap((attempt, at) => {
    const isAnother = at > 0 && attempts[at - 1]?.rolloutUID !== attempt.rolloutUID;
    const lead = isAnother ? ['', [styled('dim', 'The Rollout was deleted, and made again.')], ''] : [''];
    return [...(at > 0 ? lead : []), ...blockOf(attempt)];
  });

const duration = (seconds?: number): string =>
  seconds === undefined ? '-' : shortDuration(seconds * SECOND);

const cellsOf = (figures: Figures): string[] => [
  String(figures.releases),
  figures.releasesPerWeek.toFixed(1),
  String(figures.aborts),
  figures.abortRate === undefined ? '-' : `${Math.round(figures.abortRate * 100)}%`,
  duration(figures.secondsToFix),
  String(figures.rollbacks),
  duration(figures.secondsToRecover),
];

/** `scope` is undefined for all namespaces. */
export function fleetLines({ since, total, rollouts }: Fleet, scope: string | undefined): Line[] {
  const period = `in ${scope ?? 'any namespace'} since ${timestamp(since)}`;
  if (rollouts.length === 0) return [`No release has ended ${period}`];
  const rows = [
    ['NAME', 'RELEASES', 'PER-WEEK', 'ABORTS', 'ABORT-RATE', 'TO-FIX', 'ROLLBACKS', 'TO-RECOVER'],
    ...rollouts.map(each => [scope ? each.name : `${each.namespace}/${each.name}`, ...cellsOf(each)]),
    ['(all)', ...cellsOf(total)],
  ];
  return tableWithout(rows, columnsToDrop(rows, stdout.width, ['TO-FIX', 'ABORTS', 'ROLLBACKS']));
}
