import { CONFIG_MAPS, DEPLOYMENTS } from '../../../../../src/api/resources.js';
import { at } from '../../release.js';

/** Versioned config, as the raw objects show it. */

export const LIST = 'glidepath.dev/versioned-config';
export const LABEL = 'glidepath.dev/versioned';
/** The pods mount the first as a volume, and take the second as an init container's environment. */
export const SOURCES = ['settings', 'flags'];

export const using = ([settings, flags]) => ({
  volumes: [{ name: 'config', configMap: { name: settings } }],
  initContainers: [{ name: 'init', image: 'init:1', envFrom: [{ configMapRef: { name: flags } }] }],
});

/** What a pod spec names in the place of each source. */
export const namesIn = podSpec =>
  podSpec?.volumes
    ? [podSpec.volumes[0].configMap.name, podSpec.initContainers[0].envFrom[0].configMapRef.name]
    : [];

/** The same for a ReplicaSet, a Rollout, a Deployment or an Experiment. */
export const namedBy = ({ spec }) =>
  (spec.templates ?? [spec]).flatMap(({ template }) => namesIn(template?.spec));

export const isCopy = name => name.startsWith('web-');
export const copiesIn = ({ server }) =>
  server.list(CONFIG_MAPS).filter(({ metadata }) => isCopy(metadata.name));
export const listOf = ({ metadata }) => metadata.annotations?.[LIST]?.split(',') ?? [];
export const holderOfTemplate = scene =>
  scene.rollout.spec.workloadRef ? at(DEPLOYMENTS, 'web') : scene.target;
