import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { renderOperatorYaml } from '../../scripts/operator-yaml.js';
import { startSandbox } from '../../src/sandbox/sandbox.js';
import { findTool, HELM, kubernetesTool } from '../../src/sandbox/tools.js';
import { objectsIn } from './support/index.js';

jest.setTimeout(300_000);

const read = file => readFileSync(file, 'utf8');

describe('files that `npm run generate` writes', () => {
  test("the chart's CRDs are those in crds/", () => {
    const contents = directory => readdirSync(directory).map(name => [name, read(`${directory}/${name}`)]);
    expect(contents('charts/glidepath/files/crds')).toEqual(contents('crds'));
  });

  test('operator.yaml is what the chart renders', async () => {
    // As objects, because versions of Helm differ in white space.
    expect(objectsIn(read('operator.yaml'))).toEqual(objectsIn(await renderOperatorYaml()));
  });
});

// CRDs and ClusterRoles belong to a whole cluster, so these tests have an empty one to themselves.
describe('on an empty cluster', () => {
  let sandbox;
  beforeAll(async () => (sandbox = await startSandbox({ crds: [], controller: false, podStartDelayMs: 0 })));
  afterAll(() => sandbox?.stop());

  const command = tool => async (line: string) => {
    const env = { ...process.env, KUBECONFIG: sandbox.kubeconfig, KUBECACHEDIR: `${sandbox.dir}/cache` };
    return (await promisify(execFile)(await findTool(tool), line.split(' '), { env })).stdout.trim();
  };
  const helm = command(HELM);
  const kubectl = command(kubernetesTool('kubectl'));
  const canPatchRollouts = (account, namespace) =>
    kubectl(
      `auth can-i patch rollouts -n ${namespace} --as system:serviceaccount:${account}:glidepath`,
    ).catch(error => error.stdout.trim());

  test('the chart installs for one namespace, and leaves its CRDs when uninstalled', async () => {
    await helm('install glidepath charts/glidepath -n shop --create-namespace --set clusterInstall=false');
    await kubectl('rollout status deployment/glidepath -n shop --timeout 60s');
    expect(await canPatchRollouts('shop', 'shop')).toBe('yes');
    expect(await canPatchRollouts('shop', 'default')).toBe('no');
    await helm('uninstall glidepath -n shop');
    expect((await kubectl('get crds -o name')).split('\n')).toHaveLength(5);
    await kubectl('delete crds --all');
  });

  test('operator.yaml installs, and its pod passes restricted Pod Security', async () => {
    await kubectl('apply --server-side --warnings-as-errors -f operator.yaml');
    await kubectl('rollout status deployment/glidepath -n glidepath --timeout 60s');
    expect(await canPatchRollouts('glidepath', 'default')).toBe('yes');
  });

  test('the chart refuses two controllers, which would both write', async () => {
    await expect(helm('template charts/glidepath --set controller.replicas=2')).rejects.toThrow(
      'leader election',
    );
  });
});
