import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { HASH, imageOf, weightOf } from './release.js';

/**
 * The promises, as checks on each write. They are worked out here from the raw objects, not with the
 * product's own helpers, and pods are judged on what the pass had observed.
 */

const condition = (status, type) => status.conditions?.find(other => other.type === type);
const reasonOf = status => condition(status, 'Progressing')?.reason;
const amount = (value, replicas, round) =>
  typeof value === 'number' ? value : round((parseInt(value) * replicas) / 100);

export function limitsOf({ spec, status = {} }, hpa) {
  const replicas = hpa && spec.replicas > 0 ? Math.max(spec.replicas, hpa.minReplicas) : spec.replicas;
  const isCanary = status.currentPodHash ? status.currentStepHash !== undefined : !spec.strategy?.blueGreen;
  const settings = (isCanary ? spec.strategy?.canary : spec.strategy?.blueGreen) ?? {};
  const surge = amount(settings.maxSurge ?? '25%', replicas, Math.ceil);
  const unavailable = Math.max(
    surge === 0 ? 1 : 0,
    amount(settings.maxUnavailable ?? '25%', replicas, Math.floor),
  );
  const hasLostRouter = status.canary?.weights?.canary.weight > 0 && !settings.trafficRouting;
  return {
    replicas,
    isCanary,
    isBasic: isCanary && !settings.trafficRouting && !hasLostRouter,
    settings,
    surge,
    unavailable,
  };
}

export function watchPromises(release) {
  /** The pauses that someone has promoted, and that have not ended yet. */
  const promoted = new Set();
  const pauseId = status => `${status.currentPodHash}/${status.currentStepHash}/${status.currentStepIndex}`;
  let read = 0;

  release.cluster.controller.onSent = sent => {
    release.sent.push(sent);
    const { action, outcome, observed } = sent;
    if (action.verb === 'get' || action.verb === 'list') return;
    const { history } = release.server;
    const versions = history.filter(
      ({ resource, object }) =>
        resource.kind === action.target.resource.kind && object.metadata.name === action.target.name,
    );
    const changed = outcome.ok && versions.at(-1) === history.at(-1) && history.length > read;
    const [before, after] = changed ? [versions.at(-2)?.object, versions.at(-1).object] : [];
    read = history.length;

    neverConflicts(release, sent);
    if (!changed || !observed.rollout) return;
    const write = {
      release,
      sent,
      before,
      after,
      ...limitsOf(observed.rollout, observed.hpa),
      seen: observed.rollout.status ?? {},
    };
    const { kind } = action.target.resource;
    if (kind === 'Rollout') {
      leavesSpecAlone(write);
      keepsCommands(write, promoted, pauseId);
      finishedStaysFinished(write);
      gatesFailClosed(write);
    }
    if (kind === 'AnalysisRun' && action.verb === 'create') {
      assert.ok(
        write.seen.stableRS !== write.seen.currentPodHash && !write.seen.promoteFull,
        'promise 6: a needless run',
      );
    }
    if (kind === 'ReplicaSet' && before && action.verb !== 'delete') keepsPods(write);
    if (kind === 'ReplicaSet' && action.verb === 'delete')
      assert.equal(before.spec.replicas, 0, 'promise 3: pruned a running revision');
    if (kind === 'Service') podsBeforeTraffic(write);
    if (write.settings.trafficRouting && before) trafficFollowsPods(write, kind);
    if (action.verb === 'evict') restartsWithinBudget(write);
  };

  const { promote } = release;
  release.promote = () => {
    if (release.status.pauseConditions) promoted.add(pauseId(release.status));
    return promote();
  };
}

function neverConflicts(release, { action, outcome, observed }) {
  assert.doesNotMatch(JSON.stringify(action), /resourceVersion/, 'promise 1: a write carries a version');
  if (
    outcome.ok ||
    outcome.code === 0 ||
    action.subresource !== 'status' ||
    action.target.resource.kind !== 'Rollout'
  )
    return;
  const withoutRoutine = ({ spec: { replicas, ...spec }, status }) => ({ spec, status });
  assert.ok(
    !isDeepStrictEqual(withoutRoutine(observed.rollout), withoutRoutine(release.rollout)),
    'promise 1: a routine write made ours fail',
  );
}

function leavesSpecAlone({ before, after }) {
  assert.deepEqual(
    { ...after.spec, replicas: before.spec.replicas ?? after.spec.replicas },
    { ...before.spec, replicas: after.spec.replicas },
    'promise 9',
  );
}

function keepsCommands({ release, before, after }, promoted, pauseId) {
  const [was, is] = [before.status ?? {}, after.status ?? {}];
  const sameUpdate = was.currentPodHash === is.currentPodHash;
  const sameSteps = sameUpdate && was.currentStepHash === is.currentStepHash;
  const settled = is.stableRS === is.currentPodHash;

  if (was.abort && !is.abort) {
    const allowed = was.abortedAt ? !sameUpdate || was.promoteFull : false;
    assert.ok(
      allowed || (settled && (!sameUpdate || was.stableRS === is.stableRS || !was.stableRS)),
      'promise 2: an abort was lost',
    );
  }
  if (!was.abort && is.abort) {
    assert.match(
      condition(is, 'Progressing').message,
      /timed out|analysis|xperiment/,
      'promise 2: a retry was undone',
    );
  }
  if (was.promoteFull && !is.promoteFull)
    assert.ok(!sameUpdate || settled || is.abort, 'promise 2: a full promotion was lost');
  if (!sameSteps || is.abort || was.abortedAt || was.promoteFull) return;

  const wasPromoted = was.controllerPause && !was.pauseConditions && promoted.has(pauseId(was));
  if (
    wasPromoted &&
    is.pauseConditions?.[0].reason === 'CanaryPauseStep' &&
    !/inconclusive/.test(condition(was, 'Paused').message)
  ) {
    assert.notEqual(is.currentStepIndex, was.currentStepIndex, 'promise 2: a promote was lost');
  }
  const step = before.spec.strategy?.canary?.steps?.[was.currentStepIndex];
  const passedOpenPause = step?.pause && !step.pause.duration && is.currentStepIndex > was.currentStepIndex;
  if (passedOpenPause && was.stableRS && !isWithinWindow(release, before))
    assert.ok(wasPromoted, 'promise 2: a pause ended without its own promote');
  if (is.currentStepIndex !== was.currentStepIndex || is.pauseConditions) promoted.delete(pauseId(was));
}

function finishedStaysFinished({ release, before, after }) {
  const [was, is] = [before.status ?? {}, after.status ?? {}];
  const failures = ['RolloutAborted', 'ProgressDeadlineExceeded'];
  if (is.stableRS && is.stableRS === is.currentPodHash && condition(is, 'Healthy')) {
    assert.ok(!failures.includes(reasonOf(is)), 'promise 4: a finished update failed');
  }
  const timedOut = /timed out/.test(condition(is, 'Progressing')?.message) && reasonOf(was) !== reasonOf(is);
  if (timedOut && isDeepStrictEqual(release.sent.at(-1).observed.rollout.spec, after.spec)) {
    const { replicaSets } = release.sent.at(-1).observed;
    assert.ok(
      replicaSets.some(set => set.available < set.size || set.pods !== set.size || !set.caughtUp),
      'promise 4: timed out with every pod available',
    );
  }
}

function gatesFailClosed({ release, before, after }) {
  const [was, is] = [before.status ?? {}, after.status ?? {}];
  const { canary, blueGreen } = before.spec.strategy ?? {};
  const isSameUpdate = was.currentPodHash === is.currentPodHash && was.currentStepHash === is.currentStepHash;
  if (!isSameUpdate || !was.stableRS || was.promoteFull || isWithinWindow(release, before)) return;

  const passed = entry => {
    const run = release.runs.find(({ metadata }) => metadata.name === entry?.name);
    return (
      run?.metadata.labels[HASH] === was.currentPodHash &&
      !run.spec.terminate &&
      run.status?.metricResults[0].successful === 2
    );
  };
  const isPromoted = is.stableRS !== was.stableRS;
  if (
    canary?.steps?.[was.currentStepIndex]?.analysis &&
    (is.currentStepIndex > was.currentStepIndex || isPromoted)
  ) {
    assert.ok(passed(was.canary.currentStepAnalysisRunStatus), 'promise 6: a step passed unmeasured');
  }
  const isApproved = is.blueGreen?.scaleUpPreviewCheckPoint && !was.blueGreen?.scaleUpPreviewCheckPoint;
  if (blueGreen?.prePromotionAnalysis && isApproved) {
    assert.ok(passed(was.blueGreen.prePromotionAnalysisRunStatus), 'promise 6: a preview passed unmeasured');
  }
  if (blueGreen?.postPromotionAnalysis && isPromoted) {
    assert.ok(
      passed(was.blueGreen.postPromotionAnalysisRunStatus),
      'promise 6: a promotion passed unmeasured',
    );
  }
}

/** Near enough: a window is set, and the revision is from before the stable one. */
function isWithinWindow(release, { spec, status }) {
  const position = hash => release.replicaSets.indexOf(release.replicaSet(hash));
  return spec.rollbackWindow !== undefined && position(status.currentPodHash) < position(status.stableRS);
}

/** Available pods as the pass saw them, less what it has removed since. */
function availableOf({ sent }, set, size = set.spec.replicas) {
  const seen = sent.observed.replicaSets.find(other => other.metadata.uid === set.metadata.uid);
  const lists = Object.entries(sent.observed.memory.replies).filter(
    ([id]) => id.includes('pods?') && id.includes(set.metadata.labels[HASH]),
  );
  const listed = lists.map(([, pods]) => pods.filter(pod => pod.status?.conditions).length);
  return Math.min(size, seen?.available ?? 0, ...listed);
}

const pinSeen = ({ sent }, name) =>
  sent.observed.services.find(service => service.metadata.name === name)?.hash;

function keepsPods(write) {
  const { release, before, after, replicas, surge, unavailable, isCanary, settings, seen } = write;
  const hash = after.metadata.labels[HASH];
  const sum = count => release.replicaSets.reduce((total, set) => total + count(set), 0);
  const isActive =
    !isCanary && (pinSeen(write, settings.activeService) ?? seen.blueGreen?.activeSelector) === hash;

  if (after.spec.replicas > before.spec.replicas) {
    const isAborted = seen.abort && seen.stableRS && hash === seen.currentPodHash && hash !== seen.stableRS;
    assert.ok(!isAborted || isActive, 'promise 4: an aborted revision grew');
    if (write.isBasic && seen.stableRS) {
      assert.ok(sum(set => set.spec.replicas) <= replicas + surge, 'promise 3: beyond maxSurge');
    }
  }
  if (availableOf(write, after) >= availableOf(write, after, before.spec.replicas)) return;
  if (!isCanary) assert.ok(!isActive || after.spec.replicas >= replicas, 'promise 3: removed active pods');
  else if (write.isBasic) {
    assert.ok(
      sum(set => availableOf(write, set)) >= replicas - unavailable,
      'promise 3: beyond maxUnavailable',
    );
  }
}

function podsBeforeTraffic(write) {
  const { release, before, after, replicas, isCanary, settings, seen } = write;
  const [from, to] = [before.spec.selector[HASH], after.spec.selector[HASH]];
  if (!to || from === to || after.metadata.name === settings.previewService) return;
  const available = availableOf(write, release.replicaSet(to));
  const isCutover = !isCanary && to !== seen.stableRS && to !== seen.blueGreen?.activeSelector;
  assert.ok(
    available >= (isCutover ? replicas : Math.min(1, replicas)),
    `promise 3: traffic before the pods of ${imageOf(release.replicaSet(to))}`,
  );
}

/** Behind a router: no revision gains traffic beyond its pods, or loses pods that its traffic needs. */
function trafficFollowsPods(write, kind) {
  const { release, sent, before, after, replicas, settings, seen } = write;
  const route = sent.observed.routing.traefik?.object;
  if (!route || replicas === 0) return;
  const live = {
    weight: weightOf(route),
    stable: pinSeen(write, 'stable'),
    canary: pinSeen(write, 'canary'),
  };
  const needs = ({ weight, stable, canary }, hash) =>
    Math.ceil((replicas * ((canary === hash ? weight : 0) + (stable === hash ? 100 - weight : 0))) / 100);

  if (kind === 'ReplicaSet' && after.spec.replicas < before.spec.replicas) {
    const hash = after.metadata.labels[HASH];
    const isSelected = [live.stable, live.canary].includes(hash);
    assert.ok(
      after.spec.replicas >= Math.max(needs(live, hash), isSelected ? 1 : 0),
      'promise 3: removed pods under traffic',
    );
  }
  if (kind !== 'TraefikService' && kind !== 'Service') return;
  const next =
    kind === 'Service'
      ? { ...live, [after.metadata.name]: after.spec.selector[HASH] }
      : { ...live, weight: weightOf(after) };
  // An unpinned Service reaches every revision, so pinning it again is judged with the Services.
  if (!live.stable || !live.canary) return;
  for (const set of release.replicaSets) {
    const hash = set.metadata.labels[HASH];
    if (needs(next, hash) <= needs(live, hash)) continue;
    const isReturn = hash === seen.stableRS && (seen.abort || seen.currentPodHash === hash);
    const wasShrunk = settings.dynamicStableScale && needs(live, hash) < replicas && live.stable === hash;
    const enough = isReturn && !wasShrunk ? 1 : needs(next, hash);
    assert.ok(availableOf(write, set) >= enough, 'promise 3: traffic beyond what the pods carry');
  }
}

function restartsWithinBudget({ release, sent, before, replicas, unavailable }) {
  const listed = Object.values(sent.observed.memory.replies)
    .flat()
    .filter(object => object.kind === 'Pod');
  const isReady = pod => pod.status?.conditions !== undefined;
  if (!listed.some(pod => pod.metadata.uid === before.metadata.uid && isReady(pod))) return;
  const evicted = release.sent.filter(
    other => other.observed === sent.observed && other.action.verb === 'evict',
  );
  const left = listed.filter(
    pod => isReady(pod) && !evicted.some(({ action }) => action.uid === pod.metadata.uid),
  );
  const minReady = sent.observed.rollout.spec.minReadySeconds;
  assert.ok(
    minReady || left.length >= replicas - Math.max(1, unavailable),
    'promise 3: a restart took too many pods',
  );
}
