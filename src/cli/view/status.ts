import { isUnmeasured } from '../../api/stored-texts.js';
import { closedGateOf, metricText } from '../../inspect/gates.js';
import { hasFailed, worstOf, type Report, type Until } from '../../inspect/outcome.js';
import { revisionText } from '../../inspect/revision.js';
import { stepText } from '../../inspect/step.js';
import { getRollout } from '../../client/objects.js';
import { connect } from '../common/connect.js';
import { printAs, type Format } from '../common/output.js';
import { checkChoice, selectRollouts, type SelectorFlags } from '../common/rollouts.js';
import { printError, stderr, stdout, type Terminal } from '../common/terminal.js';
import { followAll, followRollout, type FollowOptions } from './follow.js';

export interface StatusFlags extends SelectorFlags {
  readonly watch: boolean;
  readonly timeout?: number;
  readonly until: Until;
  readonly revision?: number;
  readonly image?: string[];
  readonly output?: Format;
}

export async function status(name: string | undefined, flags: StatusFlags): Promise<void> {
  const { watch, until, output, selector: labelSelector } = flags;
  checkChoice(name ? [name] : [], flags);
  if (until === 'paused' && !watch) throw new Error('--until waits, so it does not go with --watch=false');
  const connection = connect(flags);
  const titleOf = (report: Report) =>
    name ? undefined : flags.allNamespaces ? `${report.namespace}/${report.name}` : report.name;
  const options: FollowOptions = {
    expected: { revision: flags.revision, images: flags.image },
    until,
    watch,
    timeoutMs: flags.timeout,
    onReport: progressPrinter({ to: output ? stderr : stdout, titleOf, isBrief: !watch }),
  };
  const reports = name
    ? [await followRollout(connection, await getRollout(connection, name), options)]
    : await followAll(
        connection,
        await selectRollouts(connection, labelSelector),
        { namespace: connection.scope, labelSelector },
        options,
      );

  if (output) printAs(output, name ? reports[0] : { outcome: worstOf(reports), rollouts: reports });
  const failures = reports.filter(report => hasFailed(report, until));
  for (const failure of new Set(failures.map(report => failureText(report, titleOf(report)))))
    printError(failure);
  if (failures.length > 0) process.exitCode = 1;
  else if (until === 'paused' && worstOf(reports) === 'Healthy')
    stderr.paragraph('No update is left to pause, so there is nothing to promote.');
}

/** Why the wait has failed. `title` tells the Rollout from others that were followed with it. */
export function failureText({ outcome, message = '', name }: Report, title?: string): string {
  const subject = title ? `The rollout '${title}'` : 'The rollout';
  switch (outcome) {
    case 'Timeout':
      return 'Rollout status watch exceeded timeout';
    case 'Deleted':
      return title ? `rollout '${title}' was deleted, or lost its labels` : `rollout '${name}' was deleted`;
    case 'Superseded':
      return `rollout '${title ?? name}' is superseded: ${message}`;
    case 'Inconclusive':
      return `${subject} is paused on an inconclusive result, which a person must judge${isUnmeasured(message) ? `: ${message}` : ''}`;
    default:
      return `${subject} is in a degraded state with message: ${message}`;
  }
}

interface Printing {
  readonly to?: Terminal;
  readonly titleOf?: (report: Report) => string | undefined;
  /** Degraded comes without its message, as scripts that look once expect. */
  readonly isBrief?: boolean;
}

/** An `onReport` that prints what has changed. Scripts compare the phase's line, so what is new to it goes to stderr. */
export function progressPrinter({ to = stdout, titleOf, isBrief }: Printing = {}): (report: Report) => void {
  const shown = new Map<string, string>();
  return report => {
    const { phase = report.outcome, message, step, revision, gates = [] } = report;
    const title = titleOf?.(report);
    const say = (terminal: Terminal, topic: string, line: string) => {
      const id = `${report.namespace}/${report.name} ${topic}`;
      if (shown.get(id) !== line) terminal.paragraph(title ? `${title}: ${line}` : line, 2);
      shown.set(id, line);
    };
    const isTimed = report.pause === 'Timed';
    const place = [revisionText(report), step && stepText(step), isTimed && 'which ends by itself'];
    if (report.phase && revision !== undefined) say(stderr, 'place', place.filter(Boolean).join(', '));

    const gate = phase === 'Progressing' ? closedGateOf(gates) : undefined;
    const details = [message, ...(gate?.metrics ?? []).map(metricText)].filter(Boolean).join('; ');
    say(to, 'phase', details && !(isBrief && phase === 'Degraded') ? `${phase} - ${details}` : phase);
    for (const { hook, revision: number, run, state, cause = '' } of phase === 'Healthy'
      ? (report.hooks ?? [])
      : []) {
      const subject = `the ${hook} hook of revision ${number}`;
      if (state === 'Failed') say(stderr, run, `Warning: ${subject} failed: ${cause}`);
      if (state === 'Owed') say(stderr, run, `Note: ${subject} has yet to end, and is not waited for`);
    }
    for (const { name, metrics = [] } of gates.filter(
      other => other !== gate && other.phase !== 'Successful',
    ))
      for (const metric of metrics) say(stderr, `${name} ${metric.name}`, `${name}: ${metricText(metric)}`);
  };
}
