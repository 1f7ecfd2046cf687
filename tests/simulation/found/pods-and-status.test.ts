import { canary, keepAsTests, UP } from '../support/found.js';

keepAsTests({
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
  'an abort is told while the spec is invalid and the Deployment has a new template': {
    spec: canary(
      { steps: [{ pause: {} }] },
      { workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } },
    ),
    subscribed: 'usual',
    moves: [UP, ['setImage', 'web:2'], UP, ['breakSpec', true], ['setImage', 'web:3'], ['abort']],
    meets: { fired: ['record-abort'], abort: true, pods: { 'web:1': '4/4', 'web:2': '0/0' } },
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
  'an update that must first make room does not time out while its controller is away': {
    spec: canary({
      steps: [{ analysis: { templates: [{ templateName: 'check' }] } }],
      maxUnavailable: '50%',
    }),
    moves: [UP, ['setImage', 'web:2'], ['proceed', 6], ['skipStep'], ['freeze', 90]],
    meets: { fired: ['remove-pods'], isPastDeadline: true, pods: { 'web:1': '4/4', 'web:2': '0/0' } },
  },

  'a canary that was overtaken at weight 100 gives the stable Service back, and so makes room for the next': {
    spec: canary(
      {
        steps: [{ setWeight: 100 }],
        analysis: { templates: [{ templateName: 'plugged' }], startingStep: 1 },
        maxSurge: 1,
        maxUnavailable: 0,
        stableService: 'stable',
        canaryService: 'canary',
      },
      { replicas: 1 },
    ),
    features: ['config'],
    moves: [
      ['listConfig', 'settings,flags'],
      ['run', 6],
      ['setImage', 'web:2'],
      ['awaitRun', 'AnalysisRun'],
      ['setImage', 'web:3'],
      ['proceed', 6, 'late-reply'],
    ],
    meets: {
      fired: ['point-stable-service'],
      stablePin: 'web:2',
      pods: { 'web:1': '1/1', 'web:2': '1/1', 'web:3': '0/0' },
    },
  },
  'a restart ends though its last pod turned ready while the list of pods was on its way': {
    spec: canary({ stableService: 'stable', canaryService: 'canary' }),
    features: ['restart'],
    moves: [
      ['proceed', 14],
      ['restart', 0],
      ['proceed', 13, 'lost-reply'],
      ['proceed', 8, 'late-reply'],
    ],
    meets: { fired: ['recount-pods'], pods: { 'web:1': '4/4' } },
  },
  'a run that fails aborts the update, though an invalid spec has dropped its step': {
    spec: canary({ steps: [{ setWeight: 50 }, { analysis: { templates: [{ templateName: 'check' }] } }] }),
    moves: [
      UP,
      ['setImage', 'web:2'],
      ['awaitRun', 'AnalysisRun'],
      ['measure', 'Failed'],
      ['breakSpec', true],
      ['setSteps', []],
    ],
    meets: { fired: ['abort-on-failed-run'], pods: { 'web:1': '2/2', 'web:2': '2/2' } },
  },
});
