import { Command } from 'commander';
import { analysisRunWord, verb } from '../common/declare.js';
import { filenameOption } from '../common/flags.js';
import { repeated } from '../common/parsers.js';
import type { CreateFlags, RunFlags } from './run.js';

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
      await (await import('./run.js')).createRun(command.optsWithGlobals<RunFlags>());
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
      await (await import('./run.js')).create(flags);
    });

export const createCommand = (): Command =>
  verb(create(), { 'Create an Experiment and follow it': 'create -f experiment.yaml --watch' });
