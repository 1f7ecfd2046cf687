import * as E from 'fp-ts/lib/Either.js';
import { Catalog } from '../../src/api/catalog.js';
import { Rollouts } from '../../src/api/kinds/rollout.js';
import { SHUT } from '../../src/api/kinds/stateful-set.js';
import { CONTROLLER_REVISIONS, EVENTS, PODS } from '../../src/api/resources.js';
import { parseManifests } from '../../src/cli/manifests/parse.js';
import { answering } from '../../src/client/ask.js';
import { awaitOrder, planOrder, sendOrder } from '../../src/client/orders.js';
import { Reader } from '../../src/client/reading.js';
import { findRevisions, sendRollback } from '../../src/client/rollback.js';
import { editTemplate } from '../../src/client/template.js';
import { abort, retry } from '../../src/inspect/commands/abort.js';
import { rollback, undo } from '../../src/inspect/commands/go-back.js';
import { restart } from '../../src/inspect/commands/pause.js';
import { promote } from '../../src/inspect/commands/promote.js';
import { setImage } from '../../src/inspect/commands/template.js';
import { explain } from '../../src/inspect/explain/explain.js';
import { Replay } from '../../src/inspect/explain/replay.js';
import { survey } from '../../src/inspect/explain/survey.js';
import { affectedRollouts } from '../../src/inspect/plan/affected.js';
import { forecast } from '../../src/inspect/plan/forecast.js';
import { targetOfStored } from '../../src/simulation/api-server.js';
import { playRelease } from '../../src/simulation/release/play.js';
import { argo, linted, pods } from '../unit/inspect/support.js';
import { Desk } from './support/desk.js';
import { explained } from './support/explained.js';
import { at, HOUR, MINUTE, SECOND } from './support/release.js';
import { REFERENCE, SET, StatefulRelease, STEPS } from './support/stateful.js';

const KEY = { namespace: 'shop', name: 'web' };
const SIGNATURE = { id: 'a', at: '2030-01-01T00:00:00Z' };
const BUDGETS = { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', plural: 'poddisruptionbudgets' };

const running = (options?) => new StatefulRelease(options).run();
const paused = (options?) => running(options).setImage('web:2').run();
const bypassed = () => paused().scale(0).run().scale(4).run();
const ship = (release, image) =>
  release
    .setImage(image)
    .run()
    .promoteFull()
    .run(5 * MINUTE);
const rolloutIn = release => Rollouts.decode(release.rollout).right;

/** Nothing moves while this user reads, and no dry run is theirs to make. */
function deskOf(release, denied = '^$') {
  const desk = new Desk(release);
  desk.hasController = false;
  desk.onCall = ({ path, query }) =>
    query?.dryRun
      ? { code: 404, message: 'not found' }
      : new RegExp(denied).test(path) && { code: 403, message: 'forbidden' };
  return desk;
}
const connect = (release, denied?) => deskOf(release, denied).viewer.connection;

function reading(release, read, denied?) {
  const answers = new Map();
  return answering(connect(release, denied), answers, () => read(new Replay(answers, 'shop'), answers));
}

function withBudget(release) {
  const status = { disruptionsAllowed: 0, currentHealthy: 4, desiredHealthy: 4 };
  release.server.create(at(BUDGETS, 'quorum'), { spec: { selector: { matchLabels: { app: 'web' } } } });
  release.server.update(at(BUDGETS, 'quorum'), { status });
  const handle = release.server.handle.bind(release.server);
  release.server.handle = request =>
    request.verb === 'evict'
      ? E.left({ code: 429, message: "Cannot evict pod as it would violate the pod's disruption budget." })
      : handle(request);
  return release;
}

describe('explain, of a StatefulSet,', () => {
  function told(release, options?) {
    const { snapshot, asked, trace, ...said } = explained(release, options);
    expect(JSON.stringify(said)).not.toMatch(/ReplicaSet|traffic|undefined|revision 0/);
    return { ...said, commands: said.advice?.map(({ args }) => args) };
  }

  test('speaks of no ReplicaSet or traffic, and replays alike, at each second of an update and an abort', () => {
    const release = running({ steps: [{ setWeight: 50 }, { pause: { duration: '3s' } }] }).setImage('web:2');
    const waits = new Set();
    for (let second = 0; second < 60; second++) {
      if (second === 18) release.abort();
      if (second === 40) release.retry().promoteFull();
      waits.add(told(release).waitingFor);
      release.run(SECOND);
    }
    expect([...waits]).toEqual(
      expect.arrayContaining([
        'pods: Pod web-3 to end, and be made from revision 2',
        'pods: Pod web-3 to be available, before Pod web-2 gets revision 2',
      ]),
    );
  });

  test('names the new pod that does not start, and its cause', () => {
    const release = running().setImage('web:bad').run();
    const waiting = { reason: 'ImagePullBackOff', message: 'not found' };
    release.server.update(at(PODS, 'web-3'), {
      status: { containerStatuses: [{ name: 'web', image: 'web:bad', state: { waiting } }] },
    });
    expect(told(release)).toMatchObject({
      waitingFor: 'pods: Pod web-3 to be available',
      causes: [expect.stringMatching(/^pod web-3: cannot pull image web:bad/)],
      next: { what: 'without progress, it turns Degraded' },
      commands: ['describe pod web-3', 'abort web'],
    });
  });

  test.each([
    [
      'an update',
      release => release.setImage('web:2'),
      'pods: the eviction of Pod web-3, which is to get revision 2',
    ],
    [
      'a restart',
      release => release.restart(),
      'a restart: the eviction of Pod web-3, which is to get revision 1',
    ],
  ])('names the disruption budget that holds %s', (_, begin, waitingFor) => {
    expect(told(begin(withBudget(running())).run())).toMatchObject({
      waitingFor,
      causes: [expect.stringContaining('PodDisruptionBudget quorum allows no eviction')],
    });
  });

  test('quotes a refusal to evict that comes from no budget', () => {
    const release = running().refuse(({ verb }) => verb === 'evict');
    expect(told(release.setImage('web:2').run()).causes.join()).toContain('denied by policy');
  });

  test('does not call an abort over while a budget keeps its pod', () => {
    const { causes, next } = told(withBudget(paused()).abort().run());
    expect(causes.join()).toContain('PodDisruptionBudget quorum');
    expect(next.what).toContain('the eviction of Pod web-3, which is to get revision 1');
  });

  test.each([
    ['OrderedReady', 'gives Pod web-1 revision 2'],
    ['Parallel', 'replaces Pod web-3 all the same'],
  ])('says when it gives up on a sick stable pod under %s', (podManagementPolicy, what) => {
    const release = running({ podManagementPolicy }).crash(1).setImage('web:2').run();
    const { waitingFor, next } = told(release);
    expect([waitingFor, next.what]).toEqual([
      expect.stringContaining('Pod web-1 to be available'),
      expect.stringContaining(what),
    ]);
    expect(release.run(next.at - release.cluster.now - SECOND).evicted).toEqual([]);
    expect(release.run(2 * SECOND).evicted).toHaveLength(1);
  });

  test('quotes why Kubernetes cannot make a pod, without the values of its template', () => {
    const release = running();
    const template = release.templateOf('web:2');
    template.spec.containers[0].env = [{ name: 'TOKEN', value: 'hunter2-secret' }];
    release.editSet({ template }).run(SECOND);
    release.server.delete(at(PODS, 'web-3'));
    release.server.create(at(EVENTS, 'failed'), {
      reason: 'FailedCreate',
      involvedObject: { kind: 'StatefulSet', name: 'web' },
      message: 'create Pod web-3 in StatefulSet web failed error: exceeded quota for hunter2-secret',
    });
    const { causes, commands, notes } = told(release, { quotesSecret: true });
    expect(causes).toEqual([
      expect.stringMatching(/^Kubernetes cannot make Pod web-3: exceeded quota for (?!hunter)/),
    ]);
    expect([commands[0], notes.join()]).toEqual([
      'describe statefulset web',
      expect.stringContaining('the update aborts'),
    ]);
  });

  test('saves nothing of the templates that the StatefulSet and its revisions hold', () => {
    const release = running();
    const template = release.templateOf('web:2');
    template.metadata.annotations = { note: 'hunter1' };
    Object.assign(template.spec.containers[0], {
      env: [{ name: 'TOKEN', value: 'hunter2' }],
      args: ['hunter3'],
    });
    release.server.update(SET, { metadata: { annotations: { applied: 'hunter4' } } });
    const volumeClaimTemplates = [{ metadata: { annotations: { key: 'hunter5' } } }];
    release.editSet({ template, volumeClaimTemplates }).run().crash(3).run();
    const { snapshot } = explained(release);
    expect(snapshot).toContain('ControllerRevision');
    expect(snapshot).not.toContain('hunter');
  });

  test('warns of the point of no return from the last pause until the last pod is ready', () => {
    const release = paused();
    expect(told(release).warnings).toBeUndefined();
    expect(told(release.promote().run()).warnings).toEqual([
      expect.stringMatching(/^This is the last step, and the last pod, web-0, is the point of no return/),
    ]);
    expect(release.promote().run(13 * SECOND).pods).toBe('2! 2 2 2');
    expect(told(release).warnings).toEqual([
      expect.stringMatching(/^No step is left, and the last pod, web-0,/),
    ]);
    expect(told(release.run())).toMatchObject({ waitingFor: 'nothing' });
    expect(told(release).warnings).toBeUndefined();
  });

  test('warns at the last pause that waits for a person, though timed steps follow', () => {
    const release = paused({ steps: [{ setWeight: 25 }, { pause: {} }, { pause: { duration: 5 } }] });
    expect(told(release).warnings.join()).toContain('No later step waits for a person');
  });

  test.each(['controllerrevisions', 'statefulsets', 'pods'])(
    'still warns a user who may not read %s',
    async denied => {
      const release = paused().promote().run();
      const said = await reading(
        release,
        replay => explain(replay, KEY, release.cluster.now, () => []).right,
        denied,
      );
      expect([said.waitingFor, said.warnings.join()]).toEqual([
        expect.stringContaining('a pause to end'),
        expect.stringContaining('point of no return'),
      ]);
    },
  );

  test('gives the two ways out of StepsBypassed, and no abort', () => {
    expect(told(bypassed())).toMatchObject({
      rule: 'hold-bypassed',
      causes: [expect.stringContaining('no pod can go back')],
      commands: ['undo web --to-revision 1', 'promote --full web'],
    });
    expect(told(bypassed().abort().run()).next.what).toContain('the abort came too late');
  });

  test('tells of a partition that someone has opened, and of the pods that got past', () => {
    const release = paused({ podManagementPolicy: 'Parallel' });
    release.editSet({ updateStrategy: { rollingUpdate: { partition: 0 } } });
    expect(told(release).warnings.join()).toContain('Someone has set the partition of StatefulSet web to 0');
    expect(told(paused().promote().run().command({ currentStepIndex: 0 }).run()).notes.join()).toContain(
      'has 2 pods, where this step asks for 1',
    );
  });

  test('says that one replica has no canary', () => {
    expect(told(paused({ replicas: 1 })).notes.join()).toContain('no canary');
  });

  test('lists StepsBypassed, and the cause of a stuck pod, among what needs attention', async () => {
    const listed = async release =>
      (
        await reading(
          release,
          replay => survey(replay, { namespace: 'shop', home: 'shop' }, release.cluster.now).right,
        )
      ).rollouts;
    expect(await listed(bypassed())).toMatchObject([{ concern: 'StepsBypassed' }]);
    const stuck = running().setImage('web:bad').run(HOUR);
    stuck.server.update(at(PODS, 'web-3'), { status: { phase: 'Pending' } });
    expect(await listed(stuck)).toMatchObject([
      { concern: 'ProgressDeadlineExceeded', cause: expect.stringContaining('pod web-3') },
    ]);
  });
});

describe('a command to a Rollout of a StatefulSet', () => {
  async function give(release, order, meanwhile = () => release.run(SECOND)) {
    const connection = connect(release);
    const reader = new Reader(connection, undefined, 'status', 'shop');
    const giving = { order, connection, reader, signature: SIGNATURE, patience: { timeout: 1 } };
    const planned = await planOrder(giving, rolloutIn(release));
    if (!planned?.patches) return planned?.cause;
    const sent = await sendOrder(giving, planned.seen.rollout, planned.patches);
    meanwhile();
    const { verdict, latest } = await awaitOrder(giving, sent);
    const seen = await reader.seen(latest);
    if (verdict !== 'done') return verdict(seen).cause;
    return [order.report(seen), ...order.remarks(sent, latest)].filter(Boolean).join(' | ');
  }
  const find = release => findRevisions(connect(release), rolloutIn(release));

  test('names revisions by their numbers and images', async () => {
    const release = paused();
    expect(await give(release, abort)).toBe('aborted: revision 2 (web:2), back to revision 1 (web:1)');
    expect(await give(release.run(), retry)).toBe('retried: revision 2 (web:2)');
    expect(await give(release.run(), promote('pause', { images: ['web:2'] }))).toBe(
      'promoted: revision 2 (web:2)',
    );
    expect(await give(release.run(), promote('pause'))).toContain('no abort can take it back');
  });

  test('waits for an edit of the template, and for no other move of the generation', async () => {
    expect(await give(paused().setImage('web:3'), promote('pause'))).toBeUndefined();
    const release = paused().editSet({ updateStrategy: { rollingUpdate: { partition: 4 } } });
    expect(await give(release, promote('pause'))).toContain('promoted');
  });

  test('says that an abort has come too late, whether Kubernetes got there before it or just after', async () => {
    const late = /is past the point where an abort takes its pods back.*revision 2 the current one/;
    const release = bypassed();
    expect(await give(release, abort)).toMatch(late);
    expect(release.status.abort).toBeUndefined();
    expect(await give(paused({ graceSeconds: 0 }).scale(0), abort)).toMatch(late);
    expect(await give(paused().scale(0).run(SECOND), abort)).toContain(
      'Once its pods are gone, the abort has come too late',
    );
  });

  test('warns that an abort at the last pod may lose the race', async () => {
    const release = paused()
      .promoteFull()
      .run(21 * SECOND);
    expect(release.pods).toBe('2! 2 2 2');
    expect(await give(release, abort)).toContain('Its last pod was due');
  });

  test('gets past StepsBypassed only by a full promotion, or by going back', async () => {
    const release = bypassed();
    expect(await give(release, promote('steps'))).toContain('can take no step');
    expect(await give(release, promote('full'))).toBe('fully promoted: revision 2 (web:2)');
    const other = bypassed();
    const found = await find(other);
    await sendRollback(connect(other), found, rollback(found, SIGNATURE).right, SIGNATURE);
    expect([other.run().pods, other.status.phase]).toEqual(['1 1 1 1', 'Healthy']);
  });

  test('warns that a restart takes the only pod', async () => {
    const release = running({ replicas: 1 });
    expect(await give(release, restart(release.cluster.now, '0s'))).toContain('nothing serves');
  });

  test('goes back past an aborted revision: undo by the steps, and rollback without them', async () => {
    const pastAnAbort = () => ship(ship(running(), 'web:2').setImage('web:3').run().abort().run(), 'web:4');
    const [slow, fast] = [pastAnAbort(), pastAnAbort()];
    // As Kubernetes stores them.
    for (const each of slow.revisions)
      slow.server.update(targetOfStored(CONTROLLER_REVISIONS, each), {
        data: { spec: { template: { $patch: 'replace' } } },
      });
    const { edit } = undo(await find(slow)).right;
    expect(edit.body.slice(1)).toEqual([
      { op: 'add', path: '/spec/template', value: slow.templateOf('web:2') },
    ]);

    const found = await find(fast);
    expect(rollback(found, SIGNATURE, 3).left).toContain('was never stable');
    await sendRollback(connect(fast), found, rollback(found, SIGNATURE).right, SIGNATURE);
    expect(fast.partition).toBe(SHUT);
    expect([fast.run().pods, fast.status.phase]).toEqual(['2 2 2 2', 'Healthy']);
    const { source, ...rest } = await find(fast);
    await editTemplate(connect(fast), source, undo({ source, ...rest }, 1).right.edit);
    expect([fast.run().pods, fast.status.phase]).toEqual(['2 2 2 1', 'Paused']);
  });

  test('does not let a revision that was overtaken skip the steps', async () => {
    const found = await find(ship(paused(), 'web:3'));
    expect(rollback(found, SIGNATURE, 2).left).toContain('was never stable');
    expect(rollback(found, SIGNATURE).right.to.revision).toBe(1);
  });

  test("sets an image on the StatefulSet, and tries again while the chart's policy refuses that", async () => {
    const release = running();
    const { source } = await find(release);
    const desk = deskOf(release);
    const message =
      "ValidatingAdmissionPolicy 'glidepath-keep-partition' with binding 'b' denied request: wait";
    const refusals = [{ code: 403, message }];
    desk.onCall = () => refusals.pop();
    await editTemplate(
      desk.viewer.connection,
      source,
      setImage(source, [{ container: '*', image: 'web:2' }]).right,
    );
    expect([refusals, release.partition, release.run().pods]).toEqual([[], SHUT, '1 1 1 2']);
  });
});

const statefulSet = (spec = {}, metadata = {}) => ({
  apiVersion: 'apps/v1',
  kind: 'StatefulSet',
  metadata: { name: 'web', ...metadata },
  spec: { replicas: 4, ...pods(), ...spec },
});
const rolloutOf = (canary: object = { steps: STEPS }, spec = {}, name = 'web') =>
  argo('Rollout', name, { workloadRef: REFERENCE, strategy: { canary }, ...spec });
const hpaFor = (kind, minReplicas = 3) => ({
  apiVersion: 'autoscaling/v2',
  kind: 'HorizontalPodAutoscaler',
  metadata: { name: 'web' },
  spec: { minReplicas, scaleTargetRef: { kind, name: 'web' } },
});
const read = (...objects) =>
  parseManifests(Buffer.from(objects.map(each => JSON.stringify(each)).join('\n---\n')), 'web.yaml')
    .manifests;

describe('lint, of a StatefulSet,', () => {
  const findings = (...objects) => linted({ 'web.yaml': objects });
  const only = (text: string) => [expect.stringContaining(text)];

  test('passes a plain one, with its autoscaler, beside a Deployment of the same name and labels', () => {
    const deployment = { ...statefulSet(), kind: 'Deployment' };
    const others = [
      hpaFor('StatefulSet'),
      { ...hpaFor('Deployment'), metadata: { name: 'other' } },
      deployment,
    ];
    expect(findings(rolloutOf(), statefulSet({ replicas: undefined }), ...others)).toEqual([]);
  });

  test.each([
    ['spec.replicas', {}, { replicas: 3 }],
    ['spec.workloadRef.scaleDown', {}, { workloadRef: { ...REFERENCE, scaleDown: 'soon' } }],
    ['spec.strategy.canary.maxSurge', { maxSurge: 1 }, {}],
    ['spec.strategy.canary.scaleDownDelaySeconds', { scaleDownDelaySeconds: 5 }, {}],
    ['spec.strategy.canary.steps[1].setWeight', { steps: [{ setWeight: 50 }, { setWeight: 25 }] }, {}],
  ])('refuses %s once, with or without it in the files', (field, canary, spec) => {
    const web = rolloutOf(canary, spec);
    expect(findings(web, statefulSet())).toEqual(only(`error ${field}:`));
    expect(findings(web).filter(each => !each.includes('is not in these files'))).toEqual(
      only(`error ${field}:`),
    );
  });

  test.each([
    [
      'OnDelete',
      [statefulSet({ updateStrategy: { type: 'OnDelete' } })],
      'error spec.workloadRef: StatefulSet "web" has the update strategy OnDelete',
    ],
    [
      'a second Rollout',
      [statefulSet(), rolloutOf({}, {}, 'other')],
      'error spec.workloadRef: StatefulSet "web" is managed by another',
    ],
    [
      'one replica',
      [statefulSet({ replicas: undefined })],
      ':3 warning spec.replicas: with one replica there is no canary',
    ],
    ['no replica', [statefulSet({ replicas: 0 })], 'warning spec.replicas: at 0 replicas'],
    [
      'a partition',
      [statefulSet({ updateStrategy: { rollingUpdate: { partition: 0 } } })],
      ':3 warning spec.updateStrategy.rollingUpdate.partition',
    ],
    ['an HPA that aims at the Rollout', [statefulSet(), hpaFor('Rollout')], 'kind StatefulSet and name web'],
  ])('names %s', (_, others, text) => {
    expect(findings(rolloutOf(), ...others)).toEqual(only(text));
  });

  test('leaves the partition in the output of kubectl get alone', () => {
    const live = statefulSet({ updateStrategy: { rollingUpdate: { partition: SHUT } } }, { uid: 'u' });
    expect(findings(rolloutOf(), live)).toEqual([]);
  });

  test.each([
    ['up{rollouts_pod_template_hash="{{args.hash}}"}', only('selects by rollouts-pod-template-hash')],
    ['up{controller_revision_hash="{{args.hash}}"}', only('with the hash alone')],
    ['up{controller_revision_hash="web-{{args.hash}}"}', []],
    ['up{controller_revision_hash=~".*{{args.hash}}"}', []],
  ])('judges the query %s', (query, expected) => {
    const metric = {
      name: 'up',
      successCondition: 'result[0] > 0',
      provider: { prometheus: { address: 'http://p', query } },
    };
    const args = [{ name: 'hash', valueFrom: { podTemplateHashValue: 'Latest' } }];
    const web = rolloutOf({ steps: [{ analysis: { templates: [{ templateName: 'up' }], args } }] });
    const template = argo('AnalysisTemplate', 'up', { args: [{ name: 'hash' }], metrics: [metric] });
    expect(findings(web, statefulSet(), template)).toEqual(expected);
  });
});

describe('plan, of a StatefulSet,', () => {
  function planned(release, spec, ...others) {
    const { replicas, selector, template } = release.set.spec;
    const documents = read(statefulSet({ replicas, selector, template, ...spec }), ...others);
    const catalog = new Catalog(documents);
    return reading(release, (_, answers) => {
      const application = { answers, documents: catalog, namespace: 'shop', now: release.cluster.now };
      const [key] = documents.flatMap(document => affectedRollouts(application, document));
      const { effects, warnings } = forecast(application, key).right;
      return [
        ...effects.map(({ kind, summary, details }) => [`${kind}: ${summary}`, ...details].join(' | ')),
        ...warnings.map(({ message }) => message),
      ];
    });
  }
  const withImage = (release, image, spec = {}) =>
    planned(release, { template: release.templateOf(image), ...spec });
  const matching = (...patterns) => patterns.map(pattern => expect.stringMatching(pattern));

  test('finds no change in the same manifest, and a new revision in an edit of its template', async () => {
    expect(await planned(paused(), {})).toEqual([]);
    expect(await withImage(paused(), 'web:3')).toEqual(
      matching(
        /^new-revision: a new revision, 3 . web: web:2 -> web:3 . it ends the unfinished.*steps: .*one at a time/,
      ),
    );
  });

  test('tells a rollback, and an abort that stands', async () => {
    expect(await withImage(paused(), 'web:1')).toEqual(
      matching(/^rollback: a rollback to the stable revision 1/),
    );
    expect(await planned(paused().abort().run(), {})).toEqual(matching(/^abort-stands/));
  });

  test('warns that a scaling to 0 bypasses the steps, but only where an update is due', async () => {
    const bypass = /^gate-loosened: the steps are bypassed . at 0 replicas Kubernetes makes revision 2/;
    expect(await planned(paused(), { replicas: 0 })).toEqual(
      matching(/^scaling: a scaling from 4 to 0 pods$/, bypass),
    );
    expect(await withImage(running().scale(0).run(), 'web:2')).toEqual(matching(/^new-revision/, bypass));
    expect(await planned(running(), { replicas: 0 })).toEqual(matching(/^scaling/));
  });

  test('warns of a partition in the files', async () => {
    const updateStrategy = { rollingUpdate: { partition: 0 } };
    expect(await withImage(running(), 'web:2', { updateStrategy })).toEqual(
      matching(
        /^new-revision/,
        /^gate-loosened.*partition of StatefulSet web becomes 0/,
        /change the partition/,
      ),
    );
  });

  test('says that a new Rollout restarts no pod, unless the template changes with it', async () => {
    const release = running();
    release.server.delete(release.target);
    expect(await planned(release.run(), {}, rolloutOf())).toEqual(
      matching(/takes over StatefulSet web.*no pod is restarted/),
    );
    expect(await planned(release, { template: release.templateOf('web:2') }, rolloutOf())).toEqual(
      matching(/apply the Rollout first/),
    );
  });
});

describe('simulate, of a StatefulSet,', () => {
  function played(scenario, ...others) {
    const manifests = read(rolloutOf(), ...others);
    return playRelease(manifests[0], manifests, scenario);
  }

  test.each([
    ['in the file', [statefulSet({ ordinals: { start: 3 } })], []],
    ['made up', [], [expect.stringContaining('is taken to have 4 replicas')]],
  ])('replaces one pod at a time, with the StatefulSet %s', (_, others, warnings) => {
    const release = played({}, ...others);
    expect(release).toMatchObject({
      phase: 'Healthy',
      durationSeconds: 40,
      replicas: 4,
      peakPods: 4,
      lowestAvailable: 3,
      warnings,
    });
    expect(release.steps.map(frame => [frame.old.available, frame.new.available])).toEqual([
      [3, 1],
      [3, 1],
      [2, 2],
      [2, 2],
    ]);
  });

  test.each([
    [{ abortAt: { step: 4 } }, 'aborted', 4, 0],
    [{ podsNeverStart: true }, 'timed out', 3, 0],
    [{ scale: { to: 6, at: 'pause' } }, 'Healthy', 0, 6],
    [{ scale: { to: 0, at: 'pause' } }, 'steps bypassed', 0, 0],
  ])('ends %j as %s', (scenario, doing, old, fresh) => {
    expect(played(scenario, statefulSet()).timeline.at(-1)).toMatchObject({
      doing,
      old: { available: old },
      new: { available: fresh },
    });
  });

  test("takes an HPA's minimum for its size, and says that one replica has no canary", () => {
    const unsized = statefulSet({ replicas: undefined });
    expect(played({}, unsized, hpaFor('StatefulSet'))).toMatchObject({ replicas: 3, warnings: [] });
    expect(played({}, unsized).warnings).toEqual([expect.stringContaining('no canary')]);
  });

  test.each([-1, 2.5])('refuses %d replicas', replicas => {
    expect(() => played({}, statefulSet({ replicas }))).toThrow('spec.replicas: must be a whole number');
  });

  test.each([
    [{}, [statefulSet({ replicas: 101 })]],
    [{}, [statefulSet(), hpaFor('StatefulSet', 101)]],
    [{ scale: { to: 101, at: 'pause' } }, []],
  ])('refuses more than 100 pods (%#)', (scenario, others) => {
    expect(() => played(scenario, ...others)).toThrow('asks for 101 pods, and at most 100');
  });
});
