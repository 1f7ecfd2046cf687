import { imageOf } from '../e2e/support/api.js';
import { gatesOf } from './fleet.js';
import type { Command } from './people.js';
import type { Version } from './record.js';

/** How far an update has come, as an index into its steps. */
function position({ spec, status }: Version): number {
  if (status.stableRS === status.currentPodHash) return Infinity;
  if (spec.strategy.canary) return status.currentStepIndex ?? 0;
  return status.blueGreen?.activeSelector === status.currentPodHash ? 1 : 0;
}

/** Each is true of a wrong write. `promoted` holds the gates that people have opened in this attempt. */
const WRONGS: Record<string, (before: Version, after: Version, promoted: Set<number>) => unknown> = {
  'an edit of the spec was undone': (before, after) =>
    imageOf(before) !== imageOf(after) || before.spec.paused !== after.spec.paused,
  'an abort was lost': (before, after) =>
    before.status.abort && !after.status.abort && isSameUpdate(before, after) && !before.status.promoteFull,
  'an aborted update went on': (before, after) =>
    before.status.abort && after.status.abort && advances(before, after),
  'aborted without a command, or a retry was lost': (before, after) =>
    !before.status.abort && after.status.abort,
  'a paused update went on': (before, after) => before.spec.paused && advances(before, after),
  'a promote was lost': (before, after, promoted) =>
    isSameUpdate(before, after) && after.status.pauseConditions?.length && promoted.has(position(after)),
  'a full promotion was lost': (before, after) =>
    before.status.promoteFull &&
    !after.status.promoteFull &&
    isSameUpdate(before, after) &&
    !before.status.abort &&
    position(after) < Infinity,
  'a gate was passed without a promote of its own': (before, after, promoted) =>
    isSameUpdate(before, after)
      ? !before.status.promoteFull &&
        gatesOf(after.spec).some(
          gate => position(before) <= gate && gate < position(after) && !promoted.has(gate),
        )
      : after.status.promoteFull || gatesOf(after.spec).some(gate => gate < position(after)),
  'an update went back without an abort, or a retry was applied twice': (before, after) =>
    isSameUpdate(before, after) &&
    position(after) < position(before) &&
    !before.status.abort &&
    !before.status.abortedAt,
  'falsely Degraded': (_, { status }) =>
    status.phase === 'Degraded' && !(status.abort && status.message.startsWith('RolloutAborted')),
};

const isSameUpdate = (before: Version, after: Version) =>
  before.status.currentPodHash === after.status.currentPodHash;

const advances = (before: Version, after: Version) =>
  isSameUpdate(before, after) &&
  (after.status.stableRS !== before.status.stableRS ||
    (after.status.currentStepIndex ?? 0) > (before.status.currentStepIndex ?? 0));

/** Judges each version of one Rollout that no command made, against the version before it. */
export function checkHistory(history: readonly Version[], commands: ReadonlyMap<number, Command>): string[] {
  const promoted = new Set<number>();
  return history.flatMap((after, index) => {
    const before = history[index - 1];
    const command = commands.get(after.revision);
    if (command === 'promote') promoted.add(position(after));
    // A write to `/scale` or to an annotation decides nothing.
    if (command || !before || isSameButForSize(before, after)) return [];
    const isFirstDeploy = !before.status.stableRS;
    const wrongs = Object.entries(WRONGS)
      .filter(([wrong]) => !isFirstDeploy || wrong === 'falsely Degraded')
      .filter(([, isWrong]) => isWrong(before, after, promoted));
    if (!isSameUpdate(before, after) || after.status.abortedAt) promoted.clear();
    return wrongs.map(([wrong]) => `${after.metadata.name} at revision ${after.revision}: ${wrong}`);
  });
}

function isSameButForSize(...versions: [Version, Version]) {
  const [before, after] = versions.map(({ spec, status }) =>
    JSON.stringify([{ ...spec, replicas: 0 }, status]),
  );
  return before === after;
}
