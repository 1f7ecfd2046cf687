import type { Rollout } from '../../api/kinds/rollout.js';
import { lackText, possibleCommands, type Need } from '../../inspect/preview/offers.js';
import { standingToken } from '../../inspect/preview/standing.js';
import type { Offers } from '../../inspect/screens/commands.js';
import type { Viewer } from '../common/viewer.js';

/** A right that cannot be asked about is not among them, so Kubernetes decides at the command. */
export async function lacking(
  { rights }: Viewer,
  namespace: string,
  needs: readonly Need[],
): Promise<Need[]> {
  const has = await Promise.all(needs.map(need => rights.has({ ...need, namespace }).catch(() => true)));
  return needs.filter((_, i) => !has[i]);
}

/** `revisions` are as the API server lists them, or undefined if the viewer may not list them. */
export async function offersFor(
  viewer: Viewer,
  rollout: Rollout,
  revisions: readonly unknown[] | undefined,
): Promise<Offers> {
  const { namespace } = rollout.metadata;
  const offers = possibleCommands(rollout, revisions).map(async ({ needs, ...offer }) => {
    const missing = await lacking(viewer, namespace, needs);
    return missing.length > 0 ? { ...offer, unavailable: lackText(missing, namespace) } : offer;
  });
  return { seen: standingToken(rollout), offers: await Promise.all(offers) };
}
