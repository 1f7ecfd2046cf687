// The part of @kubernetes/client-node that scripts/build.js bundles. The rest is slow to load in each test file.
export { KubeConfig } from '@kubernetes/client-node/dist/config.js';
export { Watch } from '@kubernetes/client-node/dist/watch.js';
export class CoreV1Api {}
