/** Which tool deploys an object, going by the marks that each leaves. */
import type { KubeObject } from './object.js';

const TRACKING_ID = 'argocd.argoproj.io/tracking-id';

/** Argo CD 2 tracks by a label that Helm charts set too, so there only its field manager tells. */
export const isTrackedByArgoCd = ({ metadata }: KubeObject): boolean =>
  TRACKING_ID in metadata.annotations || metadata.managers.some(manager => manager.startsWith('argocd-'));

/** Helm names its manager after its file, such as `helm.exe`. Flux's is `helm-controller`. */
export const isAppliedByHelm = (object: KubeObject): boolean =>
  object.metadata.appliers.some(manager => manager.startsWith('helm')) && !isTrackedByArgoCd(object);

export const isAppliedByFlux = ({ metadata }: KubeObject): boolean =>
  metadata.appliers.includes('kustomize-controller');

/** Of a Rollout, to which Glidepath never writes under that name. */
export const wasRunByArgoRollouts = ({ metadata }: KubeObject): boolean =>
  metadata.managers.includes('rollouts-controller');
