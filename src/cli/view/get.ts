import { isDeepStrictEqual } from 'node:util';
import { Experiments } from '../../api/kinds/experiment.js';
import { Rollouts } from '../../api/kinds/rollout.js';
import { namesStatefulSet } from '../../api/kinds/stateful-set.js';
import { EXPERIMENTS, ROLLOUTS } from '../../api/resources.js';
import { SECOND } from '../../api/time.js';
import { dependentLists, dependentsOf } from '../../inspect/tree/dependents.js';
import { named } from '../../kube/informer.js';
import { RequestError } from '../../client/connection.js';
import { decoded } from '../../client/objects.js';
import { connect } from '../common/connect.js';
import type { ConnectionFlags } from '../common/flags.js';
import { printAs, withoutManagedFields, type Format } from '../common/output.js';
import { outputClosed, stdout, wrap } from '../common/terminal.js';
import { snapshots } from './live.js';
import { experimentScreen, rolloutScreen } from './screens.js';

export interface GetFlags extends ConnectionFlags {
  readonly watch?: boolean;
  readonly timeoutSeconds?: number;
  readonly color: boolean;
  readonly output?: Format;
  /** Ends a watch, once the object has been shown that way. */
  readonly isOver?: (raw: unknown) => boolean;
}

export async function get(kind: 'Rollout' | 'Experiment', name: string, flags: GetFlags): Promise<void> {
  const { output, timeoutSeconds = 0 } = flags;
  stdout.colour &&= flags.color;
  const connection = connect(flags);
  const { namespace } = connection;
  const resource = kind === 'Rollout' ? ROLLOUTS : EXPERIMENTS;
  const first = await connection.get(resource, name);
  const isStateful = kind === 'Rollout' && !output && namesStatefulSet(decoded(Rollouts, first).spec);
  const below = dependentLists(isStateful);
  // The object itself is worth showing to someone who may not see all that is below it.
  const firstLists = await Promise.all(
    (output ? [] : below).map(selection =>
      connection.list(selection.resource, selection).catch((error: unknown) => {
        if (error instanceof RequestError && error.code === 403) return undefined;
        throw error;
      }),
    ),
  );
  const dependents = below.filter((_, at) => firstLists[at]);
  const denied = below.filter(each => !dependents.includes(each)).map(each => each.resource.plural);
  const note = `Note: You may not list ${denied.sort().join(', ')}, so they are not shown.`;
  const screenOf = (raw: unknown, lists: unknown[][], now: number) => {
    const found = dependentsOf(
      below.map(each => lists[dependents.indexOf(each)] ?? []),
      isStateful,
    );
    const screen =
      kind === 'Rollout'
        ? rolloutScreen(decoded(Rollouts, raw), found, now, stdout.width)
        : experimentScreen(decoded(Experiments, raw), found, now, stdout.width);
    return denied.length > 0 ? [...screen, '', ...wrap(note, stdout.width, 2)] : screen;
  };

  if (!flags.watch) {
    if (output) printAs(output, withoutManagedFields(first));
    else
      stdout.print(
        ...screenOf(
          first,
          firstLists.filter(list => list !== undefined),
          Date.now(),
        ),
      );
    return;
  }

  const selections = [{ resource, fieldSelector: named(name) }, ...dependents].map(each => ({
    ...each,
    namespace,
  }));
  const until = { signal: outputClosed, timeoutMs: timeoutSeconds * SECOND };
  let shown: unknown;
  for await (const [[raw] = [], ...lists] of snapshots(connection, selections, until)) {
    if (!raw) throw new Error(`${kind.toLowerCase()} '${name}' was deleted`);
    // A log gets a new frame for a change, but not for the passing of time.
    const content = output ? raw : screenOf(raw, lists, stdout.interactive ? Date.now() : 0);
    if (isDeepStrictEqual(content, shown)) continue;
    shown = content;
    if (output === 'yaml') stdout.print('---');
    if (output) printAs(output, withoutManagedFields(raw));
    else stdout.redraw(screenOf(raw, lists, Date.now()));
    if (flags.isOver?.(raw)) return;
  }
}
