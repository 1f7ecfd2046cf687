import { waitFor, type Cluster } from '../support/index.js';
import { GATEWAY_CRDS, resourceIn } from './crds.js';
import { deploy, example, waitForProblem } from './examples.js';
import { realTraffic, type Visitor } from './rig/index.js';

const e2e = realTraffic();
const HTTP_ROUTES = resourceIn(GATEWAY_CRDS, 'HTTPRoute');

const weightIn = ({ status }) => status.canary.weights.canary.weight;
const onlyImages = ({ answers }: Visitor) => [...new Set(answers.map(({ body }) => body.split(':')[0]))];

/** Asserts on what a Rollout does while it waits: its canary is up, and the controller has nothing left to write. */
async function expectHeld(cluster: Cluster, cause: string) {
  await cluster.waitForPods('web', { 'web:1': 5, 'web:2': 3 });
  await waitForProblem(cluster, cause);
  await cluster.settle();
  const rollout = await cluster.rollout('web');
  expect([rollout.status.phase, rollout.status.currentStepIndex, weightIn(rollout)]).toEqual([
    'Progressing',
    0,
    0,
  ]);
  expect((await cluster.replicaSets()).map(({ spec }) => spec.replicas)).toEqual([5, 3]);
}

function shrinkingExample() {
  const objects = example('gateway-api');
  Object.assign(objects.canary, { dynamicStableScale: true, steps: [{ setWeight: 60 }, { pause: {} }] });
  return objects;
}

e2e(
  'an HTTPRoute that Traefik does not accept passes no step, and stable keeps its pods',
  'kubernetesgateway',
  async (cluster, visitor) => {
    const { all, HTTPRoute } = shrinkingExample();
    // The route from before the Rollout still serves, as the new one names a listener that is not there.
    const older = structuredClone(HTTPRoute);
    older.metadata.name = 'older';
    older.spec.rules[0].backendRefs.pop();
    HTTPRoute.spec.parentRefs[0].sectionName = 'https';
    await deploy(cluster, [older, ...all]);
    await visitor.start();
    await waitForProblem(cluster, 'Accepted=False');

    await cluster.setImage('web', 'web:2');
    await expectHeld(cluster, 'HTTPRoute "web" is not in effect: Gateway "web" reports Accepted=False');
    await visitor.waitForSplit({ 'web:1': 100 });

    HTTPRoute.spec.parentRefs[0].sectionName = 'http';
    await cluster.apply(HTTPRoute);
    expect(weightIn(await cluster.waitForPhase('web', 'Paused'))).toBe(60);
    await cluster.delete(HTTP_ROUTES, 'older');
    await visitor.waitForSplit({ 'web:1': 40, 'web:2': 60 });
    visitor.expectNoFailure();
  },
);

e2e(
  'no request is sent to a canary backend that Traefik cannot resolve',
  'kubernetesgateway',
  async (cluster, visitor) => {
    const { all, HTTPRoute } = shrinkingExample();
    HTTPRoute.spec.rules[0].backendRefs[1].port = 8080;
    await deploy(cluster, all);
    await visitor.start();
    await waitForProblem(cluster, 'ResolvedRefs=False');

    await cluster.setImage('web', 'web:2');
    await expectHeld(cluster, 'ResolvedRefs=False');
    await visitor.waitForSplit({ 'web:1': 100 });
    await cluster.abort('web');
    await cluster.waitForPods('web', { 'web:1': 5 });
    visitor.expectNoFailure();
  },
);

e2e(
  'two apps update at once on one HTTPRoute, and each request reaches its own app and revision',
  'kubernetesgateway',
  async (cluster, visitor) => {
    const { all, HTTPRoute, Gateway, canary } = example('gateway-api');
    const match = [{ headerName: 'X-Group', headerValue: { prefix: 'beta' } }];
    canary.trafficRouting.managedRoutes = [{ name: 'testers' }];
    canary.steps = [{ setWeight: 20 }, { setHeaderRoute: { name: 'testers', match } }, { pause: {} }];
    const asReports = object =>
      JSON.parse(JSON.stringify(object).replace(/(?<!httpRoute":)"web\b/g, '"reports'));
    const reportsApp = all.filter(object => object !== HTTPRoute && object !== Gateway).map(asReports);
    reportsApp.at(-1).spec.strategy.canary.steps[0].setWeight = 60;
    // Ours takes every path but the other app's.
    HTTPRoute.spec.rules.push({
      ...asReports(HTTPRoute.spec.rules[0]),
      matches: [{ path: { type: 'PathPrefix', value: '/reports' } }],
    });
    await deploy(cluster, [...all, ...reportsApp]);
    await cluster.waitForPhase('reports', 'Healthy');

    const reader = visitor.at('/reports/daily');
    const answersTo = async (group: string, path: string) => {
      const bodies = new Set<string>();
      for (let count = 0; count < 20; count++)
        bodies.add((await visitor.request({ 'X-Group': group }, path)).body);
      return [...bodies].sort();
    };
    const expectTesters = (web: string, reports: string) =>
      waitFor('the header routes', async () => {
        expect([await answersTo('beta-1', '/cart'), await answersTo('beta-1', '/reports')]).toEqual([
          [web],
          [reports],
        ]);
        return true;
      });
    try {
      await Promise.all([visitor.start(), reader.start()]);
      await cluster.update('web', 'web:2', 'Paused');
      await expectTesters('web:2', 'reports:1');

      await cluster.update('reports', 'reports:2', 'Paused');
      await expectTesters('web:2', 'reports:2');
      await Promise.all([
        visitor.waitForSplit({ 'web:1': 80, 'web:2': 20 }),
        reader.waitForSplit({ 'reports:1': 40, 'reports:2': 60 }),
      ]);
      await visitor.stop();
      expect(await answersTo('not-beta', '/cart')).toEqual(['web:1', 'web:2']);

      await cluster.abort('web');
      await expectTesters('web:1', 'reports:2');
      await reader.waitForSplit({ 'reports:1': 40, 'reports:2': 60 });
      await cluster.promote('reports');
      await cluster.waitForPhase('reports', 'Healthy');
      await reader.waitForSplit({ 'reports:2': 100 });
    } finally {
      await reader.stop();
    }
    for (const each of [visitor, reader]) each.expectNoFailure();
    expect([onlyImages(visitor), onlyImages(reader)]).toEqual([['web'], ['reports']]);
    expect((await cluster.get(HTTP_ROUTES, 'web')).spec).toEqual(HTTPRoute.spec);
  },
);
