import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { backEndIn } from '../../api/comparison.js';
import { AnalysisRuns } from '../../api/kinds/analysis.js';
import { SECRETS } from '../../api/resources.js';
import type { Measure } from '../../dsl/call.js';
import { SharedSlots } from '../../integrations/http/slots.js';
import { take, type Surroundings } from '../../integrations/providers/take.js';
import type { KubeClient } from '../../kube/client.js';
import { execute } from '../../kube/executor.js';
import type { Gate } from '../../kube/gate.js';
import { fillTags, secretData } from '../../reconcile/analysis/arguments.js';
import { analysisRunReconciler } from '../../reconcile/analysis/index.js';
import type { AnyReconciler } from '../../reconcile/reconcilers.js';
import type { Caller } from './controller.js';
import { knowingOwnAddresses } from './own-addresses.js';
import type { Turns } from './turns.js';

export interface MeasuringSettings extends Omit<Surroundings, 'readSecret' | 'turn' | 'askPlugin'> {
  /** How many measurements one back end is given at once. */
  readonly perBackEnd: number;
}

/** As multiples of `perBackEnd`. Each measurement may hold a reply, so these bound memory too. */
const IN_ALL = 10;
const PER_NAMESPACE = 3;

/** The origin of a metric's address, or else the settings that lead to one. */
function backEndOf({ metric, args }: Measure, env: NodeJS.ProcessEnv): string {
  const [field, settings = {}] = Object.entries<Record<string, unknown>>(backEndIn(metric))[0] ?? [];
  const written = [settings.url, settings.address].find(t.string.is);
  const valueOf = (tag: string) => {
    const { value, valueFrom } = args.find(({ name }) => `args.${name}` === tag) ?? {};
    return valueFrom?.secretKeyRef ? `${valueFrom.secretKeyRef.name}.${valueFrom.secretKeyRef.key}` : value;
  };
  const own = field === 'prometheus' ? env.ARGO_ROLLOUTS_PROMETHEUS_ADDRESS : undefined;
  const address = fillTags(written ?? '', valueOf, []) || own || '';
  const url = /^https?:/i.test(address) ? address : `https://${address}`;
  return URL.canParse(url)
    ? new URL(url).origin
    : JSON.stringify([field, settings.profile, settings.secretRef]);
}

export const secretReader =
  (client: KubeClient): Surroundings['readSecret'] =>
  async (namespace, name) => {
    // No Secret has such a name, and as part of a path it could mean something else.
    if (!/^[a-z\d][a-z\d.-]*$/.test(name)) return E.right(undefined);
    const outcome = await execute(client, { verb: 'get', target: { resource: SECRETS, namespace, name } });
    if (E.isLeft(outcome)) return E.left(outcome.left.message);
    return E.right(secretData(outcome.right[0]));
  };

export function measurer(
  settings: MeasuringSettings,
  client: KubeClient,
  gate: Gate,
  turns: Turns,
  askPlugin?: Surroundings['askPlugin'],
): Caller<'measure'> {
  const perBackEnd = new SharedSlots(settings.perBackEnd);
  const inAll = new SharedSlots(settings.perBackEnd * IN_ALL, settings.perBackEnd * PER_NAMESPACE);
  const readSecret = secretReader(client);
  // A time-out runs only while a request is out, so no wait for a slot or a turn can fail a measurement.
  return (measure, signal) => {
    const { namespace, metric } = measure;
    const turn = (isUnderWay?: boolean) => turns.wait(namespace, isUnderWay);
    // A plugin may take minutes, so it waits in slots of its own. Its host asks the gate.
    if (measure.plugin)
      return turn().then(async () => {
        // The plugin is told to stop even if the run has ended meanwhile.
        const heeded = measure.plugin?.operation === 'Terminate' ? undefined : signal;
        const result = await take(measure, { ...settings, readSecret, turn, askPlugin }, heeded);
        return gate.isOpen(namespace) ? result : undefined;
      });
    return perBackEnd.run({ pool: backEndOf(measure, settings.env), namespace, signal }, () =>
      inAll.run({ namespace, signal }, async () => {
        await turn();
        return signal.aborted || !gate.isOpen()
          ? undefined
          : take(measure, knowingOwnAddresses({ ...settings, readSecret, turn }, metric), signal);
      }),
    );
  };
}

/** The reconcilers, with that of AnalysisRuns told what the environment says about Jobs. */
export function withJobSettings(
  reconcilers: readonly AnyReconciler[],
  namespace: string | undefined,
  cluster?: { readonly owner?: string },
): AnyReconciler[] {
  const configured = analysisRunReconciler({
    namespace,
    isRemote: cluster !== undefined,
    get owner() {
      return cluster?.owner;
    },
  });
  return reconcilers.map(reconciler => (reconciler.kind === AnalysisRuns ? configured : reconciler));
}
