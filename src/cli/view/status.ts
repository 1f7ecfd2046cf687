import { Rollouts, type Rollout } from '../../api/kinds/rollout.js';
import { workloadKind } from '../../api/kinds/workload.js';
import { ROLLOUTS } from '../../api/resources.js';
import { healthOf } from '../../inspect/health.js';
import { named } from '../../kube/informer.js';
import { connect, type Connection } from '../common/connection.js';
import {
  checkChoice,
  decoded,
  getRollout,
  selectRollouts,
  titleOf,
  type SelectorFlags,
} from '../common/rollouts.js';
import { stdout } from '../common/terminal.js';
import { snapshots } from './live.js';

export interface StatusFlags extends SelectorFlags {
  readonly watch: boolean;
  readonly timeout?: number;
}

/** Just after `set image`, only the workload shows that an update is coming. Reading it is not a required right. */
async function workloadGenerationOf(connection: Connection, { metadata, spec }: Rollout): Promise<number> {
  const kind = workloadKind(spec.workloadRef?.kind);
  if (!kind) return 0;
  return connection
    .get(kind.resource, spec.workloadRef?.name ?? '', metadata.namespace)
    .then(raw => decoded(kind, raw).metadata.generation)
    .catch(() => 0);
}

export async function status(name: string | undefined, flags: StatusFlags): Promise<void> {
  checkChoice(name ? [name] : [], flags);
  const connection = connect(flags);
  const chosen = name
    ? [await getRollout(connection, name)]
    : await selectRollouts(connection, flags.selector);
  const followed = await Promise.all(
    chosen.map(async rollout => ({
      title: titleOf(connection, rollout),
      workload: await workloadGenerationOf(connection, rollout),
      shown: '',
    })),
  );

  /** Prints what has changed, and says whether all are Healthy. */
  function report(rollouts: readonly Rollout[]): boolean {
    const byTitle = new Map(rollouts.map(rollout => [titleOf(connection, rollout), rollout]));
    const healths = followed.map(one => {
      const rollout = byTitle.get(one.title);
      if (!rollout)
        throw new Error(`rollout '${one.title}' was deleted${name ? '' : ', or lost its labels'}`);
      const { phase, message } = healthOf(rollout, one.workload);
      const line = message && (flags.watch || phase !== 'Degraded') ? `${phase} - ${message}` : phase;
      if (line !== one.shown) stdout.paragraph(name ? line : `${one.title}: ${line}`, 2);
      one.shown = line;
      return { title: one.title, phase, message };
    });
    const degraded = healths.find(({ phase }) => phase === 'Degraded');
    if (!degraded) return healths.every(({ phase }) => phase === 'Healthy');
    const subject = name ? 'The rollout' : `The rollout '${degraded.title}'`;
    throw new Error(`${subject} is in a degraded state with message: ${degraded.message ?? ''}`);
  }

  if (report(chosen) || !flags.watch) return;
  const selection = {
    resource: ROLLOUTS,
    namespace: connection.scope,
    labelSelector: flags.selector,
    fieldSelector: name && named(name),
  };
  for await (const [rollouts = []] of snapshots(connection, [selection], { timeoutMs: flags.timeout })) {
    if (report(rollouts.map(raw => decoded(Rollouts, raw)))) return;
  }
  throw new Error('Rollout status watch exceeded timeout');
}
