import { Command, Option } from 'commander';
import { filenameOption, withConnection } from '../common/flags.js';
import { withExamples } from '../common/help.js';
import { oneOf, parser, repeated } from '../common/parsers.js';
import { withGateFlags } from './gates-flags.js';
import type { AdoptFlags } from './run.js';

const STRATEGIES = ['canary', 'blue-green'];

const folder = parser('a folder', text => text || undefined);
const route = parser('KIND/NAME, such as HTTPRoute/web', text =>
  /^[^/]+(\/[^/]+){1,2}$/.test(text) ? text : undefined,
);

export function adoptCommand(): Command {
  const command = new Command('adopt')
    .summary('Write the manifests that give a Deployment or a StatefulSet a Rollout')
    .description(
      'Write the manifests that move a Deployment to a Rollout, with its Service, route and autoscaler, and say in what order to apply them. A StatefulSet keeps its pods, and only gets a Rollout beside it. It reads the cluster, or files with -f, and changes nothing.',
    )
    .argument(
      '[workload...]',
      'deployment/NAME or NAME, or statefulset/NAME; optional if the files hold only one',
    )
    .usage('[options] [deployment/NAME | statefulset/NAME]')
    .addOption(filenameOption())
    .addOption(
      new Option('--strategy <name>', 'how a new revision is released')
        .choices(STRATEGIES)
        .argParser(oneOf(STRATEGIES, { bluegreen: 'blue-green' }))
        .default('canary'),
    )
    .option('--output-dir <folder>', 'write a numbered file for each stage, instead of printing them', folder)
    .option('--service <name>', 'the Service to steer, if several could be meant')
    .option(
      '--router <name>',
      'the router to use, such as gateway-api; or none, for a canary by share of pods',
    )
    .option('--route <kind/name>', 'use only this route; may be repeated', (text, others?: string[]) =>
      repeated(route(text), others),
    )
    .action(async (words: string[], flags: AdoptFlags) => {
      await (await import('./run.js')).runAdopt(words, flags);
    });
  return withExamples(withConnection(withGateFlags(command)), {
    'A canary for a running app': 'adopt deployment/web -n shop --output-dir rollout',
    'With gates': 'adopt web --prometheus http://prometheus.monitoring:9090',
    'A StatefulSet': 'adopt statefulset/db -n shop > rollout.yaml',
    'Blue-green, from files': 'adopt -f deploy/ --strategy blue-green',
  });
}
