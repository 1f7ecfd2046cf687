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

  'a template that must serve has its config copied, though ConfigMaps cannot be watched': {
    spec: canary({}, { replicas: 2 }),
    features: ['config'],
    moves: [
      ['listConfig', 'settings'],
      UP,
      ['setImage', 'web:2'],
      ['deny', 'ConfigMap'],
      ['deleteStable'],
      ['setConfig', 'blue'],
      ['proceed', 10],
    ],
    meets: { fired: ['copy-config', 'await-config-copy', 'hold-unwatched'], pods: {} },
  },
  'a template that must serve names its last copy, though that is lost and its source is unlabelled': {
    spec: canary(
      { maxSurge: 0, maxUnavailable: 1, stableService: 'stable', canaryService: 'canary' },
      { replicas: 1 },
    ),
    features: ['config'],
    moves: [
      ['listConfig', 'settings,flags'],
      UP,
      ['scale', 0],
      ['unlabelSource', 'settings'],
      ['setConfig', 'blue', 'flags'],
      ['delete', 'ReplicaSet', 0],
      ['proceed', 8, 'lost-reply'],
      ['harmCopy', 'delete', 2],
      ['setImage', 'web:3'],
    ],
    meets: { fired: ['create-replica-set', 'hold-invalid'], pods: { 'web:1': '0/0' } },
  },
  'a capped canary gets all its pods while the stable side selects a deleted revision, and its stand-in is sick':
    {
      spec: canary(
        {
          ...behind('pluginByHash'),
          dynamicStableScale: true,
          maxSurge: 3,
        },
        { replicas: 7 },
      ),
      features: ['surge'],
      moves: [
        UP,
        ['setImage', 'web:5'],
        ['sicken', 'web:5', 10],
        ['deleteStable'],
        ['run', 90],
        ['setImage', 'web:6'],
      ],
      meets: { fired: ['size-stable'], pods: { 'web:5': '0/7', 'web:6': '3/3' } },
    },
  'a clock that is behind does not lift the surge cap, by taking a restarted stable revision for sick': {
    spec: canary(
      {
        ...behind('plugin'),
        dynamicStableScale: true,
        maxSurge: 1,
      },
      { replicas: 10, minReadySeconds: 3 },
    ),
    features: ['surge', 'restart'],
    moves: [
      UP,
      ['setImage', 'web:3'],
      ['restart', 0],
      ['failOver', -45],
      ['proceed', 4, 'late-reply'],
      ['proceed', 4],
      ['proceed', 19],
      ['setImage', 'web:bad'],
    ],
    meets: { fired: ['await-min-ready'], pods: { 'web:1': '10/10', 'web:3': '3/3', 'web:bad': '0/0' } },
  },
  'a full promotion that an invalid spec holds up is not aborted by the run that it skips': {
    spec: {
      replicas: 1,
      strategy: {
        blueGreen: {
          activeService: 'stable',
          prePromotionAnalysis: { templates: [{ templateName: 'job' }] },
        },
      },
    },
    features: ['config', 'on-error'],
    moves: [
      ['listConfig', 'settings'],
      UP,
      ['measure', 'Error'],
      ['setImage', 'web:2'],
      ['run', 90],
      ['race', 'promoteFull'],
      ['unlabelSource', 'settings'],
    ],
    meets: { fired: ['hold-invalid'], abort: undefined, pods: { 'web:1': '1/1', 'web:2': '0/0' } },
  },
  'a first deploy that is released again at 0 replicas has its hook once it has a pod': {
    spec: canary({}),
    features: ['hooks'],
    moves: [
      ['setHook', 'before', 'task'],
      ['setHook', 'first-deploy', 'call'],
      ['measure', 'Inconclusive'],
      ['scale', 0],
    ],
    meets: { fired: ['abort-on-failed-hook'], replicas: 0 },
  },
  'a member that followed an abort is retried and undone at once': {
    spec: canary(behind('ambassador'), { progressDeadlineAbort: true }),
    features: ['config', 'groups'],
    peers: ['api', 'db'],
    moves: [
      ['listConfig', 'settings,flags'],
      UP,
      ['nameRelease', 'db', '2'],
      ['setPeerImage', 'db', 2],
      ['nameRelease', 'web', '2'],
      ['run', 25],
      ['listConfig', ''],
      ['run', 90],
      ['setPeerImage', 'db', 3],
      ['proceed', 2, 'lost-reply'],
      ['undo', 0],
      ['race', 'retry'],
    ],
    meets: { fired: ['record-revision'], abort: false },
  },
});
