/** The verbs of `kubectl argo rollouts`. Files named `*-commands` declare them, and load the rest on demand. */
import type { Command } from 'commander';
import { fileCommands } from './file-commands.js';
import { steeringCommands } from './steering-commands.js';
import { viewingCommands } from './viewing-commands.js';

export const releaseCommands = (): Command[] => [
  ...viewingCommands(),
  ...steeringCommands(),
  ...fileCommands(),
];
