/** The members of a group in the files, against each other. */
import { sameJson } from '../../api/json.js';
import { Rollouts, type Rollout } from '../../api/kinds/rollout.js';
import { workloadKind } from '../../api/kinds/workload.js';
import { DEFINED_ELSEWHERE, GROUP, INSTANCE_ID_LABEL, RELEASE } from '../../api/names.js';
import type { KubeObject } from '../../api/object.js';
import { unless } from '../../api/problem.js';
import { ROLLOUTS } from '../../api/resources.js';
import { settingField, settingOf } from '../../api/rollout-settings.js';
import type { View } from '../../dsl/reconciler.js';
import { membersOf } from '../../reconcile/rollout/world/group.js';
import { peerNames } from '../group.js';
import { warning, type LintProblem } from './problem.js';
import type { FileView } from './view.js';

const SYNC_WAVE = 'argocd.argoproj.io/sync-wave';

/** The object that has the pod template, and so the release. */
export function holderOf(rollout: Rollout, view: View): KubeObject | undefined {
  const { workloadRef } = rollout.spec;
  if (!workloadRef) return rollout;
  const kind = workloadKind(workloadRef.kind);
  return kind && view.get(kind, rollout.metadata.namespace, workloadRef.name ?? '');
}

const waveOf = ({ metadata }: KubeObject): number => Number(metadata.annotations[SYNC_WAVE]) || 0;
const instanceOf = ({ metadata }: Rollout): string => metadata.labels[INSTANCE_ID_LABEL] ?? '';
const stepCount = ({ spec }: Rollout): number => spec.strategy?.canary?.steps?.length ?? 0;

export function groupFindings(rollout: Rollout, files: FileView): LintProblem[] {
  const { namespace } = rollout.metadata;
  const elsewhere = rollout.metadata.annotations[DEFINED_ELSEWHERE]?.split(/[\s,]+/) ?? [];
  return peerNames(rollout).flatMap(name => {
    if (files.named(ROLLOUTS.kind, namespace, name).length === 0 && !elsewhere.includes(`Rollout/${name}`))
      return warning(
        settingField(GROUP),
        `lists Rollout ${name}, which is in none of the files, and every update waits for it`,
        `check its name and namespace, or list Rollout/${name} in ${DEFINED_ELSEWHERE}`,
      );
    const peer = files.get(Rollouts, namespace, name);
    return peer && !peer.unreadableSpec && !rollout.unreadableSpec ? against(rollout, peer, files) : [];
  });
}

function against(rollout: Rollout, peer: Rollout, files: FileView): LintProblem[] {
  const other = `Rollout ${peer.metadata.name}`;
  if (!(GROUP in peer.metadata.annotations) || settingOf('group', peer)?.length === 0)
    return [
      warning(
        settingField(GROUP),
        `lists ${other}, which is in no group, and every update waits for it`,
        'give every member the same list',
      ),
    ];
  const holders = [rollout, peer].map(member => holderOf(member, files));
  const [own, theirs] = holders.map(holder => holder && settingOf('release', holder));
  const [, holder] = holders;
  // The controller compares only members that are on one release.
  if (own && theirs && own !== theirs)
    return [
      warning(
        settingField(rollout.spec.workloadRef ? GROUP : RELEASE),
        `its release is "${own}", and that of ${other} is "${theirs}", so an update waits for that member`,
        'give every member the same release, even one whose pods do not change',
      ),
    ];
  return [
    ...unless(
      membersOf(peer).length === 0 || sameJson(membersOf(peer).toSorted(), membersOf(rollout).toSorted()),
      settingField(GROUP),
      `differs from that of ${other}, which lists ${membersOf(peer).join(', ')}`,
      'give every member the same list',
    ),
    ...unless(
      stepCount(peer) === stepCount(rollout),
      'spec.strategy.canary.steps',
      `has ${stepCount(rollout)} steps, and ${other} of its group has ${stepCount(peer)}`,
      'give every member the same number of steps',
    ),
    ...unless(
      instanceOf(peer) === instanceOf(rollout),
      settingField(GROUP),
      `lists ${other}, which another controller instance runs`,
      `give every member the same label ${INSTANCE_ID_LABEL}`,
    ),
    // Waves order only the objects of one Application, which the files do not show.
    ...(holder && waveOf(holder) > waveOf(rollout)
      ? [
          warning(
            settingField(GROUP),
            `lists ${other}, which gets its release in sync wave ${waveOf(holder)}: Argo CD begins that only once this Rollout, in wave ${waveOf(rollout)}, is Healthy, so each waits for the other`,
            `give every member the same ${SYNC_WAVE}`,
          ),
        ]
      : []),
  ];
}
