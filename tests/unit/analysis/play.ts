import { ANALYSIS_RUNS } from '../../../src/api/resources.js';
import { analysisRunReconciler } from '../../../src/reconcile/analysis/index.js';
import { SimulatedCluster } from '../../../src/simulation/cluster.js';
import { NOW } from '../support/plan.js';

/** A run on an in-memory cluster. `reply` gets a metric's name, and gives the fields of its next reading. */
export function start(spec, reply) {
  const cluster = new SimulatedCluster({ startAt: NOW, reconcilers: [analysisRunReconciler()] });
  const target = { resource: ANALYSIS_RUNS, namespace: 'shop', name: 'run' };
  cluster.controller.provider = ({ metric }, now) => ({
    startedAt: now,
    finishedAt: now,
    ...reply(metric.name),
  });
  cluster.workloads.jobs = () => ({ afterMs: 1000, type: 'Complete' });
  cluster.server.create(target, { kind: 'AnalysisRun', metadata: {}, spec });
  const status = () => cluster.server.get(target).status;
  /** Returns the status once the run has ended, or after ten minutes. */
  const finish = () => (cluster.run(600_000, () => status()?.completedAt !== undefined), status());
  return { cluster, finish };
}
