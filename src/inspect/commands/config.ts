/** What versioned ConfigMaps mean for going back to a revision. */
import { renameConfigMaps } from '../../api/config-references.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { copiesOf, copyOfSource } from '../../api/kinds/versioned-config.js';
import { VERSIONED_CONFIG } from '../../api/names.js';
import type { PodTemplate } from '../../api/schema/pod.js';
import { copyNow, listedIn, type Configs } from '../versioned-config.js';
import type { Revision } from './revisions.js';

/** The template as the controller resolves it. A source that cannot be read is taken to be as the current revision has it. */
export function withCopies(
  pods: PodTemplate,
  revision: Revision,
  rollout: Rollout,
  configs?: Configs,
): PodTemplate {
  const listed = listedIn(rollout, pods);
  if (listed.length === 0) return pods;
  const assumed = (source: string) =>
    revision.hash === rollout.status?.currentPodHash
      ? (copyOfSource(copiesOf(revision), source) ?? source)
      : '';
  return renameConfigMaps(pods, name =>
    listed.includes(name) ? (copyNow(rollout, name, configs) ?? assumed(name)) : name,
  );
}

/** The copies that a template must name to get this revision's config, each with its source. */
const copiesToName = (revision: Revision, rollout: Rollout, configs?: Configs) =>
  Object.entries(copiesOf(revision)).filter(([copy, source]) => copyNow(rollout, source, configs) !== copy);

/** A revision's template, with each source named again that still has the same content. */
export function withSources(
  pods: PodTemplate,
  revision: Revision,
  rollout: Rollout,
  configs?: Configs,
): PodTemplate {
  const sources = new Map(Object.entries(copiesOf(revision)));
  for (const [copy] of copiesToName(revision, rollout, configs)) sources.delete(copy);
  return sources.size > 0 ? renameConfigMaps(pods, name => sources.get(name) ?? name) : pods;
}

/** Those that are versioned now, and that the revision used as they were. Its template no longer leads to it. */
export const unversionedIn = (revision: Revision, rollout: Rollout): string[] =>
  listedIn(rollout, revision.template);

const predates = (revision: Revision, sources: readonly string[]) =>
  `${revision.revision} is from before ConfigMap ${sources.join(', ')} was versioned, so its config was not kept`;

export function lostCopy(to: Revision, rollout: Rollout, configs?: Configs): string | undefined {
  const [copy, source] =
    copiesToName(to, rollout, configs).find(([name]) => configs?.get(name) === null) ?? [];
  return (
    copy &&
    `revision ${to.revision} could start no pod: its ConfigMap ${copy} is gone, and ${source ?? ''} no longer has that content`
  );
}

export function beforeVersioning(to: Revision, rollout: Rollout): string | undefined {
  const sources = unversionedIn(to, rollout);
  if (sources.length === 0) return undefined;
  const remedy =
    to.hash === rollout.status?.stableRS ? 'Abort the update, or take' : 'To go back to it, first take';
  return `revision ${predates(to, sources)}. ${remedy} ${sources.join(', ')} off the annotation ${VERSIONED_CONFIG}`;
}

/** What someone who goes back to this revision has to know. */
export function configRemarks(to: Revision, rollout: Rollout, configs?: Configs): string[] {
  const sources = unversionedIn(to, rollout);
  const named = copiesToName(to, rollout, configs);
  return [
    ...named.map(
      ([copy, source]) =>
        `The pod template gets the config of revision ${to.revision} by naming its copy, ${copy}. ` +
        `ConfigMap ${source} stays as it is, and edits of it do nothing until the template names it again.`,
    ),
    ...(sources.length > 0
      ? [`Revision ${predates(to, sources)}. Its pod template is released with the present config.`]
      : []),
  ];
}
