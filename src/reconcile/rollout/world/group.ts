/** A group has no coordinator: each member reads its peers' status, and writes only its own. */
import { standingOn, type AwaitedPeer, type Standing } from '../../../api/group.js';
import { sameJson } from '../../../api/json.js';
import { Rollouts, type Rollout } from '../../../api/kinds/rollout.js';
import { GROUP, RELEASE } from '../../../api/names.js';
import { unless, type Problem } from '../../../api/problem.js';
import { hasSeenSpec } from '../../../api/rollout-facts.js';
import { SETTINGS, settingField, settingOf } from '../../../api/rollout-settings.js';
import type { View } from '../../../dsl/reconciler.js';
import type { Hold } from './holds.js';
import type { Observed } from './observe.js';
import { isWithinWindow } from './window.js';
import type { World } from './world.js';

export interface Peer {
  readonly name: string;
  /** Undefined if it does not exist, or another controller instance runs it. */
  readonly rollout?: Rollout;
}

export const membersOf = (rollout: Rollout): readonly string[] => settingOf('group', rollout) ?? [];

export function observePeers(view: View, rollout: Rollout): Peer[] | undefined {
  const { namespace, name: own } = rollout.metadata;
  const names = membersOf(rollout).filter(name => name !== own);
  return names.length > 0
    ? names.map(name => ({ name, rollout: view.get(Rollouts, namespace, name) }))
    : undefined;
}

/** It is on the object that holds the pod template, so that the two change in one write. */
export function releaseOf({ rollout, workload }: Observed): string | undefined {
  const holder = rollout?.spec.workloadRef ? workload : rollout;
  return holder && settingOf('release', holder);
}

export const standingOf = ({ rollout }: Peer, release: string): Standing =>
  standingOn(release, rollout && !rollout.metadata.deletionTimestamp ? (rollout.status ?? {}) : undefined);

export function groupProblems(rollout: Rollout, observed: Observed): Problem[] {
  const { metadata, spec } = rollout;
  const [ofGroup, ofRelease] = [settingField(GROUP), settingField(RELEASE)];
  const hasRelease = RELEASE in metadata.annotations;
  if (!(GROUP in metadata.annotations))
    return unless(
      !hasRelease,
      ofRelease,
      `has no use without ${GROUP}`,
      'list the members there, or remove it',
    );
  const members = membersOf(rollout);
  if (members.length === 0) return [];

  const { kind = '', name = '' } = spec.workloadRef ?? {};
  const isMissing = spec.workloadRef ? observed.workload && !releaseOf(observed) : !hasRelease;
  const place = spec.workloadRef ? ` on ${kind} "${name}", which holds the pod template` : '';
  return [
    ...unless(
      members.includes(metadata.name),
      ofGroup,
      `must list this Rollout, ${metadata.name}, too`,
      'add it',
    ),
    ...unless(
      !spec.strategy?.blueGreen,
      ofGroup,
      'needs the canary strategy, whose steps the members take together',
      'use canary, or leave the group',
    ),
    ...unless(!spec.workloadRef || !hasRelease, ofRelease, `belongs${place}`, 'move it there'),
    ...unless(
      !isMissing,
      ofRelease,
      `is required${place || ' in a group'}, and must be ${SETTINGS.release.values}`,
      'give every member the same name for each release, such as its version',
    ),
    ...(observed.peers ?? []).flatMap(peer => mismatches(rollout, peer, releaseOf(observed) ?? '')),
  ];
}

const stepCount = ({ spec }: Rollout): number => spec.strategy?.canary?.steps?.length ?? 0;

/** Specs arrive one by one, so only that of a peer which has taken up the same release is compared. */
function mismatches(rollout: Rollout, peer: Peer, release: string): Problem[] {
  const { name, rollout: other } = peer;
  if (!other || !hasSeenSpec(other) || (settingOf('release', other) ?? release) !== release) return [];
  if (standingOf(peer, release).kind === 'elsewhere' || other.unreadableSpec || membersOf(other).length === 0)
    return [];
  return [
    ...unless(
      sameJson(membersOf(other).toSorted(), membersOf(rollout).toSorted()),
      settingField(GROUP),
      `differs from that of Rollout ${name}, which lists ${membersOf(other).join(', ')}`,
      'give every member the same list',
    ),
    ...unless(
      stepCount(other) === stepCount(rollout),
      'spec.strategy.canary.steps',
      `has ${stepCount(rollout)} steps, and Rollout ${name} of its group has ${stepCount(other)}`,
      'give every member the same number of steps',
    ),
  ];
}

type Facts = Omit<World, 'holds' | 'held'>;

/** None for an update that has no steps to take with them: a rollback must work whatever they do. */
function peersOnRelease(w: Facts): { name: string; standing: Standing }[] {
  const { observed, stage, status, current } = w;
  const release = observed.peers && stage === 'updating' && releaseOf(observed);
  if (!release || standingOn(release, status).kind === 'went back' || (current && isWithinWindow(w, current)))
    return [];
  return observed.peers.map(peer => ({ name: peer.name, standing: standingOf(peer, release) }));
}

/** Why a peer will not come by itself, if it will not. */
function absence(name: string, standing: Standing, release = ''): string | undefined {
  const peer = `Rollout ${name} of its group`;
  switch (standing.kind) {
    case 'missing':
      return `${peer} is not found`;
    case 'elsewhere':
      return `${peer} has yet to take up release "${release}"${standing.release ? `, and is on "${standing.release}"` : ''}`;
    case 'went back':
      return `${peer} has gone back from release "${release}"`;
    case 'aborted':
      return `${peer} is aborted`;
    case 'moving':
    case 'finished':
      return undefined;
  }
}

function firstAbsent(w: Facts): AwaitedPeer | undefined {
  const [first] = peersOnRelease(w).flatMap(({ name, standing }) => {
    const note = absence(name, standing, releaseOf(w.observed));
    return note ? [{ name, note }] : [];
  });
  return first;
}

function firstSlower(w: Facts): AwaitedPeer | undefined {
  const [first] = peersOnRelease(w).flatMap(({ name, standing }) => {
    if (standing.kind !== 'moving' || standing.index >= (w.status.currentStepIndex ?? 0)) return [];
    const what = standing.index < 0 ? 'a hook' : `step ${standing.index + 1}`;
    return [{ name, note: `Rollout ${name} of its group has yet to finish ${what}` }];
  });
  return first;
}

export const absentPeer = {
  name: 'hold-for-absent-peer',
  reason: w => firstAbsent(w)?.note,
  waitingFor: 'a member of its group to join the release',
  next: 'it goes on once every member is on the release, and none is aborted; until then its progress deadline runs',
  stopsClock: false,
  isStall: true,
  yieldsToFullPromote: true,
} as const satisfies Hold;

/** The slowest member is never held by this, so the group cannot wait for itself. */
export const slowerPeer = {
  name: 'hold-for-slower-peer',
  reason: w => !firstAbsent(w) && firstSlower(w)?.note,
  waitingFor: 'a slower member of its group',
  next: 'it goes on once every member has come as far',
  stopsClock: true,
  yieldsToFullPromote: true,
} as const satisfies Hold;

export const awaitedPeer = (w: World): AwaitedPeer | undefined =>
  w.holds.some(hold => hold === absentPeer || hold === slowerPeer)
    ? (firstAbsent(w) ?? firstSlower(w))
    : undefined;
