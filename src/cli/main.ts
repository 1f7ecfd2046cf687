#!/usr/bin/env node
import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { inCommanderForm } from './arguments.js';
import { controllerCommand } from './controller.js';
import { demoCommand } from './demo/command.js';
import { explainCommand } from './explain.js';
import { PROGRAM, tidyHelp, withExamples } from './help.js';
import { notificationsCommand } from './notifications.js';
import { planCommand } from './plan.js';
import { sandboxCommand } from './sandbox.js';
import { simulateCommand } from './simulate.js';
import { completeCommand, setupCommands } from './setup/commands.js';
import { ignoreClosedPipes, printError } from './terminal.js';
import { releaseCommands } from './verbs/index.js';

const program = new Command(PROGRAM)
  .description('Progressive delivery for Kubernetes: canary and blue-green releases')
  .version(manifest.version);

program.addCommand(explainCommand());
program.addCommand(simulateCommand());
program.addCommand(planCommand());
for (const command of releaseCommands()) program.addCommand(command);
program.addCommand(controllerCommand());
program.addCommand(demoCommand());
program.addCommand(notificationsCommand());
program.addCommand(sandboxCommand());
for (const command of setupCommands()) program.addCommand(command);
program.addCommand(completeCommand(program), { hidden: true });

withExamples(program, {
  'Release a new image': 'set image web app=shop/web:2',
  'Follow the release': 'get rollout web --watch',
  'End its pause': 'promote web',
});
tidyHelp(program);

ignoreClosedPipes();
try {
  await program.parseAsync(inCommanderForm(program, process.argv.slice(2)), { from: 'user' });
} catch (error) {
  printError(error);
  process.exit(1);
}
