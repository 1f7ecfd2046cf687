/** Whether a Deployment would run what the stable revision did. Anything else would go live with no step or gate. */
import * as E from 'fp-ts/lib/Either.js';
import { configMapsIn, renameConfigMaps } from '../../../api/config-references.js';
import { podHashes } from '../../../api/hash/index.js';
import { ConfigContent, copyName, copyOfSource, digestOf } from '../../../api/kinds/versioned-config.js';
import type { Drain, Workload } from '../../../api/kinds/workload.js';
import { CONFIG_MAPS } from '../../../api/resources.js';
import { readId, type Read } from '../../../dsl/action.js';
import type { PassMemory } from '../../../dsl/reconciler.js';

const readSource = ({ metadata: { namespace } }: Workload, name: string): Read => ({
  verb: 'get',
  target: { resource: CONFIG_MAPS, namespace, name },
  mayBeDenied: true,
});

export const sourceReadsOf = (deployment: Workload, { copies = {} }: Drain): Read[] =>
  Object.values(copies).map(source => readSource(deployment, source));

export function differenceFromStable(
  deployment: Workload,
  { rollout, templateHash, collisionCount, copies = {} }: Drain,
  { replies }: PassMemory,
): string | undefined {
  const pods = renameConfigMaps(deployment.template, name => copyOfSource(copies, name) ?? name);
  const hashes = podHashes(pods, collisionCount || undefined);
  if (E.isLeft(hashes) || ![hashes.right.current, ...hashes.right.older].includes(templateHash))
    return 'its template is not that of the stable revision';

  const named = configMapsIn(deployment.template).find(name => Object.hasOwn(copies, name));
  if (named) return `it uses ConfigMap ${named}, which is deleted with the Rollout`;
  const [, changed] =
    Object.entries(copies).find(([copy, source]) => {
      const [content] = replies[readId(readSource(deployment, source))] ?? [];
      return !ConfigContent.is(content) || copyName({ rollout, source }, digestOf(content)) !== copy;
    }) ?? [];
  return changed && `ConfigMap ${changed} is not known to hold the stable revision's config`;
}
