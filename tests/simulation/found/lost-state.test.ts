import { canary, keepAsTests, UP } from '../support/found.js';
import { behind } from '../support/routers.js';

keepAsTests({
  "a Rollout that is made again takes its namesake's experiment out of the route": {
    spec: {
      replicas: 4,
      strategy: {
        canary: {
          steps: [
            {
              experiment: {
                templates: [{ name: 'canary', specRef: 'canary', weight: 10 }],
                duration: '20s',
                analyses: [{ name: 'check', templateName: 'check', requiredForCompletion: false }],
              },
            },
          ],
          stableService: 'stable',
          canaryService: 'canary',
          trafficRouting: {
            istio: { virtualService: { name: 'hosts' } },
            managedRoutes: [{ name: 'testers' }, { name: 'shadow' }],
          },
        },
      },
      progressDeadlineSeconds: 60,
    },
    moves: [
      ['run', 30],
      ['setImage', 'web:2'],
      ['run', 0],
      ['proceed', 7, 'lost-request'],
      ['remakeRollout', 'background', 0],
    ],
    meets: { fired: ['update-route'], stablePin: 'deleted', experimentWeights: [10] },
  },
  'an invalid Rollout whose stable ReplicaSet was deleted still scales to 0': {
    spec: {
      replicas: 4,
      strategy: {
        canary: {
          pingPong: { pingService: 'ping', pongService: 'pong' },
          trafficRouting: {
            alb: { ingress: 'ping-pong', rootService: 'root', servicePort: 80 },
            managedRoutes: [{ name: 'testers' }, { name: 'shadow' }],
          },
        },
      },
      progressDeadlineSeconds: 60,
    },
    moves: [
      ['run', 30],
      ['setImage', 'web:3'],
      ['proceed', 4],
      ['proceed', 6, 'lost-reply'],
      ['setImage', 'web:2'],
      ['breakSpec', true],
      ['delete', 'ReplicaSet', 0],
      ['scale', 0],
    ],
    meets: { fired: ['size-stable', 'hold-invalid'], replicas: 0, pods: { 'web:1': '4/4' } },
  },
  'a Rollout that is restored with an invalid spec still scales': {
    spec: canary({}),
    moves: [UP, ['breakSpec', true], ['scale', 0], ['remakeRollout', 'orphan', 0]],
    meets: { fired: ['resume-revision'], replicas: 0, pods: { 'web:1': '4/4' } },
  },
  'a return to a deleted stable revision, after a lost status, does not make the preview stable': {
    spec: {
      replicas: 1,
      strategy: {
        blueGreen: { activeService: 'stable', previewService: 'canary', autoPromotionEnabled: false },
      },
    },
    moves: [
      UP,
      ['setImage', 'web:4'],
      ['run', 90],
      ['deleteStable'],
      ['run', 0],
      ['loseStatus'],
      ['setImage', 'web:1'],
    ],
    meets: { fired: ['start-revision'], stablePin: 'web:4', pods: { 'web:1': '0/0', 'web:4': '1/1' } },
  },
  'an experiment gets its traffic though the stable ReplicaSet is deleted': {
    spec: canary({
      steps: [
        { experiment: { duration: '20s', templates: [{ name: 'canary', specRef: 'canary', weight: 10 }] } },
      ],
      stableService: 'stable',
      canaryService: 'canary',
      trafficRouting: { istio: { virtualService: { name: 'hosts' } } },
    }),
    moves: [UP, ['setImage', 'web:2'], ['run', 1], ['deleteStable']],
    meets: { fired: ['await-gate'], stablePin: 'deleted', experimentWeights: [10] },
  },
  "a revision that serves for a deleted stable one does not wait for an ALB's targets for ever": {
    spec: canary({ ...behind('alb'), steps: [{ analysis: { templates: [{ templateName: 'smoke' }] } }] }),
    moves: [
      UP,
      ['deleteStable'],
      ['setImage', 'web:5'],
      ['awaitRun', 'AnalysisRun'],
      ['sicken', 'web:5', 10],
    ],
    meets: { fired: ['pass-gate'], stablePin: 'web:5', canaryPin: 'web:5' },
  },
  'a revision that stands in for a deleted stable one keeps its pods while an unpinned stable side comes to it':
    {
      spec: canary({
        steps: [{ setWeight: 0 }],
        pingPong: { pingService: 'ping', pongService: 'pong' },
        trafficRouting: { plugins: { 'example/pair': { proxy: 'pair' } } },
        dynamicStableScale: true,
        minPodsPerReplicaSet: 2,
        analysis: { templates: [{ templateName: 'job' }], startingStep: 1 },
      }),
      image: 'web:bad',
      moves: [
        ['run', 60],
        UP,
        ['proceed', 3, 'lost-reply'],
        ['setImage', 'web:3'],
        ['deleteStable'],
        ['createRun', 'job'],
        ['awaitRun', 'Job'],
        ['setImage', 'web:2'],
        ['run', 6],
      ],
      meets: { fired: ['point-stable-backend'] },
    },
  'an Experiment keeps its pods after a lost status, while a route that cannot be written leads to them': {
    spec: {
      replicas: 10,
      strategy: {
        canary: {
          steps: [
            {
              setHeaderRoute: {
                name: 'testers',
                match: [{ headerName: 'X-Test', headerValue: { exact: 'yes' } }],
              },
            },
            {
              experiment: {
                templates: [{ name: 'canary', specRef: 'canary', weight: 10 }],
                duration: '20s',
                analyses: [{ name: 'check', templateName: 'job', requiredForCompletion: false }],
              },
            },
          ],
          trafficRouting: {
            istio: {
              virtualService: { name: 'subsets' },
              destinationRule: { name: 'subsets', stableSubsetName: 'stable', canarySubsetName: 'canary' },
            },
            managedRoutes: [{ name: 'testers' }, { name: 'shadow' }],
          },
        },
      },
      progressDeadlineSeconds: 60,
    },
    moves: [['run', 30], ['setImage', 'web:3'], ['run', 25], ['loseStatus'], ['refuseRoutes'], ['run', 25]],
    meets: { fired: ['cancel-run'], experimentWeights: [10] },
  },
  "a lost status does not swap ping-pong's Services in the middle of an update": {
    spec: {
      replicas: 7,
      strategy: {
        canary: {
          pingPong: { pingService: 'ping', pongService: 'pong' },
          trafficRouting: {
            alb: { ingress: 'ping-pong', rootService: 'root', servicePort: 80 },
            managedRoutes: [{ name: 'testers' }, { name: 'shadow' }],
          },
          dynamicStableScale: true,
          maxSurge: '25%',
        },
      },
      progressDeadlineSeconds: 60,
    },
    features: ['config', 'surge'],
    moves: [
      ['proceed', 15, null],
      ['setImage', 'web:2'],
      ['setSteps', [{ setWeight: 50 }, { analysis: { templates: [{ templateName: 'smoke' }] } }]],
      ['awaitRun', 'AnalysisRun'],
      ['run', 6],
      ['loseStatus'],
    ],
    meets: { fired: ['start-revision'], pods: { 'web:1': '3/3', 'web:2': '5/6' } },
  },
  'a lost status does not finish an update whose first revision never came up': {
    spec: {
      replicas: 10,
      strategy: {
        canary: { maxSurge: 0, maxUnavailable: 1, stableService: 'stable', canaryService: 'canary' },
      },
      progressDeadlineSeconds: 60,
    },
    image: 'web:bad',
    peers: ['api'],
    features: ['groups'],
    moves: [
      ['run', 30],
      ['nameRelease', 'web', '2'],
      ['setImage', 'web:2'],
      ['nameRelease', 'api', '2'],
      ['run', 25],
      ['run', 6],
      ['proceed', 5, 'lost-reply'],
      ['nameRelease', 'web', '3'],
      ['nameRelease', 'api', '3'],
      ['run', 6],
      ['loseStatusOf', 'web'],
    ],
    meets: { fired: ['start-revision'], pods: { 'web:bad': '0/0', 'web:2': '9/10' } },
  },
  'a lost status and a return to a first revision that never came up do not make its canary stable': {
    spec: {
      replicas: 4,
      strategy: {
        canary: {
          steps: [
            {
              analysis: { templates: [{ templateName: 'smoke' }] },
              plugin: { name: 'acme/check', config: { polls: 0 } },
            },
          ],
          stableService: 'stable',
          canaryService: 'canary',
          trafficRouting: {
            alb: { ingress: 'alb', rootService: 'stable', servicePort: 80 },
            managedRoutes: [{ name: 'testers' }, { name: 'shadow' }],
          },
        },
      },
      progressDeadlineSeconds: 60,
    },
    image: 'web:flaky',
    features: ['on-error', 'groups'],
    peers: ['api'],
    moves: [
      ['nameRelease', 'api', '4'],
      ['proceed', 5, null],
      ['nameRelease', 'web', '4'],
      ['setImage', 'web:3'],
      ['awaitRun', 'AnalysisRun'],
      ['loseStatusOf', 'web'],
      ['setImage', 'web:flaky'],
    ],
    meets: { fired: ['start-revision'], pods: { 'web:flaky': '2/4', 'web:3': '1/1' } },
  },

  'an Experiment that ends just after a lost status keeps its pods until the routes are reported on': {
    spec: canary(
      {
        ...behind('smi'),
        steps: [
          { setWeight: 25 },
          {
            experiment: {
              templates: [{ name: 'canary', specRef: 'canary', weight: 10 }],
              duration: '20s',
              scaleDownDelaySeconds: 0,
              analyses: [{ name: 'check', templateName: 'slow' }],
            },
          },
        ],
      },
      { replicas: 1 },
    ),
    moves: [
      UP,
      ['setImage', 'web:2'],
      ['run', 6],
      ['proceed', 11, 'lost-reply'],
      ['loseStatus'],
      ['proceed', 2, 'late-reply'],
    ],
    meets: { fired: ['await-traffic'], step: 0, experimentWeights: [10] },
  },
  'a held member that loses its status knows its stable ping-pong Service, though that was never pinned': {
    spec: canary({ ...behind('pluginPingPong'), steps: [{ setWeight: 20 }] }, { replicas: 3 }),
    image: 'web:bad',
    features: ['groups'],
    peers: ['api'],
    moves: [
      UP,
      ['nameRelease', 'api', '2'],
      ['setImage', 'web:4'],
      ['proceed', 4, 'lost-reply'],
      ['loseStatus'],
    ],
    meets: { fired: ['hold-for-absent-peer'], isPastDeadline: true, reportedWeight: 0 },
  },
});
