/** Plugin steps. Each call is stored as out, then made, and its answer is stored with the next status write. */
import { failedPluginText } from '../../../api/stored-texts.js';
import { earliest } from '../../../dsl/rule.js';
import type { RunStep } from '../../../dsl/plugin-calls.js';
import { stepsOf } from '../position/goal.js';
import {
  awaitsAbortsUntil,
  callOut,
  closedPluginGate,
  nextCleanup,
  nextRunAt,
  pluginSteps,
} from '../position/plugins.js';
import { allOf, ask, decide, firstOf, rule, type Decision } from '../world/language.js';
import { answerDueAt } from '../world/plugin-answers.js';
import {
  callIdOf,
  calling,
  debtOf,
  dueAtOf,
  isCalling,
  isRun,
  pluginTitle,
  withEntries,
  type PluginEntry,
} from '../world/plugin-entries.js';
import { shownToPlugins } from '../world/shown.js';
import { stepsChanged } from '../world/strategy.js';
import type { World } from '../world/world.js';
import { abort } from './commands.js';

/** A failure ends the update even while it is paused or its spec is invalid. */
export const abortOnFailedPlugin = rule('abort-on-failed-plugin', {
  when: w => {
    const { run } = closedPluginGate(w) ?? {};
    return run?.phase === 'Failed' && run;
  },
  because: (_, run) => `${pluginTitle(run)} has failed`,
  then: (w, run) => [abort(w, failedPluginText(run))],
});

const storing = ({ status: { canary } }: World, entries: readonly PluginEntry[]): Decision =>
  decide('call-plugin', withEntries({ canary }, entries));

/** One of these fires for as long as the step's plugin has not passed. */
export const pluginGate = firstOf(
  rule('begin-plugin-run', {
    when: w => {
      const gate = closedPluginGate(w);
      return gate && (nextRunAt(w, gate) ?? Infinity) <= w.now && gate;
    },
    because: (_, gate) => `${pluginTitle(gate)} is due to run`,
    then: (w, { index, name, run = { index, name, operation: 'Run' } }) => {
      const others = pluginSteps(w).entries.filter(entry => entry.index !== index);
      return [storing(w, [...others, calling(run, w.now)])];
    },
  }),
  rule('await-plugin', {
    when: closedPluginGate,
    because: (_, gate) => `${pluginTitle(gate)} has not passed yet`,
    wakeAt: nextRunAt,
  }),
);

const describe = (entry: PluginEntry): string =>
  `the ${entry.operation} of step ${entry.index + 1} by ${pluginTitle(entry)}`;

/** These hold nothing back but the next Run, and go on whatever the update does. */
export const pluginCalls = allOf(
  firstOf(
    rule('begin-plugin-cleanup', {
      when: w => {
        const cleanup = nextCleanup(w);
        return cleanup && !isCalling(cleanup) && dueAtOf(cleanup) <= w.now && cleanup;
      },
      because: (_, cleanup) => `${describe(cleanup)} is due`,
      then: (w, cleanup) => [
        storing(
          w,
          pluginSteps(w).entries.map(entry => (entry === cleanup ? calling(entry, w.now) : entry)),
        ),
      ],
    }),
    rule('await-plugin-cleanup', {
      when: nextCleanup,
      because: (_, cleanup) => `${describe(cleanup)} has not ended yet`,
      wakeAt: (w, cleanup) =>
        earliest(isCalling(cleanup) ? undefined : dueAtOf(cleanup), awaitsAbortsUntil(w, w.status)),
    }),
  ),
  // The answer is kept for as long as the call is asked for, which is until it is stored.
  rule('call-plugin', {
    when: w => pluginSteps(w).out,
    because: (_, entry) => `${describe(entry)} is under way`,
    then: (w, entry) => [ask(callFor(w, entry))],
    wakeAt: (w, entry) => callOut(w) && answerDueAt(entry),
  }),
);

function callFor(w: World, entry: PluginEntry): RunStep {
  const { index, name, operation } = entry;
  // After an edit of the steps, the config at this index may be that of another step.
  const isSameStep = isRun(entry) || !stepsChanged(w.spec, { currentStepHash: debtOf(entry).stepHash });
  return {
    verb: 'runStep',
    id: callIdOf(w.rollout.metadata.uid, w.status, entry),
    plugin: name,
    operation: operation === 'Abort' || operation === 'Terminate' ? operation : 'Run',
    rollout: shownToPlugins(w),
    config: isSameStep ? stepsOf(w)[index]?.plugin?.config : undefined,
    status: pluginSteps(w).entries.find(other => isRun(other) && other.index === index)?.status,
    isUrgent: operation === 'Abort',
  };
}
