import * as E from 'fp-ts/lib/Either.js';
import { randomUUID } from 'node:crypto';
import manifest from '../../../package.json' with { type: 'json' };
import { networkFor } from '../../integrations/http/network.js';
import { deliver } from '../../integrations/notifiers/deliver.js';
import type { Condition, Config, Template } from '../../reconcile/notify/config.js';
import { renderMessage } from '../../reconcile/notify/render.js';
import { STATES } from '../../reconcile/notify/states.js';
import { parseDestination, problemsOf } from '../../reconcile/notify/subscriptions.js';
import { awaitsEvent, judge } from '../../reconcile/notify/triggers.js';
import { variablesOf, type Snapshot } from '../../reconcile/notify/variables.js';
import { printAs } from '../common/output.js';
import { table } from '../common/table.js';
import { printError, stdout } from '../common/terminal.js';
import { Sources, type SourceFlags } from './sources.js';

const CONSOLE = { service: 'console', recipient: 'stdout' };

function print(text: string): void {
  stdout.print(text.trimEnd());
}

function fail(message: string): void {
  printError(message);
  process.exitCode = 1;
}

function printTable(rows: readonly (readonly string[])[]): void {
  stdout.print(...table(rows));
}

async function reading<T>(flags: SourceFlags, read: (sources: Sources) => Promise<T>): Promise<T> {
  const sources = new Sources(flags);
  try {
    return await read(sources);
  } finally {
    sources.close();
  }
}

const load = (flags: SourceFlags, rollout: string, needsSecret: boolean) =>
  reading(flags, async sources => {
    const { config } = await sources.config({ needsSecret });
    return { config, snapshot: await sources.snapshot(rollout, config) };
  });

function named<A>(what: string, entries: ReadonlyMap<string, E.Either<string, A>>, name: string): A {
  const entry = entries.get(name);
  if (!entry) throw new Error(`there is no ${what} "${name}"; see "notifications ${what} get"`);
  if (E.isLeft(entry)) throw new Error(entry.left);
  return entry.right;
}

function conditionText(trigger: string, condition: Condition): string {
  const occasion = STATES.has(trigger) ? 'the state' : awaitsEvent(trigger, condition) ? 'the event' : '';
  return [occasion, condition.when].filter(Boolean).join(', if ');
}

export async function get(
  what: 'template' | 'trigger',
  name: string | undefined,
  flags: SourceFlags & { output: string },
) {
  const { config, hasSecret } = await reading(flags, sources => sources.config({ needsSecret: false }));
  const working = <A>(entries: ReadonlyMap<string, E.Either<string, A>>): [string, A][] =>
    name === undefined
      ? [...entries]
          .flatMap(([key, entry]): [string, A][] => (E.isRight(entry) ? [[key, entry.right]] : []))
          .sort(([a], [b]) => a.localeCompare(b))
      : [[name, named(what, entries, name)]];
  const show = <A>(
    entries: [string, A][],
    header: string[],
    rows: (name: string, entry: A) => string[][],
  ) => {
    if (flags.output === 'json' || flags.output === 'yaml')
      printAs(flags.output, Object.fromEntries(entries));
    else if (flags.output === 'name') print(entries.map(([key]) => key).join('\n'));
    else printTable([header, ...entries.flatMap(([key, entry]) => rows(key, entry))]);
  };

  if (what === 'template') {
    const preview = ({ message = '' }: Template) =>
      message.length > 100 ? `${message.slice(0, 99)}…` : message;
    show(working(config.templates), ['NAME', 'PREVIEW'], (key, template) => [[key, preview(template)]]);
  } else {
    show(working(config.triggers), ['NAME', 'TEMPLATE', 'CONDITION'], (key, conditions) =>
      conditions.map(condition => [key, condition.send?.join(', ') ?? '', conditionText(key, condition)]),
    );
  }
  for (const { key, message, needsSecret } of name === undefined ? problemsOf(config) : []) {
    if (hasSecret || !needsSecret) fail(`${key}: ${message}`);
  }
}

/** The message, and then each service's section as text. */
function printMessage(config: Config, name: string, snapshot: Snapshot): void {
  const variables = variablesOf(snapshot, config, CONSOLE);
  const { message, ...sections } = named('template', config.templates, name);
  const rendered = (section: string) => {
    const result = renderMessage(config, [name], { section: [section] }, variables, Date.now());
    if (E.isLeft(result)) throw new Error(result.left);
    return result.right;
  };
  const parts = Object.keys(sections).map(type => [type, rendered(type).section]);
  printAs('yaml', { message: rendered('').text, ...Object.fromEntries(parts) });
}

export async function notify(name: string, rollout: string, flags: SourceFlags & { recipient?: string[] }) {
  const destinations = flags.recipient?.map(parseDestination) ?? [CONSOLE];
  const isPrinted = ({ service }: typeof CONSOLE) => service === CONSOLE.service;
  const { config, snapshot } = await load(flags, rollout, !destinations.every(isPrinted));
  named('template', config.templates, name);
  for (const to of destinations) {
    if (isPrinted(to)) {
      printMessage(config, name, snapshot);
      continue;
    }
    const sent = await deliver(
      { config, to, templates: [name], snapshot, id: randomUUID() },
      networkFor(`glidepath/${manifest.version}`),
    );
    if (E.isLeft(sent)) fail(`cannot send to ${to.service}:${to.recipient}: ${sent.left.message}`);
    else print(`Sent ${name} to ${to.service}:${to.recipient}`);
  }
}

export async function run(name: string, rollout: string, flags: SourceFlags) {
  const { config, snapshot } = await load(flags, rollout, false);
  const { status = {} } = snapshot.rollout;
  const state = STATES.get(name);
  const isInState = !state || (state.identity(status) !== undefined && (state.isShown?.(status) ?? true));
  const rows = named('trigger', config.triggers, name).map(condition => {
    const verdict = judge(condition, () => variablesOf(snapshot, config, CONSOLE), { now: Date.now() });
    if (E.isLeft(verdict)) throw new Error(`trigger.${name}: ${verdict.left}`);
    const holds = verdict.right.holds && isInState;
    const result = holds && !state && awaitsEvent(name, condition) ? 'when it happens' : String(holds);
    return [conditionText(name, condition), result, verdict.right.oncePer ?? ''];
  });
  printTable([['CONDITION', 'RESULT', 'ONCE PER'], ...rows]);
}
