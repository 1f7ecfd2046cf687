import * as E from 'fp-ts/lib/Either.js';
import { AnalysisRuns } from '../../api/kinds/analysis.js';
import { SECRETS } from '../../api/resources.js';
import type { Measure } from '../../dsl/call.js';
import { take, type Surroundings } from '../../integrations/providers/take.js';
import type { KubeClient } from '../../kube/client.js';
import { execute } from '../../kube/executor.js';
import type { Gate } from '../../kube/gate.js';
import { secretData } from '../../reconcile/analysis/arguments.js';
import { analysisRunReconciler } from '../../reconcile/analysis/index.js';
import type { AnyReconciler } from '../../reconcile/reconcilers.js';
import type { Callers } from './controller.js';
import { knowingOwnAddresses } from './own-addresses.js';
import { KeyedSemaphore } from './semaphore.js';

export interface MeasuringSettings extends Omit<Surroundings, 'readSecret'> {
  /** How many measurements one back end is given at once. */
  readonly perBackEnd: number;
}

/** This many back ends must all be slow before another has to wait. */
const BUSY_BACK_ENDS = 10;

/** Measurements that name the same place share a limit. An address may still have arguments in it. */
function backEndOf({ metric, args }: Measure): string {
  const [field, settings = {}] = Object.entries<Record<string, unknown>>(metric.provider)[0] ?? [];
  const place = JSON.stringify([field, settings.url, settings.address, settings.profile, settings.secretRef]);
  const used = args.filter(({ name }) => place.includes(`args.${name}`));
  return place + JSON.stringify(used);
}

export function measurer(settings: MeasuringSettings, client: KubeClient, gate: Gate): Callers['measure'] {
  const perBackEnd = new KeyedSemaphore(settings.perBackEnd);
  const overall = new KeyedSemaphore(settings.perBackEnd * BUSY_BACK_ENDS);
  const readSecret: Surroundings['readSecret'] = async (namespace, name) => {
    // No Secret has such a name, and as part of a path it could mean something else.
    if (!/^[a-z\d][a-z\d.-]*$/.test(name)) return E.right(undefined);
    const outcome = await execute(client, { verb: 'get', target: { resource: SECRETS, namespace, name } });
    if (E.isLeft(outcome)) return E.left(`cannot read Secret "${name}": ${outcome.left.message}`);
    return E.right(secretData(outcome.right[0]));
  };
  return (measure, signal) =>
    perBackEnd.run(backEndOf(measure), () =>
      overall.run('', async () =>
        signal.aborted || !gate.isOpen()
          ? undefined
          : take(measure, knowingOwnAddresses({ ...settings, readSecret }, measure.metric), signal),
      ),
    );
}

/** The reconcilers, with that of AnalysisRuns told what the environment says about Jobs. */
export function withJobSettings(
  reconcilers: readonly AnyReconciler[],
  env: NodeJS.ProcessEnv,
): AnyReconciler[] {
  const namespace = env.ARGO_ROLLOUTS_ANALYSIS_JOB_NAMESPACE || undefined;
  const configured = analysisRunReconciler({
    namespace,
    kubeconfig: env.ARGO_ROLLOUTS_ANALYSIS_JOB_KUBECONFIG,
  });
  return reconcilers.map(reconciler => (reconciler.kind === AnalysisRuns ? configured : reconciler));
}
