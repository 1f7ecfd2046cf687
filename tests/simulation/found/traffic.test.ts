import { canary, keepAsTests, UP } from '../support/found.js';
import { behind } from '../support/routers.js';

keepAsTests({
  'a weight that neither side can carry is not copied to a second router': {
    spec: {
      replicas: 3,
      strategy: {
        canary: {
          steps: [{ setWeight: 50 }],
          stableService: 'stable',
          canaryService: 'canary',
          trafficRouting: {
            istio: { virtualService: { name: 'hosts' } },
            nginx: { stableIngress: 'nginx' },
            managedRoutes: [{ name: 'testers' }, { name: 'shadow' }],
          },
        },
      },
      progressDeadlineSeconds: 60,
    },
    moves: [
      ['run', 30],
      ['setImage', 'web:2'],
      ['run', 6],
      ['remakeRollout', 'background', 0],
    ],
    meets: { fired: ['update-route'], pods: { 'web:2': '0/3' }, weights: [50, 0] },
  },
  'a misspelt canary Service returns to a shrunk stable only once that is whole': {
    spec: {
      replicas: 3,
      strategy: {
        canary: {
          steps: [{ setWeight: 100 }, { pause: {} }],
          stableService: 'stable',
          canaryService: 'canary',
          trafficRouting: {
            istio: { virtualService: { name: 'hosts' } },
            nginx: { stableIngress: 'nginx' },
            managedRoutes: [{ name: 'testers' }, { name: 'shadow' }],
          },
          dynamicStableScale: true,
        },
      },
      progressDeadlineSeconds: 60,
    },
    moves: [
      ['run', 0],
      ['setImage', 'web:2'],
      ['run', 25],
      ['abort'],
      ['proceed', 6, 'lost-request'],
      ['misspellService', true],
    ],
    meets: { fired: ['stay-aborted'], pods: { 'web:1': '1/3', 'web:2': '3/3' }, canaryPin: 'web:2' },
  },
  'an experiment keeps its pods while a misspelt Service hides its route': {
    spec: {
      replicas: 4,
      strategy: {
        canary: {
          steps: [
            {
              experiment: { templates: [{ name: 'canary', specRef: 'canary', weight: 10 }], duration: '20s' },
            },
          ],
          stableService: 'stable',
          canaryService: 'canary',
          trafficRouting: {
            istio: { virtualService: { name: 'hosts' } },
            nginx: { stableIngress: 'nginx' },
            managedRoutes: [{ name: 'testers' }, { name: 'shadow' }],
          },
        },
      },
      progressDeadlineSeconds: 60,
    },
    moves: [
      ['run', 0],
      ['setImage', 'web:3'],
      ['run', 6],
      ['proceed', 3],
      ['misspellService', true],
    ],
    meets: { fired: ['hold-invalid'], step: 1, experimentWeights: [10, 0] },
  },
  'an abort finishes after the spec has dropped Istio subsets that carry weight': {
    spec: {
      replicas: 10,
      strategy: {
        canary: {
          steps: [{ analysis: { templates: [{ templateName: 'check' }] } }, { setWeight: 25 }],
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
    moves: [
      ['run', 30],
      ['setImage', 'web:2'],
      ['awaitRun', 'AnalysisRun'],
      ['proceed', 8, 'late-reply'],
      ['setStrategy', { blueGreen: { activeService: 'stable' } }],
      ['abort'],
    ],
    meets: { fired: ['update-route'], abort: true, pods: { 'web:1': '10/10', 'web:2': '3/3' } },
  },
  'a held canary that has taken the traffic of a shrinking stable follows a scaling': {
    spec: {
      replicas: 2,
      strategy: {
        canary: {
          pingPong: { pingService: 'ping', pongService: 'pong' },
          trafficRouting: {
            alb: { ingress: 'ping-pong', rootService: 'root', servicePort: 80 },
            managedRoutes: [{ name: 'testers' }, { name: 'shadow' }],
          },
          dynamicStableScale: true,
        },
      },
      progressDeadlineSeconds: 60,
    },
    moves: [
      ['proceed', 8, 'lost-reply'],
      ['setImage', 'web:3'],
      ['proceed', 5],
      ['proceed', 5, 'late-reply'],
      ['scale', 7],
      ['breakSpec', true],
    ],
    meets: {
      fired: ['hold-invalid', 'size-canary'],
      replicas: 7,
      pods: { 'web:1': '2/2', 'web:3': '2/2' },
      weights: [100],
    },
  },
  'a stable Service that had followed the pods returns to stable only once that can carry it': {
    spec: canary({ stableService: 'stable', canaryService: 'canary' }, { replicas: 1, minReadySeconds: 3 }),
    moves: [
      UP,
      ['setImage', 'web:2'],
      ['run', 6],
      ['race', 'abort'],
      ['run', 0],
      ['setStrategy', { canary: behind('traefik') }],
      ['scale', 4],
      ['race', 'promoteFull'],
      ['work', 1],
    ],
    meets: {
      fired: ['point-stable-backend'],
      stablePin: 'web:2',
      pods: { 'web:1': '4/4', 'web:2': '4/4' },
      weights: [0],
    },
  },
  'a stable whose Service a sync has unpinned keeps the pods for its traffic': {
    spec: canary({ ...behind('nginx'), dynamicStableScale: true }),
    moves: [UP, ['refuseRoutes'], ['setImage', 'web:2'], ['run', 10], ['unpin', 'stable'], ['run', 1]],
    meets: { fired: ['point-stable-backend'], stablePin: 'none', canaryPin: 'web:2', weights: [0] },
  },
  'with dynamicStableScale, stable takes everything back from a canary that is scaled to 0': {
    spec: canary({
      ...behind('traefik'),
      dynamicStableScale: true,
      steps: [{ setWeight: 50 }, { setCanaryScale: { replicas: 0 } }, { pause: {} }],
    }),
    moves: [UP, ['setImage', 'web:2']],
    meets: { fired: ['await-traffic', 'update-route'], step: 1, weights: [50] },
  },
  'a stable without weight keeps its last pod while its Service is unpinned': {
    spec: canary({
      ...behind('apisix'),
      dynamicStableScale: true,
      steps: [{ setWeight: 100 }, { pause: {} }],
    }),
    moves: [UP, ['setImage', 'web:2'], UP, ['unpin', 'stable']],
    meets: {
      fired: ['point-stable-backend'],
      stablePin: 'none',
      pods: { 'web:1': '1/1', 'web:2': '4/4' },
      weights: [100],
    },
  },
  'an abort takes traffic off an overtaken canary whose Service is misnamed': {
    spec: canary({ ...behind('traefik'), steps: [{ setWeight: 50 }, { pause: {} }] }),
    moves: [
      UP,
      ['setImage', 'web:2'],
      UP,
      ['setImage', 'web:bad'],
      ['proceed', 3],
      ['misspellService', true],
      ['abort'],
    ],
    meets: {
      fired: ['update-route'],
      abort: true,
      canaryPin: 'web:2',
      pods: { 'web:1': '4/4', 'web:2': '2/2', 'web:bad': '0/0' },
    },
  },
  ...Object.fromEntries(
    ['smi', 'alb'].map(router => [
      `with ${router}, a misspelt canary Service sends no traffic to a shrunken stable`,
      {
        spec: canary({
          ...behind(router),
          dynamicStableScale: true,
          steps: [{ setWeight: 75 }, { pause: {} }],
        }),
        moves: [UP, ['setImage', 'web:2'], ['run', 90], ['misspellService', true]],
        meets: { fired: ['hold-invalid'], pods: { 'web:1': '1/1', 'web:2': '3/3' }, weights: [75] },
      },
    ]),
  ),
  'an aborted blue-green revision does not grow as its traffic leaves': {
    spec: {
      replicas: 2,
      strategy: {
        blueGreen: {
          activeService: 'stable',
          postPromotionAnalysis: { templates: [{ templateName: 'slow' }] },
        },
      },
      progressDeadlineSeconds: 60,
    },
    moves: [
      ['proceed', 6, 'lost-reply'],
      ['setImage', 'web:4'],
      ['awaitRun', 'AnalysisRun'],
      ['race', 'abort'],
      ['scale', 4],
    ],
    meets: {
      fired: ['record-abort', 'point-active-service'],
      replicas: 4,
      stablePin: 'web:4',
      pods: { 'web:1': '2/2', 'web:4': '2/2' },
    },
  },
  'stable does not shrink in the pass that brings its Service back to it': {
    spec: {
      replicas: 10,
      strategy: {
        canary: {
          steps: [{ setWeight: 25 }],
          maxSurge: '100%',
          maxUnavailable: '50%',
          stableService: 'stable',
          canaryService: 'canary',
        },
      },
      progressDeadlineSeconds: 60,
    },
    moves: [
      ['run', 30],
      ['setImage', 'web:4'],
      ['race', 'promoteFull'],
      ['proceed', 2],
      ['overlap', 5],
      [
        'setStrategy',
        {
          canary: {
            steps: [{ setWeight: 75 }],
            stableService: 'stable',
            canaryService: 'canary',
            trafficRouting: {
              plugins: { 'argoproj-labs/gatewayAPI': { httpRoute: 'web' } },
              managedRoutes: [{ name: 'testers' }, { name: 'shadow' }],
            },
            dynamicStableScale: true,
          },
        },
      ],
    ],
    meets: {
      fired: ['point-stable-backend'],
      stablePin: 'web:4',
      pods: { 'web:1': '10/10', 'web:4': '10/10' },
      weights: [0],
    },
  },
  'an unpinned stable takes back no more weight than its pods carry': {
    spec: {
      replicas: 1,
      strategy: {
        canary: {
          steps: [{ setWeight: 75 }, { pause: {} }],
          stableService: 'stable',
          canaryService: 'canary',
          trafficRouting: { traefik: { weightedTraefikServiceName: 'web' } },
        },
      },
      progressDeadlineSeconds: 60,
    },
    moves: [
      ['run', 30],
      ['setImage', 'web:4'],
      ['proceed', 4],
      ['proceed', 8, 'lost-request'],
      ['scale', 4],
      ['unpin', 'stable'],
      ['delete', 'ReplicaSet', 0],
    ],
    meets: {
      fired: ['point-stable-backend'],
      replicas: 4,
      stablePin: 'none',
      pods: { 'web:1': '1/1' },
      weights: [75],
    },
  },

  'an Experiment whose step an invalid spec has dropped waits for its traffic, and ends once the spec is mended':
    {
      spec: canary({
        ...behind('istio'),
        steps: [
          { experiment: { templates: [{ name: 'canary', specRef: 'canary', weight: 10 }], duration: '20s' } },
        ],
      }),
      moves: [
        UP,
        ['setImage', 'web:3'],
        ['run', 6],
        ['editExperiment'],
        ['breakSpec', true],
        ['setSteps', []],
      ],
      meets: { fired: ['remove-outdated'], experimentWeights: [0] },
    },

  'an Experiment borrows its weight from the stable side, though that selects a deleted revision': {
    spec: canary({
      ...behind('albPingPong'),
      steps: [
        { experiment: { templates: [{ name: 'canary', specRef: 'canary', weight: 10 }], duration: '20s' } },
      ],
    }),
    moves: [UP, ['setImage', 'web:3'], ['refuseRoutes'], ['run', 25], ['deleteStable']],
    meets: { fired: ['update-route'], pods: { 'web:3': '0/0' }, experimentWeights: [0] },
  },
  "ping-pong's canary side is not pinned before a plugin has taken the traffic off it": {
    spec: {
      replicas: 1,
      strategy: {
        canary: {
          pingPong: { pingService: 'ping', pongService: 'pong' },
          trafficRouting: {
            plugins: { 'example/pair': { proxy: 'pair' } },
            managedRoutes: [{ name: 'testers' }, { name: 'shadow' }],
          },
        },
      },
      progressDeadlineSeconds: 60,
    },
    features: ['restart', 'comparison', 'groups'],
    peers: ['api'],
    moves: [
      ['proceed', 8, 'lost-reply'],
      ['nameRelease', 'api', '4'],
      ['setImage', 'web:3'],
    ],
    meets: { fired: ['start-revision'], pods: { 'web:1': '0/1', 'web:3': '0/0' } },
  },
});
