#!/usr/bin/env node
import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { inCommanderForm } from './arguments.js';
import { controllerCommand } from './controller.js';
import { demoCommand } from './demo/command.js';
import { explainCommand } from './explain.js';
import { PROGRAM } from './help.js';
import { notificationsCommand } from './notifications.js';
import { planCommand } from './plan.js';
import { sandboxCommand } from './sandbox.js';
import { simulateCommand } from './simulate.js';
import { ignoreClosedPipes, printError } from './terminal.js';

const program = new Command(PROGRAM)
  .description('Progressive delivery for Kubernetes: canary and blue-green releases')
  .version(manifest.version);

program.addCommand(explainCommand());
program.addCommand(simulateCommand());
program.addCommand(planCommand());
program.addCommand(controllerCommand());
program.addCommand(demoCommand());
program.addCommand(notificationsCommand());
program.addCommand(sandboxCommand());

ignoreClosedPipes();
try {
  await program.parseAsync(inCommanderForm(program, process.argv.slice(2)), { from: 'user' });
} catch (error) {
  printError(error);
  process.exit(1);
}
