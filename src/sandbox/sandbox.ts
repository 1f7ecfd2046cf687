import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { crds } from '../api/crds.js';
import { startControlPlane, type ControlPlane, type ControlPlaneOptions } from './control-plane.js';
import { startNode, type NodeOptions } from './node/node.js';

export interface SandboxOptions extends ControlPlaneOptions, NodeOptions {
  /** Whether to run `glidepath controller` too. True by default. */
  readonly controller?: boolean;
  /** These come last, so they override the sandbox's own. */
  readonly controllerFlags?: readonly string[];
  /** The script of the `glidepath` command. By default, the one that this process is running. */
  readonly cli?: string;
}

export type Sandbox = ControlPlane;

/** By default the controller serves fixed ports on every interface, where two sandboxes would clash. */
const CONTROLLER_FLAGS = [
  '--leader-elect=false',
  '--bind-address=127.0.0.1',
  '--metricsPort=0',
  '--healthzPort=0',
];

/**
 * Starts a real control plane with our CRDs, a simulated node and our controller. Rejects with a
 * ToolUnavailableError on a machine that can get no control plane.
 */
export async function startSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
  const plane = await startControlPlane({ ...options, crds: options.crds ?? crds() });
  try {
    const stopNode = await startNode(plane.client, options, message => {
      appendFileSync(join(plane.dir, 'node.log'), `${message}\n`);
    });
    if (options.controller ?? true) {
      const cli = options.cli ?? process.argv[1] ?? '';
      const flags = [
        '--kubeconfig',
        plane.kubeconfig,
        ...CONTROLLER_FLAGS,
        ...(options.controllerFlags ?? []),
      ];
      plane.run('controller', [process.execPath, cli, 'controller', ...flags]);
    }
    return {
      ...plane,
      async stop() {
        await stopNode();
        await plane.stop();
      },
    };
  } catch (error) {
    await plane.stop();
    throw error;
  }
}
