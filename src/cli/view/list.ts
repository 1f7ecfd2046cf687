import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { Experiments, type Experiment } from '../../api/kinds/experiment.js';
import { Rollouts, type Rollout } from '../../api/kinds/rollout.js';
import { sizeOf } from '../../api/kinds/stateful-set.js';
import { decoder, type Kind, type KubeObject } from '../../api/object.js';
import { parseDuration, timestamp } from '../../api/time.js';
import { memoize } from '../../dsl/memoize.js';
import { experimentHealthOf, healthOf, remainingOf, setWeightOf, strategyOf } from '../../inspect/health.js';
import { named } from '../../kube/informer.js';
import { decoded } from '../../client/objects.js';
import { connect } from '../common/connect.js';
import { printAs, withoutManagedFields, type Format } from '../common/output.js';
import type { SelectorFlags } from '../common/rollouts.js';
import { columnsToDrop, tableWithout } from '../common/table.js';
import { outputClosed, stderr, stdout } from '../common/terminal.js';
import { ageOf, shortDuration } from '../common/text.js';
import { snapshots } from './live.js';
import { stepCell } from './step.js';

export interface ListFlags extends SelectorFlags {
  readonly name?: string;
  readonly status?: readonly string[];
  readonly watch?: boolean;
  readonly timestamps?: boolean;
  readonly output?: Format | 'name';
}

function rolloutCells(rollout: Rollout): string[] {
  const {
    replicas = 0,
    readyReplicas = 0,
    updatedReplicas = 0,
    availableReplicas = 0,
  } = rollout.status ?? {};
  return [
    // Padded, so that the rows of a watch line up with the first ones.
    strategyOf(rollout).padEnd(9),
    healthOf(rollout).phase.padEnd(12),
    stepCell(rollout).padEnd(6),
    setWeightOf(rollout) ?? '-',
    `${readyReplicas}/${replicas}`,
    sizeOf(rollout),
    updatedReplicas,
    availableReplicas,
  ].map(String);
}

function experimentCells(experiment: Experiment, now: number): string[] {
  const duration = parseDuration(experiment.spec.duration ?? '');
  const remaining = remainingOf(experiment, now);
  return [
    experimentHealthOf(experiment).phase.padEnd(12),
    duration === undefined ? '-' : shortDuration(duration),
    remaining === undefined ? '-' : shortDuration(remaining),
    ageOf(experiment.metadata.creationTimestamp, now),
  ];
}

/** One that cannot be read has a row too, so that it hides neither itself nor the others. */
function listOf<T extends KubeObject>(
  kind: Kind<T>,
  headings: string[],
  cellsOf: (object: T, now: number) => string[],
) {
  const read = memoize((raw: object) => kind.decode(raw));
  const cells = (raw: unknown, now: number): string[] => {
    const object = read(raw as object);
    return E.isRight(object)
      ? cellsOf(object.right, now)
      : headings.map(heading => (heading === 'STATUS' ? 'Unknown' : '-'));
  };
  const phaseOf = (raw: unknown) => cells(raw, 0)[headings.indexOf('STATUS')]?.trim() ?? '';
  return { resource: kind.resource, headings, cells, phaseOf };
}

const LISTS = {
  Rollout: listOf(
    Rollouts,
    ['STRATEGY', 'STATUS', 'STEP', 'SET-WEIGHT', 'READY', 'DESIRED', 'UP-TO-DATE', 'AVAILABLE'],
    rolloutCells,
  ),
  Experiment: listOf(Experiments, ['STATUS', 'DURATION', 'REMAINING', 'AGE'], experimentCells),
};

export async function list(kind: keyof typeof LISTS, flags: ListFlags): Promise<void> {
  const { resource, headings, cells, phaseOf } = LISTS[kind];
  const { output } = flags;
  const connection = connect(flags);
  const selection = {
    namespace: connection.scope,
    labelSelector: flags.selector,
    fieldSelector: flags.name && named(flags.name),
  };
  const decode = decoder(t.unknown, (_, metadata) => ({ metadata }));
  const metadataOf = (raw: unknown) => decoded({ resource, decode }, raw).metadata;
  const lead = (time: string, namespace: string) => [
    ...(flags.timestamps ? [time] : []),
    ...(flags.allNamespaces ? [namespace] : []),
  ];
  const rowOf = (raw: unknown, now = Date.now()) => {
    const { name, namespace } = metadataOf(raw);
    return [...lead(timestamp(now), namespace), name.padEnd(10), ...cells(raw, now)];
  };

  const isWanted = (raw: unknown) => flags.status?.includes(phaseOf(raw)) ?? true;
  const items = (await connection.list(resource, selection)).filter(isWanted);
  const rows = [[...lead('TIMESTAMP', 'NAMESPACE'), 'NAME', ...headings], ...items.map(raw => rowOf(raw))];
  const dropped = columnsToDrop(rows, stdout.width, ['UP-TO-DATE', 'AVAILABLE', 'STRATEGY', 'DESIRED']);
  const printOne = (raw: unknown) => {
    if (!output) stdout.print(...tableWithout([...rows, rowOf(raw)], dropped).slice(-1));
    else if (output === 'name') stdout.print(`${kind.toLowerCase()}.argoproj.io/${metadataOf(raw).name}`);
    else {
      if (output === 'yaml') stdout.print('---');
      printAs(output, withoutManagedFields(raw));
    }
  };

  if (output === 'name' || (output && flags.watch)) items.forEach(printOne);
  else if (output)
    printAs(output, { apiVersion: 'v1', kind: 'List', items: items.map(withoutManagedFields) });
  else if (items.length === 0 && !flags.watch) stderr.print('No resources found.');
  else stdout.print(...tableWithout(rows, dropped));
  if (!flags.watch) return;

  // A row is worth printing again when more than its times have changed.
  const contentOf = (raw: unknown) => (output ? metadataOf(raw).resourceVersion : rowOf(raw, 0).join());
  const contents = (all: unknown[]) => new Map(all.map(raw => [metadataOf(raw).uid, contentOf(raw)]));
  let shown = contents(items);
  for await (const [all = []] of snapshots(connection, [{ resource, ...selection }], {
    signal: outputClosed,
  })) {
    const latest = all.filter(isWanted);
    latest.filter(raw => shown.get(metadataOf(raw).uid) !== contentOf(raw)).forEach(printOne);
    shown = contents(latest);
  }
}
