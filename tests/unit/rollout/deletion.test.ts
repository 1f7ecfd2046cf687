import { Services } from '../../../src/api/kinds/service.js';
import { ANALYSIS_RUNS, EXPERIMENTS, SERVICES } from '../../../src/api/resources.js';
import { rolloutReconciler } from '../../../src/reconcile/rollout/index.js';
import { viewOf } from '../support/pass.js';
import { ago, object, ownedBy } from '../support/plan.js';
import { given, INSTANCE, service } from './scene.js';

describe('a deleted Rollout', () => {
  const it = given({ isDeleted: true, services: { stable: 'v1' } });
  const child = (kind, spec) =>
    object(kind, 'child', {
      metadata: { ownerReferences: ownedBy('Rollout', 'web'), labels: { app: 'web' } },
      spec,
    });
  const elsewhere = object('Rollout', 'web', { unseen: true, metadata: { labels: { [INSTANCE]: 'blue' } } });
  const changes = {
    stable: 'stable',
    canary: 'canary',
    weight: 50,
    totals: { weighted: 100 },
    experiments: [],
    managedRoutes: [],
  };
  const route = object('TraefikService', 'split', {
    apiVersion: 'traefik.io/v1alpha1',
    metadata: { annotations: { 'glidepath.dev/route-changes': JSON.stringify({ 'shop/web': changes }) } },
    spec: { weighted: { services: ['stable', 'canary'].map(name => ({ name, weight: 50 })) } },
  });

  it(
    'hands its Services back, after a live read',
    {},
    {
      reads: ['get Rollout web'],
      pins: { stable: null },
      fired: { 'release-leftover-service': 'the Rollout that managed Service stable is gone' },
    },
  );
  it(
    'hands its routes back, after a live read',
    { services: { stable: 'missing' }, objects: [route] },
    {
      reads: ['get Rollout web'],
      writes: ['patch TraefikService split'],
      fired: { 'release-leftover-route': 'the Rollout that managed TraefikService split is gone' },
    },
  );
  it('costs no request if it left nothing', { services: { stable: null } }, { reads: [], writes: [] });
  it(
    'is left alone until it is gone',
    { isDeleted: false, metadata: { deletionTimestamp: ago(1) }, spec: { replicas: 9 } },
    { reads: [], writes: [], isWritten: false },
  );
  it(
    'keeps its Services if it has only moved to another instance, and its runs follow it',
    { objects: [elsewhere, child('AnalysisRun', { metrics: [] }), child('Experiment', { templates: [] })] },
    {
      patches: {
        'AnalysisRun child': { [`metadata/labels/${INSTANCE}`]: 'blue' },
        'Experiment child': { [`metadata/labels/${INSTANCE}`]: 'blue' },
      },
    },
  );

  test('is told by an event', () => {
    expect(rolloutReconciler.deleted({ ...elsewhere, spec: {} }, viewOf([]))).toEqual({
      type: 'Normal',
      reason: 'RolloutDeleted',
      message: 'Rollout shop/web is deleted.',
    });
  });

  test('is woken by what it left behind', () => {
    const run = {
      metadata: { namespace: 'shop', annotations: {}, controller: { kind: 'Rollout', name: 'web' } },
    };
    const web = [{ namespace: 'shop', name: 'web' }];
    expect(rolloutReconciler.wakes(ANALYSIS_RUNS, run)).toEqual(web);
    expect(rolloutReconciler.wakes(EXPERIMENTS, run)).toEqual(web);
    expect(rolloutReconciler.wakes(SERVICES, Services.decode(service('stable', 'v1')).right)).toEqual(web);
    expect(rolloutReconciler.wakes(SERVICES, Services.decode(service('stable', null)).right)).toEqual([]);
    expect(rolloutReconciler.watches).toContain(Services);
  });
});
