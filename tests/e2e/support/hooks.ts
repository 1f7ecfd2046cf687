import { readFileSync } from 'node:fs';
import { objectsIn, type Json } from './api.js';
import type { Cluster } from './cluster.js';

/** A simulated pod runs this until a test ends it. */
export const ENDLESS = ['sleep', 'infinity'];

/** The hooks example, with other commands for the Jobs of the templates that are named. */
export function hooksExample(commands: Record<string, string[]> = {}): Json[] {
  const objects = objectsIn(readFileSync('examples/hooks.yaml', 'utf8'));
  for (const [name, command] of Object.entries(commands)) {
    const [metric] = objects.find(({ metadata }) => metadata.name === name).spec.metrics;
    metric.provider.job.spec.template.spec.containers[0].command = command;
  }
  return objects;
}

/** As the manual tells people to read it. */
export async function ledgerOf(cluster: Cluster): Promise<Json[]> {
  const { conditions } = (await cluster.rollout('hooks')).status;
  return JSON.parse(conditions.find(({ type }) => type === 'Hooks').message);
}
