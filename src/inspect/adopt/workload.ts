/** What stands in the way of adopting a workload of any kind. */
import * as E from 'fp-ts/lib/Either.js';
import type * as t from 'io-ts';
import { decode } from '../../api/decode.js';
import { ROLLOUTS } from '../../api/resources.js';
import type { Resource } from '../../api/object.js';
import { valueAt } from '../../simulation/json.js';
import { neighbours, refusedOf, type Survey } from './survey.js';
import { allOf, sayIf, titleOf } from './words.js';

export interface Conditions<T> {
  readonly resource: Resource;
  readonly codec: t.Type<T>;
  /** The kinds that must be listed, beside Rollouts. */
  readonly needs: readonly Resource[];
  obstacles(workload: T): string[];
}

/** Otherwise it gives every reason against, a line each. */
export function admitted<T>(survey: Survey, conditions: Conditions<T>): E.Either<string, T> {
  const { object, raw } = survey.workload;
  const { apiVersion } = conditions.resource;
  const decoded =
    object.apiVersion === apiVersion
      ? decode(conditions.codec, raw, { isSecret: true })
      : E.left(`Kubernetes no longer serves ${object.apiVersion}. Move it to ${apiVersion} first.`);
  const reasons = E.isLeft(decoded) ? [decoded.left] : obstaclesTo(survey, conditions, decoded.right);
  if (reasons.length === 0) return decoded;
  return E.left([`cannot adopt ${titleOf(object)}:`, ...reasons].join(reasons.length > 1 ? '\n- ' : ' '));
}

function obstaclesTo<T>(survey: Survey, conditions: Conditions<T>, workload: T): string[] {
  const { object, raw } = survey.workload;
  const { name } = object.metadata;
  const rollouts = neighbours(survey, ROLLOUTS).map(each => each.object);
  const adopter = rollouts.find(
    rollout =>
      valueAt(rollout, ['spec', 'workloadRef', 'kind']) === object.kind &&
      valueAt(rollout, ['spec', 'workloadRef', 'name']) === name,
  );
  if (adopter) return [`Rollout ${adopter.metadata.name} has adopted it already.`];

  const unknown = refusedOf(survey, ...conditions.needs, ROLLOUTS);
  return [
    ...sayIf(
      unknown.length > 0,
      `You may not list ${allOf(unknown)} here. Get that right, or give the manifests with -f.`,
    ),
    ...sayIf(
      rollouts.some(rollout => rollout.metadata.name === name),
      `There is a Rollout named ${name} already, which this would overwrite.`,
    ),
    ...sayIf(valueAt(raw, ['metadata', 'deletionTimestamp']), 'It is being deleted.'),
    ...conditions.obstacles(workload),
  ];
}
