/** An object that is missing from some files may be misspelt, or may well be in the cluster. */
import type { Manifest } from '../../api/manifest.js';
import type { LintProblem } from './problem.js';
import { nearest } from '../../api/spelling.js';
import { ANY_NAMESPACE, type FileView } from './view.js';

/** `used` holds every manifest that something refers to. */
export function checkReference(
  problem: LintProblem,
  owner: Manifest,
  files: FileView,
  used: ReadonlySet<Manifest>,
): LintProblem[] {
  if (!problem.missing) return [problem];
  const { kind, name } = problem.missing;

  const missing = { field: problem.field, message: `${kind} "${name}" is not in these files` };
  const inReach = files.ofKind(kind, owner.namespace ?? ANY_NAMESPACE);
  // It is there, but twice over or unreadable.
  if (inReach.some(other => other.name === name)) return [];
  const elsewhere = files.ofKind(kind, ANY_NAMESPACE).find(other => other.name === name && !used.has(other));
  if (elsewhere) {
    const fix = `the one here is in namespace ${elsewhere.namespace ?? ''}; put both in the same`;
    return [{ ...missing, severity: 'warning', fix }];
  }
  // Names that differ only in their digits are siblings, not slips.
  const isSibling = (other: string) => other.replace(/\d/g, '') === name.replace(/\d/g, '');
  const spare = inReach.filter(other => !used.has(other) && !isSibling(other.name));
  const meant = nearest(
    name,
    spare.map(other => other.name),
  );
  if (meant) return [{ ...missing, fix: `write ${meant}` }];
  return [{ ...missing, severity: 'warning', fix: 'add its file, or see that the cluster has it' }];
}
