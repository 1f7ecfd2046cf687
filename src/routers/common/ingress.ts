import { part } from '../../api/saved/censor.js';

const backend = part('', { service: part('name', { port: part('name number') }) });

/** What `explain --save` keeps of an Ingress's spec. */
export const savedIngress = part('ingressClassName', {
  defaultBackend: backend,
  rules: part('host', {
    http: part('', {
      paths: part('pathType', {
        backend,
      }),
    }),
  }),
});
