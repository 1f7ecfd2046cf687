import { Command, Option } from 'commander';
import { outputOption, withConnection } from '../common/flags.js';
import { withExamples } from '../common/help.js';
import type { ExplainFlags } from './run.js';

export function explainCommand(): Command {
  const command = new Command('explain')
    .description('Say what a Rollout is waiting for, and why')
    .argument('[rollout]', "the Rollout's name")
    .option('--trace', 'also show every rule that ran')
    .addOption(
      new Option('--save <file>', 'write a snapshot, without Secrets or environment values').conflicts(
        'filename',
      ),
    )
    .option('-f, --filename <file>', 'explain a snapshot, with no cluster')
    .addOption(outputOption('json', 'yaml'))
    .action(async (name: string | undefined, flags: ExplainFlags) => {
      await (await import('./run.js')).runExplain(name, flags);
    });
  return withExamples(withConnection(command), {
    'Why is it not Healthy?': 'explain web -n shop',
    'Keep the evidence for a bug report': 'explain web --save web.json',
    'Replay it anywhere': 'explain -f web.json --trace',
  });
}
