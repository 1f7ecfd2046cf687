import { Catalog } from '../../api/catalog.js';
import { placeOf } from '../../api/manifest.js';
import { ROLLOUTS } from '../../api/resources.js';
import type { Key } from '../../dsl/reconciler.js';
import { affectedRollouts } from '../../inspect/plan/affected.js';
import type { Application } from '../../inspect/plan/applied.js';
import { forecast, type Forecast } from '../../inspect/plan/forecast.js';
import { isOf } from '../../simulation/documents.js';
import { answering } from '../../client/ask.js';
import type { Connection } from '../../client/connection.js';
import { orThrow } from '../../client/objects.js';
import { connect } from '../common/connect.js';
import type { ConnectionFlags } from '../common/flags.js';
import { printAs, type Format } from '../common/output.js';
import { readRendered } from '../common/rendered.js';
import { stdout } from '../common/terminal.js';
import { refuseErrors } from '../manifests/index.js';
import { forecastLines, isRefusal, unexaminedLines } from './lines.js';

export interface PlanFlags extends ConnectionFlags {
  readonly filename?: string[];
  readonly takeover?: boolean;
  readonly output?: Format;
}

export async function runPlan(flags: PlanFlags): Promise<void> {
  if (!flags.filename && !flags.takeover) throw new Error('give -f with a file, or --takeover');
  const connection = connect(flags);
  try {
    const isRefused = await (flags.filename
      ? planFiles(connection, flags.filename, flags)
      : planTakeover(connection, flags));
    if (isRefused) process.exitCode = 1;
  } finally {
    connection.client.close();
  }
}

async function planTakeover(
  connection: Connection,
  { namespace, allNamespaces, output }: PlanFlags,
): Promise<boolean> {
  const { countOf, surveyTakeover, takeoverLines } = await import('./takeover.js');
  const sections = await surveyTakeover(connection, allNamespaces ? undefined : namespace);
  if (output) printAs(output, { sections });
  else stdout.print(...takeoverLines(sections));
  return countOf(sections, 'refused') > 0;
}

async function planFiles(connection: Connection, files: string[], flags: PlanFlags): Promise<boolean> {
  const { manifests: documents, faults } = await readRendered(files);
  refuseErrors(faults);
  for (const rollout of documents.filter(document => isOf(document, ROLLOUTS))) {
    const { name, namespace = flags.namespace } = rollout;
    if (!name)
      throw new Error(`${placeOf(rollout.at())}: metadata.name: a Rollout needs a name to be applied`);
    if (flags.namespace && namespace !== flags.namespace)
      throw new Error(
        `${placeOf(rollout.at('metadata.namespace'))}: metadata.namespace: differs from -n ${flags.namespace}`,
      );
  }
  const application: Application = {
    answers: new Map(),
    documents: new Catalog(documents),
    namespace: connection.namespace,
    now: Date.now(),
  };
  const keys = new Map<string, Key>();
  for (const document of documents)
    for (const key of await answering(connection, application.answers, () =>
      affectedRollouts(application, document),
    ))
      keys.set(`${key.namespace}/${key.name}`, key);
  if (keys.size === 0)
    throw new Error(
      `${files.join(', ')}: there is no Rollout, and no workload, versioned ConfigMap or analysis template that one refers to`,
    );

  const rollouts: Forecast[] = [];
  for (const key of keys.values())
    rollouts.push(
      await answering(connection, application.answers, () => orThrow(forecast(application, key))),
    );
  const compared = new Set(rollouts.flatMap(({ examined }) => examined));
  const unexamined = documents.filter(document => !compared.has(document));
  if (flags.output)
    printAs(flags.output, {
      rollouts: rollouts.map(({ examined, ...rest }) => rest),
      unexamined: unexamined.map(each => {
        const { kind, name, namespace } = each;
        return { kind, name, namespace, ...each.at() };
      }),
    });
  else
    for (const lines of [...rollouts.map(forecastLines), unexaminedLines(unexamined)]) stdout.print(...lines);
  return rollouts.some(({ effects }) => effects.some(isRefusal));
}
