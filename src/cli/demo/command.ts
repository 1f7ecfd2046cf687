import { Command } from 'commander';
import { withExamples } from '../common/help.js';

export function demoCommand(): Command {
  const command = new Command('demo')
    .description('Watch a good release go out, and a bad one roll itself back')
    .option('--in-memory', 'skip the real control plane')
    .action(async (flags: { inMemory?: boolean }) => {
      const { runDemo } = await import('./story.js');
      await runDemo(flags);
    });
  return withExamples(command, { 'Play it on a local control plane': 'demo' });
}
