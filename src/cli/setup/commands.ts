import { Argument, Command, Help } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { connectionOptions, outputOption } from '../common/flags.js';
import { ARGO_PLUGIN_FILE, PLUGIN_FILE, PROGRAM_FILE, withExamples } from '../common/help.js';
import type { Format } from '../common/output.js';
import { stdout } from '../common/terminal.js';
import { SCRIPTS } from './scripts.js';

const version = () =>
  new Command('version')
    .description("Print this program's version")
    .option('--short', 'print only the first line')
    .addOption(outputOption('json', 'yaml'))
    .action(async (flags: { short?: boolean; output?: Format }) => {
      const facts = {
        version: `v${manifest.version}`,
        node: process.version,
        platform: `${process.platform}/${process.arch}`,
      };
      const details = flags.short ? [] : [`  Node: ${facts.node}`, `  Platform: ${facts.platform}`];
      if (flags.output) (await import('../common/output.js')).printAs(flags.output, facts);
      else stdout.print(`glidepath: ${facts.version}`, ...details);
    });

const completion = () =>
  new Command('completion')
    .description('Print a script that completes verbs, flags and names')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .action((shell: keyof typeof SCRIPTS) => {
      stdout.print(SCRIPTS[shell]);
    });

const installPlugin = () =>
  new Command('install-plugin')
    .summary('Make `kubectl glidepath` work')
    .description('Make `kubectl glidepath` work, by linking kubectl-glidepath to this program')
    .option('--dir <dir>', 'a folder on your PATH (default: the one that has glidepath)')
    .option(
      '--as-argo-rollouts',
      `also link ${ARGO_PLUGIN_FILE}, so that \`kubectl argo rollouts\` runs this program`,
    )
    .action(async ({ dir, asArgoRollouts }: { dir?: string; asArgoRollouts?: boolean }) => {
      const files = asArgoRollouts ? [PLUGIN_FILE, ARGO_PLUGIN_FILE] : [PLUGIN_FILE];
      (await import('./plugin.js')).installPlugin(files, dir);
    });

const options = () =>
  new Command('options').description('List the flags of every verb that talks to a cluster').action(() => {
    const help = new Help();
    const all = connectionOptions();
    const width = Math.max(...all.map(({ flags }) => flags.length));
    stdout.print(...all.map(({ flags, description }) => help.formatItem(flags, width, description, help)));
  });

export const setupCommands = (): Command[] => [
  withExamples(version(), { 'Print the version alone': 'version --short' }),
  withExamples(completion(), {
    'bash; for zsh, the same in ~/.zshrc': 'completion bash >> ~/.bashrc',
    fish: `completion fish > ~/.config/fish/completions/${PROGRAM_FILE}.fish`,
    PowerShell: 'completion powershell >> $PROFILE',
  }),
  withExamples(installPlugin(), {
    'Put the link in your own bin folder': 'install-plugin --dir ~/.local/bin',
    "Run scripts that were written for Argo Rollouts' plugin": 'install-plugin --as-argo-rollouts',
  }),
  withExamples(options(), { "List kubectl's flags": 'options' }),
];

/**
 * What the completion scripts call. The word being typed comes last, after a colon, as some shells drop an empty one.
 * A `kubectl_complete-*` helper passes the words as they are, with neither `--` nor the colon.
 */
export const completeCommand = (program: Command): Command =>
  new Command('__complete')
    .argument('[words...]')
    .allowUnknownOption()
    .helpOption(false)
    .action(async (words: string[]) => {
      const { candidates } = await import('./complete.js');
      stdout.print(...(await candidates(program, words.slice(0, -1), words.at(-1)?.replace(/^:/, '') ?? '')));
    });
