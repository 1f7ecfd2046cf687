import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { decode } from '../api/decode.js';
import { AnalysisRuns } from '../api/kinds/analysis.js';
import { Rollouts } from '../api/kinds/rollout.js';
import { ConfigMaps, Secrets } from '../api/kinds/settings.js';
import { workloadKind } from '../api/kinds/workload.js';
import { withoutNulls } from '../api/nulls.js';
import type { Kind, KubeObject, Labels } from '../api/object.js';
import type { Read } from '../dsl/action.js';
import { NOTIFIERS } from '../integrations/notifiers/index.js';
import { KubeClient } from '../kube/client.js';
import { messageOf } from '../kube/errors.js';
import { currentNamespace, loadKubeConfig } from '../kube/kubeconfig.js';
import { execute } from '../operator/executor.js';
import { CONFIG_MAP_NAME, parseConfig, SECRET_NAME, type Config } from '../reconcile/notify/config.js';
import type { Snapshot } from '../reconcile/notify/variables.js';

export interface SourceFlags {
  readonly configMap?: string;
  readonly secret?: string;
  readonly namespace?: string;
  readonly configNamespace?: string;
  readonly kubeconfig?: string;
}

const Manifest = t.type({
  kind: t.string,
  metadata: t.intersection([t.type({ name: t.string }), t.UnknownRecord]),
});
const WithStringData = t.partial({ stringData: t.record(t.string, t.string) });

function orThrow<A>(where: string, result: E.Either<string, A>): A {
  if (E.isLeft(result)) throw new Error(`${where}: ${result.left}`);
  return result.right;
}

/** The first object of a kind in a file, or the one with the usual name, completed as the API server would. */
function fromFile<T extends KubeObject>(kind: Kind<T>, file: string, namespace: string, name?: string) {
  const documents = parseAllDocuments(readFileSync(file, 'utf8'), { prettyErrors: false, merge: true });
  const [error] = documents.flatMap(document => document.errors);
  if (error) throw new Error(`${file}: not valid YAML: ${messageOf(error)}`);
  const ofKind = documents
    .map(document => withoutNulls<unknown>(document.toJS()))
    .filter(Manifest.is)
    .filter(manifest => manifest.kind === kind.resource.kind);
  const raw = ofKind.find(({ metadata }) => metadata.name === name) ?? ofKind[0];
  if (!raw) throw new Error(`${file} holds no ${kind.resource.kind}`);
  const metadata = { uid: '', resourceVersion: '', namespace, ...raw.metadata };
  return { raw, object: orThrow(file, kind.decode({ ...raw, metadata })) };
}

/** Reads from files where the flags name them, and from the cluster only what is left. */
export class Sources {
  private connection?: { client: KubeClient; namespace: string };

  constructor(private readonly flags: SourceFlags) {}

  /** Without `needsSecret`, a Secret that is out of reach counts as unknown rather than as an error. */
  async config({ needsSecret }: { needsSecret: boolean }): Promise<{ config: Config; hasSecret: boolean }> {
    const { configMap: file, configNamespace } = this.flags;
    const { metadata, data } = file
      ? fromFile(ConfigMaps, file, configNamespace ?? 'argo-rollouts', CONFIG_MAP_NAME).object
      : await this.liveConfigMap();
    const namespace = configNamespace ?? metadata.namespace;
    const secrets = await this.secrets(namespace, needsSecret);
    const config = parseConfig({ namespace, selfService: false, data, secrets: secrets ?? {} }, NOTIFIERS);
    return { config, hasSecret: secrets !== undefined };
  }

  async snapshot(nameOrFile: string, config: Config): Promise<Snapshot> {
    if (/\.(ya?ml|json)$|\//.test(nameOrFile) || (existsSync(nameOrFile) && statSync(nameOrFile).isFile())) {
      return {
        rollout: fromFile(Rollouts, nameOrFile, this.flags.namespace ?? 'default').object,
        analysisRuns: [],
      };
    }
    const { namespace } = this.cluster();
    const rollout = await this.get(Rollouts, namespace, nameOrFile);
    if (!rollout) throw new Error(`there is no Rollout "${nameOrFile}" in namespace "${namespace}"`);
    const { kind, name = '' } = rollout.spec.workloadRef ?? {};
    const workloads = workloadKind(kind);
    const runs = config.readsAnalysisRuns
      ? await this.read(AnalysisRuns, { verb: 'list', resource: AnalysisRuns.resource, namespace })
      : [];
    return {
      rollout,
      workload: workloads && (await this.get(workloads, namespace, name)),
      analysisRuns: runs.filter(run => run.metadata.controller?.uid === rollout.metadata.uid),
    };
  }

  close(): void {
    this.connection?.client.close();
  }

  private async liveConfigMap() {
    const { configNamespace } = this.flags;
    const namespaces = new Set(
      configNamespace ? [configNamespace] : [this.cluster().namespace, 'argo-rollouts'],
    );
    for (const namespace of namespaces) {
      const found = await this.get(ConfigMaps, namespace, CONFIG_MAP_NAME);
      if (found) return found;
    }
    const where = [...namespaces].map(namespace => `"${namespace}"`).join(' or ');
    throw new Error(
      `there is no ConfigMap ${CONFIG_MAP_NAME} in namespace ${where}: pass --config-namespace or --config-map`,
    );
  }

  private async secrets(namespace: string, needed: boolean): Promise<Labels | undefined> {
    const { secret: file, configMap } = this.flags;
    if (file === ':empty') return needed ? {} : undefined;
    if (file) {
      const { raw, object } = fromFile(Secrets, file, namespace, SECRET_NAME);
      const given = decode(WithStringData, raw);
      if (E.isLeft(given)) throw new Error(`${file}: every value of stringData must be a string`);
      return { ...object.data, ...given.right.stringData };
    }
    if (configMap && !needed) return undefined;
    const reading = this.get(Secrets, namespace, SECRET_NAME).then(secret => secret?.data ?? {});
    return needed ? reading : reading.catch(() => undefined);
  }

  private cluster() {
    if (this.connection) return this.connection;
    const config = loadKubeConfig(this.flags.kubeconfig);
    return (this.connection = {
      client: new KubeClient(config),
      namespace: this.flags.namespace ?? currentNamespace(config),
    });
  }

  private async get<T extends KubeObject>(
    kind: Kind<T>,
    namespace: string,
    name: string,
  ): Promise<T | undefined> {
    return (await this.read(kind, { verb: 'get', target: { resource: kind.resource, namespace, name } }))[0];
  }

  private async read<T extends KubeObject>(kind: Kind<T>, request: Read): Promise<T[]> {
    const outcome = await execute(this.cluster().client, request);
    if (!outcome.ok) throw new Error(`cannot read ${kind.resource.plural}: ${outcome.message}`);
    return outcome.objects.map(raw => orThrow(kind.resource.kind, kind.decode(raw)));
  }
}
