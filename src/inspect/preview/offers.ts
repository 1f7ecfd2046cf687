/** The commands that make sense for a Rollout now, and the rights that each takes. */
import * as E from 'fp-ts/lib/Either.js';
import { revisionOf } from '../../api/kinds/revision.js';
import { isUpdating, type Rollout } from '../../api/kinds/rollout.js';
import type { Resource } from '../../api/object.js';
import { ROLLOUTS } from '../../api/resources.js';
import { isInconclusive, isSettled, manualPauseOf } from '../../api/rollout-facts.js';
import { isAborted } from '../commands/abort.js';
import { isRefusal } from '../commands/order.js';
import { revisionList, revisionsOf } from '../commands/revisions.js';
import { templateSourceOf } from '../commands/template.js';
import { retriableHooks } from '../hooks.js';
import type { Offer } from '../screens/commands.js';
import { planOf, type OrderName } from './orders.js';
import { choicesOf } from './rollback.js';

/** A right in the Rollout's namespace. */
export interface Need {
  readonly verb: 'get' | 'list' | 'patch';
  readonly resource: Resource;
  readonly subresource?: 'status';
  readonly name?: string;
}

export type Possible = Offer & { readonly needs: readonly Need[] };

/** It is offered if the command line would send anything for it. */
function possible(rollout: Rollout, offer: Offer & { command: OrderName }): Possible[] {
  const plan = planOf(offer.command, { rollout });
  if (isRefusal(plan) || plan.patches.length === 0) return [];
  const needs = plan.patches.map(({ target: { resource, name }, subresource }): Need => ({
    verb: 'patch',
    resource,
    subresource,
    name,
  }));
  return [{ ...offer, needs }];
}

function promoteButton({ spec, status = {} }: Rollout): Pick<Offer, 'label' | 'place'> {
  if (!status.pauseConditions?.length) return { label: 'Resume', place: 'first' };
  if (isInconclusive(status)) return { label: 'Measure again', place: 'first' };
  return { label: 'Promote', place: spec.paused || manualPauseOf(spec, status) ? 'first' : 'beside' };
}

function possibleRollback(rollout: Rollout, listed: readonly unknown[] | undefined): Possible[] {
  const { metadata, status = {} } = rollout;
  const source = templateSourceOf(rollout);
  if (E.isLeft(source)) return [];
  const inline = 'template' in source.right ? source.right : undefined;
  const hasWayBack = listed
    ? choicesOf(rollout, revisionsOf(rollout, listed), inline).length > 0
    : revisionOf(metadata) > 1;
  if (!hasWayBack) return [];
  const own = { verb: 'patch', resource: ROLLOUTS, name: metadata.name } as const;
  const workload = 'kind' in source.right && {
    resource: source.right.kind.resource,
    name: source.right.name,
  };
  const needs: Need[] = [
    ...(listed ? [] : [{ verb: 'list', resource: revisionList(rollout).resource } as const]),
    ...(workload ? (['get', 'patch'] as const).map(verb => ({ verb, ...workload })) : []),
    ...(!workload || rollout.spec.paused ? [own] : []),
    // Only the stable revision needs no request to let it past the steps.
    ...(isSettled(status) ? [{ ...own, subresource: 'status' } as const] : []),
  ];
  const place = isUpdating(rollout) ? 'more' : 'beside';
  return [{ command: 'rollback', label: 'Roll back', place, isDrastic: true, needs }];
}

export function possibleOrders(rollout: Rollout): Possible[] {
  const { spec, status = {}, unreadableSpec } = rollout;
  const onlyIf = (makesSense: boolean, offer: Offer & { command: OrderName }) =>
    makesSense ? possible(rollout, offer) : [];
  const isOpen = isUpdating(rollout);
  const hasStepsToSkip = isOpen && !status.promoteFull;
  const isAtStep = (status.currentStepIndex ?? 0) < (spec.strategy?.canary?.steps?.length ?? 0);
  const isMoving = isOpen && !manualPauseOf(spec, status);
  return [
    ...possible(rollout, { command: 'promote', ...promoteButton(rollout) }),
    ...onlyIf(isAborted(rollout), { command: 'retry', label: 'Retry', place: 'first' }),
    ...onlyIf(retriableHooks(status).length > 0, {
      command: 'retry',
      label: 'Retry the hook',
      place: 'first',
    }),
    ...onlyIf(!unreadableSpec && !isAborted(rollout), {
      command: 'pause',
      label: 'Pause',
      place: isMoving ? 'beside' : 'more',
    }),
    ...onlyIf(!isSettled(status), { command: 'abort', label: 'Abort', place: 'beside', isDrastic: true }),
    ...onlyIf(hasStepsToSkip && isAtStep, {
      command: 'skip-step',
      label: 'Skip this step',
      place: isInconclusive(status) ? 'beside' : 'more',
      isDrastic: true,
    }),
    ...onlyIf(hasStepsToSkip, {
      command: 'promote-full',
      label: 'Promote fully',
      place: 'more',
      isDrastic: true,
    }),
    ...onlyIf(!unreadableSpec && status.currentPodHash !== undefined, {
      command: 'restart',
      label: 'Restart pods',
      place: 'more',
    }),
  ];
}

/** `listed` is the answer to `revisionList`, or undefined if that is refused. */
export const possibleCommands = (rollout: Rollout, listed: readonly unknown[] | undefined): Possible[] => [
  ...possibleOrders(rollout),
  ...possibleRollback(rollout, listed),
];

/** As a Role names it, such as `patch rollouts/status`. */
const rightText = ({ verb, resource, subresource }: Need): string =>
  `${verb} ${resource.plural}${subresource ? `/${subresource}` : ''}`;

export const lackText = (lacking: readonly Need[], namespace: string): string =>
  `You lack the ${lacking.length > 1 ? 'rights' : 'right'} to ${lacking.map(rightText).join(' and to ')} in the namespace ${namespace}.`;
