import { object } from '../support/plan.js';
import { experiment, run, template } from './runs.js';
import { given, HASH, SERVICES } from './scene.js';

describe('an experiment step', () => {
  const NAME = 'web-v2-2-0';
  const templates = [
    { name: 'old', specRef: 'stable' },
    { name: 'new', specRef: 'canary' },
  ];
  const it = given({
    canary: { steps: [{ experiment: { templates } }, { setWeight: 50 }] },
    sets: { v1: 4, v2: 0 },
    status: { canary: { currentExperiment: NAME } },
  });
  const inPhase = (phase, more = {}) => ({ objects: [experiment(NAME, phase, more)] });

  it(
    'stores a name that is free',
    { status: { canary: undefined }, ...inPhase('Failed') },
    { status: { canary: { currentExperiment: `${NAME}-1` } } },
  );
  it(
    'makes the Experiment from the live templates, once its name is stored',
    { metadata: { labels: { team: 'a' } }, spec: { progressDeadlineSeconds: 90 } },
    {
      reads: [`get Experiment ${NAME}`, 'get ReplicaSet web-v1', 'get ReplicaSet web-v2'],
      bodies: {
        [`Experiment ${NAME}.metadata.labels`]: { team: 'a', [HASH]: 'v2' },
        [`Experiment ${NAME}.spec.progressDeadlineSeconds`]: 90,
        [`Experiment ${NAME}.spec.templates.0.template.spec.containers.0.image`]: 'web:v1',
        [`Experiment ${NAME}.spec.templates.1.template.spec.containers.0.image`]: 'web:v2',
      },
      events: { ExperimentCreated: `Normal: Created Experiment '${NAME}'` },
    },
  );
  const analyses = fieldPath => ({
    objects: [template({ args: [{ name: 'a' }] })],
    canary: {
      steps: [
        {
          experiment: {
            templates,
            analyses: [
              {
                name: 'x',
                templateName: 'check',
                args: [{ name: 'a', valueFrom: { fieldRef: { fieldPath } } }],
              },
            ],
          },
        },
      ],
    },
  });
  it('gives the Experiment the values of its arguments', analyses('status.stableRS'), {
    bodies: { [`Experiment ${NAME}.spec.analyses.0.args`]: [{ name: 'a', value: 'v1' }] },
  });
  it('aborts if an argument has no value', analyses('status.nothing'), {
    status: {
      message:
        'RolloutAborted: Rollout aborted update to revision 2: Experiment analysis cannot start: analyses[0].args[0].valueFrom: the Rollout has no field status.nothing',
    },
  });
  it('waits for its Experiment', inPhase('Running'), {
    status: { currentStepIndex: 0, canary: { currentExperiment: NAME } },
    conditions: { Progressing: `True ReplicaSetUpdated: Rollout is waiting for Experiment ${NAME}` },
    reasons: [],
  });
  it(
    'does not take an AnalysisRun of the same name for its Experiment',
    { objects: [run(NAME, 'Successful'), experiment(NAME, 'Running')] },
    { status: { currentStepIndex: 0 }, reasons: [] },
  );
  it('passes when its Experiment does', inPhase('Successful'), {
    status: { currentStepIndex: 1, canary: {} },
  });
  it('pauses if its Experiment is inconclusive', inPhase('Inconclusive'), {
    status: { message: 'InconclusiveExperiment' },
  });
  it('aborts if its Experiment fails', inPhase('Failed'), {
    status: {
      message: 'RolloutAborted: Rollout aborted update to revision 2: Experiment analysis phase error/failed',
    },
  });

  describe('with weights', () => {
    const route = (...destinations) => ({
      route: destinations.map(([host, weight]) => ({ destination: { host }, weight })),
    });
    const virtualService = (...destinations) =>
      object('VirtualService', 'web', { spec: { http: [route(...destinations)] } });
    const IDLE = virtualService(['stable', 100], ['canary', 0]);
    const canary = {
      ...SERVICES,
      trafficRouting: { istio: { virtualService: { name: 'web' } } },
      steps: [{ experiment: { templates: [templates[0], { ...templates[1], weight: 10 }] } }],
    };
    const group = (name, more = {}) => ({
      name,
      serviceName: `ex-${name}`,
      podTemplateHash: `h-${name}`,
      replicas: 1,
      updatedReplicas: 1,
      readyReplicas: 1,
      availableReplicas: 1,
      ...more,
    });
    const running = (more = {}, settings = {}, phase = 'Running') =>
      experiment(NAME, phase, { templateStatuses: [group('old'), group('new', more)], ...settings });
    const it = given({ canary, sets: { v1: 4, v2: 0 }, status: { canary: { currentExperiment: NAME } } });
    const getsNone = { writes: [] };
    const additional = [{ serviceName: 'ex-new', podTemplateHash: 'h-new', weight: 10 }];

    it(
      "routes to the Experiment's pods, and does not report that yet",
      { objects: [IDLE, experiment('earlier', 'Failed'), running()] },
      {
        patches: {
          'VirtualService web': expect.objectContaining({
            'spec/http': [route(['stable', 90], ['canary', 0], ['ex-new', 10])],
          }),
        },
        status: { 'canary.weights.additional': undefined },
      },
    );
    const ROUTED_TO = virtualService(['stable', 90], ['canary', 0], ['ex-new', 10]);
    ROUTED_TO.metadata.annotations = { 'glidepath.dev/experiment-destinations': 'shop/web/ex-new' };
    it(
      'reports the weights once the route has them',
      { objects: [ROUTED_TO, running()] },
      { writes: [], status: { 'canary.weights.additional': additional, 'canary.weights.stable.weight': 90 } },
    );
    const listed = {
      canary: {
        currentExperiment: NAME,
        weights: { additional, canary: { weight: 0 }, stable: { weight: 90 } },
      },
    };
    const ending = running({}, { terminate: true });
    it(
      'stops reporting the weights once the route has dropped them',
      { objects: [IDLE, ending], status: listed },
      { status: { 'canary.weights.additional': undefined } },
    );
    it(
      'goes on reporting the weights while a route is out of sight',
      {
        canary: { trafficRouting: { istio: { virtualServices: [{ name: 'web' }, { name: 'gone' }] } } },
        objects: [IDLE, ending],
        status: listed,
      },
      { status: { 'canary.weights.additional': additional } },
    );
    it(
      'routes nothing before a pod is available',
      { objects: [IDLE, running({ availableReplicas: 0 })] },
      getsNone,
    );
    it(
      'routes nothing to a template without a Service',
      { objects: [IDLE, running({ serviceName: undefined })] },
      getsNone,
    );
    it(
      'routes nothing while the Experiment is Pending',
      { objects: [IDLE, running({}, {}, 'Pending')] },
      getsNone,
    );
    it(
      'routes nothing once the Experiment is ending',
      { objects: [IDLE, running({}, { terminate: true })] },
      getsNone,
    );

    const ported = (name, ...ports) => ({
      name,
      selector: {},
      template: { spec: { containers: [{ ports }] } },
    });
    const httpRoute = object('HTTPRoute', 'web', {
      spec: {
        rules: [
          {
            backendRefs: [
              { name: 'stable', port: 80, weight: 100 },
              { name: 'canary', port: 80, weight: 0 },
            ],
          },
        ],
      },
    });
    const listening = (...ports) => ({
      canary: { trafficRouting: { plugins: { 'argoproj-labs/gatewayAPI': { httpRoute: 'web' } } } },
      objects: [
        httpRoute,
        running(
          {},
          { templates: [ported('old', { name: 'http', containerPort: 1 }), ported('new', ...ports)] },
        ),
      ],
    });
    const leadsTo = port => ({
      patches: {
        'HTTPRoute web': expect.objectContaining({
          'spec/rules': [
            { backendRefs: expect.arrayContaining([expect.objectContaining({ name: 'ex-new', port })]) },
          ],
        }),
      },
    });
    it(
      "routes to the pods' port named http",
      listening({ containerPort: 2 }, { name: 'http', containerPort: 3 }),
      leadsTo(3),
    );
    it(
      "routes to the pods' first port if none is named http",
      listening({ containerPort: 2 }, { containerPort: 3 }),
      leadsTo(2),
    );
  });
});
