import type { Command } from 'commander';
import * as E from 'fp-ts/lib/Either.js';
import { decodeMetadata, type Resource } from '../../api/object.js';
import { ANALYSIS_RUNS, EXPERIMENTS, ROLLOUTS } from '../../api/resources.js';
import { connect } from '../common/connection.js';
import { connectionOptions } from '../common/flags.js';

/** By the name of the argument or flag that takes one. */
const NAMED: ReadonlyMap<string, Resource> = new Map([
  ['rollout', ROLLOUTS],
  ['experiment', EXPERIMENTS],
  ['analysisrun', ANALYSIS_RUNS],
  ['namespace', { apiVersion: 'v1', kind: 'Namespace', plural: 'namespaces', clusterScoped: true }],
]);

/** What may follow `before` and starts with `typed`. */
export async function candidates(
  program: Command,
  before: readonly string[],
  typed: string,
): Promise<string[]> {
  // Zsh and fish keep `--namespace=sh` as one word, and want it back whole.
  const [, flag, start = ''] = /^(--[^=]+)=(.*)/.exec(typed) ?? [];
  if (flag) return (await candidates(program, [...before, flag], start)).map(value => `${flag}=${value}`);

  let command = program;
  let operands = 0;
  const flags: Record<string, string> = {};
  // Bash splits `--namespace=shop` into three words.
  const words = before.flatMap(word => (word === '=' ? [] : word.split(/(?<=^-[^=]*)=/)));
  const matching = (all: readonly string[]) => all.filter(word => word.startsWith(typed));
  const offer = async (taker?: { name(): string; argChoices?: string[] }) => {
    const resource = NAMED.get(taker?.name() ?? '');
    return matching(resource ? await namesOf(resource, flags) : (taker?.argChoices ?? []));
  };

  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const option = [...command.options, ...connectionOptions()].find(
      ({ long, short }) => word === long || word === short,
    );
    const verb = command.commands.find(child => [child.name(), ...child.aliases()].includes(word));
    if (option?.required) {
      const value = words.shift();
      if (value === undefined) return offer(option);
      flags[option.attributeName()] = value;
    } else if (verb) command = verb;
    else if (!word.startsWith('-')) operands++;
  }
  const help = command.createHelp();
  if (typed.startsWith('-')) return matching(help.visibleOptions(command).flatMap(({ long }) => long ?? []));
  if (command.commands.length > 0) return matching(help.visibleCommands(command).map(child => child.name()));
  const last = command.registeredArguments.at(-1);
  return offer(command.registeredArguments[operands] ?? (last?.variadic ? last : undefined));
}

/** A cluster that is out of reach leaves the prompt as it was. */
async function namesOf(
  resource: Resource,
  { namespace, context, kubeconfig }: Record<string, string>,
): Promise<string[]> {
  try {
    const objects = await connect({ namespace, context, kubeconfig, requestTimeout: 3000 }).list(resource);
    return objects
      .map(decodeMetadata)
      .filter(E.isRight)
      .map(({ right }) => right.name);
  } catch {
    return [];
  }
}
