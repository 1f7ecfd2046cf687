import { execFileSync } from 'node:child_process';
import { findTool, HELM } from '../src/sandbox/tools.js';

const PREAMBLE = `# Written by \`npm run generate\` from charts/glidepath. Do not edit.
# Install with: kubectl apply --server-side -f operator.yaml
# Uninstall with: kubectl delete -f operator.yaml -l app.kubernetes.io/name=glidepath
apiVersion: v1
kind: Namespace
metadata:
  name: glidepath
  labels:
    pod-security.kubernetes.io/enforce: restricted
`;

/** The chart with its default values, for those who don't use Helm. */
export async function renderOperatorYaml(): Promise<string> {
  const helm = await findTool(HELM, { progress: line => process.stderr.write(`${line}\n`) });
  const args = [
    'template',
    'glidepath',
    'charts/glidepath',
    '--namespace=glidepath',
    '--set=protectCRDs=true',
  ];
  return PREAMBLE + execFileSync(helm, args, { encoding: 'utf8', maxBuffer: Infinity });
}
