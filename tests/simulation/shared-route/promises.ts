import * as E from 'fp-ts/lib/Either.js';
import assert from 'node:assert/strict';
import { sameJson } from '../../../src/api/json.js';
import { REPLICA_SETS } from '../../../src/api/resources.js';
import { hashOf } from '../support/promises/limits.js';
import {
  finishedStaysFinished,
  keepsCommands,
  leavesSpecAlone,
  neverConflicts,
} from '../support/promises/status.js';
import { HOUR } from '../support/release.js';
import { follow, listing, meant, probedEntries, rounded, TESTER, within } from './proxy.js';
import { APPS, STAGING } from './scene.js';

/** The promises of each Rollout, and that none of them touches what is another's. No pod dies in these histories. */

const setsOf = (scene, rollout) =>
  scene.server.list(REPLICA_SETS).filter(set => set.metadata.ownerReferences[0].uid === rollout.metadata.uid);

/** Call it for each new controller. */
export function watchPromises(scene) {
  const { server, controller } = scene;
  const treatments = (scene.treatments ??= new Map(
    probedEntries(scene).map(entry => [entry.name, follow(scene, listing(server), entry).treatment]),
  ));
  let version;
  controller.beforeSending = () => (version = server.history.length);
  controller.onSent = sent => {
    scene.sent.push(sent);
    const { action, outcome, observed, reconciler } = sent;
    if (action.verb === 'get' || action.verb === 'list') return;
    const { namespace, name } = observed.key ?? action.target;
    assert.equal(action.target.namespace, namespace, 'promise 10: the staging copy wrote to production');
    const isOfRollout = reconciler.kind.resource.kind === 'Rollout';
    const id = namespace === 'shop' ? name.split('-')[0] : STAGING;
    if (isOfRollout && scene.rollout(id)) neverConflicts({ rollout: scene.rollout(id) }, sent);
    if (E.isLeft(outcome) || server.history.length === version) return;

    const event = server.history.at(-1);
    if (event.resource.kind === 'Rollout') return keepsOwnPromises(scene, sent, event);
    // No request goes elsewhere for a write to a pod, or to a ReplicaSet that takes none away.
    const isShrink =
      event.resource.kind === 'ReplicaSet' && event.object.spec.replicas < event.before?.spec.replicas;
    if (['Pod', 'ReplicaSet', 'Experiment'].includes(event.resource.kind) && !isShrink) return;
    for (const entry of probedEntries(scene)) {
      const [[before, after], testers] = [{}, TESTER].map(headers =>
        [listing(server, event), listing(server)].map(list => follow(scene, list, entry, headers)),
      );
      reachesOnlyItsApps(entry, before, after, testers[1]);
      for (const { treatment } of treatments.has(entry.name) ? [after, testers[1]] : [])
        assert.deepEqual(
          treatment,
          treatments.get(entry.name),
          "promise 9: a request lost what its owner's route says",
        );
      leavesOthersAlone(id, before, after);
      // In one list, both Rollouts' header routes ask for the same requests.
      if (!scene.isOneList) leavesOthersAlone(id, ...testers);
      if (
        isOfRollout &&
        observed.rollout &&
        scene.rollout(id)?.metadata.uid === observed.rollout.metadata.uid
      )
        podsCarryTraffic(scene, sent, event, id, before, after);
    }
  };
}

function keepsOwnPromises(scene, sent, { before, object: after }) {
  const { rollout } = sent.observed;
  const seen = sent.seen.map(({ metadata }) => scene.server.history[metadata.resourceVersion - 1]);
  const sets = seen.filter(({ resource }) => resource.kind === 'ReplicaSet').map(({ object }) => object);
  const write = {
    scene,
    sent,
    before,
    after,
    rollout,
    sets,
    available: set => set.status?.availableReplicas ?? 0,
  };
  for (const check of [leavesSpecAlone, keepsCommands, finishedStaysFinished]) check(write);
}

function leavesOthersAlone(id, before, after) {
  for (const other of APPS.filter(app => app !== id))
    assert.deepEqual(
      within(after, other),
      within(before, other),
      "promise 10: a Rollout moved another's traffic",
    );
}

function reachesOnlyItsApps(entry, before, after, tester) {
  const owners = meant(entry);
  // An edit of a list whose weights we have multiplied skews it, until a write has taken the edit in.
  if (!sameJson(after.apps, before.apps))
    assert.deepEqual(after.apps, owners, "promise 10: an app's share of a path has changed");
  const strays = [...Object.keys(tester.apps), ...after.mirrors.filter(app => app !== 'audit')].filter(
    app => !(app in owners),
  );
  assert.deepEqual(strays, [], "promise 10: an added route takes another app's requests");
}

/** The pass saw the route as it was before its owner's last edit. */
const isBehindEdit = (scene, { seen }) =>
  seen.some(({ metadata }) => metadata.resourceVersion < (scene.editedAt.get(metadata.uid) ?? 0));

function podsCarryTraffic(scene, sent, { resource, object }, app, before, after) {
  const { spec, status = {} } = sent.observed.rollout;
  // Where a weight is a percentage of the whole list, so is the share that a revision is sized for.
  const loadOf = outcome =>
    scene.fixture.weighsAll ? rounded(outcome.revisions[app] ?? {}) : within(outcome, app);
  const podsFor = (share = 0) => Math.ceil(spec.replicas * share - 1e-4);
  const [live, next] = [before, after].map(loadOf);

  if (resource.kind === 'ReplicaSet') {
    assert.ok(
      isBehindEdit(scene, sent) || object.spec.replicas >= podsFor(live[hashOf(object)]),
      'promise 3: removed pods under traffic',
    );
    return;
  }
  if ('any' in live || !sameJson(before.apps, after.apps)) return;
  for (const set of setsOf(scene, scene.rollout(app))) {
    const hash = hashOf(set);
    // An experiment only borrows its weight, from the stable side.
    const returned = Math.max(0, (live.experiment ?? 0) - (next.experiment ?? 0));
    if ((next[hash] ?? 0) <= (live[hash] ?? 0) + returned + 1e-4) continue;
    const available = Math.min(set.spec.replicas, set.status?.availableReplicas ?? 0);
    const needed = hash === status.stableRS ? 1 : podsFor(next[hash]);
    assert.ok(available >= Math.min(needed, spec.replicas), 'promise 3: traffic beyond what the pods carry');
  }
}

/** Once the faults have stopped, each app's requests go where its own Rollout says. */
export function restsSoundly(scene) {
  const staging = scene.rollout(STAGING);
  if (staging)
    assert.match(staging.status.message, /^InvalidSpec/, 'promise 10: the staging copy is not refused');
  const rollouts = APPS.filter(scene.rollout).map(app => [app, scene.rollout(app)]);
  // With no Rollout left, a new controller has no reason to watch the route, as the manual says.
  if (rollouts.length === 0) return;

  for (const [app, { metadata, spec, status }] of rollouts) {
    assert.equal(
      status.observedGeneration,
      String(metadata.generation),
      'promise 8: the spec was never observed',
    );
    assert.doesNotMatch(status.message ?? '', /^InvalidSpec/, 'promise 10: a valid Rollout is refused');
    const isSick = spec.template.spec.containers[0].image.endsWith('bad');
    assert.ok(
      isSick || status.abort || ['Healthy', 'Paused'].includes(status.phase),
      `promise 8: stuck\n${app}: ${status.message}`,
    );
  }
  for (const entry of probedEntries(scene)) {
    const outcome = follow(scene, listing(scene.server), entry);
    assert.deepEqual(outcome.apps, meant(entry), "promise 10: an app's share of a path is not its owner's");
    for (const [app, rollout] of rollouts.filter(([app]) => app in outcome.apps)) {
      assert.deepEqual(
        outcome.unserved.filter(name => name.startsWith(app)),
        [],
        'promise 3: a Service with traffic has no pod',
      );
      showsTheStep(scene, entry, outcome, app, rollout);
    }
  }
  if (rollouts.every(([, { status }]) => status.abort || status.phase === 'Healthy')) isAsWritten(scene);
}

function showsTheStep(scene, entry, outcome, app, { spec, status }) {
  const isPaused = status.phase === 'Paused';
  if (!isPaused && !status.abort && status.phase !== 'Healthy') return;
  const done = isPaused ? spec.strategy.canary.steps.slice(0, status.currentStepIndex) : [];
  const weight = (done.findLast(step => 'setWeight' in step)?.setWeight ?? 0) / 100;
  const share = scene.fixture.weighsAll ? Math.min(1, weight / outcome.apps[app]) : weight;
  const seen = within(outcome, app);
  const isNear = (hash, wanted) => Math.abs((seen[hash] ?? 0) - wanted) < 1e-4;
  assert.ok(
    isNear(status.stableRS, 1 - share) && (share === 0 || isNear(status.currentPodHash, share)),
    `promise 8: the route does not show the step\n${app} at ${weight}: ${JSON.stringify(seen)}`,
  );
  // In one list, both Rollouts' header routes ask for the same requests.
  if (scene.isOneList) return;
  const testers = within(follow(scene, listing(scene.server), entry, TESTER), app);
  assert.deepEqual(
    testers,
    done.some(step => step.setHeaderRoute) ? { [status.currentPodHash]: 1 } : seen,
    'promise 8: the header routes do not show the step',
  );
}

export function isAsWritten(scene) {
  assert.deepEqual(scene.routes, scene.asWritten, "promise 9: the route is not its owner's again");
  for (const entry of probedEntries(scene)) {
    const [plain, tester] = [{}, TESTER].map(headers => follow(scene, listing(scene.server), entry, headers));
    assert.deepEqual(tester, plain, 'promise 9: a header route is left');
  }
}

export function staysSilent(scene) {
  const requests = scene.sent.length;
  scene.run(HOUR);
  scene.lead();
  scene.run(HOUR);
  assert.deepEqual(
    scene.sent.slice(requests).map(({ action }) => action.rule),
    [],
    'promise 7: not quiet at rest',
  );
}
