import { deployerOf } from '../../api/deployers.js';
import { copiesOf } from '../../api/kinds/versioned-config.js';
import { changedSources } from '../versioned-config.js';
import type { WayBack } from './go-back.js';
import type { TemplateSource } from './template.js';

/** What must change where the manifest is kept, if a tool deploys it. Otherwise its next run undoes the way back. */
export function revertAdvice(source: TemplateSource, { from, to }: WayBack): string | undefined {
  const deployer = deployerOf(source);
  if (!deployer) return undefined;
  const { tool, kind, name } = deployer;
  const { namespace } = source.metadata;
  const object = `${source.resource.kind} ${source.metadata.name}`;
  const owner = name ? `${tool}'s ${kind} "${name}"` : tool;
  const [present, wanted] = [from, to].map(revision => revision?.images.join(', '));
  const sources = changedSources(from ? copiesOf(from) : {}, copiesOf(to));
  const config = sources.length > 0 ? `ConfigMap ${sources.join(', ')} and ` : '';
  const change = `${config}the pod template to that of revision ${to.revision}, ${present === wanted ? 'whose images are the same' : `with ${wanted ?? ''}`}`;
  const remedy = {
    'Argo CD': `Revert in Git ${change}. Otherwise the next sync undoes this, and with self-heal that is at once`,
    Flux: `Revert in Git ${change}. Otherwise Flux undoes this when it next reconciles`,
    Helm: `Revert in its values ${change}, or run \`helm rollback ${name ?? 'RELEASE'} -n ${namespace}\`. Otherwise the next upgrade undoes this`,
  };
  return `${owner} deploys ${object}. ${remedy[tool]}.`;
}
