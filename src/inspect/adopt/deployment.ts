/** Whether a Deployment can be adopted, and what its owner should know first. */
import type * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import type { Labels } from '../../api/object.js';
import { DEPLOYMENTS, SERVICES } from '../../api/resources.js';
import { integer, integerOrText } from '../../api/schema/codec.js';
import { LabelSelector } from '../../api/schema/pod.js';
import { selects } from '../../api/selector.js';
import { valueAt } from '../../simulation/json.js';
import { CLAIMS, neighbours, type Survey } from './survey.js';
import { allOf, sayIf } from './words.js';
import { admitted } from './workload.js';

const Container = t.partial({
  name: t.string,
  ports: t.array(t.partial({ containerPort: t.number, hostPort: t.number })),
  readinessProbe: t.unknown,
  lifecycle: t.partial({ preStop: t.unknown }),
});

const Pod = t.intersection([
  t.type({ containers: t.array(Container) }),
  t.partial({
    hostNetwork: t.boolean,
    volumes: t.array(t.partial({ persistentVolumeClaim: t.type({ claimName: t.string }) })),
    affinity: t.partial({
      podAntiAffinity: t.partial({
        requiredDuringSchedulingIgnoredDuringExecution: t.array(
          t.partial({ labelSelector: LabelSelector, topologyKey: t.string }),
        ),
      }),
    }),
  }),
]);

const Deployment = t.intersection([
  t.type({
    spec: t.intersection([
      t.type({
        selector: LabelSelector,
        template: t.type({ metadata: t.type({ labels: t.record(t.string, t.string) }), spec: Pod }),
      }),
      t.partial({
        replicas: integer(),
        paused: t.boolean,
        minReadySeconds: integer(),
        progressDeadlineSeconds: integer(),
        revisionHistoryLimit: integer(),
        strategy: t.partial({
          type: t.string,
          rollingUpdate: t.partial({ maxSurge: integerOrText(), maxUnavailable: integerOrText() }),
        }),
      }),
    ]),
  }),
  t.partial({
    metadata: t.partial({ generation: t.number }),
    status: t.partial({
      observedGeneration: t.number,
      replicas: t.number,
      updatedReplicas: t.number,
      availableReplicas: t.number,
    }),
  }),
]);
export type Deployment = t.TypeOf<typeof Deployment>;

export const podLabelsOf = ({ spec }: Deployment): Labels => spec.template.metadata.labels;

export const adoptable = (survey: Survey): E.Either<string, Deployment> =>
  admitted(survey, {
    resource: DEPLOYMENTS,
    codec: Deployment,
    needs: [SERVICES],
    obstacles: deployment => obstaclesTo(survey, deployment),
  });

function obstaclesTo(survey: Survey, deployment: Deployment): string[] {
  const { owner } = survey.workload;
  const { metadata, spec, status = {} } = deployment;
  const isUpdating =
    (status.replicas ?? 0) > (status.updatedReplicas ?? 0) ||
    (status.observedGeneration ?? Infinity) < (metadata?.generation ?? 0);
  const exclusive = claimsOf(survey, deployment).filter(
    ({ modes }) =>
      modes?.includes('ReadWriteOncePod') === true || (isForOneNode(modes) && (spec.replicas ?? 1) < 2),
  );
  return [
    ...sayIf(
      owner,
      `${owner?.kind ?? ''} ${owner?.name ?? ''} controls it, and would scale it up again each time that it is drained.`,
    ),
    ...sayIf(
      spec.paused,
      'It is paused, so its template may hold changes that have never run. Resume it first.',
    ),
    ...sayIf(
      spec.replicas === 0,
      'It has 0 replicas, so its template may never have run, and there is no size to take over. Scale it up first.',
    ),
    ...sayIf(
      isUpdating && !spec.paused,
      'It is in the middle of an update, and a Rollout would give the new template all the traffic at once. Let the update finish, or undo it.',
    ),
    ...sayIf(
      spec.strategy?.type === 'Recreate',
      'Its strategy is Recreate, but a release runs two revisions side by side. If they can do that, change it to RollingUpdate first, which restarts no pod.',
    ),
    ...exclusive.map(
      ({ claim, modes = [] }) =>
        `Its volume claim ${claim} is ${allOf(modes)}, so two revisions cannot safely run side by side. It needs ReadWriteMany, or a volume for each pod.`,
    ),
  ];
}

const isForOneNode = (modes?: readonly string[]) => modes?.every(mode => mode === 'ReadWriteOnce') === true;

/** `modes` is absent for a claim that was not read. */
function claimsOf(survey: Survey, { spec }: Deployment): { claim: string; modes?: string[] }[] {
  const claims = neighbours(survey, CLAIMS);
  return (spec.template.spec.volumes ?? []).flatMap(({ persistentVolumeClaim }) => {
    if (!persistentVolumeClaim) return [];
    const claim = persistentVolumeClaim.claimName;
    const found = claims.find(({ object }) => object.metadata.name === claim);
    const modes = valueAt(found?.object, ['spec', 'accessModes']);
    return [{ claim, modes: t.array(t.string).is(modes) ? modes : undefined }];
  });
}

/** `isServed` says that a Service selects its pods. */
export function warningsAbout(survey: Survey, deployment: Deployment, isServed: boolean): string[] {
  const { spec, status } = deployment;
  const { containers, hostNetwork, affinity } = spec.template.spec;
  const hostPorts = containers
    .flatMap(({ ports = [] }) => ports)
    .flatMap(({ containerPort, hostPort }) => (hostNetwork ? containerPort : hostPort) || []);
  const apart = affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.find(
    ({ labelSelector }) => labelSelector && selects(labelSelector, podLabelsOf(deployment)),
  );
  const room =
    'The move, and each release, can need room for twice the pods. Without it, new pods stay Pending and the old ones serve on.';
  const available = status?.availableReplicas ?? 0;
  return [
    ...sayIf(
      status?.observedGeneration !== undefined && available < (spec.replicas ?? 1),
      `Only ${available} of its ${spec.replicas ?? 1} pods are available. The move ends only once all the Rollout's are.`,
    ),
    ...claimsOf(survey, deployment).flatMap(({ claim, modes }) => [
      ...sayIf(
        !modes,
        `Volume claim ${claim} was not read. Unless it is ReadWriteMany or ReadOnlyMany, two revisions may be unable to run side by side.`,
      ),
      ...sayIf(
        isForOneNode(modes),
        `Volume claim ${claim} is ReadWriteOnce, so all its pods must share a node. ${room}`,
      ),
    ]),
    ...sayIf(
      hostPorts.length > 0,
      `Each pod takes port ${allOf(hostPorts.map(String))} of its node, so no two share one. ${room}`,
    ),
    ...sayIf(apart, `Its anti-affinity allows one pod for each ${apart?.topologyKey ?? 'node'}. ${room}`),
    ...sayIf(
      /^0%?$/.test(String(spec.strategy?.rollingUpdate?.maxSurge)),
      `Its maxSurge is 0, as if there were no room for more pods. ${room}`,
    ),
    ...sayIf(
      isServed && !containers.some(({ readinessProbe }) => readinessProbe),
      'Its pods have no readinessProbe, so new ones get requests before they can answer. Add one first: this loses requests in any release, and in this move.',
    ),
    ...sayIf(
      isServed && !containers.some(({ lifecycle }) => lifecycle?.preStop),
      'Its pods have no preStop hook. Unless the app serves on for a few seconds after SIGTERM, each pod that stops loses requests, in any release and in this move. Add `lifecycle: {preStop: {sleep: {seconds: 5}}}` first.',
    ),
  ];
}
