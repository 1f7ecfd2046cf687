import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { existsSync, statSync } from 'node:fs';
import { decode } from '../../api/decode.js';
import { AnalysisRuns } from '../../api/kinds/analysis.js';
import { Rollouts } from '../../api/kinds/rollout.js';
import { ConfigMaps, Secrets, type Settings } from '../../api/kinds/settings.js';
import { workloadKind } from '../../api/kinds/workload.js';
import type { Kind, KubeObject, Labels } from '../../api/object.js';
import { describeProblem, type Problem } from '../../api/problem.js';
import { isObject } from '../../api/schema/codec.js';
import type { Read } from '../../dsl/action.js';
import { NOTIFIERS } from '../../integrations/notifiers/index.js';
import { execute } from '../../kube/executor.js';
import { CONFIG_MAP_NAME, parseConfig, SECRET_NAME, type Config } from '../../reconcile/notify/config.js';
import type { Snapshot } from '../../reconcile/notify/variables.js';
import { connect, type Connection } from '../common/connection.js';
import type { ConnectionFlags } from '../common/flags.js';
import { loadManifests } from '../manifests/index.js';

export interface SourceFlags extends ConnectionFlags {
  readonly configMap?: string;
  readonly secret?: string;
  readonly configNamespace?: string;
}

/** Where Glidepath and Argo Rollouts are usually installed. */
const USUAL_NAMESPACES = ['glidepath', 'argo-rollouts'];

const WithStringData = t.partial({ stringData: t.record(t.string, t.string) });

function orThrow<A>(where: string, result: E.Either<Problem, A>): A {
  if (E.isLeft(result)) throw new Error(`${where}: ${describeProblem(result.left)}`);
  return result.right;
}

/** The first object of a kind in a file, or the one with the usual name, completed as the API server would. */
async function fromFile<T extends KubeObject>(kind: Kind<T>, file: string, namespace: string, name?: string) {
  const ofKind = (await loadManifests([file])).filter(manifest => manifest.kind === kind.resource.kind);
  const found = ofKind.find(manifest => manifest.name === name) ?? ofKind[0];
  if (!found) throw new Error(`${file} holds no ${kind.resource.kind}`);
  const raw = found.object;
  const metadata = { uid: '', resourceVersion: '', namespace, ...(isObject(raw.metadata) && raw.metadata) };
  return { raw, object: orThrow(file, kind.decode({ ...raw, metadata })) };
}

/** Reads from files where the flags name them, and from the cluster only what is left. */
export class Sources {
  private connection?: Connection;

  constructor(private readonly flags: SourceFlags) {}

  /** Without `needsSecret`, a Secret that is out of reach counts as unknown rather than as an error. */
  async config({ needsSecret }: { needsSecret: boolean }): Promise<{ config: Config; hasSecret: boolean }> {
    const { configMap: file, configNamespace } = this.flags;
    const { metadata, data } = file
      ? (await fromFile(ConfigMaps, file, '', CONFIG_MAP_NAME)).object
      : await this.liveConfigMap();
    const namespace = configNamespace ?? metadata.namespace;
    const secrets = await this.secrets(namespace, needsSecret);
    const config = parseConfig({ namespace, selfService: false, data, secrets: secrets ?? {} }, NOTIFIERS);
    return { config, hasSecret: secrets !== undefined };
  }

  async snapshot(nameOrFile: string, config: Config): Promise<Snapshot> {
    if (/\.(ya?ml|json)$|\//.test(nameOrFile) || (existsSync(nameOrFile) && statSync(nameOrFile).isFile())) {
      return {
        rollout: (await fromFile(Rollouts, nameOrFile, this.flags.namespace ?? 'default')).object,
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
    const found = await this.firstOf(ConfigMaps, CONFIG_MAP_NAME, this.flags.configNamespace);
    if (found) return found;
    const where = this.flags.configNamespace ?? [this.cluster().namespace, ...USUAL_NAMESPACES].join(', ');
    throw new Error(
      `there is no ConfigMap ${CONFIG_MAP_NAME} in ${where}: pass --config-namespace or --config-map`,
    );
  }

  /** In the given namespace, or else in the first of the likely ones that has it. */
  private async firstOf(kind: Kind<Settings>, name: string, given?: string): Promise<Settings | undefined> {
    for (const namespace of given ? [given] : [this.cluster().namespace, ...USUAL_NAMESPACES]) {
      const found = await this.get(kind, namespace, name);
      if (found) return found;
    }
    return undefined;
  }

  private async secrets(namespace: string, needed: boolean): Promise<Labels | undefined> {
    const { secret: file, configMap } = this.flags;
    if (file === ':empty') return needed ? {} : undefined;
    if (file) {
      const { raw, object } = await fromFile(Secrets, file, namespace, SECRET_NAME);
      const given = decode(WithStringData, raw);
      if (E.isLeft(given)) throw new Error(`${file}: every value of stringData must be a string`);
      return { ...object.data, ...given.right.stringData };
    }
    if (configMap && !needed) return undefined;
    const reading = this.firstOf(Secrets, SECRET_NAME, namespace).then(secret => secret?.data ?? {});
    return needed ? reading : reading.catch(() => undefined);
  }

  private cluster(): Connection {
    return (this.connection ??= connect(this.flags));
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
    if (E.isLeft(outcome)) throw this.cluster().errorOf(outcome.left);
    return outcome.right.map(raw => orThrow(kind.resource.kind, kind.decode(raw)));
  }
}
