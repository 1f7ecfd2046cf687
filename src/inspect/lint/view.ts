import * as E from 'fp-ts/lib/Either.js';
import type { Catalog, Filing } from '../../api/catalog.js';
import type { Kind, KubeObject, Resource } from '../../api/object.js';
import type { Problem } from '../../api/problem.js';
import { isObject } from '../../api/schema/codec.js';
import type { View } from '../../dsl/reconciler.js';
import { memoize } from '../../dsl/memoize.js';
import { nearestTo, type Manifest } from '../../api/manifest.js';

/** The namespace of a manifest that names none: it is chosen when the file is applied. */
export const ANY_NAMESPACE = '';

/** A manifest as the API server would return it just after creating it. */
export function asStored<T extends KubeObject>(kind: Kind<T>, manifest: Manifest): E.Either<Problem, T> {
  const { status, metadata, spec, ...rest } = manifest.object;
  const { name, namespace = ANY_NAMESPACE } = manifest;
  const { labels, annotations } = isObject(metadata) ? metadata : {};
  return kind.decode({
    ...rest,
    metadata: { name, namespace, labels, annotations, uid: `${manifest.kind}/${name}`, resourceVersion: '1' },
    spec: manifest.apiVersion === 'apps/v1' && isObject(spec) ? { replicas: 1, ...spec } : spec,
  });
}

/** Many Rollouts may name one template or route. */
const storedAs = memoize((kind: Kind<KubeObject>) =>
  memoize((manifest: Manifest) => asStored(kind, manifest)),
);

/** A router's objects come in several groups and versions, but Knative's Service is not a Service. */
const byGroup = ({ apiVersion }: { readonly apiVersion: string }) =>
  apiVersion.includes('/') ? 'named' : 'core';

/** Shows files to the controller's own checks as if they were the cluster. */
export class FileView implements View {
  /** Every manifest that was looked up. */
  readonly used = new Set<Manifest>();
  /** Those that were found but could not be decoded, with the reason. */
  readonly unreadable = new Map<Manifest, Problem>();

  /** Of several with one name, the one nearest to the file `from` is meant. */
  constructor(
    private readonly manifests: Catalog<Manifest>,
    private readonly from = '',
  ) {}

  /** A check that runs for each Rollout must not walk these: it asks `named` or `filed`. */
  ofKind(kind: string, namespace: string): readonly Manifest[] {
    return this.manifests.ofKind(kind).mayBeIn(namespace).all;
  }

  named(kind: string, namespace: string, name: string): readonly Manifest[] {
    return this.manifests.ofKind(kind).named(name).mayBeIn(namespace).all;
  }

  /** The nearest of those that `filing` puts under `key`, such as the HPAs that aim at a name. */
  filed(kind: string, namespace: string, filing: Filing<Manifest>, key: string): readonly Manifest[] {
    return nearestTo(this.from, this.manifests.ofKind(kind).where(filing, key).mayBeIn(namespace));
  }

  /** The one that a reference means. */
  manifestOf(resource: Resource, namespace: string, name: string): Manifest | undefined {
    const candidates = this.manifests.ofKind(resource.kind).where(byGroup, byGroup(resource)).named(name);
    const near = nearestTo(this.from, candidates.mayBeIn(this.from ? namespace : ANY_NAMESPACE));
    // In one file the last wins. Elsewhere several are equally near, as in the overlays of a kustomization.
    return near.length === 1 || near[0]?.at().file === this.from ? near.at(-1) : undefined;
  }

  get<T extends KubeObject>(kind: Kind<T>, namespace: string, name: string): T | undefined {
    const manifest = this.manifestOf(kind.resource, namespace, name);
    if (!manifest) return undefined;
    this.used.add(manifest);
    const stored = storedAs(kind)(manifest);
    if (E.isRight(stored)) return stored.right as T;
    this.unreadable.set(manifest, stored.left);
    return undefined;
  }

  /** Nothing in a file is a child or has been claimed. */
  indexed(): [] {
    return [];
  }

  availability(): 'ready' {
    return 'ready';
  }
}
