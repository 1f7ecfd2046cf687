/**
 * The manifests, in the stages that are applied in turn. None holds the Deployment: applied with the rest, a new
 * `replicas` for it would take its pods away before the Rollout's are up.
 */
import * as E from 'fp-ts/lib/Either.js';
import { sameJson } from '../../api/json.js';
import type { Commented } from '../../routers/common/adoption.js';
import type { App } from './app.js';
import { checked } from './check.js';
import type { Gates } from './gates/subject.js';
import { rolloutFor } from './rollout.js';
import { counterpartOf, mayBeIn, type Survey } from './survey.js';
import { titleOf } from './words.js';

export interface Stage {
  readonly name: 'additions' | 'routes' | 'rollout' | 'scaler';
  readonly manifests: readonly Commented[];
}

export interface Move {
  readonly stages: readonly Stage[];
  /** What `lint` warns of. */
  readonly warnings: readonly string[];
}

/** Argo CD orders a sync by kind and name, so a route could lead to a backend that is yet to come. */
const inEarlierWave = ({ object, comment }: Commented): Commented => {
  const annotations = { ...object.metadata.annotations, 'argocd.argoproj.io/sync-wave': '-1' };
  return { comment, object: { ...object, metadata: { ...object.metadata, annotations } } };
};

export const templatesOf = (gates?: Gates): Commented[] =>
  gates ? [{ object: gates.template, comment: gates.comment }] : [];

/** Says which of these additions would overwrite an object. One that is just the same is from a move that was begun. */
export function clashOf(survey: Survey, additions: readonly Commented[]): string | undefined {
  const clash = additions.find(({ object }) => {
    const existing = counterpartOf(survey, object)?.object;
    return existing && !sameJson(existing.spec, object.spec);
  });
  return (
    clash &&
    `there is another ${titleOf(clash.object)} already, which this would overwrite. Rename or delete it first.`
  );
}

export function moveOf(app: App, gates?: Gates): E.Either<string, Move> {
  const { survey, traffic, scaling } = app;
  const { steered, routing } = traffic;
  const role = app.strategy === 'canary' ? 'canary' : 'preview';
  const forRoutes = routing?.added ?? [];
  const others = [...forRoutes, ...templatesOf(gates)];
  const clash = clashOf(survey, others);
  if (clash) return E.left(clash);

  const isSynced = survey.workload.deployer?.tool === 'Argo CD';
  const additions = [
    ...(steered
      ? [
          {
            object: steered.twin,
            comment: `Glidepath points this Service at the ${role}, and ${steered.stable.name} at the revision that is live.`,
          },
        ]
      : []),
    ...others.map(each => (isSynced && forRoutes.includes(each) ? inEarlierWave(each) : each)),
  ];
  const stages: Stage[] = [
    { name: 'additions', manifests: additions },
    { name: 'routes', manifests: routing?.changed ?? [] },
    { name: 'rollout', manifests: [rolloutFor(app, gates)] },
    { name: 'scaler', manifests: scaling.changed },
  ];
  const filled = stages.filter(({ manifests }) => manifests.length > 0);
  // kubectl takes no `-n` for objects of several namespaces, so then each must name its own.
  const isSpread = filled.some(({ manifests }) =>
    manifests.some(({ object }) => !mayBeIn(survey.namespace, object)),
  );
  const placed = ({ object, comment }: Commented): Commented => {
    const { name, namespace = survey.namespace, ...rest } = object.metadata;
    return { comment, object: { ...object, metadata: { name, namespace, ...rest } } };
  };
  return checked(
    survey,
    isSpread ? filled.map(stage => ({ ...stage, manifests: stage.manifests.map(placed) })) : filled,
  );
}
