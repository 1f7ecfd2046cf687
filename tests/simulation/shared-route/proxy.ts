import { REPLICA_SETS, SERVICES } from '../../../src/api/resources.js';
import { HASH } from '../support/release.js';

/** Where requests go, by the fixture's proxy and the raw objects. */

export const TESTER = { 'x-user': 'beta' };

const appOf = service => service.split('-')[0];
const add = (shares, key, share) => (shares[key] = (shares[key] ?? 0) + share);
export const rounded = shares =>
  Object.fromEntries(Object.entries(shares).map(([key, share]) => [key, Number(share.toFixed(6))]));

/** Lists objects as they are now, or as they were before one change. */
export const listing =
  (server, { resource: changed, before, object } = {}) =>
  resource => {
    const objects = server.list(resource);
    if (resource.kind !== changed?.kind) return objects;
    const others = objects.filter(({ metadata }) => metadata.uid !== object.metadata.uid);
    return [...others, ...(before ? [before] : [])].sort(
      (a, b) => a.metadata.uid.slice(4) - b.metadata.uid.slice(4),
    );
  };

/** The share of each app, as the route's owner means it. */
export function meant({ to }) {
  const total = to.reduce((sum, { weight = 1 }) => sum + weight, 0);
  const shares = {};
  for (const { service, weight = 1 } of to) add(shares, appOf(service), weight / total);
  return rounded(shares);
}

/**
 * `apps` has each app's share of the requests, and `revisions` each pod hash's, by app. `unserved` are the backends with
 * traffic that are pinned to a revision, and select none of its pods.
 */
export function follow(scene, list, { path, query }, headers = {}) {
  const {
    to,
    treatment,
    mirrors = [],
  } = scene.fixture.send(list, { path, query: query ? { [query]: '1' } : {}, headers, method: 'GET' });
  const total = to.reduce((sum, { weight }) => sum + weight, 0);
  const [apps, revisions, unserved] = [{}, {}, []];
  for (const { namespace, service, subset, weight } of to.filter(({ weight }) => weight > 0)) {
    const app = namespace === 'shop' ? appOf(service) : `${appOf(service)}.${namespace}`;
    const found = list(SERVICES).find(
      ({ metadata }) => metadata.namespace === namespace && metadata.name === service,
    );
    const selector = { ...found?.spec.selector, ...subset };
    const isSelected = ({ spec }) =>
      Object.entries(selector).every(([key, value]) => spec.template.metadata.labels[key] === value);
    const isExperiment = service !== app && !/-(stable|canary)$/.test(service);
    add(apps, app, weight / total);
    add((revisions[app] ??= {}), isExperiment ? 'experiment' : (selector[HASH] ?? 'any'), weight / total);
    if (selector[HASH] && !list(REPLICA_SETS).some(isSelected)) unserved.push(service);
  }
  return {
    apps: rounded(apps),
    revisions,
    unserved,
    treatment,
    mirrors: mirrors.map(({ service }) => appOf(service)),
  };
}

/** Each revision's share of one app's requests. */
export function within({ revisions }, app) {
  const total = Object.values(revisions[app] ?? {}).reduce((sum, share) => sum + share, 0);
  return rounded(
    Object.fromEntries(Object.entries(revisions[app] ?? {}).map(([hash, share]) => [hash, share / total])),
  );
}

/** Not every router can test a query. */
export const probedEntries = ({ entries }) => entries.filter(({ query, app }) => app || !query);
