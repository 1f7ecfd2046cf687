import { Command, Option } from 'commander';
import type { TrialFlags } from './notifications-trial.js';

const trial = () => import('./notifications-trial.js');

const withSources = (command: Command) =>
  command
    .option('--config-map <file>', "the notification ConfigMap (default: the cluster's)")
    .option('--secret <file>', "the notification Secret, or :empty for none (default: the cluster's)")
    .option('-n, --namespace <name>', "the namespace of the Rollout (default: the context's)")
    .option(
      '--config-namespace <name>',
      'where the ConfigMap and Secret are (default: as --namespace if it has the ConfigMap, or else argo-rollouts)',
    )
    .option('--kubeconfig <path>', 'default: KUBECONFIG, then ~/.kube/config');

const getCommand = (what: 'template' | 'trigger') =>
  withSources(new Command('get'))
    .description(`List the ${what}s, the built-in ones included, and name what is broken`)
    .argument('[name]', `one ${what}`)
    .addOption(new Option('-o, --output <format>').choices(['wide', 'name', 'yaml', 'json']).default('wide'))
    .action(async (name: string | undefined, flags: TrialFlags & { output: string }) => {
      await (await trial()).get(what, name, flags);
    });

const ROLLOUT = "a Rollout's name, or a file that holds one";

const notifyCommand = () =>
  withSources(new Command('notify'))
    .description('Render a template for a Rollout, and print or send it')
    .argument('<template>')
    .argument('<rollout>', ROLLOUT)
    .option(
      '--recipient <service:recipient>',
      'where to send it, such as slack:releases; may be repeated (default: console:stdout)',
      (recipient, earlier: string[] | undefined) => [...(earlier ?? []), recipient],
    )
    .action(async (template: string, rollout: string, flags: TrialFlags & { recipient?: string[] }) => {
      await (await trial()).notify(template, rollout, flags);
    });

const runCommand = () =>
  withSources(new Command('run'))
    .description("Show which of a trigger's conditions hold for a Rollout")
    .argument('<trigger>')
    .argument('<rollout>', ROLLOUT)
    .action(async (trigger: string, rollout: string, flags: TrialFlags) => {
      await (await trial()).run(trigger, rollout, flags);
    });

export const notificationsCommand = (): Command =>
  new Command('notifications')
    .description('Try a notification configuration before a release depends on it')
    .addCommand(
      new Command('template')
        .description('List and send templates')
        .addCommand(getCommand('template'))
        .addCommand(notifyCommand()),
    )
    .addCommand(
      new Command('trigger')
        .description('List and evaluate triggers')
        .addCommand(getCommand('trigger'))
        .addCommand(runCommand()),
    );
