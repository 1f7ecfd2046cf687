/** What an app's team would keep in Git. */
import { CHANGE_CAUSE } from '../../api/names.js';
import type { Labels, Resource, Target } from '../../api/object.js';
import { ANALYSIS_TEMPLATES, SERVICES, STATEFUL_SETS, VIRTUAL_SERVICES } from '../../api/resources.js';
import { namedServices } from '../../reconcile/rollout/world/observe.js';
import { merge, type Json } from '../../simulation/json.js';
import { standInFor } from '../../simulation/release/stand-ins.js';
import { buildOf, imageOf, pastBuildsOf, targetOfApp, workloadOf, type App } from './app.js';
import { ANALYSIS_SPECS } from './metrics.js';

export const NAMESPACES: Resource = {
  apiVersion: 'v1',
  kind: 'Namespace',
  plural: 'namespaces',
  clusterScoped: true,
};

export const READY_AFTER_SECONDS = 4;

/** The merge patch that releases a build. It keeps the settings of the builds before it. */
export function releaseOf(app: App, number: number): Json {
  const settings = pastBuildsOf(app).slice(0, number + 1);
  const env = settings.reduce<Labels>((all, { env }) => ({ ...all, ...env }), {
    LOG_LEVEL: 'info',
    CACHE_TTL_SECONDS: '60',
  });
  const memory = settings.findLast(build => build.memory)?.memory ?? '512Mi';
  const container = {
    name: app.name,
    image: imageOf(app, number),
    ports: [{ name: 'http', containerPort: 8080 }],
    env: Object.entries(env).map(([name, value]) => ({ name, value })),
    resources: { requests: { cpu: '250m' }, limits: { memory } },
    readinessProbe: { httpGet: { path: '/ready', port: 'http' }, initialDelaySeconds: READY_AFTER_SECONDS },
  };
  return {
    metadata: { annotations: { [CHANGE_CAUSE]: buildOf(app, number).change } },
    spec: { template: { spec: { containers: [container] } } },
  };
}

type Manifest = readonly [target: Target, body: Json];

function manifestsOfApp(app: App): Manifest[] {
  const { namespace, name, team, replicas, strategy, annotations } = app;
  const labels = { app: name };
  const metadata = { labels: { team }, annotations };
  const pods = {
    replicas,
    revisionHistoryLimit: 5,
    selector: { matchLabels: labels },
    template: { metadata: { labels } },
  };
  if (app.isStateful) {
    const workloadRef = { apiVersion: STATEFUL_SETS.apiVersion, kind: STATEFUL_SETS.kind, name };
    return [
      [workloadOf(app), merge({ spec: pods }, releaseOf(app, 0))],
      [targetOfApp(app), { metadata, spec: { workloadRef, strategy } }],
    ];
  }
  const spec = { ...pods, strategy };
  const needed = [
    ...namedServices(spec).map(({ name }) => ({ resource: SERVICES, namespace, name })),
    ...(strategy.canary?.trafficRouting ? [{ resource: VIRTUAL_SERVICES, namespace, name }] : []),
  ];
  return [
    ...needed.map((target): Manifest => [target, standInFor(target, spec, labels, namespace) ?? {}]),
    [targetOfApp(app), merge({ metadata, spec }, releaseOf(app, 0))],
  ];
}

/** All that there is at the apps' first deploy. */
export const manifestsOf = (apps: readonly App[]): Manifest[] => [
  ...[...new Set(apps.map(({ namespace }) => namespace))].flatMap((namespace): Manifest[] => [
    [{ resource: NAMESPACES, namespace: '', name: namespace }, {}],
    ...ANALYSIS_SPECS.map(({ name, spec }): Manifest => [
      { resource: ANALYSIS_TEMPLATES, namespace, name },
      { spec },
    ]),
  ]),
  ...apps.flatMap(manifestsOfApp),
];
