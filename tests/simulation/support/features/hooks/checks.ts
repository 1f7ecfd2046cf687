import assert from 'node:assert/strict';
import { SERVICES } from '../../../../../src/api/resources.js';
import { condition, hashOf } from '../../promises/limits.js';
import { runHasPassed } from '../../promises/runs.js';
import { trafficIn } from '../../promises/traffic.js';
import { HASH, SECOND } from '../../release.js';
import { routersIn } from '../../routers.js';
import { annotationOf, hookOf, HOOKS, idOf, isGoing, isUsable, ledgerOf, templateNamed } from './objects.js';

/** By each version of the Rollout that a controller wrote: the one that it had seen, whose annotations may be older. */
const seenFor = new WeakMap();
/** By a run's first version: the controller that made it. */
const makerOf = new WeakMap();

const versionOf = ({ metadata }) => Number(metadata.resourceVersion);
const changesOf = ({ server }, kind) => server.history.filter(({ resource }) => resource.kind === kind);
const rolloutsUpTo = (scene, last) =>
  changesOf(scene, 'Rollout')
    .map(({ object }) => object)
    .filter(object => versionOf(object) <= versionOf(last));
const runsOf = (scene, hook, hash) =>
  changesOf(scene, 'AnalysisRun')
    .filter(({ type, object }) => type === 'ADDED' && hookOf(object) === hook && hashOf(object) === hash)
    .map(({ object }) => object);
const wasSkipped = (versions, hook) =>
  versions.some(version => seenFor.has(version) && !templateNamed(seenFor.get(version), hook));

export function judge(write) {
  const { kind, action, before, after, rollout } = write;
  if (kind === 'Rollout') {
    seenFor.set(after, rollout);
    const { stableRS } = after.status ?? {};
    if (stableRS && stableRS !== before.status?.stableRS) beforeHasPassed(write, stableRS, before);
    firstDeployIsTested(write);
    onlyGuardsDegrade(write);
  }
  if (kind === 'ReplicaSet' && !before?.spec.replicas && after.spec.replicas > 0)
    beforeHasPassed(write, hashOf(after), rollout);
  if (kind !== 'AnalysisRun' || !hookOf(after)) return;
  if (action.verb !== 'create') return runIsSpared(write);
  idIsKept(write);
  if (['before', 'on-abort'].includes(hookOf(after))) runsAlone(write);
  if (hookOf(after) === 'on-abort') trafficHasLeft(write);
}

/** The revision gets a pod, or becomes stable. */
function beforeHasPassed({ scene, rollout }, hash, basis) {
  const versions = rolloutsUpTo(scene, basis);
  if (!templateNamed(rollout, 'before') || versions.some(({ status }) => status?.stableRS === hash)) return;
  const isCurrent = ({ status }) => status?.currentPodHash === hash;
  if (wasSkipped(versions.filter(isCurrent), 'before')) return;
  const cleanUp = runsOf(scene, 'on-abort', hash).findLast(run => versionOf(run) < versionOf(basis));
  const counted = runsOf(scene, 'before', hash).filter(
    run => !cleanUp || versionOf(run) > versionOf(cleanUp),
  );
  assert.ok(
    counted.some(run => runHasPassed(scene, run)),
    `hooks: a revision went ahead without its before hook${cleanUp ? ', after a clean-up' : ''}`,
  );
}

function firstDeployIsTested({ scene, after }) {
  const { phase, stableRS } = after.status ?? {};
  if (phase !== 'Healthy') return;
  const versions = rolloutsUpTo(scene, after).filter(({ status }) => status?.stableRS);
  if (versions.some(({ status }) => status.stableRS !== stableRS) || wasSkipped(versions, 'first-deploy'))
    return;
  assert.ok(
    runsOf(scene, 'first-deploy', stableRS).some(run => runHasPassed(scene, run)),
    'hooks: a first deploy is Healthy without its hook',
  );
}

function onlyGuardsDegrade({ after: { status = {} } }) {
  if (status.phase === 'Degraded')
    assert.match(
      status.message,
      /^(InvalidSpec|RolloutAborted|ProgressDeadlineExceeded|HookFailed: the first-deploy)/,
      'hooks: Degraded by a hook that guards nothing',
    );
  assert.doesNotMatch(
    condition(status, 'Progressing')?.message ?? '',
    /AnalysisRun \S+-(after|on-abort|first-deploy)-/,
    'hooks: aborted by a hook that guards nothing',
  );
}

function runIsSpared(write) {
  const { scene, action, before, after } = write;
  assert.equal(after.spec.terminate, before.spec.terminate, "hooks: terminated a hook's run");
  if (action.verb !== 'delete') return;
  assert.ok(!isGoing(before), 'hooks: deleted a running hook');
  const isOwed = ({ run, state }) => run === before.metadata.name && state === 'Owed';
  assert.ok(!ledgerOf(scene.rollout ?? {}).some(isOwed), 'hooks: deleted a run whose verdict is not stored');
}

/** What may call for a hook anew, from one status to the next. A crash is none of these. */
const isRetry = (was, is) => is.abort === false && was.abort !== false;
const isAbort = (was, is) => is.abortedAt && !was.abortedAt;
const isPromotion = (was, is) => is.stableRS !== was.stableRS && is.stableRS === is.currentPodHash;
const OCCASIONS = {
  before: (was, is) => is.currentPodHash !== was.currentPodHash || is.abortedAt !== was.abortedAt,
  'first-deploy': (was, is) => !was.stableRS || isRetry(was, is),
  after: (was, is) => isPromotion(was, is) || isRetry(was, is),
  'on-abort': isAbort,
};

function idIsKept({ scene, after }) {
  const [hook, hash] = [hookOf(after), hashOf(after)];
  const occasions = changesOf(scene, 'Rollout').filter(
    ({ before, object: { status } }) =>
      status?.[hook === 'first-deploy' ? 'stableRS' : 'currentPodHash'] === hash &&
      OCCASIONS[hook](before?.status ?? {}, status),
  );
  const ids = new Set(runsOf(scene, hook, hash).map(idOf));
  assert.ok(ids.size <= occasions.length, 'hooks: a hook got a new id with no cause');
}

/** No controller can allow for a run that someone else made between its reads and its write. */
function runsAlone(write) {
  const { scene, sent, after, rollout } = write;
  makerOf.set(after, sent.by);
  const isItsOwn = run =>
    runsOf(scene, hookOf(run), hashOf(run)).some(
      made => made.metadata.uid === run.metadata.uid && makerOf.get(made) === sent.by,
    );
  const others = scene.runs.filter(
    run =>
      run !== after &&
      ['before', 'on-abort'].includes(hookOf(run)) &&
      [undefined, rollout.metadata.uid].includes(run.metadata.ownerReferences?.[0].uid) &&
      isGoing(run),
  );
  assert.ok(
    !others.some(run => isItsOwn(run) || write.sinceReads(run).every(Boolean)),
    'hooks: two before or on-abort hooks at once',
  );
}

function trafficHasLeft(write) {
  const { sent, after, rollout, sets, isCanary, isBasic, settings } = write;
  const hash = hashOf(after);
  const { since } = ledgerOf(rollout).find(({ run }) => run === after.metadata.name);
  const deadline = Date.parse(since) + (rollout.spec.progressDeadlineSeconds ?? 600) * SECOND;
  const isAwaited = !rollout.status.abort && rollout.status.currentPodHash !== rollout.status.stableRS;
  if (isAwaited && sent.by.now() >= deadline) return;
  if (!sets.some(set => hashOf(set) === hash && set.spec.replicas > 0)) return;
  const hasTraffic = isCanary
    ? isBasic || routersIn(rollout.spec).some(router => trafficIn(router, write.known)?.weightOn(hash) > 0)
    : write.known(SERVICES, settings.activeService)?.spec.selector[HASH] === hash;
  assert.ok(!hasTraffic, 'hooks: an on-abort hook started under traffic');
}

export const mistakes = scene =>
  HOOKS.filter(hook => {
    const name = templateNamed(scene.rollout, hook);
    return name && !isUsable(scene, name);
  }).map(annotationOf);

export function atRest(scene, isInvalid) {
  if (isInvalid) return;
  const changes = changesOf(scene, 'Rollout');
  for (const [index, { before, object }] of changes.entries()) {
    if (!seenFor.has(object)) continue;
    const [was, is] = [before.status ?? {}, object.status ?? {}];
    const later = changes.slice(index).map(change => change.object);
    if (isAbort(was, is)) wasRun(scene, 'on-abort', later);
    // A status that finds its stable revision again has promoted nothing.
    if (isPromotion(was, is) && was.currentPodHash === is.stableRS) wasRun(scene, 'after', later);
  }
}

/** `versions` begins with the one that called for the hook. */
function wasRun(scene, hook, versions) {
  const hash = versions[0].status.currentPodHash;
  if (wasSkipped(versions, hook) || versions.some(({ status }) => !status)) return;
  if (runsOf(scene, hook, hash).some(run => versionOf(run) > versionOf(versions[0]))) return;
  const isIt = entry => entry.hook === hook && entry.hash === hash;
  const entries = versions.flatMap(ledgerOf);
  if (entries.some(entry => isIt(entry) && entry.cause?.startsWith('it cannot start'))) return;
  const isUntested =
    entries.some(entry => entry.hook === 'first-deploy' && entry.hash === hash) &&
    !entries.some(entry => entry.hook === 'first-deploy' && entry.state === 'Passed');
  if (hook === 'after' && isUntested) return;
  const { status } = scene;
  const mayWait =
    hook === 'after'
      ? status.currentPodHash === hash && status.phase !== 'Healthy'
      : scene.replicaSet(hash)?.spec.replicas > 0;
  assert.ok(mayWait && ledgerOf(scene.rollout).some(isIt), `hooks: an ${hook} hook never ran`);
}
