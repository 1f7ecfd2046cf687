import { Command, Option } from 'commander';
import type { PromoteMode } from '../../inspect/commands/promote.js';
import {
  analysisRunWord,
  experimentWord,
  group,
  rolloutWord,
  verb,
  withReason,
  withSelector,
  withWait,
} from '../common/declare.js';
import type { ConnectionFlags } from '../common/flags.js';
import { durationFlag, images, positive } from '../common/parsers.js';
import type { WaitFlags } from '../common/uptake.js';
import type { SteerFlags } from './run.js';
import { templateCommands } from './template-commands.js';

interface PromoteFlags extends SteerFlags {
  readonly full?: boolean;
  readonly skipCurrentStep?: boolean;
  readonly skipAllSteps?: boolean;
  readonly revision?: number;
  readonly image?: string[];
}

const orders = () => import('./orders.js');

/** The flags of every command that the controller has to take up, and that the history records. */
const steering = (command: Command) => withWait(withReason(command));

function modeOf(flags: PromoteFlags): PromoteMode {
  if (flags.skipCurrentStep) return 'step';
  if (flags.skipAllSteps) return 'steps';
  return flags.full ? 'full' : 'pause';
}

const promote = () =>
  withSelector(new Command('promote'))
    .summary('End a pause')
    .description(
      "End a Rollout's pause. It skips nothing unless a flag says so, and fails if there is no pause. " +
        'With -l it promotes all that have an update, or none.',
    )
    .argument('[rollout]')
    .option('--revision <number>', 'refuse any other revision', positive)
    .option('--image <image>', 'refuse a revision without this image; may be repeated', images)
    .addOption(
      new Option('--group', 'promote every member of its group, or none').conflicts([
        'selector',
        'revision',
        'image',
      ]),
    )
    .option('--full', 'skip all remaining steps, pauses and analysis')
    .addOption(
      new Option('-c, --skip-current-step', 'skip the present step, even an analysis').conflicts(
        'skipAllSteps',
      ),
    )
    .addOption(new Option('-a, --skip-all-steps').hideHelp())
    .action(async (name: string | undefined, flags: PromoteFlags) => {
      const { steer, promote } = await orders();
      const order = promote(modeOf(flags), { revision: flags.revision, images: flags.image });
      await steer(order, name ? [name] : [], flags);
    });

const forRollouts = (command: Command, order: 'abort' | 'retry' | 'pause', description: string) =>
  steering(withSelector(command))
    .description(description)
    .argument('[rollout...]')
    .action(async (names: string[], flags: SteerFlags) => {
      const all = await orders();
      await all.steer(all[order], names, flags);
    });

const forRuns = (
  command: Command,
  order: 'retryExperiment' | 'terminateExperiment' | 'terminateRun',
  description: string,
) =>
  withWait(command)
    .description(description)
    .argument(`<${command.name()}...>`)
    .action(async (names: string[], flags: ConnectionFlags & WaitFlags) => {
      const all = await orders();
      await all.steerRuns(all[order], names, flags);
    });

const restart = () =>
  new Command('restart')
    .description("Replace a Rollout's pods, a few at a time")
    .argument('<rollout>')
    .option('-i, --in <time>', 'start after this long, such as 30m', text => ({
      text,
      ms: durationFlag(text),
    }))
    .action(async (name: string, flags: SteerFlags & { in?: { text: string; ms: number } }) => {
      const { steer, restart } = await orders();
      const { text, ms } = flags.in ?? { text: '0s', ms: 0 };
      await steer(restart(Date.now() + ms, text), [name], flags);
    });

const RETRY = { 'Start an aborted update again': 'retry rollout web' };
const TERMINATE = { 'End an analysis early': 'terminate analysisrun web-7d4b9c-2-1' };

export const steeringCommands = (): Command[] => [
  verb(steering(promote()), {
    'End the pause': 'promote web',
    'Only if it is what was reviewed': 'promote web --image shop/web:2',
    'Finish the update now': 'promote web --full',
    "End the pauses of a team's Rollouts": 'promote -l team=shop',
  }),
  verb(forRollouts(new Command('abort'), 'abort', 'Stop an update, and go back to the stable revision'), {
    'Abort one update': "abort web --reason 'checkout fails'",
    "Abort a team's updates": 'abort -l team=shop',
  }),
  group(
    'retry',
    'Run an aborted update or an Experiment again',
    RETRY,
    verb(
      forRollouts(rolloutWord(), 'retry', 'Start an aborted update again, from its first step').addOption(
        new Option('--group', 'retry every aborted member of its group').conflicts('selector'),
      ),
      {
        ...RETRY,
        'And the rest of its group': 'retry rollout web --group',
        'And those of a team': 'retry -l team=shop',
      },
    ),
    verb(forRuns(experimentWord(), 'retryExperiment', 'Run an Experiment again'), {
      'Run a failed Experiment again': 'retry experiment trial',
    }),
  ),
  verb(forRollouts(new Command('pause'), 'pause', 'Hold a Rollout where it is, until a promote'), {
    'Hold an update': 'pause web',
    'Hold every Rollout of a team': 'pause -A -l team=shop',
  }),
  verb(steering(restart()), { 'Restart in half an hour': 'restart web --in 30m' }),
  ...templateCommands(),
  group(
    'terminate',
    'End an AnalysisRun or an Experiment early',
    TERMINATE,
    verb(forRuns(analysisRunWord(), 'terminateRun', 'End an AnalysisRun early'), TERMINATE),
    verb(forRuns(experimentWord(), 'terminateExperiment', 'End an Experiment early'), {
      'End an Experiment and remove its pods': 'terminate experiment trial',
    }),
  ),
];
