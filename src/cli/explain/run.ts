import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import * as E from 'fp-ts/lib/Either.js';
import * as J from 'fp-ts/lib/Json.js';
import { readFile, writeFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { timestamp } from '../../api/time.js';
import type { Advice } from '../../inspect/explain/advice.js';
import { explain, type Explanation } from '../../inspect/explain/explain.js';
import { Replay, Unanswered, type Answers } from '../../inspect/explain/replay.js';
import { decodeSnapshot, replayOf, snapshotOf } from '../../inspect/explain/snapshot.js';
import { answering } from '../../client/ask.js';
import { orThrow } from '../../client/objects.js';
import { connect } from '../common/connect.js';
import { printAs, type Format } from '../common/output.js';
import { checkChoice, type SelectorFlags } from '../common/rollouts.js';
import { safeJson, stderr, stdout, styled, wrap, type Line } from '../common/terminal.js';
import { labelled, phaseStyle, shortDuration } from '../common/text.js';
import { reasonOf } from '../manifests/index.js';
import { commandLine } from './command-line.js';

export interface ExplainFlags extends SelectorFlags {
  readonly trace?: boolean;
  readonly save?: string;
  readonly filename?: string;
  readonly output?: Format;
}

export async function runExplain(name: string | undefined, flags: ExplainFlags): Promise<void> {
  const explanation = flags.filename ? await replayed(flags.filename, name) : await live(name ?? '', flags);
  const commandOf = (advice: Advice) => commandLine(advice, explanation.namespace, flags);
  if (!flags.output) {
    stdout.print(...linesOf(explanation, commandOf), ...(flags.trace ? traceLines(explanation) : []));
    return;
  }
  const { at, since, next, advice = [], causes = [], trace, ...rest } = explanation;
  const time = (ms?: number) => (ms === undefined ? undefined : timestamp(ms));
  const data = {
    ...rest,
    at: time(at),
    since: time(since),
    causes,
    next: next && { what: next.what, at: time(next.at) },
    commands: advice.map(each => ({
      purpose: each.purpose,
      command: commandOf(each),
      leadsTo: each.leadsTo,
    })),
    trace: flags.trace ? trace : undefined,
  };
  printAs(flags.output, data);
}

const failing = (file: string) => (error: unknown) => {
  throw new Error(`${file}: ${reasonOf(error)}`, { cause: error });
};

async function live(name: string, flags: ExplainFlags): Promise<Explanation> {
  checkChoice([name], flags);
  const connection = connect(flags);
  const key = { namespace: connection.namespace, name };
  const answers: Answers = new Map();
  const now = Date.now();
  const { replay, explanation } = await answering(connection, answers, () => {
    const replay = new Replay(answers, key.namespace);
    return { replay, explanation: orThrow(explain(replay, key, now)) };
  }).finally(() => {
    connection.client.close();
  });
  if (flags.save) {
    await writeFile(flags.save, `${safeJson(snapshotOf(replay, key, now))}\n`, { mode: 0o600 }).catch(
      failing(flags.save),
    );
    stderr.paragraph(`Saved a snapshot, with names and labels but no credentials, to ${flags.save}`);
  }
  return explanation;
}

async function replayed(file: string, name: string | undefined): Promise<Explanation> {
  const bytes = await (file === '-' ? buffer(process.stdin) : readFile(file)).catch(failing(file));
  const json = J.parse(legacyHookDecode(bytes, 'utf-8'));
  const decoded = E.isLeft(json) ? E.left('it is not JSON') : decodeSnapshot(json.right);
  if (E.isLeft(decoded)) throw new Error(`${file} is not a snapshot from explain --save: ${decoded.left}`);
  const { namespace, takenAt, name: saved } = decoded.right;
  if (name && name !== saved) throw new Error(`${file} is a snapshot of "${saved}", not of "${name}"`);
  try {
    return orThrow(explain(replayOf(decoded.right), { namespace, name: saved }, Date.parse(takenAt)));
  } catch (error) {
    if (!(error instanceof Unanswered)) throw error;
    throw new Error(`${file} was edited, or saved by another version: ${error.message}`, { cause: error });
  }
}

const LABEL_WIDTH = 13;
const DAY_MS = 86_400_000;

function linesOf(explanation: Explanation, commandOf: (advice: Advice) => string): Line[] {
  const {
    namespace,
    name,
    at,
    phase,
    place,
    waitingFor,
    since,
    next,
    causes = [],
    advice = [],
  } = explanation;
  const clock = (time: number) =>
    `${timestamp(time)
      .slice(Math.abs(time - at) < DAY_MS ? 11 : 0, 19)
      .replace('T', ' ')} UTC`;
  const row = (label: string, text: string) => labelled(label, text, LABEL_WIDTH);
  const when = next?.at === undefined ? '' : `in ${shortDuration(next.at - at)} (${clock(next.at)}), `;
  const heading = [
    styled('bold', `${namespace}/${name}`),
    ...(phase ? [' is ', styled(phaseStyle(phase), phase)] : [' has no status yet']),
    place ? ` at ${place}` : '',
  ];
  return [
    ...wrap(heading, stdout.width, 2),
    ...labelled('Waiting for', waitingFor, LABEL_WIDTH, 'bold'),
    ...(since === undefined ? [] : row('Since', `${shortDuration(at - since)} ago (${clock(since)})`)),
    ...causes.flatMap((cause, index) => row(index === 0 ? 'Because' : '', cause)),
    ...(next ? row('Next', when + next.what) : []),
    ...(explanation.warnings ?? []).flatMap(warning => labelled('Warning', warning, LABEL_WIDTH, 'yellow')),
    // A command stays on one line, so that it can be pasted.
    ...advice.flatMap(each => [
      [styled('dim', `  ${each.purpose.padEnd(LABEL_WIDTH)}`), styled('cyan', commandOf(each))],
      ...(each.leadsTo ? row('', `leads to ${each.leadsTo}`) : []),
    ]),
    ...explanation.notes.flatMap(note => row('Note', note)),
  ];
}

const traceLines = ({ trace }: Explanation): Line[] => [
  '',
  ...trace.flatMap(({ rule, reason }) =>
    reason === undefined
      ? [[styled('dim', `  skip   ${rule}`)]]
      : wrap([styled('green', '  FIRED  '), styled('bold', rule), `: ${reason}`], stdout.width, 9),
  ),
];
