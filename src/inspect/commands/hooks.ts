/** What hooks mean for a command. The command line says it afterwards, and the dashboard beforehand. */
import { HOOK_SETTINGS, hooksIn, hookTitle } from '../../api/hooks.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { isSettled } from '../../api/rollout-facts.js';
import { settingOf } from '../../api/rollout-settings.js';
import { wasStable } from '../../reconcile/analysis/evidence.js';
import { holdingHook, isRunning } from '../hooks.js';
import type { Rollback } from './go-back.js';

export function hooksOnPromote({ status = {} }: Rollout): string[] {
  const entry = holdingHook(status);
  if (!entry) return [];
  const end = entry.hook === 'before' ? 'passed' : 'ended';
  return [
    `No promote skips a hook: the new revision gets no pod until ${hookTitle(entry)} has ${end}. To skip it, remove the annotation ${HOOK_SETTINGS[entry.hook]}.`,
  ];
}

export function hooksOnAbort(rollout: Rollout): string[] {
  const { status = {} } = rollout;
  const running = hooksIn(status).find(entry => entry.hook === 'before' && isRunning(entry, status));
  const cleanUp = settingOf('on-abort', rollout);
  return [
    ...(running
      ? [`An abort does not stop ${hookTitle(running)}: AnalysisRun ${running.run} runs to its end.`]
      : []),
    ...(cleanUp && !status.abortedAt
      ? [
          `The on-abort hook (${cleanUp}) runs once the revision has no traffic${running ? ' and that run has ended' : ''}.`,
        ]
      : []),
  ];
}

export function hooksOnRollback(rollout: Rollout, { to, isToStable }: Rollback): string[] {
  const [before, after, cleanUp] = (['before', 'after', 'on-abort'] as const).map(hook =>
    settingOf(hook, rollout),
  );
  const { status = {} } = rollout;
  return [
    before &&
      (isToStable || wasStable(to)
        ? `The before hook (${before}) does not run, and nothing that it did is undone.`
        : `The before hook (${before}) must pass before revision ${to.revision} gets a pod.`),
    cleanUp &&
      !isSettled(status) &&
      !status.abortedAt &&
      `The on-abort hook (${cleanUp}) does not run. Abort first if you want it to.`,
    after &&
      !isToStable &&
      `The after hook (${after}) runs once revision ${to.revision} is stable and Healthy again.`,
  ].filter(line => typeof line === 'string');
}

/** Of an aborted Rollout. */
export function hooksOnRetry({ status = {} }: Rollout): string[] {
  const open = hooksIn(status).filter(
    ({ hash, state }) => hash === status.currentPodHash && state !== 'Passed',
  );
  const cleanUp = open.find(({ hook, state }) => hook === 'on-abort' && state === 'Owed');
  const before = open.find(({ hook }) => hook === 'before');
  return [
    ...(cleanUp ? [`The revision gets no pod until ${hookTitle(cleanUp)} has ended.`] : []),
    ...(before
      ? [
          `Its before hook ${isRunning(before, status) ? 'is still running' : 'runs anew'}, and must pass before the revision gets a pod.`,
        ]
      : []),
  ];
}
