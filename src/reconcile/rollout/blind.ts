/** What is still done for a Rollout whose pods, or the Services in front of them, are out of the controller's sight. */
import { ReplicaSets } from '../../api/kinds/replica-set.js';
import { Services } from '../../api/kinds/service.js';
import { namesStatefulSet } from '../../api/kinds/stateful-set.js';
import { OUR_MANAGER } from '../../api/names.js';
import { ROLLOUTS } from '../../api/resources.js';
import { readUnwatched } from '../../api/stored-texts.js';
import type { Plan } from '../../dsl/reconciler.js';
import { guardedPatch, set, test } from '../../dsl/writes.js';
import { commands } from './course/commands.js';
import { abortOnFailure } from './course/gates.js';
import { abortOnFailedPlugin, pluginCalls } from './course/plugins.js';
import { pointActiveService } from './pods/blue-green.js';
import { blindNote } from './status/next.js';
import { trafficRules } from './traffic/shift.js';
import { blindSpotOf } from './world/blind-spots.js';
import { allOf, firstOf, onlyIf, rule } from './world/language.js';
import { namedServices } from './world/observe.js';
import type { World } from './world/world.js';

/** Services that were seen stay as we left them, but pods come and go. */
export function cannotSeePods({ observed, spec, blindSpot }: World): boolean {
  if (namesStatefulSet(spec) && blindSpot) return true;
  const isUnseen = ({ name }: { name: string }) =>
    !observed.services.some(({ metadata }) => metadata.name === name);
  return (
    blindSpotOf(observed, ReplicaSets) !== undefined ||
    (blindSpotOf(observed, Services) !== undefined && namedServices(spec).some(isUnseen))
  );
}

export const awaitAccess = rule('await-access', { when: w => w.blindSpot, because: (_, cause) => cause });

/** As last seen. */
const isStableWhole = ({ stable, replicas }: World): boolean =>
  stable !== undefined && stable.size >= replicas && stable.available > 0;

/** No ReplicaSet is resized. An abort is recorded, and returns its traffic. */
export const whileBlind = allOf(
  awaitAccess,
  firstOf(commands, abortOnFailure, abortOnFailedPlugin),
  pluginCalls,
  onlyIf(
    w => w.stage === 'aborted' && isStableWhole(w),
    allOf(
      onlyIf(w => w.strategy.kind === 'canary', trafficRules),
      onlyIf(w => w.strategy.kind === 'blueGreen', pointActiveService),
    ),
  ),
);

/** With none of its ReplicaSets in sight, all that status says may still be true. It gains only the cause. */
export function planUnseen(w: World): Plan {
  const trace = awaitAccess(w);
  const message = [readUnwatched(w.status).rest, blindNote(w)].filter(Boolean).join('; ');
  if (message === w.status.message) return { actions: [], trace };
  const operations = w.rollout.status
    ? [test('/status/message', w.status.message), set('/status/message', message)]
    : [test('/status', undefined), set('/status', { message })];
  const write = guardedPatch(ROLLOUTS, w.rollout, OUR_MANAGER, operations);
  const action = { ...write, subresource: 'status', rule: 'await-access', reason: message } as const;
  return { actions: [], status: { action }, trace };
}
