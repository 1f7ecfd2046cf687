import { ANALYSIS_TEMPLATES } from '../../../../../src/api/resources.js';
import { condition } from '../../promises/limits.js';

/** Hooks, as the raw objects show them. */

export const HOOKS = ['before', 'first-deploy', 'after', 'on-abort'];
export const annotationOf = hook => `glidepath.dev/${hook}`;
export const templateNamed = ({ metadata }, hook) => metadata.annotations?.[annotationOf(hook)];
export const hookOf = ({ metadata }) => metadata.labels?.['glidepath.dev/hook'];
export const idOf = ({ spec }) => spec.args.find(({ name }) => name === 'hook-id').value;
export const isGoing = run => ['Running', 'Pending', undefined].includes(run?.status?.phase);
export const ledgerOf = ({ status = {} }) => JSON.parse(condition(status, 'Hooks')?.message ?? '[]');

export const ARGS = ['hook-id', 'pod-hash', 'image'].map(name => ({ name }));
export const TEMPLATES = {
  task: { name: 'job', count: 1, provider: { job: { spec: { ttlSecondsAfterFinished: 60 } } } },
  call: { name: 'call', count: 2, interval: '10s', provider: { web: { url: 'http://hooks' } } },
};
export const isUsable = (scene, name) =>
  scene.find(ANALYSIS_TEMPLATES, name)?.spec.args.length === ARGS.length;
