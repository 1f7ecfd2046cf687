import { join } from 'node:path';
import { DEPLOYMENTS, STATEFUL_SETS } from '../../api/resources.js';
import { orThrow } from '../../client/objects.js';
import { surveyOfFiles } from '../../inspect/adopt/files.js';
import type { Guide, Shell, Step } from '../../inspect/adopt/guide.js';
import type { Stage } from '../../inspect/adopt/stages.js';
import type { Survey, Wanted } from '../../inspect/adopt/survey.js';
import type { Choices } from '../../inspect/adopt/traffic.js';
import { connect } from '../common/connect.js';
import type { ConnectionFlags } from '../common/flags.js';
import { PROGRAM } from '../common/help.js';
import { quoted, whereTo } from '../common/shell.js';
import { stderr, stdout, styled } from '../common/terminal.js';
import { readManifests, refuseErrors } from '../manifests/index.js';
import { surveyOfCluster } from './cluster.js';
import { writeFolder } from './folder.js';
import type { GateFlags } from './gates-flags.js';
import { gatesFor } from './gates.js';
import { fileNameOf, textOf } from './manifests.js';
import { planFor } from './plan.js';

export interface AdoptFlags extends ConnectionFlags, Choices, GateFlags {
  readonly filename?: string[];
  readonly outputDir?: string;
}

export async function runAdopt(words: readonly string[], flags: AdoptFlags): Promise<void> {
  const survey = await surveyFor(wantedIn(words), flags);
  const plan = orThrow(planFor(survey, flags));
  const gates = await gatesFor(plan.subject, flags);
  const move = orThrow(plan.move(gates));
  const { stages } = move;
  if (flags.outputDir)
    await writeFolder(
      flags.outputDir,
      new Map(stages.map(stage => [fileNameOf(stage, stages), textOf(stage)])),
    );
  else stdout.print(stages.map(textOf).join('---\n').replace(/\n$/, ''));
  printGuide(plan.guide(move, gates, shellFor(flags, stages)), survey.workload.object.kind);
}

const KIND_AND_NAME = /^(?:(?:(deploy|deployments?(?:\.apps)?)|(sts|statefulsets?(?:\.apps)?))\/)?([^/]+)$/i;
const NAME_ONE = 'name one Deployment or StatefulSet, as deployment/NAME or statefulset/NAME';

/** As kubectl takes it: `deployment/web`, `sts db` or `web`. */
function wantedIn(words: readonly string[]): Wanted {
  if (words.length === 0) return {};
  const [, deployment, statefulSet, name] = KIND_AND_NAME.exec(words.join('/')) ?? [];
  if (!name) throw new Error(`cannot adopt "${words.join(' ')}": ${NAME_ONE}`);
  return { name, kind: statefulSet ? STATEFUL_SETS : deployment ? DEPLOYMENTS : undefined };
}

async function surveyFor({ kind, name }: Wanted, flags: AdoptFlags): Promise<Survey> {
  if (flags.filename) {
    const { manifests, faults, unrendered } = await readManifests(flags.filename);
    // A patch that is left out may be the one that sets the size.
    refuseErrors([...faults, ...unrendered.map(finding => ({ ...finding, severity: 'error' as const }))]);
    return orThrow(surveyOfFiles(manifests, { kind, name }, flags.namespace || undefined));
  }
  if (!name) throw new Error(`${NAME_ONE}, or give its files with -f`);
  const connection = connect(flags);
  try {
    return await surveyOfCluster(connection, name, kind);
  } finally {
    connection.client.close();
  }
}

function shellFor(flags: AdoptFlags, stages: readonly Stage[]): Shell {
  const { outputDir } = flags;
  return {
    kubectl: (args, namespace) => ['kubectl', args, ...whereTo(namespace, flags)].join(' '),
    glidepath: (args, namespace) => [PROGRAM, args, ...whereTo(namespace, flags)].join(' '),
    quoted,
    fileOf: stage => outputDir && join(outputDir, fileNameOf(stage, stages)),
  };
}

function printGuide({ warnings, notes, steps, wayBack }: Guide, kind: string): void {
  const printSteps = (heading: string, some: readonly Step[]) => {
    stderr.print('', [styled('bold', heading)]);
    some.forEach(({ text, commands }, index) => {
      stderr.paragraph(`${index + 1}. ${text}`, 3);
      stderr.print(...commands.map(command => [styled('cyan', `     ${command}`)]));
    });
  };
  for (const warning of warnings) stderr.paragraph([styled('yellow', 'Warning:'), ` ${warning}`], 2);
  for (const note of notes) stderr.paragraph([styled('dim', 'Note:'), ` ${note}`], 2);
  printSteps('Nothing in the cluster has changed. To move the app over:', steps);
  printSteps(`To go back to a plain ${kind} later:`, wayBack);
}
