import { sleep } from '../e2e/support/wait.js';
import { manifestsOf } from './manifests.js';
import { chooseMove, makeMove, type Move } from './moves.js';
import type { Scenario } from './scenario.js';
import type { Side } from './side.js';
import { differingFields, snapshotOf, type Snapshot } from './snapshot.js';

/** Both controllers at rest after a move. */
export interface Point {
  readonly move: Move;
  readonly spec: { readonly replicas: number; readonly paused: boolean };
  readonly ours: Snapshot;
  readonly theirs: Snapshot;
  /** Each one's `status.message`. They help to read a difference, and are not compared. */
  readonly messages: string[];
  /** Those that did not come to rest. */
  readonly restless: ('ours' | 'theirs')[];
}

export interface Outcome {
  readonly scenario: Scenario;
  readonly points: Point[];
}

const BEATS_TO_AGREE = 2;
/** Longer than the 10 s for which Argo Rollouts backs off after an error. */
const BEATS_TO_DIFFER = 12;
const BEATS_TO_GIVE_UP = 60;

/** Once these differ, the same move no longer means the same to both. */
const COURSE = ['step', 'current', 'stable', 'aborted'];

export async function play(scenario: Scenario, ours: Side, theirs: Side): Promise<Outcome> {
  const name = `s${scenario.id}`;
  const manifests = manifestsOf(name, scenario);
  const onBoth = (action: (side: Side) => Promise<unknown>) => Promise.all([ours, theirs].map(action));

  async function rest(move: Move): Promise<Point> {
    const snapshots = () => [ours, theirs].map(side => snapshotOf(side.objects(name), scenario.router));
    const isQuiet = (side: Side, beats: number) => side.quietBeats(name) >= beats && !side.isBusy(name);
    const areQuiet = (beats: number) => isQuiet(ours, beats) && isQuiet(theirs, beats);
    const agree = () => differingFields(...(snapshots() as [Snapshot, Snapshot])).length === 0;
    const atRest = () => areQuiet(BEATS_TO_AGREE) && (agree() || areQuiet(BEATS_TO_DIFFER));

    const patience = [ours, theirs].map(side => side.disturb(name) + BEATS_TO_GIVE_UP);
    while (!atRest() && (ours.beats < patience[0] || theirs.beats < patience[1])) await sleep(200);

    const rollouts = [ours, theirs].map(side => side.objects(name).find(({ kind }) => kind === 'Rollout'));
    const [{ spec }] = rollouts;
    const [left, right] = snapshots();
    const beats = atRest() ? BEATS_TO_AGREE : BEATS_TO_DIFFER;
    return {
      move,
      spec: { replicas: spec.replicas, paused: spec.paused === true },
      ours: left,
      theirs: right,
      messages: rollouts.map(({ status }) => status?.message ?? ''),
      restless: (['ours', 'theirs'] as const).filter(who => !isQuiet({ ours, theirs }[who], beats)),
    };
  }

  await onBoth(side => side.cluster.apply(manifests));
  const points = [await rest({ verb: 'deploy' })];
  for (const dice of scenario.dice) {
    const last = points.at(-1);
    if (haveParted(last)) break;
    const move = chooseMove(scenario, last, dice);
    await onBoth(side => makeMove(side.cluster, name, move));
    points.push(await rest(move));
  }
  await onBoth(async ({ cluster }) => {
    await cluster.delete('Rollout', name);
    for (const { kind, metadata } of manifests)
      if (kind === 'Service') await cluster.delete(kind, metadata.name);
  });
  return { scenario, points };
}

export const haveParted = ({ ours, theirs, restless }: Point): boolean =>
  restless.length > 0 || differingFields(ours, theirs).some(field => COURSE.includes(field));
