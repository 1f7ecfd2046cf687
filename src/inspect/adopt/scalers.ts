/** The autoscalers that aim at a Deployment, and have to aim at its Rollout. */
import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { DEPLOYMENTS, HPAS, ROLLOUTS } from '../../api/resources.js';
import { isObject } from '../../api/schema/codec.js';
import type { Authored, Commented } from '../../routers/common/adoption.js';
import { isA, neighbours, refusedOf, SCALED_OBJECTS, VPAS, type Found, type Survey } from './survey.js';
import { allOf, sayIf, titleOf } from './words.js';

const Reference = t.intersection([
  t.type({ name: t.string }),
  t.partial({ kind: t.string, apiVersion: t.string }),
]);
const Triggers = t.type({ triggers: t.array(t.partial({ metadata: t.UnknownRecord })) });

export interface Scaling {
  readonly changed: readonly Commented[];
  /** Something else sets the size, or may, so a manifest must not. */
  readonly isAutomatic: boolean;
  /** KEDA scales a Deployment up from 0, so it must have let go before the drain. */
  readonly fightsDrain: boolean;
  readonly warnings: readonly string[];
}

export const referenceField = (scaler: Authored): string =>
  isA(scaler, VPAS) ? 'targetRef' : 'scaleTargetRef';

const specOf = ({ spec }: Authored) => (isObject(spec) ? spec : {});

const isKedas = ({ object, owner }: Found) =>
  isA(object, HPAS) &&
  (owner?.kind === SCALED_OBJECTS.kind ||
    object.metadata.labels?.['app.kubernetes.io/managed-by'] === 'keda-operator');

export function scalingOf(survey: Survey): E.Either<string, Scaling> {
  const { name } = survey.workload.object.metadata;
  // One that aims at the Rollout already is from a move that was begun.
  const aimed = neighbours(survey, HPAS, SCALED_OBJECTS, VPAS).filter(({ object }) => {
    const target = specOf(object)[referenceField(object)];
    return (
      Reference.is(target) &&
      target.name === name &&
      [DEPLOYMENTS.kind, ROLLOUTS.kind].includes(target.kind || DEPLOYMENTS.kind)
    );
  });
  const scalers = aimed.filter(each => !isKedas(each)).map(({ object }) => object);
  const scaledObject = scalers.find(scaler => isA(scaler, SCALED_OBJECTS));
  const kedas = aimed.find(isKedas);
  if (kedas && !scaledObject) {
    const fix = survey.source === 'files' ? 'Add its file.' : 'You need the right to list scaledobjects.';
    return E.left(
      `KEDA owns ${titleOf(kedas.object)}, and the ScaledObject that must change was not found. ${fix}`,
    );
  }
  const fromEnv = scalers.flatMap(({ spec }) =>
    Triggers.is(spec)
      ? spec.triggers.flatMap(({ metadata = {} }) =>
          Object.keys(metadata).filter(key => key.endsWith('FromEnv')),
        )
      : [],
  );
  if (scaledObject && fromEnv.length > 0)
    return E.left(
      `${titleOf(scaledObject)} has ${allOf(fromEnv)}, which KEDA reads from its target's pod template, and the Rollout will hold none. Move that to a TriggerAuthentication with secretTargetRef first.`,
    );

  const unlisted = refusedOf(survey, HPAS, SCALED_OBJECTS, VPAS);
  const horizontal = scalers.filter(scaler => !isA(scaler, VPAS));
  return E.right({
    changed: scalers.map(aimedAtRollout),
    isAutomatic: horizontal.length > 0 || refusedOf(survey, HPAS).length > 0,
    fightsDrain: scaledObject !== undefined,
    warnings: [
      ...sayIf(
        unlisted.length > 0,
        `You may not list ${allOf(unlisted)}. If one aims at the Deployment, aim it at Rollout ${name}, or it will scale nothing.`,
      ),
      ...sayIf(
        horizontal.length > 1,
        `${allOf(horizontal.map(titleOf))} all scale the app, and work against each other. Keep one.`,
      ),
      ...scalers
        .filter(scaler => isA(scaler, VPAS))
        .map(
          vpa =>
            `The Rollout's first pods start before ${titleOf(vpa)} aims at them, so they have the template's own resource requests.`,
        ),
    ],
  });
}

function aimedAtRollout(scaler: Authored): Commented {
  const [spec, field] = [specOf(scaler), referenceField(scaler)];
  const target = { ...(spec[field] as object), apiVersion: ROLLOUTS.apiVersion, kind: ROLLOUTS.kind };
  return {
    object: { ...scaler, spec: { ...spec, [field]: target } },
    comment: `Changed: ${field} names the Rollout.`,
  };
}
