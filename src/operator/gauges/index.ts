import { setImmediate as letOthersRun } from 'node:timers/promises';
import type { Gate } from '../../kube/gate.js';
import type { Cache } from '../controller/cache.js';
import { ANALYSIS_GAUGES } from './analysis.js';
import { sampleLines, type Sample } from './gauge.js';
import { ROLLOUT_GAUGES } from './rollouts.js';

/** The present state as Prometheus text. A prom-client registry would take ten times the text's size to make it. */
export async function renderGauges(cache: Pick<Cache, 'all' | 'health'>, gate: Gate): Promise<string> {
  const gauges: string[] = [];
  const addLines = (name: string, help: string, lines: string) => {
    if (lines) gauges.push(`# HELP ${name} ${help}\n# TYPE ${name} gauge\n${lines}`);
  };
  const add = (name: string, help: string, samples: readonly Sample[]) => {
    addLines(name, help, sampleLines(name, samples));
  };

  const watches = cache.health();
  add('glidepath_leader', '1 on the replica that acts, 0 on a standby.', [[{}, Number(gate.isOpen())]]);
  add('process_resident_memory_bytes', 'Resident memory.', [[{}, process.memoryUsage.rss()]]);
  add(
    'glidepath_watch_available',
    '0 while a kind is loading, forbidden or not served.',
    watches.map(({ kind, available }) => [{ kind }, Number(available)]),
  );
  add(
    'glidepath_watch_age_seconds',
    'Time since a watch last showed a sign of life.',
    watches.flatMap(({ kind, ageMs }): Sample[] => (ageMs === undefined ? [] : [[{ kind }, ageMs / 1000]])),
  );
  // A standby that reported objects too would double every sum.
  for (const gauge of gate.isOpen() ? [...ROLLOUT_GAUGES, ...ANALYSIS_GAUGES] : []) {
    addLines(gauge.name, gauge.help, gauge.lines(cache.all.bind(cache)).join(''));
    await letOthersRun();
  }
  return gauges.join('\n');
}
