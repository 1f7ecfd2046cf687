/** Whether a StatefulSet can be adopted. It keeps its pods, its Services and its autoscaler. */
import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { SHUT } from '../../../api/kinds/stateful-set.js';
import { HPAS, STATEFUL_SETS } from '../../../api/resources.js';
import { integer } from '../../../api/schema/codec.js';
import { LabelSelector } from '../../../api/schema/pod.js';
import type { Authored } from '../../../routers/common/adoption.js';
import { valueAt } from '../../../simulation/json.js';
import { isA, neighbours, SCALED_OBJECTS, type Survey } from '../survey.js';
import type { Choices } from '../traffic.js';
import { allOf, sayIf } from '../words.js';
import { admitted } from '../workload.js';
import { declaresPartition, PARTITION } from './partition.js';

const StatefulSet = t.intersection([
  t.type({
    spec: t.intersection([
      t.type({
        selector: LabelSelector,
        template: t.type({
          metadata: t.type({ labels: t.record(t.string, t.string) }),
          spec: t.type({ containers: t.array(t.partial({ readinessProbe: t.unknown })) }),
        }),
      }),
      t.partial({
        replicas: integer(),
        updateStrategy: t.partial({ type: t.string, rollingUpdate: t.partial({ partition: integer() }) }),
      }),
    ]),
  }),
  t.partial({
    metadata: t.partial({
      generation: t.number,
      ownerReferences: t.array(t.type({ kind: t.string, name: t.string })),
    }),
    status: t.partial({
      observedGeneration: t.number,
      currentRevision: t.string,
      updateRevision: t.string,
      availableReplicas: t.number,
    }),
  }),
]);
type StatefulSet = t.TypeOf<typeof StatefulSet>;

export interface StatefulApp {
  readonly survey: Survey;
  readonly set: StatefulSet;
  /** Its replicas, or else the fewest that its autoscaler allows. */
  readonly size: number;
  readonly scaler?: { readonly object: Authored; readonly fewest: number };
}

export function statefulAppOf(survey: Survey, choices: Choices): E.Either<string, StatefulApp> {
  const scaler = scalerOf(survey);
  return E.map((set: StatefulSet) => ({
    survey,
    set,
    scaler,
    size: set.spec.replicas ?? Math.max(1, scaler?.fewest ?? 1),
  }))(
    admitted(survey, {
      resource: STATEFUL_SETS,
      codec: StatefulSet,
      needs: [],
      obstacles: set => [...obstaclesIn(choices), ...obstaclesTo(survey, set)],
    }),
  );
}

function scalerOf(survey: Survey): StatefulApp['scaler'] {
  // KEDA's own HPA never asks for 0, so its ScaledObject comes first.
  const found = [...neighbours(survey, SCALED_OBJECTS), ...neighbours(survey, HPAS)].find(
    ({ object }) =>
      valueAt(object, ['spec', 'scaleTargetRef', 'kind']) === STATEFUL_SETS.kind &&
      valueAt(object, ['spec', 'scaleTargetRef', 'name']) === survey.workload.object.metadata.name,
  );
  if (!found) return undefined;
  const { object } = found;
  const setting = (field: string) => valueAt(object, ['spec', field]);
  const fewest = isA(object, HPAS)
    ? (setting('minReplicas') ?? 1)
    : (setting('idleReplicaCount') ?? setting('minReplicaCount') ?? 0);
  return { object, fewest: typeof fewest === 'number' ? fewest : 1 };
}

function obstaclesIn({ strategy, service, router = 'none', route }: Choices): string[] {
  const steering = [
    ...sayIf(service !== undefined, '--service'),
    ...sayIf(router !== 'none', '--router'),
    ...sayIf(route, '--route'),
  ];
  return [
    ...sayIf(
      strategy !== 'canary',
      'Blue-green needs a second set of pods, which would have no volumes. Leave out --strategy.',
    ),
    ...sayIf(
      steering.length > 0,
      `Each of its pods has its own identity and data, so traffic cannot be split by revision. Leave out ${allOf(steering)}.`,
    ),
  ];
}

function obstaclesTo(survey: Survey, { metadata, spec, status = {} }: StatefulSet): string[] {
  // Not every operator marks its reference as the controlling one.
  const owner = survey.workload.owner ?? metadata?.ownerReferences?.[0];
  const { type, rollingUpdate: { partition = 0 } = {} } = spec.updateStrategy ?? {};
  const isUpdating =
    status.currentRevision !== status.updateRevision ||
    (status.observedGeneration ?? Infinity) < (metadata?.generation ?? 0);
  const isDeclared = declaresPartition(survey.workload) ?? (partition > 0 && partition !== SHUT);
  return [
    ...sayIf(
      owner,
      `${owner?.kind ?? ''} ${owner?.name ?? ''} owns it. An operator updates its pods in its own way, and would undo the Rollout's partition.`,
    ),
    ...sayIf(
      type === 'OnDelete',
      'Its update strategy is OnDelete, under which an old pod that dies comes back on the new revision. Once every pod runs its template, set updateStrategy.type to RollingUpdate, which then restarts no pod.',
    ),
    ...sayIf(
      isDeclared,
      `Its manifest sets ${PARTITION}, so each apply would take that back from the Rollout, and could update pods without the steps. Remove the field and apply that first. In a chart's values, set it to null.`,
    ),
    ...sayIf(
      spec.replicas === 0,
      'It has 0 replicas, so its template may never have run, and would count as stable. Scale it up first.',
    ),
    // Under OnDelete, Kubernetes may never move `currentRevision`.
    ...sayIf(
      isUpdating && type !== 'OnDelete',
      `An update is under way${partition > 0 ? `, which its partition of ${partition} holds back` : ''}, and a Rollout's first revision takes no steps. Let the update finish, or undo it.`,
    ),
  ];
}
