import { readFileSync } from 'node:fs';
import { objectsIn, type Cluster, type Json } from '../support/index.js';

export const INGRESS = { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', plural: 'ingresses' };

/** The objects of `examples/<name>.yaml` by kind, for a test to change before it applies `all`. */
export function example(name: string) {
  const all = objectsIn(readFileSync(`examples/${name}.yaml`, 'utf8'));
  const byKind: Record<string, Json> = Object.fromEntries(all.map(object => [object.kind, object]));
  const { Rollout, ...others } = byKind;
  return {
    ...others,
    Rollout,
    canary: Rollout.spec.strategy.canary,
    // The Rollout goes last, so that it finds the rest.
    all: [...all.filter(object => object !== Rollout), Rollout],
  } as Json;
}

export async function deploy(cluster: Cluster, objects: object[]) {
  await cluster.apply(objects);
  await cluster.waitForPhase('web', 'Healthy');
}

/** Starts an update, and waits for the pause after its first step. */
export async function update(cluster: Cluster, image: string, step = 1) {
  await cluster.setImage('web', image);
  return cluster.waitForPhase('web', 'Paused', { step });
}

export async function advance(cluster: Cluster, step: number) {
  await cluster.promote('web');
  return cluster.waitForPhase('web', 'Paused', { step });
}

export async function finish(cluster: Cluster) {
  await cluster.promoteFull('web');
  return cluster.waitForPhase('web', 'Healthy');
}

export const waitForProblem = (cluster: Cluster, text: string) =>
  cluster.waitForRollout('web', `a message with ${text}`, ({ status }) => status.message?.includes(text));
