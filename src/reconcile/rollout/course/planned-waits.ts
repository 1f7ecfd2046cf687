/** What an update is meant to wait for. That is no stall, so the progress deadline's clock stops for it. */
import { hasTimedOut, isSettled } from '../../../api/rollout-facts.js';
import type { RolloutStatus } from '../../../api/schema/rollout-status.js';
import { podGap } from '../pods/gap.js';
import { backgroundRun, closedGate, overdueMeasurement } from '../position/gates.js';
import { currentStep } from '../position/goal.js';
import { runOfHook } from '../position/hooks.js';
import { closedPluginGate, nextCleanup } from '../position/plugins.js';
import { awaitedTargets, targetsOf } from '../traffic/registration.js';
import { trafficGap } from '../traffic/shift.js';
import { awaitedOfAws } from '../traffic/verifying.js';
import type { World } from '../world/world.js';

/** Ends the sentence "Rollout is waiting for ...", if it applies. `status` may have a decision in it. */
type Wait = (w: World, status: RolloutStatus) => string | undefined | false;

const hold: Wait = w => w.holds.find(({ stopsClock }) => stopsClock)?.waitingFor;

const firstDeployHook: Wait = (w, status) =>
  isSettled(status) &&
  w.hooks.some(entry => entry.hook === 'first-deploy' && entry.state !== 'Passed' && runOfHook(w, entry)) &&
  'its first-deploy hook to pass';

const scaleUp: Wait = (w, status) =>
  w.replicas === 0 && !hasTimedOut(w.status) && !isSettled(status) && 'the Rollout to be scaled up from 0';

const loadBalancer: Wait = w => {
  if (w.stage !== 'updating') return undefined;
  const targets = awaitedTargets(w);
  return awaitedOfAws(w) || (targets && targets.until < Infinity && targetsOf(targets));
};

/** A plugin's own Run counts towards the deadline, as in Argo Rollouts. What an earlier one left to do does not. */
const pluginCleanup: Wait = w =>
  nextCleanup(w) && closedPluginGate(w) && !hasTimedOut(w.status) && 'an earlier plugin step to be ended';

const runningGate: Wait = (w, status) => {
  const { run } = closedGate(w) ?? (awaitsOnlyMeasurement(w) ? backgroundRun(w) : undefined) ?? {};
  return (
    run?.outcome === 'running' &&
    !(run.awaitsTraffic && trafficGap(w)) &&
    status.currentPodHash === w.status.currentPodHash &&
    `${run.resource.kind} ${run.metadata.name}`
  );
};

/** Pods that never come up give no data either, and that is a stall. */
const awaitsOnlyMeasurement = (w: World): boolean =>
  overdueMeasurement(w) !== undefined && !currentStep(w) && !podGap(w) && !trafficGap(w);

const WAITS = [hold, firstDeployHook, scaleUp, loadBalancer, pluginCleanup, runningGate];

/** The first that applies. */
export function plannedWait(w: World, status: RolloutStatus): string | undefined {
  for (const wait of WAITS) {
    const awaited = wait(w, status);
    if (awaited) return awaited;
  }
  return undefined;
}
