/** Finds a workload, and what goes with it, among people's files. */
import * as E from 'fp-ts/lib/Either.js';
import { Catalog } from '../../api/catalog.js';
import { sameJson } from '../../api/json.js';
import { nearestTo, placeOf, type Manifest } from '../../api/manifest.js';
import type { Resource } from '../../api/object.js';
import { ADOPTABLE, foundOf, groupOf, type Survey, type Wanted } from './survey.js';
import { allOf, anyOf } from './words.js';

const isOf =
  ({ kind }: Resource) =>
  (manifest: Manifest) =>
    manifest.kind === kind && ['apps', 'extensions'].includes(groupOf(manifest));

export function surveyOfFiles(
  manifests: readonly Manifest[],
  wanted: Wanted,
  namespaceFlag: string | undefined,
): E.Either<string, Survey> {
  const chosen = workloadAmong(manifests, wanted, namespaceFlag);
  if (E.isLeft(chosen)) return chosen;
  const workload = foundOf(chosen.right.object);
  if (!workload)
    return E.left(`${placeOf(chosen.right.at())}: cannot read the ${chosen.right.kind}'s metadata`);
  const namespace = chosen.right.namespace ?? namespaceFlag;

  // Overlays repeat an object, and the copy nearest to the workload is meant.
  const copies = new Map<string, Manifest[]>();
  for (const manifest of manifests) {
    const id = [groupOf(manifest), manifest.kind, manifest.namespace ?? namespace, manifest.name].join('/');
    const alike = copies.get(id);
    if (alike) alike.push(manifest);
    else copies.set(id, [manifest]);
  }
  const found = [...copies.values()].flatMap(alike =>
    alike.includes(chosen.right)
      ? workload
      : (foundOf(nearestTo(chosen.right.at().file, new Catalog(alike)).at(-1)?.object) ?? []),
  );
  return E.right({ source: 'files', namespace, workload, found, refused: [], confined: [], unserved: [] });
}

function workloadAmong(
  manifests: readonly Manifest[],
  { kind: wantedKind, name }: Wanted,
  namespace: string | undefined,
): E.Either<string, Manifest> {
  const kinds = wantedKind ? [wantedKind] : ADOPTABLE;
  const all = ADOPTABLE.flatMap(each => manifests.filter(isOf(each)));
  const named =
    kinds
      .map(each => all.filter(isOf(each)).filter(found => name === undefined || found.name === name))
      .find(some => some.length > 0) ?? [];
  const kind = named[0]?.kind ?? (wantedKind ?? all[0])?.kind ?? anyOf(kinds.map(each => each.kind));
  const candidates = named.filter(
    each => namespace === undefined || (each.namespace ?? namespace) === namespace,
  );
  const names = (some: readonly Manifest[]) =>
    anyOf(some.map(each => `${each.kind.toLowerCase()}/${each.name}`));
  const namespaces = named.flatMap(each => (each.namespace ? `-n ${each.namespace}` : []));
  const last = candidates.at(-1);
  if (manifests.length === 0) return E.left('these files hold no Kubernetes object');
  if (all.length === 0)
    return E.left(
      `these files hold no ${kind}, only ${allOf(manifests.map(({ kind, apiVersion }) => `${kind} (${apiVersion})`))}`,
    );
  if (named.length === 0) return E.left(`these files hold no ${kind} ${name ?? ''}. Name ${names(all)}.`);
  if (!last)
    return E.left(
      `these files hold no such ${kind} in namespace ${namespace ?? ''}. Pass ${anyOf(namespaces)}.`,
    );
  if (candidates.some(each => each.name !== last.name))
    return E.left(`these files hold several ${kind}s. Name ${names(candidates)}.`);
  if (namespace === undefined && new Set(namespaces).size > 1)
    return E.left(`${kind} ${last.name} is in several namespaces. Pass ${anyOf(namespaces)}.`);
  // In one file the last wins, as when it is applied.
  const rivals = candidates.filter(
    each => each.at().file !== last.at().file && !sameJson(each.object, last.object),
  );
  return rivals.length === 0
    ? E.right(last)
    : E.left(
        `${kind} ${last.name} differs between ${allOf([...rivals, last].map(each => placeOf(each.at())))}. Give only one of them with -f.`,
      );
}
