/** Stand-ins for the ConfigMaps that the controller has, or will have, and that a command cannot see. */
import type { Rollout } from '../../api/kinds/rollout.js';
import { copiesOf, copyOfSource, type VersionedConfig } from '../../api/kinds/versioned-config.js';
import { VERSIONED_LABEL } from '../../api/names.js';
import { controlledBy } from '../../api/object.js';
import { CONFIG_MAPS, ROLLOUTS } from '../../api/resources.js';
import { unmadeCopies } from '../../reconcile/rollout/pods/config-copies.js';
import type { Observed } from '../../reconcile/rollout/world/observe.js';
import { worldOf } from '../../reconcile/rollout/world/world.js';
import { listedBy } from '../versioned-config.js';
import { queryId, type Query, type Replay } from './replay.js';

const standIn = (rollout: Rollout, name: string, label: string): VersionedConfig => ({
  metadata: {
    ...rollout.metadata,
    name,
    labels: { [VERSIONED_LABEL]: label },
    annotations: {},
    controller: controlledBy(ROLLOUTS, rollout),
  },
  digest: '',
});

const copyStandIn = (rollout: Rollout, name: string, source: string): VersionedConfig => ({
  ...standIn(rollout, name, 'copy'),
  origin: { rollout: rollout.metadata.name, source },
});

/** What the user may not read is taken to be as the newest revision has it. It would otherwise look missing. */
export function withUnreadConfig(observed: Observed, replay: Replay): Observed {
  const { rollout, config, replicaSets } = observed;
  if (!rollout || !config || !replay.denied.has(CONFIG_MAPS.plural)) return observed;
  const place = { resource: CONFIG_MAPS, namespace: rollout.metadata.namespace };
  const isDenied = (query: Query) => replay.answers.get(queryId(query))?.code === 403;
  const known = Object.fromEntries(
    replicaSets.toSorted((a, b) => b.revision - a.revision).flatMap(set => Object.entries(copiesOf(set))),
  );
  const unread = listedBy(rollout)
    .filter(name => !config.sources.some(({ metadata }) => metadata.name === name))
    .filter(name => isDenied({ verb: 'get', target: { ...place, name } }))
    .map(name => ({ ...standIn(rollout, name, 'true'), assumedCopy: copyOfSource(known, name) }));
  const copies = isDenied({ verb: 'list', ...place, labelSelector: VERSIONED_LABEL })
    ? Object.entries(known).map(([name, source]) => copyStandIn(rollout, name, source))
    : config.copies;
  return { ...observed, config: { ...config, sources: [...config.sources, ...unread], copies } };
}

/** A revision waits for its copies, so what an edit leads to shows only once they are made. */
export function withCopiesMade(observed: Observed, now: number): Observed {
  const { rollout, config } = observed;
  if (!rollout || !config) return observed;
  const made = unmadeCopies(worldOf(observed, rollout, now)).map(({ name, source }) =>
    copyStandIn(rollout, name, source),
  );
  return { ...observed, config: { ...config, copies: [...config.copies, ...made] } };
}
