import { object, ownedBy } from '../support/plan.js';
import { HASH } from './scene.js';

export const CANCELLED = 'glidepath.dev/cancelled';
export const CHECK = { templates: [{ templateName: 'check' }] };
export const METRIC = { name: 'errors', provider: { web: { url: 'http://metrics' } } };

export const template = (spec = {}) =>
  object('AnalysisTemplate', 'check', { spec: { metrics: [METRIC], ...spec } });

const trial = (kind, name, spec, status, metadata) =>
  object(kind, name, {
    metadata: { labels: { [HASH]: 'v2' }, ownerReferences: ownedBy('Rollout', 'web'), ...metadata },
    spec,
    status,
  });

export const run = (name, phase, { message, terminate, ...metadata } = {}) =>
  trial('AnalysisRun', name, { metrics: [METRIC], terminate }, { phase, message }, metadata);

export const experiment = (name, phase, { templates = [], templateStatuses, terminate, ...metadata } = {}) =>
  trial('Experiment', name, { templates, terminate }, { phase, templateStatuses }, metadata);
