// Starts the one sandbox that a run shares. It is a process of its own, so that a busy test cannot hold up
// the simulated node. Plain JavaScript, because jest maps no imports here.
import { Buffer } from 'node:buffer';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:https';
import { json } from 'node:stream/consumers';

export default async function setUp() {
  const cli = ['dist/glidepath.js', 'sandbox', '--no-controller', '--pod-start-delay=200ms'];
  // The subshell stops the sandbox when its stdin closes, as it does even if jest is killed.
  const tether = 'exec 3<&0; (read _ <&3; kill 0) >/dev/null 2>&1 & exec "$@"';
  const sandbox = spawn('/bin/sh', ['-c', tether, 'sandbox', process.execPath, ...cli], {
    detached: true,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const exited = new Promise(resolve => sandbox.on('exit', resolve));
  globalThis.stopSandbox = () => {
    sandbox.stdin.end();
    return exited;
  };

  process.env.GLIDEPATH_E2E_KUBECONFIG = await new Promise((resolve, reject) => {
    let output = '';
    sandbox.stdout.on('data', chunk => {
      output += chunk;
      const [, path] = /KUBECONFIG='?(.*?)'?\n/.exec(output) ?? [];
      if (path) resolve(path);
    });
    exited.then(() => reject(new Error('The sandbox did not start: its message is above.')));
  });
  const version = await serverVersion(process.env.GLIDEPATH_E2E_KUBECONFIG);
  process.env.GLIDEPATH_E2E_KUBERNETES_MINOR = version.split('.')[1];
  console.error(`Testing on Kubernetes ${version} with Node.js ${process.version}`);
}

async function serverVersion(kubeconfig) {
  const { cluster } = JSON.parse(readFileSync(kubeconfig, 'utf8')).clusters[0];
  const ca = Buffer.from(cluster['certificate-authority-data'], 'base64');
  const [reply] = await once(get(`${cluster.server}/version`, { ca, agent: false }), 'response');
  return (await json(reply)).gitVersion;
}
