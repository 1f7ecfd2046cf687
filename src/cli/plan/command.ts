import { Command, Option } from 'commander';
import { allNamespacesOption, filenameOption, outputOption, withConnection } from '../common/flags.js';
import { withExamples } from '../common/help.js';
import type { PlanFlags } from './run.js';

export function planCommand(): Command {
  const command = new Command('plan')
    .description('Say what applying a file, or a takeover, would do; write nothing')
    .addOption(filenameOption())
    .addOption(
      new Option(
        '--takeover',
        'check what Argo Rollouts runs now, in every namespace unless -n names one',
      ).conflicts('filename'),
    )
    .addOption(allNamespacesOption().conflicts('filename').hideHelp())
    .addOption(outputOption('json', 'yaml'))
    .action(async (flags: PlanFlags) => {
      await (await import('./run.js')).runPlan(flags);
    });
  return withExamples(withConnection(command), {
    'A new revision, a rollback, a scaling, or nothing?': 'plan -f rollout.yaml -n shop',
    'Would Glidepath change or refuse anything here?': 'plan --takeover',
  });
}
