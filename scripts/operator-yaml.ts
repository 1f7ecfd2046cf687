import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { findTool, HELM } from '../src/sandbox/tools.js';

const GENERATED = '# Written by `npm run generate` from charts/glidepath. Do not edit.';

const NAMESPACE = `apiVersion: v1
kind: Namespace
metadata:
  name: glidepath
  labels:
    pod-security.kubernetes.io/enforce: restricted
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
`;

async function render(...flags: string[]): Promise<string> {
  const helm = await findTool(HELM, { progress: line => process.stderr.write(`${line}\n`) });
  const args = ['template', 'glidepath', 'charts/glidepath', '--namespace=glidepath', ...flags];
  return execFileSync(helm, args, { encoding: 'utf8', maxBuffer: Infinity });
}

/** The chart with its default values, for those who don't use Helm. Deleting it, however often, loses nothing. */
export const renderOperatorYaml = async (): Promise<string> => `${GENERATED}
# Apply prerequisites.yaml first.
# Install with: kubectl apply --server-side -f operator.yaml
# Uninstall with: kubectl delete -f operator.yaml
${readFileSync('scripts/prune-guard.yaml', 'utf8')}${await render('--set=installCRDs=false,protectCRDs=true', '--kube-version=1.30.0')}`;

/** What must outlive an uninstall. */
export const renderPrerequisitesYaml = async (): Promise<string> => `${GENERATED}
# Apply with: kubectl apply --server-side -f prerequisites.yaml
# Deleting these deletes every Rollout with its pods, and every Secret in the namespace glidepath.
${NAMESPACE}${await render('--show-only=templates/crds.yaml')}`;
