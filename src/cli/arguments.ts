import type { Command } from 'commander';
import { connectionOptions } from './common/flags.js';

const BOOLEAN = /^(--?[\w-]+)=(1|t|true|0|f|false)$/i;

/**
 * Rewrites what kubectl takes into what commander takes: flags before the verb, `-n=shop` and `--watch=false`.
 * Each verb declares its own flags, as the controller gives some of them another meaning.
 */
export function inCommanderForm(program: Command, args: readonly string[]): string[] {
  const rest = [...args];
  const words: string[] = [];
  const early: string[] = [];
  let command = program;
  while (command.commands.length > 0) {
    const [arg = ''] = rest;
    const verb = command.commands.find(child => child.name() === arg || child.aliases().includes(arg));
    const option = [...connectionOptions(), ...command.commands.flatMap(child => child.options)].find(
      ({ long, short }) => arg.split('=')[0] === long || arg.slice(0, 2) === short,
    );
    if (verb) {
      words.push(...rest.splice(0, 1));
      command = verb;
    } else if (option) {
      early.push(...rest.splice(0, option.required && [option.long, option.short].includes(arg) ? 2 : 1));
    } else if (command !== program && command.options.length > 0) break;
    else return [...words, ...rest, ...early];
  }

  const flags = [...early, ...rest];
  const end = flags.includes('--') ? flags.indexOf('--') : flags.length;
  return [...words, ...flags.slice(0, end).flatMap(arg => respelt(command, arg)), ...flags.slice(end)];
}

function respelt({ options }: Command, arg: string): string[] {
  const named = (flag = '') => options.find(({ long, short }) => flag === long || flag === short);
  const [, flag, value = ''] = BOOLEAN.exec(arg) ?? [];
  const option = named(flag);
  if (flag && option && !option.required && !option.optional) {
    return /^[1t]/i.test(value) ? [flag] : [named(`--no-${option.name()}`)?.long ?? []].flat();
  }
  return /^-\w=/.test(arg) && named(arg.slice(0, 2))?.required ? [arg.slice(0, 2), arg.slice(3)] : [arg];
}
