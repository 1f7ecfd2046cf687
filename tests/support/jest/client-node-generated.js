// What client-node's kubeconfig handling needs of its generated code, as in scripts/build.js.
export * from '@kubernetes/client-node/dist/gen/configuration.js';
export * from '@kubernetes/client-node/dist/gen/servers.js';
