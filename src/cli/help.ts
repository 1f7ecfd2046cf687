import type { Command } from 'commander';
import { basename } from 'node:path';

export const PLUGIN_FILE = 'kubectl-glidepath';

/** What the user typed to get here. Use it in every command that a message suggests. */
export const PROGRAM = basename(process.argv[1] ?? '').startsWith(PLUGIN_FILE)
  ? 'kubectl glidepath'
  : 'glidepath';

/** Ends a command's help with examples: what each does, and its arguments after the program's name. */
export function withExamples(command: Command, examples: Readonly<Record<string, string>>): Command {
  const shown = Object.entries(examples).map(([purpose, args]) => `  # ${purpose}\n  ${PROGRAM} ${args}`);
  return command.addHelpText('after', `\nExamples:\n${shown.join('\n\n')}`);
}
