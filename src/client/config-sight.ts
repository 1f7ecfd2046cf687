/** An edit of a versioned ConfigMap moves no generation, so only its content shows that an update is coming. */
import { dependentsOf, ownedBy } from '../inspect/tree/dependents.js';
import type { Rollout } from '../api/kinds/rollout.js';
import { copiesOf } from '../api/kinds/versioned-config.js';
import { podTemplateOf, type Workload } from '../api/kinds/workload.js';
import { POD_HASH_LABEL } from '../api/names.js';
import { REPLICA_SETS } from '../api/resources.js';
import { readConfigs } from './config.js';
import type { Connection } from './connection.js';
import { copyNow, listedIn, type ConfigSight } from '../inspect/versioned-config.js';

/** Undefined if the user may not read all that it takes. */
export async function readConfigSight(
  connection: Connection,
  rollout: Rollout,
  workload?: Workload,
): Promise<ConfigSight | undefined> {
  const { metadata, spec, status: { currentPodHash = '' } = {} } = rollout;
  const pods = podTemplateOf(spec, workload);
  if (!pods) return undefined;
  const sources = listedIn(rollout, pods);
  const selection = { namespace: metadata.namespace, labelSelector: `${POD_HASH_LABEL}=${currentPodHash}` };
  const [configs, sets] = await Promise.all([
    readConfigs(connection, rollout, sources),
    connection.list(REPLICA_SETS, selection).catch(() => undefined),
  ]);
  if (!sets || configs.size < sources.length) return undefined;
  const [current] = ownedBy(rollout, dependentsOf([sets]).replicaSets);
  return {
    wanted: new Map(sources.map(source => [source, copyNow(rollout, source, configs)])),
    running: current && copiesOf(current),
  };
}
