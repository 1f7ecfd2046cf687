/** An object that is missing from some files may be misspelt, or may well be in the cluster. */
import type { Catalog } from '../../api/catalog.js';
import type { Manifest } from '../../api/manifest.js';
import { DEFINED_ELSEWHERE } from '../../api/names.js';
import { CONFIG_MAPS } from '../../api/resources.js';
import { valueAt } from '../../simulation/json.js';
import type { LintProblem } from './problem.js';
import { Dictionary } from '../../api/spelling.js';
import { memoize } from '../../dsl/memoize.js';
import { LABEL, renamedByKustomize } from './versioned-config.js';
import { ANY_NAMESPACE, type FileView } from './view.js';

const digitsOf = ({ name }: { readonly name: string }) => name.replace(/\D/g, '');
const namesIn = memoize(({ all }: Catalog<Manifest>) => new Dictionary(all.map(({ name }) => name)));

function isDefinedElsewhere({ object }: Manifest, reference: string): boolean {
  const listed = valueAt(object, ['metadata', 'annotations', DEFINED_ELSEWHERE]);
  return typeof listed === 'string' && listed.split(/[\s,]+/).includes(reference);
}

/** `unused` holds the manifests that nothing refers to. */
export function checkReference(
  problem: LintProblem,
  owner: Manifest,
  files: FileView,
  unused: Catalog<Manifest>,
): LintProblem[] {
  if (!problem.missing) return [problem];
  const { kind, name } = problem.missing;

  const missing = { field: problem.field, message: `${kind} "${name}" is not in these files` };
  const { namespace = ANY_NAMESPACE } = owner;
  // It is there, but twice over or unreadable.
  if (files.named(kind, namespace, name).length > 0) return [];
  if (isDefinedElsewhere(owner, `${kind}/${name}`)) return [];
  const isConfig = kind === CONFIG_MAPS.kind;
  const renamed = isConfig && renamedByKustomize(name, namespace, files);
  if (renamed) return [renamed];
  const [elsewhere] = unused.ofKind(kind).named(name).all;
  if (elsewhere) {
    const fix = `the one here is in namespace ${elsewhere.namespace ?? ''}; put both in the same`;
    return [{ ...missing, severity: 'warning', fix }];
  }
  // A name with another number is a sibling, not a slip. So is one that only lacks the number.
  const isSibling = (other: string) => other.replace(/\d/g, '') === name.replace(/\d/g, '');
  const meant = [digitsOf({ name }), '']
    .flatMap(digits => namesIn(unused.ofKind(kind).where(digitsOf, digits).mayBeIn(namespace)).near(name))
    .find(other => !isSibling(other));
  if (meant) return [{ ...missing, fix: `write ${meant}` }];
  const fix = `add its file, or see that the cluster has it${isConfig ? `, with the label ${LABEL}` : ''}`;
  return [{ ...missing, severity: 'warning', fix }];
}
