import { part } from '../../api/saved/censor.js';

/** What `explain --save` keeps of an Ingress's spec. */
export const savedIngress = part('ingressClassName', {
  rules: part('host', {
    http: part('', {
      paths: part('pathType', {
        backend: part('', { service: part('name', { port: part('name number') }) }),
      }),
    }),
  }),
});
