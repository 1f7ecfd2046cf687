/** The app `web`, as `adopt` describes it to its gates. */
export function subjectOf(namespace: string | undefined, router?: string, more = {}) {
  const metadata = { name: 'web', namespace };
  const container = { name: 'app', image: 'web:1', readinessProbe: { httpGet: { path: '/ready?full=1' } } };
  const spec = { selector: { matchLabels: { app: 'web' } }, template: { spec: { containers: [container] } } };
  const service = {
    apiVersion: 'v1',
    kind: 'Service',
    metadata,
    spec: { ports: [{ port: 80, name: 'http' }] },
  };
  const rule = {
    match: 'Host(`web.example.com`) && PathPrefix(`/direct`)',
    services: [{ name: 'web', port: 80 }],
  };
  const route = {
    apiVersion: 'traefik.io/v1alpha1',
    kind: 'IngressRoute',
    metadata,
    spec: { routes: [rule] },
  };
  const app = { ...metadata, service, canaryService: 'web-canary' };
  return {
    ...metadata,
    strategy: 'canary' as const,
    workload: { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec },
    services: [service],
    routed: router && { router, app, routes: router === 'traefik' ? [route] : [], changed: [], added: [] },
    ...more,
  };
}
