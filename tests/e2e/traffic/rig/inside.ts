// The process inside the network namespace. It runs a sandbox whose pods serve, and does what `Network` asks.
import { connect, type Server } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { launch, type Child } from '../../../../src/sandbox/process.js';
import { startSandbox, type Sandbox } from '../../../../src/sandbox/sandbox.js';
import { servingPods } from './pods.js';

let sandbox: Sandbox;
const programs = new Map<string, Child>();

const commands = {
  async start(options) {
    sandbox = await startSandbox({
      controller: false,
      podStartDelayMs: 200,
      podRuntime: servingPods(),
      ...options,
    });
    return { dir: sandbox.dir, kubeconfig: sandbox.kubeconfig, server: sandbox.server };
  },

  run({ name, command, variables }) {
    const env = { KUBECONFIG: sandbox.kubeconfig, ...variables };
    programs.set(name, launch({ name, command, env, logFile: join(sandbox.dir, `${name}.log`) }));
  },

  kill: ({ name }) => programs.get(name).kill(),

  /** A listening socket stays in the namespace that made it, so this one is a door from the outside. */
  expose({ host, port }, door: Server) {
    door.on('connection', visitor => {
      pipeline(visitor.setNoDelay(), connect({ host, port, noDelay: true }), visitor, () => undefined);
    });
  },
};

process.on('message', async ({ id, command, input }, door) => {
  try {
    process.send({ id, output: await commands[command](input, door) });
  } catch (error) {
    process.send({ id, error: error.stack });
  }
});
// Everything that it started is tethered to it.
process.on('disconnect', () => process.exit());
