#!/usr/bin/env node
import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { controllerCommand } from './controller.js';
import { sandboxCommand } from './sandbox.js';

const program = new Command('glidepath')
  .description('Progressive delivery for Kubernetes: canary and blue-green releases')
  .version(manifest.version);

program.addCommand(controllerCommand());
program.addCommand(sandboxCommand());

try {
  await program.parseAsync();
} catch (error) {
  process.stderr.write(`glidepath: ${error instanceof Error ? error.message : String(error)}\n`);
  process.exit(1);
}
