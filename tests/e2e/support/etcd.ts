import { execFile } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { ETCD_SOCKET, etcdFlags } from '../../../src/sandbox/components.js';
import type { Sandbox } from '../../../src/sandbox/sandbox.js';
import { ETCD, findTool } from '../../../src/sandbox/tools.js';

/** Takes a snapshot with etcd's own tool, and returns the function that restores it. */
export async function snapshotEtcd(sandbox: Sandbox) {
  const tools = dirname(resolve(await findTool(ETCD)));
  const options = { cwd: dirname(sandbox.etcdSocket), env: { ETCDCTL_API: '3' } };
  const run = (tool: string, ...args: string[]) => promisify(execFile)(join(tools, tool), args, options);
  const file = join(sandbox.dir, 'snapshot.db');
  await run('etcdctl', `--endpoints=unix://${ETCD_SOCKET}`, 'snapshot', 'save', file);

  // Since etcd 3.5, restoring is the job of another program.
  const restorer = existsSync(join(tools, 'etcdutl')) ? 'etcdutl' : 'etcdctl';
  return () =>
    sandbox.restartAll(async dataDir => {
      rmSync(dataDir, { recursive: true });
      const member = etcdFlags(dataDir).filter(flag => /^--(data-dir|initial-)/.test(flag));
      await run(restorer, 'snapshot', 'restore', file, ...member);
    });
}
