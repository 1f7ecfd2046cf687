import type { Command } from 'commander';
import { basename } from 'node:path';
import { stderr } from './terminal.js';

export const PLUGIN_FILE = 'kubectl-glidepath';
export const ARGO_PLUGIN_FILE = 'kubectl-argo-rollouts';

/** kubectl takes the dashes in a plugin's name for spaces. */
export const commandOf = (file: string): string => file.replaceAll('-', ' ');

/** The name that this program was run under. */
export const PROGRAM_FILE: string =
  [PLUGIN_FILE, ARGO_PLUGIN_FILE].find(file => basename(process.argv[1] ?? '').startsWith(file)) ??
  'glidepath';

/** What the user typed to get here. Use it in every command that a message suggests. */
export const PROGRAM: string = commandOf(PROGRAM_FILE);

/** Ends a command's help with examples: what each does, and its arguments after the program's name. */
export function withExamples(command: Command, examples: Readonly<Record<string, string>>): Command {
  const shown = Object.entries(examples).map(([purpose, args]) => `  # ${purpose}\n  ${PROGRAM} ${args}`);
  return command.addHelpText('after', `\nExamples:\n${shown.join('\n\n')}`);
}

/** Makes the help of a command, and of all below it, fit 80 columns, and its complaints safe to print. */
export function tidyHelp(command: Command): void {
  command.configureHelp({ minWidthToWrap: 20, subcommandTerm: child => child.name() }).configureOutput({
    outputError: text => {
      stderr.paragraph(text.trimEnd(), 2);
    },
  });
  command.commands.forEach(tidyHelp);
}
