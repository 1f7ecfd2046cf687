import * as E from 'fp-ts/lib/Either.js';
import type { Kind, KubeObject } from '../../api/object.js';
import type { Problem } from '../../api/problem.js';
import { isObject } from '../../api/schema/codec.js';
import type { View } from '../../dsl/reconciler.js';
import type { Manifest } from '../../api/manifest.js';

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

const folderOf = (file: string) => file.replace(/^\.[/\\]|[^/\\]*$/g, '');
const isCore = (apiVersion: string) => !apiVersion.includes('/');

/** Shows files to the controller's own checks as if they were the cluster. */
export class FileView implements View {
  /** Every manifest that was looked up. */
  readonly used = new Set<Manifest>();
  /** Those that were found but could not be decoded, with the reason. */
  readonly unreadable = new Map<Manifest, Problem>();

  /** Of several with one name, the one nearest to the file `from` is meant. */
  constructor(
    private readonly manifests: readonly Manifest[],
    private readonly from = '',
  ) {}

  ofKind(kind: string, namespace: string): Manifest[] {
    return this.manifests.filter(
      manifest => manifest.kind === kind && (!namespace || (manifest.namespace ?? namespace) === namespace),
    );
  }

  /** Undefined too when several are equally near, as in the overlays of a kustomization. */
  nearestOf(candidates: readonly Manifest[]): Manifest | undefined {
    const inFile = candidates.filter(manifest => manifest.at().file === this.from);
    const inFolder = candidates.filter(manifest => folderOf(manifest.at().file) === folderOf(this.from));
    const tier = inFolder.length > 0 ? inFolder : candidates;
    return inFile.at(-1) ?? (tier.length === 1 ? tier[0] : undefined);
  }

  get<T extends KubeObject>(kind: Kind<T>, namespace: string, name: string): T | undefined {
    const { apiVersion } = kind.resource;
    // A router's objects come in several groups and versions, but Knative's Service is not a Service.
    const manifest = this.nearestOf(
      this.ofKind(kind.resource.kind, this.from ? namespace : ANY_NAMESPACE).filter(
        other => other.name === name && isCore(other.apiVersion) === isCore(apiVersion),
      ),
    );
    if (!manifest) return undefined;
    this.used.add(manifest);
    const stored = asStored(kind, manifest);
    if (E.isRight(stored)) return stored.right;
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
