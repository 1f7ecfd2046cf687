import type { AnalysisRun } from '../../api/kinds/analysis.js';
import { RUN_METRIC, RUN_NAME, RUN_NAMESPACE, RUN_UID_LABEL } from '../../api/names.js';
import { controlledBy, type Target } from '../../api/object.js';
import { ANALYSIS_RUNS, JOBS } from '../../api/resources.js';
import type { Metric } from '../../api/schema/analysis.js';
import { isObject } from '../../api/schema/codec.js';
import { withoutNulls } from '../../api/nulls.js';
import type { MetricWorld } from './language.js';

/** A Job's name is also a label of its pods. */
const MAX_NAME = 63;

/** The Job of the metric's present measurement. Its name follows from the status, so a restart finds it. */
export function jobTarget({ run, metric, number, unfinished, observed }: MetricWorld): Target {
  const { uid, namespace } = run.metadata;
  const { 'job-name': name, 'job-namespace': storedNamespace } = unfinished?.metadata ?? {};
  if (name) return { resource: JOBS, namespace: storedNamespace || namespace, name };

  const fitted = (text: string) =>
    text
      .toLowerCase()
      .replace(/[^a-z\d.]|\.(?![a-z\d])|(?<![a-z\d])\./g, '-')
      .slice(0, MAX_NAME - `${uid}..${number}`.length)
      .replace(/^[-.]+|[-.]+$/g, '');
  const { metrics } = run.spec;
  // Two metrics must never share a Job, or one would pass on the other's result.
  const isShared = metrics.some(
    other => other !== metric.written && fitted(other.name) === fitted(metric.written.name),
  );
  const part =
    (!isShared && fitted(metric.name)) || fitted(`${metrics.indexOf(metric.written)}-${metric.name}`);
  return {
    resource: JOBS,
    namespace: observed.jobSettings.namespace ?? namespace,
    name: `${uid}.${part}.${number}`,
  };
}

const objectAt = (parent: Readonly<Record<string, unknown>>, key: string) =>
  isObject(parent[key]) ? parent[key] : {};

export function jobManifest(
  run: AnalysisRun,
  metricName: string,
  { provider }: Metric,
  target: Target,
): object {
  const { name, namespace, uid } = run.metadata;
  const { metadata, spec = {} } = provider.job ?? {};
  const template = objectAt(spec, 'template');
  const podMetadata = objectAt(template, 'metadata');
  const podLabels = { ...objectAt(podMetadata, 'labels'), [RUN_UID_LABEL]: uid };
  return withoutNulls({
    apiVersion: JOBS.apiVersion,
    kind: JOBS.kind,
    metadata: {
      name: target.name,
      namespace: target.namespace,
      labels: { ...metadata?.labels, [RUN_UID_LABEL]: uid },
      annotations: {
        ...metadata?.annotations,
        [RUN_NAME]: name,
        [RUN_NAMESPACE]: namespace,
        [RUN_METRIC]: metricName,
      },
      ownerReferences: target.namespace === namespace ? [controlledBy(ANALYSIS_RUNS, run)] : undefined,
    },
    spec: { ...spec, template: { ...template, metadata: { ...podMetadata, labels: podLabels } } },
  });
}
