#!/usr/bin/env node
import { inCommanderForm } from './arguments.js';
import { ignoreClosedPipes, printError } from './common/terminal.js';
import { createProgram } from './program.js';

const program = createProgram();
ignoreClosedPipes();
try {
  await program.parseAsync(inCommanderForm(program, process.argv.slice(2)), { from: 'user' });
} catch (error) {
  printError(error);
  process.exit(1);
}
