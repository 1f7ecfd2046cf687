import { play } from './support/play.js';
import { at, imageOf, SECOND } from './support/release.js';
import { behind, isExperiment, routersIn } from './support/routers.js';

/**
 * Histories that once broke a promise, shrunk. Each is played with every check of the simulation.
 *
 * Moves such as `proceed` count requests, so a change in the rules can make a history miss its fault and pass idly.
 * So each names the moment that it `meets`: the rules that fire in one plan, and how the cluster stands then, in the
 * words of `momentOf`. If that moment no longer comes, mend the moves.
 */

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
    meets: { fired: ['await-min-ready', 'add-pods'], pods: { 'web:1': '1/1', 'web:2': '2/2' } },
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
    meets: { fired: ['await-min-ready'], pods: { 'web:1': '1/1', 'web:3': '2/2', 'web:bad': '0/1' } },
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
    meets: { fired: ['remove-pods'], pods: { 'web:1': '6/5', 'web:3': '2/3', 'web:4': '0/1' } },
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
    meets: { fired: ['update-route'], pods: { 'web:2': '0/3' }, weights: [50, 0] },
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
    meets: { fired: ['update-route'], stablePin: 'deleted', experimentWeights: [10] },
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
    meets: { fired: ['nothing-to-abort'], abort: true },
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
    meets: { fired: [], abort: false, pods: { 'web:flaky': '7/10' } },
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
    meets: { fired: ['await-min-ready'], abort: true },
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
  'an abort is told while the spec is invalid and the Deployment has a new template': {
    spec: canary(
      { steps: [{ pause: {} }] },
      { workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
    ),
    subscribed: 'usual',
    moves: [UP, ['setImage', 'web:2'], UP, ['breakSpec', true], ['setImage', 'web:3'], ['abort']],
    meets: { fired: ['record-abort'], abort: true, pods: { 'web:1': '4/4', 'web:2': '0/0' } },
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
  'a Rollout that is restored with an invalid spec still scales': {
    spec: canary({}),
    moves: [UP, ['breakSpec', true], ['scale', 0], ['remakeRollout', 'orphan', 0]],
    meets: { fired: ['resume-revision'], replicas: 0, pods: { 'web:1': '4/4' } },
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
      ['run', 6],
      ['restart', 20],
      ['setImage', 'web:flaky'],
    ],
    meets: { fired: ['await-min-ready'], isPastDeadline: true, pods: { 'web:1': '4/4', 'web:flaky': '4/4' } },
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
  'an update that must first make room does not time out while its controller is away': {
    spec: canary({
      steps: [{ analysis: { templates: [{ templateName: 'check' }] } }],
      maxUnavailable: '50%',
    }),
    moves: [UP, ['setImage', 'web:2'], ['proceed', 6], ['skipStep'], ['freeze', 90]],
    meets: { fired: ['remove-pods'], isPastDeadline: true, pods: { 'web:1': '4/4', 'web:2': '0/0' } },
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
};

/** How the cluster stands as a plan is made. Revisions go by their images, and pods are `available/requested`. */
function momentOf({ trace }, scene) {
  const { spec, status = {} } = scene.rollout;
  const get = (resource, name) => scene.server.get(at(resource, name));
  const routes = routersIn(spec).map(router => router.read(get)?.weights ?? {});
  const weightsOf = isWanted =>
    routes.map(route => Object.entries(route).find(([backend]) => isWanted(backend))?.[1] ?? 0);
  return {
    fired: trace.filter(({ fired }) => fired).map(({ rule }) => rule),
    replicas: spec.replicas,
    step: status.currentStepIndex,
    abort: status.abort,
    isPastDeadline:
      scene.controller.now() - Date.parse(scene.condition('Progressing')?.lastUpdateTime) >
      spec.progressDeadlineSeconds * SECOND,
    pods: Object.fromEntries(
      scene.replicaSets.map(set => [
        imageOf(set),
        `${set.status?.availableReplicas ?? 0}/${set.spec.replicas}`,
      ]),
    ),
    stablePin: scene.pinOf('stable') ? (scene.serving('stable') ?? 'deleted') : 'none',
    canaryPin: scene.pinOf('canary') ? (scene.serving('canary') ?? 'deleted') : 'none',
    /** In each router. */
    weights: weightsOf(backend => /canary$|pong$/.test(backend) && !isExperiment(backend)),
    experimentWeights: weightsOf(isExperiment),
  };
}

test.each(Object.entries(SCENARIOS))('%s', (_, { spec, meets: { fired, ...facts }, ...history }) => {
  const moments = [];
  const onPlan = (plan, _knowledge, scene) => scene.rollout && moments.push(momentOf(plan, scene));
  play({ spec: { progressDeadlineSeconds: 60, ...spec }, endsWithRelease: true, ...history }, { onPlan });

  const candidates = moments.filter(
    moment => !moment.pods['web:good'] && fired.every(rule => moment.fired.includes(rule)),
  );
  expect(candidates).toContainEqual(expect.objectContaining(facts));
});
