import { canary, keepAsTests, UP } from '../support/found.js';
import { behind } from '../support/routers.js';

keepAsTests({
  'a copy of a ConfigMap is kept if an undo names it in a Deployment whose watch is silent': {
    spec: canary(
      { steps: [{ pause: {} }] },
      { revisionHistoryLimit: 0, workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
    ),
    features: ['config'],
    moves: [
      ['listConfig', 'settings'],
      UP,
      ['setConfig', 'blue'],
      ['run', 25],
      ['silence', 'Deployment'],
      ['undo', 0],
      ['promote'],
      ['run', 90],
    ],
    meets: { fired: ['prune-config-copy'] },
  },
  "an invalid spec's template that must serve has its config copied before its ReplicaSet is made": {
    spec: { replicas: 2, strategy: { blueGreen: { activeService: 'stable', previewService: 'canary' } } },
    features: ['config'],
    moves: [['listConfig', 'settings'], UP, ['breakSpec', true], ['setConfig', 'blue'], ['deleteStable']],
    meets: { fired: ['copy-config', 'await-config-copy'], stablePin: 'deleted' },
  },
  "a deleted stable ReplicaSet gives no pod to an invalid spec's template that has not had its before hook": {
    spec: { replicas: 1, strategy: { blueGreen: { activeService: 'stable', previewService: 'canary' } } },
    features: ['hooks'],
    moves: [
      ['setHook', 'before', 'task'],
      UP,
      ['setImage', 'web:6'],
      ['setTemplate', 'task', 'deleted'],
      ['deleteStable'],
    ],
    meets: { fired: [], stablePin: 'deleted' },
  },
  'a before hook waits for one that another controller instance began': {
    spec: canary(behind('nginx')),
    features: ['config', 'hooks'],
    moves: [
      ['setHook', 'before', 'task'],
      ['proceed', 9, 'late-reply'],
      ['setImage', 'web:2'],
      ['lend', 11, 1],
    ],
    meets: { fired: ['start-hook'], pods: { 'web:1': '0/0', 'web:2': '0/0' } },
  },
  'an aborted first deploy behind a ping-pong route has its on-abort hook': {
    spec: canary({
      pingPong: { pingService: 'ping', pongService: 'pong' },
      trafficRouting: { plugins: { 'argoproj-labs/gatewayAPI': { httpRoute: 'ping-pong' } } },
    }),
    features: ['hooks'],
    moves: [
      ['setHook', 'before', 'task'],
      ['setHook', 'on-abort', 'call'],
      ['measure', 'Failed'],
    ],
    meets: { fired: ['start-hook'], abort: true },
  },
  'a return to a first deploy whose hook has failed does not make it Healthy': {
    spec: canary({ steps: [{ pause: {} }] }),
    features: ['hooks'],
    moves: [
      ['setHook', 'first-deploy', 'task'],
      ['measure', 'Failed'],
      UP,
      ['setImage', 'web:2'],
      ['run', 6],
      ['setImage', 'web:1'],
    ],
    meets: { fired: ['start-revision'], pods: { 'web:1': '4/4', 'web:2': '0/0' } },
  },
  'a canary side that is not pinned yet does not lift the surge cap': {
    spec: {
      replicas: 10,
      strategy: {
        canary: {
          pingPong: { pingService: 'ping', pongService: 'pong' },
          trafficRouting: {
            plugins: { 'example/pair': { proxy: 'pair' } },
            managedRoutes: [{ name: 'testers' }, { name: 'shadow' }],
          },
          dynamicStableScale: true,
          maxSurge: 1,
        },
      },
      progressDeadlineSeconds: 60,
    },
    features: ['surge'],
    moves: [
      ['run', 30],
      ['setImage', 'web:3'],
      ['remakeRollout', 'orphan', 8],
    ],
    meets: { fired: ['size-canary'], pods: { 'web:1': '10/10', 'web:3': '0/0' } },
  },
});
