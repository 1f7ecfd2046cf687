/** A release of a StatefulSet, whose pods are counted one by one. */
import { CONTROLLER_REVISION_LABEL } from '../../api/names.js';
import type { Target } from '../../api/object.js';
import { PODS } from '../../api/resources.js';
import { SECOND } from '../../api/time.js';
import type { SimulatedCluster } from '../cluster.js';
import { valueAt } from '../json.js';
import { endsAt, numberAt, readySince } from '../pods.js';

/** A place with no pod counts for the revision that will fill it. */
export function countPlaces({ server, now }: SimulatedCluster, target: Target, oldHash = '') {
  const counts = { old: { wanted: 0, available: 0 }, new: { wanted: 0, available: 0 } };
  const set = server.get(target);
  if (!set) return counts;
  const first = numberAt(set, 'spec', 'ordinals', 'start');
  const partition = numberAt(set, 'spec', 'updateStrategy', 'rollingUpdate', 'partition');
  const minReadyMs = numberAt(set, 'spec', 'minReadySeconds') * SECOND;
  const old = `${target.name}-${oldHash}`;
  const isFallbackOld = valueAt(set, ['status', 'currentRevision']) === old;
  for (let index = 0; index < numberAt(set, 'spec', 'replicas'); index++) {
    const found = server.get({ ...target, resource: PODS, name: `${target.name}-${first + index}` });
    const pod = found && endsAt(found) === Infinity ? found : undefined;
    const isOld = pod
      ? pod.metadata.labels?.[CONTROLLER_REVISION_LABEL] === old
      : index < partition && isFallbackOld;
    const count = isOld ? counts.old : counts.new;
    count.wanted++;
    if (pod && readySince(pod) + minReadyMs <= now) count.available++;
  }
  return counts;
}
