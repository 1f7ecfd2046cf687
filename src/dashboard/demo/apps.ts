/** The demo's fleet. Each app is there to show one state, and its past leads to that state. */
import { SECOND } from '../../api/time.js';
import type { App } from './app.js';
import { ERROR_RATE, LATENCY, LOAD_TEST, POD_HASH, SMOKE_TEST } from './metrics.js';

const MINUTE = 60 * SECOND;
const CI = 'system:serviceaccount:ci:deployer';

const analysis = (...names: string[]) => ({
  templates: names.map(templateName => ({ templateName })),
  args: [{ name: POD_HASH, valueFrom: { podTemplateHashValue: 'Latest' } }],
});
const pause = (duration?: string) => ({ pause: duration ? { duration } : {} });
const routed = (name: string) => ({
  stableService: name,
  canaryService: `${name}-canary`,
  trafficRouting: { istio: { virtualService: { name, routes: ['primary'] } } },
});
const previewed = (name: string) => ({ activeService: name, previewService: `${name}-preview` });
const halfFirst = { canary: { steps: [{ setWeight: 50 }, pause('30s')] } };

const checkout: App = {
  namespace: 'shop',
  name: 'checkout',
  team: 'checkout',
  replicas: 5,
  version: [2, 10],
  strategy: {
    canary: {
      ...routed('checkout'),
      analysis: analysis(ERROR_RATE, LATENCY),
      steps: [
        ...[{ setWeight: 10 }, pause('2m'), { setWeight: 40 }, pause()],
        ...[{ setWeight: 70 }, pause('30s'), { setWeight: 100 }],
      ],
    },
  },
  past: [
    ['146h', { change: 'Round taxes for each line', quality: 'failing' }],
    ['75h', { change: 'Accept gift cards' }],
    ['74h54m', { command: 'promote', by: 'release-manager', reason: 'Orders look normal' }],
    ['73h', { command: 'rollback', by: 'on-call', reason: 'Gift cards are charged twice' }],
    ['27h', { change: 'Accept gift cards, and charge them once' }],
    ['26h54m', { command: 'promote', by: CI, reason: 'The end-to-end tests passed' }],
    ['6m', { change: 'Pay with one click', env: { CACHE_TTL_SECONDS: '300' }, memory: '768Mi' }],
  ],
  next: [{ change: 'Remember the delivery address' }, { change: 'Show the delivery date' }],
};

const waiting: App[] = [
  checkout,
  {
    namespace: 'fulfilment',
    name: 'order-queue',
    team: 'logistics',
    replicas: 4,
    isStateful: true,
    version: [3, 11],
    strategy: { canary: { steps: [{ setWeight: 25 }, pause('2m'), { setWeight: 50 }, pause()] } },
    past: [['18m', { change: 'Compact the log in the background', memory: '1Gi' }]],
    next: [{ change: 'Compress old segments' }],
  },
  {
    namespace: 'payments',
    name: 'payment-api',
    team: 'payments',
    replicas: 4,
    version: [5, 1],
    strategy: {
      canary: {
        ...routed('payment-api'),
        analysis: analysis(ERROR_RATE),
        steps: [
          { setWeight: 5 },
          pause('1m'),
          { setWeight: 25 },
          pause('5m'),
          { setWeight: 50 },
          pause('1m'),
        ],
      },
    },
    past: [['26m', { change: 'Move to the new card processor', quality: 'failing' }]],
    next: [{ change: 'Retry declined cards', quality: 'failing' }],
  },
  {
    namespace: 'shop',
    name: 'search',
    team: 'discovery',
    replicas: 4,
    version: [1, 31],
    strategy: { canary: { maxUnavailable: 0, steps: [{ setWeight: 25 }, pause('1m'), { setWeight: 50 }] } },
    past: [
      ['98h', { change: 'Forgive typing mistakes' }],
      ['6m', { change: 'Read synonyms from a file', quality: 'crashing' }],
    ],
    next: [{ change: 'Upgrade the index client', quality: 'crashing' }],
  },
  {
    namespace: 'payments',
    name: 'fraud-check',
    team: 'payments',
    replicas: 4,
    version: [3, 6],
    strategy: {
      canary: {
        steps: [{ setWeight: 25 }, { analysis: analysis(LOAD_TEST) }, { setWeight: 50 }, pause('30s')],
      },
    },
    past: [['41m', { change: 'Score orders with a larger model', quality: 'slow', memory: '1Gi' }]],
    next: [{ change: 'Check the delivery address too', quality: 'slow' }],
  },
  {
    namespace: 'catalog',
    name: 'product-api',
    team: 'catalog',
    replicas: 3,
    version: [4, 17],
    strategy: {
      blueGreen: {
        ...previewed('product-api'),
        autoPromotionEnabled: false,
        prePromotionAnalysis: analysis(SMOKE_TEST),
      },
    },
    past: [
      ['52h', { change: 'Drop the old price field' }],
      [
        '51h40m',
        { command: 'abort', by: 'release-manager', reason: 'The mobile app still reads that field' },
      ],
      ['48m', { change: 'Add sizes and colours' }],
    ],
    next: [{ change: 'Add product videos' }, { change: 'List related products' }],
  },
  {
    namespace: 'payments',
    name: 'invoices',
    team: 'payments',
    replicas: 2,
    version: [1, 8],
    strategy: halfFirst,
    past: [['3h', { edit: { spec: { strategy: { canary: { analysis: analysis('error-rates') } } } } }]],
  },
];

const releasing: App[] = [
  {
    namespace: 'catalog',
    name: 'recommendations',
    team: 'discovery',
    replicas: 3,
    version: [0, 41],
    strategy: {
      canary: {
        steps: [
          {
            experiment: {
              duration: '30m',
              templates: [
                { name: 'baseline', specRef: 'stable' },
                { name: 'canary', specRef: 'canary' },
              ],
              analyses: ['baseline', 'canary'].map(name => ({
                name,
                templateName: LATENCY,
                args: [{ name: POD_HASH, value: `{{templates.${name}.podTemplateHash}}` }],
              })),
            },
          },
          ...halfFirst.canary.steps,
        ],
      },
    },
    past: [['5m', { change: 'Rank by recent purchases' }]],
    next: [{ change: 'Rank by season' }, { change: 'Leave out what is sold out' }],
    restsMs: 2 * MINUTE,
  },
  {
    namespace: 'fulfilment',
    name: 'shipping',
    team: 'logistics',
    replicas: 4,
    version: [2, 2],
    strategy: { canary: { steps: [{ setWeight: 25 }, pause('20m'), { setWeight: 75 }, pause('30s')] } },
    past: [
      ['121h', { change: 'Print return labels' }],
      ['5m', { change: 'Add a second carrier' }],
    ],
    next: [{ change: 'Offer pick-up points' }, { change: 'Track parcels abroad' }],
    restsMs: 3 * MINUTE,
  },
  {
    namespace: 'shop',
    name: 'storefront',
    team: 'web',
    replicas: 6,
    version: [7, 22],
    strategy: {
      canary: {
        ...routed('storefront'),
        analysis: analysis(ERROR_RATE),
        steps: [20, 50, 80].flatMap(setWeight => [{ setWeight }, pause('1m')]),
      },
    },
    past: [['45s', { change: 'Load pictures lazily' }]],
    next: [
      { change: 'Redesign the menu' },
      { change: 'Upgrade the web framework', quality: 'failing' },
      { change: 'Mend the upgrade of the web framework' },
    ],
    restsMs: 2 * MINUTE,
  },
  {
    namespace: 'catalog',
    name: 'thumbnails',
    team: 'catalog',
    replicas: 2,
    version: [1, 3],
    strategy: { blueGreen: { ...previewed('thumbnails'), prePromotionAnalysis: analysis(SMOKE_TEST) } },
    past: [['5h', { change: 'Serve WebP' }]],
    next: [{ change: 'Crop to the subject' }, { change: 'Serve AVIF', quality: 'failing' }],
    restsMs: 3 * MINUTE,
  },
];

const healthy: App[] = [
  {
    namespace: 'shop',
    name: 'cart',
    team: 'checkout',
    replicas: 3,
    version: [3, 0],
    strategy: halfFirst,
    past: [['49h', { change: 'Keep carts for 30 days' }]],
  },
  {
    namespace: 'catalog',
    name: 'pricing',
    team: 'catalog',
    replicas: 2,
    version: [6, 4],
    strategy: halfFirst,
    annotations: { 'argocd.argoproj.io/tracking-id': 'catalog:argoproj.io/Rollout:catalog/pricing' },
    past: [['22h', { change: 'Add prices in francs' }]],
  },
  {
    namespace: 'fulfilment',
    name: 'inventory',
    team: 'logistics',
    replicas: 2,
    version: [1, 14],
    strategy: { blueGreen: previewed('inventory') },
    past: [['101h', { change: 'Count stock for each warehouse' }]],
  },
];

export const APPS: readonly App[] = [...waiting, ...releasing, ...healthy];
