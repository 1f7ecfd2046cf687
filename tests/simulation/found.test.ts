import { play } from './support/play.js';
import { behind } from './support/routers.js';

/** Histories that once broke a promise, shrunk. Each is played with every check of the simulation. */

const UP = ['run', 30];
const canary = (settings, spec = {}) => ({ replicas: 4, strategy: { canary: settings }, ...spec });

const SCENARIOS = {
  'a clock that is behind takes no available pod from a canary whose pods were just listed': {
    spec: {
      replicas: 3,
      strategy: {
        canary: {
          stableService: 'stable',
          canaryService: 'canary',
          canaryMetadata: { labels: { role: 'canary' } },
        },
      },
      minReadySeconds: 3,
      progressDeadlineSeconds: 60,
    },
    moves: [
      ['run', 30],
      ['setImage', 'web:2'],
      ['proceed', 6, 'lost-request'],
      ['crash', -2],
      ['proceed', 7, 'lost-request'],
      [
        'setStrategy',
        {
          canary: {
            steps: [{ analysis: { templates: [{ templateName: 'job' }] } }],
            maxSurge: 1,
            maxUnavailable: 0,
            stableService: 'stable',
            canaryService: 'canary',
          },
        },
      ],
    ],
  },
  'a clock that is behind takes no available pod from an overtaken canary': {
    spec: {
      replicas: 4,
      strategy: {
        canary: { maxSurge: 0, maxUnavailable: 1, canaryMetadata: { labels: { role: 'canary' } } },
      },
      minReadySeconds: 3,
      progressDeadlineSeconds: 60,
    },
    moves: [
      ['run', 30],
      ['setImage', 'web:3'],
      ['overlap', 7],
      ['proceed', 5, 'lost-reply'],
      ['setImage', 'web:bad'],
      ['crash', -2],
    ],
  },
  "a rival's resize that comes with a reply is not held against the plan under way": {
    spec: {
      replicas: 2,
      strategy: {
        canary: {
          steps: [{ setWeight: 50 }],
          maxSurge: 1,
          maxUnavailable: 0,
          stableService: 'stable',
          canaryService: 'canary',
          canaryMetadata: { labels: { role: 'canary' } },
        },
      },
      progressDeadlineSeconds: 60,
    },
    moves: [
      ['run', 30],
      ['setImage', 'web:3'],
      ['scale', 7],
      ['run', 0],
      ['proceed', 6, 'lost-request'],
      ['setImage', 'web:4'],
      ['failOver', 2],
      ['proceed', 2],
      ['promote'],
      ['failOver', -45],
      ['proceed', 2],
      ['rivalWorks', 4],
      ['rivalWorks', 4],
    ],
  },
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
  },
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
      ['proceed', 3, 'lost-request'],
      ['misspellService', true],
    ],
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
  },
  'an abort that comes too late leaves Healthy to be told': {
    spec: {
      replicas: 2,
      strategy: {
        blueGreen: {
          activeService: 'stable',
          prePromotionAnalysis: { templates: [{ templateName: 'check' }] },
        },
      },
      progressDeadlineSeconds: 60,
    },
    moves: [
      ['run', 30],
      ['setImage', 'web:3'],
      ['proceed', 8, 'lost-reply'],
      ['subscribe', 'custom'],
      ['setImage', 'web:1'],
      ['proceed', 6, 'lost-request'],
      ['abort'],
    ],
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
  },
  'an aborted Rollout whose stable ReplicaSet was deleted still scales to 0': {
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
      ['delete', 'ReplicaSet', 0],
      ['abort'],
      ['scale', 0],
    ],
  },
  'a retry of a first deploy, which nothing has aborted, causes no later write': {
    spec: {
      replicas: 10,
      strategy: {
        canary: {
          maxSurge: '100%',
          maxUnavailable: '50%',
          stableService: 'stable',
          canaryService: 'canary',
          replicaProgressThreshold: { type: 'Percent', value: 60 },
        },
      },
      progressDeadlineSeconds: 60,
    },
    image: 'web:flaky',
    moves: [['race', 'retry'], ['proceed', 6, 'lost-request'], ['retry']],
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
  },
  'a stable whose Service a sync has unpinned keeps the pods for its traffic': {
    spec: canary({ ...behind('nginx'), dynamicStableScale: true }),
    moves: [UP, ['setImage', 'web:2'], ['proceed', 8, 'lost-request'], ['unpin', 'stable']],
  },
  "pods are relabelled by a controller whose clock is behind the cluster's": {
    spec: canary({}, { minReadySeconds: 3 }),
    moves: [
      UP,
      ['setImage', 'web:bad'],
      ['run', 0],
      ['abort'],
      ['crash', -45],
      ['setStrategy', { canary: { stableMetadata: { labels: { role: 'stable' } } } }],
    ],
  },
  'with dynamicStableScale, stable takes everything back from a canary that is scaled to 0': {
    spec: canary({
      ...behind('traefik'),
      dynamicStableScale: true,
      steps: [{ setWeight: 50 }, { setCanaryScale: { replicas: 0 } }, { pause: {} }],
    }),
    moves: [UP, ['setImage', 'web:2']],
  },
  'an abort is told while the spec is invalid and the Deployment has a new template': {
    spec: canary(
      { steps: [{ pause: {} }] },
      { workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
    ),
    subscribed: 'usual',
    moves: [UP, ['setImage', 'web:2'], UP, ['breakSpec', true], ['setImage', 'web:3'], ['abort']],
  },
  'a stable without weight keeps its last pod while its Service is unpinned': {
    spec: canary({
      ...behind('apisix'),
      dynamicStableScale: true,
      steps: [{ setWeight: 100 }, { pause: {} }],
    }),
    moves: [UP, ['setImage', 'web:2'], UP, ['unpin', 'stable']],
  },
  'an abort calls a misnamed Service back from an overtaken canary': {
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
        moves: [UP, ['setImage', 'web:2'], UP, ['misspellService', true]],
      },
    ]),
  ),
  'a Rollout that is restored with an invalid spec still scales': {
    spec: canary({}),
    moves: [UP, ['breakSpec', true], ['scale', 0], ['remakeRollout', 'orphan', 0]],
  },
  'a clock that is behind does not time out an update whose pods are all available': {
    spec: {
      replicas: 4,
      strategy: { blueGreen: { activeService: 'stable', previewService: 'canary' } },
      minReadySeconds: 3,
      progressDeadlineSeconds: 60,
      workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web', scaleDown: 'onsuccess' },
    },
    moves: [
      ['crash', -45],
      ['abort'],
      ['run', 90],
      ['restart', 20],
      ['setImage', 'web:bad'],
      ['setImage', 'web:flaky'],
    ],
  },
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
  },
};

test.each(Object.entries(SCENARIOS))('%s', (_, { spec, ...history }) => {
  expect(() =>
    play({ spec: { progressDeadlineSeconds: 60, ...spec }, endsWithRelease: true, ...history }),
  ).not.toThrow();
});
