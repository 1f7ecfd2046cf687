/**
 * The AnalysisRun `run`, which began a minute ago, with the one metric `m`. In a scene:
 *
 *   metric     the metric's fields; `spec`, `metadata` and `status` hold anything else
 *   taken      a letter for the phase of each measurement so far. The last one ended `since` seconds ago
 *   last       more fields of the last one; `result` has those of the metric's result
 *   measured   what the provider has found for the measurement that the run asks for
 */
import { analysisRunReconciler } from '../../../src/reconcile/analysis/index.js';
import { ago, defined, NOW, object, planOf, received, testsOf } from '../support/plan.js';

const PHASES = { S: 'Successful', F: 'Failed', I: 'Inconclusive', E: 'Error', R: 'Running' };
export const WEB = { web: { url: 'http://metrics' } };

function resultOf({ taken, since = 0, last, result }) {
  const count = letters => [...taken].filter(letter => letters.includes(letter)).length || undefined;
  const inARow = letter => new RegExp(`(${letter}*)R?$`).exec(taken)[1].length || undefined;
  const measurements = [...taken].map(letter => ({
    phase: PHASES[letter],
    startedAt: ago(30),
    finishedAt: letter === 'R' ? undefined : ago(since),
  }));
  Object.assign(measurements.at(-1), last);
  return {
    name: 'm',
    phase: 'Running',
    count: count('SFI'),
    successful: count('S'),
    failed: count('F'),
    inconclusive: count('I'),
    error: count('E'),
    consecutiveError: inARow('E'),
    consecutiveSuccess: inARow('S'),
    measurements,
    ...result,
  };
}

export function planFor(scene) {
  const { metric, taken, measured, jobSettings, others = [] } = scene;
  const results = [...(taken ? [resultOf(scene)] : []), ...others];
  const status = {
    phase: 'Running',
    startedAt: ago(60),
    metricResults: results.length > 0 ? results : undefined,
    ...scene.status,
  };
  const run = object('AnalysisRun', 'run', {
    metadata: { uid: 'uid', ...scene.metadata },
    spec: { metrics: [{ name: 'm', provider: WEB, ...metric }], ...scene.spec },
    status: scene.status === null ? undefined : status,
  });
  const objects = [...(scene.isDeleted ? [] : [run]), ...(scene.objects ?? [])].map(received);
  const plan = results => planOf(analysisRunReconciler(jobSettings), 'run', { ...scene, objects, results });
  const found = measured && { startedAt: NOW - 2000, finishedAt: NOW - 1000, ...measured };
  const planned = plan(found && { [plan().calls[0].id]: found });

  const next = planned.status ?? defined(status);
  const result = next.metricResults?.[0];
  return {
    ...planned,
    status: next,
    result,
    /** The metric's last one. */
    measurement: result?.measurements?.at(-1),
    asked: planned.calls.map(({ id }) => id),
  };
}

export const given = testsOf(planFor, ['metric', 'spec', 'status']);
