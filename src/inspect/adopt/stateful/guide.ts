/** What a person must know before a StatefulSet gets a Rollout, how to add that, and how to undo it. */
import { SHUT } from '../../../api/kinds/stateful-set.js';
import type { Gates } from '../gates/subject.js';
import {
  applying,
  GITOPS,
  installWarnings,
  kubectlOn,
  nameOf,
  objectsIn,
  type Guide,
  type Shell,
} from '../guide.js';
import type { Move } from '../stages.js';
import { sayIf, titleOf } from '../words.js';
import type { StatefulApp } from './app.js';
import { budgetWarnings } from './budgets.js';
import { declaresPartition, PARTITION } from './partition.js';

export function statefulGuide(app: StatefulApp, move: Move, gates: Gates | undefined, shell: Shell): Guide {
  const { survey } = app;
  const name = shell.quoted(survey.workload.object.metadata.name);
  const kubectl = (args: string) => shell.kubectl(args, survey.namespace);
  const status = shell.glidepath(`status ${name}`, survey.namespace);
  const { partition = 0 } = app.set.spec.updateStrategy?.rollingUpdate ?? {};
  const isGivenBack = `--for=jsonpath={.${PARTITION}}=${partition === SHUT ? 0 : partition}`;
  const { atOnce, inTurn } = applying(survey, move.stages, shell);
  return {
    warnings: [...installWarnings(survey), ...warningsAbout(app), ...budgetWarnings(app), ...move.warnings],
    notes: [...notesOn(app), ...(gates?.notes ?? [])],
    steps: [
      ...atOnce,
      ...inTurn('additions', titles => `Add ${titles}.`),
      ...inTurn('rollout', () => 'Add the Rollout.'),
      {
        text: "Wait until the Rollout is Healthy. It takes over the StatefulSet's partition, and restarts no pod. Edit the pod template only after this, and not in the same apply or sync.",
        commands: [status],
      },
    ],
    wayBack: [
      {
        text: 'See that the Rollout is Healthy. After an abort, first put the stable pod template back. Otherwise the partition stays shut, and no edit reaches a pod.',
        commands: [status],
      },
      {
        text: 'Delete what was added, from your own manifests too. No pod restarts.',
        commands: [
          kubectl(`delete rollout/${name}`),
          ...objectsIn(move.stages, 'additions').map(object => kubectlOn(shell, survey, 'delete', object)),
        ],
      },
      {
        text: 'Wait until Glidepath has given the partition back.',
        commands: [kubectl(`wait statefulset/${name} ${shell.quoted(isGivenBack)}`)],
      },
    ],
  };
}

function warningsAbout({ survey, set: { spec, status }, size, scaler }: StatefulApp): string[] {
  const available = status?.availableReplicas ?? 0;
  return [
    'Volumes never roll back. An abort starts the old revision on whatever the new one wrote, so do not release this way a version that changes its data for good.',
    ...sayIf(
      size === 1,
      'With one replica there is no canary. The Rollout only holds an update until you promote it, and the pod is down while it is replaced.',
    ),
    ...sayIf(
      declaresPartition(survey.workload) === undefined,
      `The live object does not tell whether its manifest sets ${PARTITION}. If it does, even to 0, remove that first, or an apply can update pods without the steps. With the manifest in -f, this is checked.`,
    ),
    ...sayIf(
      status?.observedGeneration !== undefined && available < size,
      `Only ${available} of its ${size} pods are available. The Rollout is Healthy only once all are.`,
    ),
    ...sayIf(
      !spec.template.spec.containers.some(({ readinessProbe }) => readinessProbe),
      'Its pods have no readinessProbe, so the next one is evicted as soon as a new one has started, whether or not that works. Add one first.',
    ),
    ...(scaler?.fewest === 0
      ? [
          `${titleOf(scaler.object)} may scale it to 0, where Kubernetes takes a new template for stable without the steps. Keep at least 2 replicas.`,
        ]
      : []),
  ];
}

function notesOn({ survey, scaler }: StatefulApp): string[] {
  const { deployer } = survey.workload;
  return [
    'Follow a release with `glidepath status`. `kubectl rollout status` and `helm --wait` can call the StatefulSet done with no pod updated.',
    ...sayIf(
      survey.source === 'files',
      'Files do not tell whether an update is under way. Apply the Rollout only while none is.',
    ),
    ...(scaler ? [`${titleOf(scaler.object)} goes on scaling the StatefulSet, and needs no change.`] : []),
    ...(deployer
      ? [`${nameOf(deployer)} goes on deploying the StatefulSet, and needs no change. See ${GITOPS}.`]
      : []),
  ];
}
