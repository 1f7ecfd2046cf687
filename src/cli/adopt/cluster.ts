/** Reads a workload, and all that may go with it, from a cluster. */
import type { Resource } from '../../api/object.js';
import { DEPLOYMENTS, STATEFUL_SETS } from '../../api/resources.js';
import { isObject } from '../../api/schema/codec.js';
import { RequestError, type Connection } from '../../client/connection.js';
import {
  ADOPTIONS,
  foundOf,
  INGRESSES,
  isA,
  NEIGHBOURS,
  STATEFUL_NEIGHBOURS,
  type Found,
  type Survey,
} from '../../inspect/adopt/survey.js';

interface Listing {
  readonly resource: Resource;
  readonly found: readonly Found[];
  readonly gap?: 'refused' | 'confined' | 'unserved';
}

/** Any other failure says nothing about the cluster, and ends the command. */
async function list(
  connection: Connection,
  resource: Resource,
  namespace: string | undefined,
): Promise<Listing> {
  const { apiVersion, kind } = resource;
  try {
    const items = await connection.list(resource, { namespace });
    return {
      resource,
      found: items.filter(isObject).flatMap(item => foundOf({ apiVersion, kind, ...item }) ?? []),
    };
  } catch (error) {
    if (!(error instanceof RequestError) || ![403, 404].includes(error.code)) throw error;
    const isThere = error.code === 403 && (await isServed(connection, resource));
    return { resource, found: [], gap: isThere ? 'refused' : 'unserved' };
  }
}

/** The server checks rights before it looks for a kind, so it refuses one that it lacks too. */
async function isServed(connection: Connection, { apiVersion, plural }: Resource): Promise<boolean> {
  if (!apiVersion.includes('/')) return true;
  try {
    const group = await connection.send({ method: 'GET', path: `/apis/${apiVersion}` });
    const resources: unknown[] = isObject(group) && Array.isArray(group.resources) ? group.resources : [];
    return resources.some(each => isObject(each) && each.name === plural);
  } catch (error) {
    return !(error instanceof RequestError && error.code === 404);
  }
}

/** A route may lead to a Service from another namespace. */
async function listRoutes(connection: Connection, resource: Resource): Promise<Listing> {
  const everywhere = await list(connection, resource, undefined);
  if (everywhere.gap !== 'refused' || resource.clusterScoped) return everywhere;
  return { gap: 'confined', ...(await list(connection, resource, connection.namespace)) };
}

async function workloadIn(connection: Connection, resource: Resource, name: string): Promise<Found> {
  const raw = await connection.get(resource, name).catch(async (error: unknown) => {
    if (!(error instanceof RequestError && error.code === 404)) throw error;
    const isStateful =
      resource === DEPLOYMENTS && (await connection.get(STATEFUL_SETS, name).catch(() => undefined));
    const hint = isStateful ? `. For the StatefulSet, name statefulset/${name}.` : '';
    throw new Error(`there is no ${resource.kind} ${name} in namespace ${connection.namespace}${hint}`);
  });
  const workload = foundOf(raw);
  if (!workload) throw new Error(`cannot read ${resource.kind} ${name}`);
  return workload;
}

function routeKinds(): Resource[] {
  const ofRouters = [INGRESSES, ...ADOPTIONS.flatMap(({ resources }) => resources)]
    .filter(resource => !NEIGHBOURS.some(other => isA(other, resource)))
    .map(resource => [`${resource.apiVersion}/${resource.plural}`, resource] as const);
  return [...new Map(ofRouters).values()];
}

export async function surveyOfCluster(
  connection: Connection,
  name: string,
  kind = DEPLOYMENTS,
): Promise<Survey> {
  const { namespace } = connection;
  const workload = await workloadIn(connection, kind, name);
  const [near, routes] = kind === STATEFUL_SETS ? [STATEFUL_NEIGHBOURS, []] : [NEIGHBOURS, routeKinds()];
  const listings = await Promise.all([
    ...near.map(resource => list(connection, resource, namespace)),
    ...routes.map(resource => listRoutes(connection, resource)),
  ]);
  // One object may be served in several versions.
  const uidOf = ({ raw }: Found) => (isObject(raw.metadata) ? raw.metadata.uid : undefined);
  const byUid = new Map<unknown, Found>();
  for (const each of [workload, ...listings.flatMap(({ found }) => found)])
    if (!byUid.has(uidOf(each))) byUid.set(uidOf(each), each);
  const having = (gap: Listing['gap']) =>
    listings.filter(each => each.gap === gap).map(({ resource }) => resource);
  return {
    source: 'cluster',
    namespace,
    workload,
    found: [...byUid.values()],
    refused: having('refused'),
    confined: having('confined'),
    unserved: having('unserved'),
  };
}
