/** Turns the controller's problems into advice on files. */
import type { Manifest } from '../../api/manifest.js';
import type { Remark } from './remark.js';
import { nearest } from './spelling.js';
import { ANY_NAMESPACE, type FileView } from './view.js';

const FIXES: readonly (readonly [RegExp, string])[] = [
  [/do not match (spec\.|the )selector/, 'give the pod template every label that the selector asks for'],
  [
    /selects (\S+), which the pod template/,
    "add $1 to the pod template's labels, or drop it from the Service",
  ],
  [/args\.(\S+) was not resolved/, 'pass $1 in args, or give it a value in the template'],
  [/only one of setWeight/, 'start a new step with "- "'],
  [/^is empty: it needs an action/, 'for an open pause, write `pause: {}`'],
  [/interval and no count/, 'give the metric a count, or run it as background analysis'],
  [/needs either canary or blueGreen/, 'for a plain rolling update, write `canary: {}`'],
  [/^is required/, 'add it'],
  [/must differ from/, 'give each its own Service'],
  [/not supported/, 'remove it'],
  [/expected a quantity/, 'write a number with a unit such as m, Mi or Gi'],
  [/expected a string/, 'put the value in quotes'],
  [/must be (between \d+ and \d+)/, 'choose a value $1'],
];

const MISSING = /(\w+) ["']([^"']*)["'] not found$/;

/** `used` holds every manifest that something refers to. */
export function advise(
  remark: Remark,
  owner: Manifest,
  files: FileView,
  used: ReadonlySet<Manifest>,
): Remark[] {
  const [, kind, name = ''] = MISSING.exec(remark.message) ?? [];
  if (!kind) {
    const [pattern, fix = ''] = FIXES.find(([pattern]) => pattern.test(remark.message)) ?? [];
    return [{ fix: pattern?.exec(remark.message)?.[0].replace(pattern, fix), ...remark }];
  }

  const missing = { field: remark.field, message: `${kind} "${name}" is not in these files` };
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
