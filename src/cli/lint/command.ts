import { Command } from 'commander';
import { connectionOptions, filenameOption, outputOption } from '../common/flags.js';
import { withExamples } from '../common/help.js';
import type { LintFlags } from './run.js';

export function lintCommand(): Command {
  const command = new Command('lint')
    .summary('Check manifests, without a cluster')
    .description(
      "Check manifests without a cluster: the controller's own validation, misspelt fields, references across the files and known traps",
    )
    .addOption(filenameOption().makeOptionMandatory())
    .option('--strict', 'fail on warnings too')
    .addOption(outputOption('json', 'yaml'))
    .action(async (flags: LintFlags) => {
      await (await import('./run.js')).runLint(flags);
    });
  // A script may pass the same flags to every verb.
  for (const option of connectionOptions()) command.addOption(option.hideHelp());
  return withExamples(command, {
    'Check a folder': 'lint -f deploy/',
    'Check what is piped in': 'lint -f - < web.yaml',
  });
}
