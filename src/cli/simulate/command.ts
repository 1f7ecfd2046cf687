import { Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../../api/time.js';
import type { Moment } from '../../simulation/release/play.js';
import { filenameOption, outputOption } from '../common/flags.js';
import { withExamples } from '../common/help.js';
import { durationFlag, wholeNumber } from '../common/parsers.js';
import type { SimulateFlags } from './run.js';

function moment(text: string): Moment {
  const [, step] = /^step:?([1-9]\d*)$/.exec(text) ?? [];
  if (step) return { step: Number(step) };
  if (text === 'pause') return text;
  const ms = parseDuration(text) ?? -1;
  if (ms < 0) throw new InvalidArgumentError('Give a time such as 90s, a step such as step:2, or pause.');
  return { ms };
}

export function simulateCommand(): Command {
  const command = new Command('simulate')
    .description('Play a release with no cluster, and chart its pods and traffic')
    .argument('[rollout]', 'one of the Rollouts in the files (default: each)')
    .addOption(filenameOption().makeOptionMandatory())
    .option(
      '--pod-start <time>',
      "how long a pod takes to turn ready (default: 10s, or its probe's initial delay)",
      durationFlag,
    )
    .option(
      '--promote-after <time>',
      'how long a person takes to end an open pause (default: 0s)',
      durationFlag,
    )
    .option(
      '--abort-at <moment>',
      'abort at a time (90s), a step (step:2) or the first pause (pause)',
      moment,
    )
    .option('--fail-analysis [metric]', 'fail every measurement, or those of one metric')
    .option(
      '--metrics-outage [time]',
      'no metric can be measured, throughout or for the first part of the release',
      durationFlag,
    )
    .addOption(new Option('--fail-hook <hook>', 'fail one hook').choices(['before', 'after', 'on-abort']))
    .option('--pods-never-start', "the new revision's pods never turn ready")
    .option('--scale-to <replicas>', 'scale the Rollout, or its StatefulSet, during the release', wholeNumber)
    .option('--scale-at <moment>', 'when to scale (default: 0s)', moment)
    .addOption(outputOption('json', 'yaml'))
    .action(async (name: string | undefined, flags: SimulateFlags) => {
      await (await import('./run.js')).runSimulate(name, flags);
    });
  return withExamples(command, {
    'How will this release go?': 'simulate -f rollout.yaml',
    'And if someone aborts it?': 'simulate -f rollout.yaml --abort-at step:2',
    'And if an HPA doubles it while it is paused?': 'simulate -f rollout.yaml --scale-to 8 --scale-at pause',
  });
}
