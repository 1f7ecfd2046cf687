import { chmodSync, cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { launch, scratchDirectory } from '../../src/sandbox/process.js';
import { startSandbox } from '../../src/sandbox/sandbox.js';
import { findTool, kubernetesTool } from '../../src/sandbox/tools.js';
import { CHART, findHelm, output } from './support/helm.js';
import { waitFor, workload } from './support/index.js';

jest.setTimeout(300_000);

// CRDs and ClusterRoles belong to a whole cluster, so these tests have an empty one to themselves.
let sandbox;
beforeAll(async () => (sandbox = await startSandbox({ crds: [], controller: false, podStartDelayMs: 0 })));
afterAll(() => sandbox?.stop());

const run = (program, line, input?) => {
  const env = { KUBECONFIG: sandbox.kubeconfig, KUBECACHEDIR: `${sandbox.dir}/cache` };
  return output(program, line.split(' '), { env, input });
};
const kubectl = async (line, input?) => run(await findTool(kubernetesTool('kubectl')), line, input);
const can = (what, as) => kubectl(`auth can-i ${what} --as ${as}`).catch(error => error.stdout.trim());
const crdCount = async () => (await kubectl('get crds -o name')).split('\n').length;
const createRollout = namespace => {
  const rollout = JSON.stringify(workload('Rollout', 'web', { strategy: { canary: {} } }));
  return waitFor('the CRD to be served', () => kubectl(`apply -n ${namespace} -f -`, rollout));
};

test.each([3, 4])('Helm %i installs, upgrades, rolls back, and uninstalls without loss', async major => {
  const binary = await findHelm(major);
  const namespace = `helm-${major}`;
  const helm = line => run(binary, `${line} -n ${namespace}`);
  const account = `system:serviceaccount:${namespace}:glidepath`;
  const replicas = () => kubectl(`get deployment glidepath -n ${namespace} -o jsonpath={.spec.replicas}`);

  expect(await helm(`install glidepath ${CHART} --create-namespace --wait`)).not.toMatch(/no effect/);
  expect(await replicas()).toBe('2');
  await createRollout('default');

  const changes = 'controller.replicas=1,clusterInstall=false,dashboard.enabled=true';
  expect(await helm(`upgrade glidepath ${CHART} --set ${changes}`)).toMatch(/no effect here:\s+dashboard$/);
  expect(await replicas()).toBe('1');
  expect(await can(`patch rollouts -n ${namespace}`, account)).toBe('yes');
  await waitFor('the ClusterRole to go', async () => (await can('patch rollouts', account)) === 'no');

  await helm('rollback glidepath 1');
  expect(await replicas()).toBe('2');
  expect(await can('patch rollouts', account)).toBe('yes');

  await helm('uninstall glidepath');
  expect(await kubectl(`get deployments -n ${namespace} -o name`)).toBe('');
  expect(await crdCount()).toBe(5);
  expect(await kubectl('get rollouts -o name')).toBe('rollout.argoproj.io/web');
  await kubectl('delete crds --all');
});

describe('operator.yaml', () => {
  test('installs under restricted Pod Security, and Kustomize gives the same objects', async () => {
    await kubectl('apply --server-side --warnings-as-errors -f operator.yaml');
    await kubectl('rollout status deployment/glidepath -n glidepath --timeout 120s');
    const names = async source => (await kubectl(`get ${source} -o name`)).split('\n').sort();
    expect(await names('-k .')).toEqual(await names('-f operator.yaml'));
    expect(await kubectl('diff --server-side -k .')).toBe('');
  });

  test("Kubernetes' view and edit roles cover Rollouts", async () => {
    await kubectl('create rolebinding viewer --clusterrole view --user viewer');
    await kubectl('create rolebinding editor --clusterrole edit --user editor');
    await waitFor('aggregation', async () => (await can('list rollouts', 'editor')) === 'yes');
    expect(await can('patch rollouts --subresource status', 'editor')).toBe('yes');
    expect([await can('list rollouts', 'viewer'), await can('patch rollouts', 'viewer')]).toEqual([
      'yes',
      'no',
    ]);
  });

  test("the bundle runs on a pod's credentials and the Deployment's arguments", async () => {
    const root = scratchDirectory(join(tmpdir(), 'glidepath-pod-'));
    const secrets = join(root.path, 'var/run/secrets/kubernetes.io/serviceaccount');
    const [{ cluster }] = JSON.parse(readFileSync(sandbox.kubeconfig, 'utf8')).clusters;
    mkdirSync(secrets, { recursive: true });
    writeFileSync(join(secrets, 'token'), await kubectl('create token glidepath -n glidepath'));
    writeFileSync(join(secrets, 'ca.crt'), atob(cluster['certificate-authority-data']));
    writeFileSync(join(secrets, 'namespace'), 'glidepath');
    for (const path of ['dist', 'package.json']) cpSync(path, join(root.path, path), { recursive: true });
    chmodSync(root.path, 0o755);

    const { spec } = JSON.parse(await kubectl('get deployment glidepath -n glidepath -o json'));
    const loopback = ['--bind-address=127.0.0.1', '--metricsPort=0', '--healthzPort=0'];
    // Node's permission model stands in for a read-only root: any write to a file throws.
    const flag = process.allowedNodeEnvironmentFlags.has('--permission')
      ? 'permission'
      : 'experimental-permission';
    const node = [process.execPath, `--${flag}`, '--allow-fs-read=*'];
    const { hostname, port } = new URL(sandbox.server);
    const pod = launch({
      name: 'pod',
      command: [
        ...node,
        join(root.path, 'dist/glidepath.js'),
        ...spec.template.spec.containers[0].args,
        ...loopback,
      ],
      logFile: join(sandbox.dir, 'pod.log'),
      env: {
        HOME: root.path,
        KUBECONFIG: '',
        POD_NAMESPACE: '',
        KUBERNETES_SERVICE_HOST: hostname,
        KUBERNETES_SERVICE_PORT: port,
        TELEPRESENCE_ROOT: root.path,
      },
    });
    try {
      await createRollout('default');
      await kubectl('wait rollout/web --for jsonpath={.status.phase}=Healthy --timeout 60s').catch(() => {
        throw pod.failure('did not run the Rollout');
      });
      await pod.kill('SIGTERM');
      const log = readFileSync(join(sandbox.dir, 'pod.log'), 'utf8');
      expect(log).toMatch(/Leading.*lease=glidepath\/argo-rollouts-controller-lock /);
      expect(log).not.toMatch(/level=(warn|error)/);
      expect(await pod.exited).toBe(0);
    } finally {
      await pod.kill();
      root.remove();
    }
  });

  test('deleting the whole file leaves the CRDs and the Rollouts', async () => {
    await expect(kubectl('delete -f operator.yaml --wait=false')).rejects.toThrow('kept on purpose');
    expect(await crdCount()).toBe(5);
    expect(await kubectl('get rollouts -o name')).toBe('rollout.argoproj.io/web');
    expect(await kubectl('get deployments -n glidepath -o name')).toBe('');
  });
});
