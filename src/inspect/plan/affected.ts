/** Which Rollouts a document bears on. */
import * as E from 'fp-ts/lib/Either.js';
import { Catalog } from '../../api/catalog.js';
import { AnalysisTemplates, ClusterAnalysisTemplates } from '../../api/kinds/analysis.js';
import { Rollouts } from '../../api/kinds/rollout.js';
import { VersionedConfigs } from '../../api/kinds/versioned-config.js';
import { workloadKind } from '../../api/kinds/workload.js';
import type { Kind, KubeObject } from '../../api/object.js';
import {
  ANALYSIS_TEMPLATES,
  CLUSTER_ANALYSIS_TEMPLATES,
  CONFIG_MAPS,
  ROLLOUTS,
} from '../../api/resources.js';
import { memoize } from '../../dsl/memoize.js';
import type { Key } from '../../dsl/reconciler.js';
import type { TemplateRef } from '../../reconcile/analysis/templates.js';
import { analysesIn } from '../../reconcile/rollout/world/analyses.js';
import { hookTemplates } from '../../reconcile/rollout/world/hooks.js';
import { isOf, ofResource, type Document } from '../../simulation/documents.js';
import { Replay, type Answer } from '../explain/replay.js';
import { listedBy } from '../versioned-config.js';
import { Applied, type Application } from './applied.js';
import { objectChanges } from './changes.js';

/** The kind and name of an object, and the name of one that refers to it. */
interface Reference {
  readonly kind: string;
  readonly name: string;
  readonly from: string;
}

type Named = Pick<Reference, 'kind' | 'name'>;

const toTemplate = ({ templateName = '', clusterScope }: TemplateRef): Named => ({
  kind: (clusterScope ? CLUSTER_ANALYSIS_TEMPLATES : ANALYSIS_TEMPLATES).kind,
  name: templateName,
});

/** Gives the names of those of a kind that refer to an object. Each list is read once. */
function referrers<T extends KubeObject>(kind: Kind<T>, namedBy: (object: T) => Named[]) {
  const referencesIn = memoize(
    ({ objects }: Answer) =>
      new Catalog<Reference>(
        objects
          .map(raw => kind.decode(raw))
          .filter(E.isRight)
          .flatMap(({ right }) => namedBy(right).map(named => ({ ...named, from: right.metadata.name }))),
      ),
  );
  return (replay: Replay, namespace: string, { kind: wanted, name }: Named): string[] => {
    const { resource } = kind;
    const listed = replay.ask({ verb: 'list', resource, namespace: resource.clusterScoped ? '' : namespace });
    return referencesIn(listed)
      .ofKind(wanted)
      .named(name)
      .all.map(({ from }) => from);
  };
}

const rolloutsNaming = referrers(Rollouts, rollout => [
  { kind: rollout.spec.workloadRef?.kind ?? '', name: rollout.spec.workloadRef?.name ?? '' },
  ...listedBy(rollout).map(name => ({ kind: CONFIG_MAPS.kind, name })),
  ...hookTemplates(rollout).map(toTemplate),
  ...analysesIn(rollout.spec).flatMap(({ analysis }) => (analysis.templates ?? []).map(toTemplate)),
]);

const TEMPLATE_KINDS = [AnalysisTemplates, ClusterAnalysisTemplates].map(kind => ({
  kind,
  naming: referrers(kind, ({ spec }) => (spec.templates ?? []).map(toTemplate)),
}));

/**
 * The Rollout that a document is, or those that take their pod template, their config or an analysis from it. The users of a
 * ClusterAnalysisTemplate are looked for in the plan's namespace.
 */
export function affectedRollouts(application: Application, document: Document): Key[] {
  const { answers, documents, namespace: usual } = application;
  const { namespace = usual, name } = document;
  if (isOf(document, ROLLOUTS)) return [{ namespace, name }];
  const live = new Replay(answers, namespace);
  const usersOf = (named: Named) => rolloutsNaming(live, namespace, named).map(name => ({ namespace, name }));
  if (workloadKind(document.kind)) return usersOf(document);

  const isConfig = isOf(document, CONFIG_MAPS) && usersOf(document).length > 0;
  const kind: Kind<KubeObject> | undefined = isConfig
    ? VersionedConfigs
    : TEMPLATE_KINDS.find(each => isOf(document, each.kind.resource))?.kind;
  if (!kind) return [];
  // A shared object that comes unchanged with one Rollout is no news to the others.
  if (ofResource(documents, ROLLOUTS).all.length > 0) {
    const applied = new Applied(answers, namespace, documents, usual);
    applied.get(kind, kind.resource.clusterScoped ? '' : namespace, name);
    const edit = applied.edits.get(document);
    if (!edit || applied.denied.size > 0 || objectChanges(edit).length === 0) return [];
  }
  if (isConfig) return usersOf(document);
  const including = new Map<string, Named>([[`${document.kind}/${name}`, document]]);
  for (const template of including.values())
    for (const { kind, naming } of TEMPLATE_KINDS)
      for (const name of naming(live, namespace, template))
        including.set(`${kind.resource.kind}/${name}`, { kind: kind.resource.kind, name });
  return [...including.values()].flatMap(usersOf);
}
