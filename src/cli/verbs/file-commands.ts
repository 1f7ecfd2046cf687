import { Command } from 'commander';
import { connectionOptions, filenameOption, outputOption, repeated } from '../flags.js';
import { withExamples } from '../help.js';
import type { LintFlags } from '../lint/run.js';
import type { CreateFlags, RunFlags } from './create.js';
import { analysisRunWord, verb } from './declare.js';

const createRun = () =>
  analysisRunWord()
    .description('Start an AnalysisRun from a template')
    .option('--from <template>', 'a template in the cluster')
    .option('--from-file <path>', 'a template in a file, or - for standard input')
    .option('--global', 'the template is a ClusterAnalysisTemplate')
    .option('-a, --argument <name=value>', 'an argument; may be repeated', repeated)
    .option('--name <name>', "the run's name")
    .option('--generate-name <prefix>', "the start of its name (default: the template's)")
    .option('--instance-id <id>', 'the controller instance that runs it')
    .action(async (_: unknown, command: Command) => {
      // `create` takes the connection flags that both commands declare.
      await (await import('./create.js')).createRun(command.optsWithGlobals<RunFlags>());
    });

const create = () =>
  new Command('create')
    .summary('Create objects from files, or start an AnalysisRun')
    .description('Create the Rollouts, Experiments, AnalysisRuns and analysis templates in files')
    .addOption(filenameOption())
    .option('-w, --watch', 'then follow the Rollout or Experiment')
    .option('--no-color', 'print without colour')
    .addCommand(
      verb(createRun(), { 'Try a template': 'create analysisrun --from error-rate -a service=web' }),
    )
    .action(async (flags: CreateFlags) => {
      await (await import('./create.js')).create(flags);
    });

function lint() {
  const command = new Command('lint')
    .summary('Check manifests, without a cluster')
    .description(
      "Check manifests without a cluster: the controller's own validation, misspelt fields, references across the files and known traps",
    )
    .addOption(filenameOption().makeOptionMandatory())
    .option('--strict', 'fail on warnings too')
    .addOption(outputOption('json', 'yaml'))
    .action(async (flags: LintFlags) => {
      await (await import('../lint/run.js')).runLint(flags);
    });
  // A script may pass the same flags to every verb.
  return connectionOptions().reduce((lint, option) => lint.addOption(option.hideHelp()), command);
}

export const fileCommands = (): Command[] => [
  verb(create(), { 'Create an Experiment and follow it': 'create -f experiment.yaml --watch' }),
  withExamples(lint(), {
    'Check a folder': 'lint -f deploy/',
    'Check what is piped in': 'lint -f - < web.yaml',
  }),
];
