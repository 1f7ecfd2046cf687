import { Catalog } from '../../api/catalog.js';
import { describeFinding, type Finding, type Manifest, type Reading } from '../../api/manifest.js';
import type { Problem } from '../../api/problem.js';
import type { ServiceType } from '../../reconcile/notify/config.js';
import { deploymentCheck } from './deployments.js';
import { lintNotifications } from './notifications.js';
import { lintPlugins } from './plugins.js';
import { locate } from './problem.js';
import { checkReference } from './references.js';
import { checkSchema, definitionOf } from './schema.js';
import { trapsOf } from './traps.js';
import { validate } from './validation.js';
import { lintVersionedConfig } from './versioned-config.js';
import { FileView } from './view.js';

/**
 * Everything that is wrong with some files, in order of file and line. Notifications need `serviceTypes`. A manifest
 * that is not wanted still refers to others, but its own faults are left out.
 */
export function lint(
  { manifests, faults, unrendered = [] }: Reading,
  serviceTypes?: readonly ServiceType[],
  isWanted: (manifest: Manifest) => boolean = () => true,
): Finding[] {
  const all = new Catalog(manifests);
  const checked = manifests.map(manifest => {
    const files = new FileView(all, manifest.at().file);
    const schemaProblems = checkSchema(manifest);
    // A value of the wrong type makes the whole spec unreadable, which would only repeat that finding.
    const isReadable = !schemaProblems.some(({ isUnreadable }) => isUnreadable);
    const problems = definitionOf(manifest) && isReadable ? validate(manifest, files) : [];
    const named = new Set(schemaProblems.map(({ field }) => field));
    const isNew = ({ field }: Problem) => !named.has(field);
    return { manifest, files, schemaProblems, problems: problems.filter(isNew) };
  });
  const used = new Set(checked.flatMap(({ files }) => [...files.used]));
  const unused = new Catalog(manifests.filter(manifest => !used.has(manifest)));
  const overlapsOf = deploymentCheck(manifests);

  const findings = checked
    .filter(({ manifest }) => isWanted(manifest))
    .flatMap(({ manifest, files, schemaProblems, problems }) => [
      ...locate(manifest, schemaProblems),
      ...locate(
        manifest,
        problems.flatMap(problem => checkReference(problem, manifest, files, unused)),
      ),
      ...(definitionOf(manifest)?.resource.kind === 'Rollout'
        ? [...trapsOf(manifest, files), ...overlapsOf(manifest, files), ...lintVersionedConfig(manifest, all)]
        : []),
      ...[...files.unreadable].flatMap(([other, problem]) =>
        problem.field.startsWith('metadata') || other.kind === 'ConfigMap' ? [] : locate(other, [problem]),
      ),
    ]);
  const ofNotifications = serviceTypes ? lintNotifications(manifests, serviceTypes) : [];
  const distinct = new Map(
    [...faults, ...unrendered, ...findings, ...ofNotifications, ...lintPlugins(manifests, isWanted)].map(
      finding => [describeFinding(finding), finding],
    ),
  );
  return [...distinct.values()].sort((a, b) => a.file.localeCompare(b.file) || (a.line ?? 0) - (b.line ?? 0));
}
