import { Gauge, Registry } from 'prom-client';
import type { Gate } from '../../kube/gate.js';
import type { Cache } from '../cache.js';
import { ANALYSIS_GAUGES } from './analysis.js';
import type { Sample } from './gauge.js';
import { ROLLOUT_GAUGES } from './rollouts.js';

/** The present state as Prometheus text, from a registry that lasts for one scrape. */
export function renderGauges(cache: Pick<Cache, 'all' | 'health'>, gate: Gate): Promise<string> {
  const registry = new Registry();
  const add = (name: string, help: string, samples: readonly Sample[]) => {
    const labelNames = Object.keys(samples[0]?.[0] ?? {});
    const gauge = new Gauge({ name, help, labelNames, registers: [registry] });
    for (const [labels, value] of samples) gauge.set(labels, value);
  };
  const addIfAny: typeof add = (name, help, samples) => {
    if (samples.length > 0) add(name, help, samples);
  };

  const watches = cache.health();
  add('glidepath_leader', '1 on the replica that acts, 0 on a standby.', [[{}, Number(gate.isOpen())]]);
  add('process_resident_memory_bytes', 'Resident memory.', [[{}, process.memoryUsage.rss()]]);
  addIfAny(
    'glidepath_watch_available',
    '0 while a kind is loading, forbidden or not served.',
    watches.map(({ kind, available }) => [{ kind }, Number(available)]),
  );
  addIfAny(
    'glidepath_watch_age_seconds',
    'Time since a watch last showed a sign of life.',
    watches.flatMap(({ kind, ageMs }): Sample[] => (ageMs === undefined ? [] : [[{ kind }, ageMs / 1000]])),
  );
  // A standby that reported objects too would double every sum.
  for (const gauge of gate.isOpen() ? [...ROLLOUT_GAUGES, ...ANALYSIS_GAUGES] : []) {
    addIfAny(gauge.name, gauge.help, gauge.samples(cache.all.bind(cache)));
  }
  return registry.metrics();
}
