import { ago, object, ownedBy } from '../support/plan.js';
import { HASH } from './scene.js';

export const CANCELLED = 'glidepath.dev/cancelled';
export const CHECK = { templates: [{ templateName: 'check' }] };
export const METRIC = { name: 'errors', provider: { web: { url: 'http://metrics' } } };

export const template = (spec = {}) =>
  object('AnalysisTemplate', 'check', { spec: { metrics: [METRIC], ...spec } });

const owned = (kind, name, spec, status, metadata) =>
  object(kind, name, {
    metadata: { labels: { [HASH]: 'v2' }, ownerReferences: ownedBy('Rollout', 'web'), ...metadata },
    spec,
    status,
  });

const resultsFor = (phase, terminate) =>
  phase === 'Successful' && !terminate ? [{ name: METRIC.name, phase, count: 1, successful: 1 }] : undefined;

export const run = (
  name,
  phase,
  { message, terminate, results = resultsFor(phase, terminate), ...metadata } = {},
) =>
  owned(
    'AnalysisRun',
    name,
    { metrics: [METRIC], terminate },
    { phase, message, metricResults: results },
    metadata,
  );

export const experiment = (
  name,
  phase,
  {
    templates = [],
    templateStatuses,
    terminate,
    availableAt = phase === 'Running' ? ago(5) : undefined,
    ...metadata
  } = {},
) =>
  owned(
    'Experiment',
    name,
    { templates, terminate },
    { phase, templateStatuses, availableAt: availableAt || undefined },
    metadata,
  );
