import { Command } from 'commander';
import type { SandboxFlags } from '../../sandbox/foreground.js';
import { withExamples } from '../common/help.js';
import { durationFlag, repeated } from '../common/parsers.js';

export function sandboxCommand(): Command {
  return withExamples(new Command('sandbox'), {
    'Start one, and save its kubeconfig': 'sandbox --kubeconfig-out sandbox.kubeconfig',
  })
    .description('Run a local Kubernetes control plane with simulated pods and the controller')
    .usage('[options] [-- controller flags]')
    .argument('[controller-flags...]', 'flags for `glidepath controller`, after --')
    .option('--bin-dir <dir>', 'where to look first for etcd and the Kubernetes binaries (GLIDEPATH_BIN_DIR)')
    .option('--cache-dir <dir>', 'where to install them otherwise (GLIDEPATH_CACHE_DIR)')
    .option('--kubernetes-version <version>', 'install and run this version (GLIDEPATH_KUBERNETES_VERSION)')
    .option('--kubeconfig-out <file>', 'also write the kubeconfig here once ready, and remove it on exit')
    .option('--pod-start-delay <duration>', 'how long a pod takes to start (default: 1s)', durationFlag)
    .option('--api-server-flag <flag>', 'an extra flag for kube-apiserver; may be repeated', repeated)
    .option('--no-controller', 'do not run the controller')
    .option('--no-crds', 'install no CRDs, and so run no controller')
    .option('--install-only', 'find or install the binaries, print their paths and exit')
    .action(async (controllerFlags: string[], flags: SandboxFlags) => {
      const { runSandbox } = await import('../../sandbox/foreground.js');
      await runSandbox(flags, controllerFlags);
    });
}
