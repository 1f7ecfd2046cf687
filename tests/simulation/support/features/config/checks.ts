import assert from 'node:assert/strict';
import { CONFIG_MAPS, DEPLOYMENTS, REPLICA_SETS } from '../../../../../src/api/resources.js';
import { hashOf } from '../../promises/limits.js';
import { SECOND } from '../../release.js';
import {
  copiesIn,
  holderOfTemplate,
  isCopy,
  LABEL,
  LIST,
  listOf,
  namedBy,
  namesIn,
  SOURCES,
} from './objects.js';

const colourOf = (scene, name) => scene.find(CONFIG_MAPS, name)?.data.colour;
const versionsOf = ({ server }, name) =>
  server.history
    .filter(({ resource, object }) => resource.kind === 'ConfigMap' && object.metadata.name === name)
    .map(({ object }) => object);
/** An Experiment stands for its own ReplicaSets, which the collector takes once it is deleted. */
const usersIn = scene => [
  ...scene.server.list(REPLICA_SETS).filter(set => set.metadata.ownerReferences?.[0].kind !== 'Experiment'),
  // One that a deleted Rollout left behind gates nothing and has no traffic.
  ...scene.experiments.filter(({ metadata }) => metadata.ownerReferences),
  ...(scene.rollout ? [scene.server.get(holderOfTemplate(scene))] : []),
];

export function judge(write) {
  const { kind, action, before, after } = write;
  if (kind === 'ConfigMap') {
    assert.ok(isCopy(after.metadata.name), 'config: wrote to a source');
    if (action.verb === 'create') copyIsTrue(write);
    if (action.verb === 'delete') copyIsUnused(write);
  }
  if (kind !== 'ReplicaSet') return;
  if (before) assert.deepEqual(namedBy(after), namedBy(before), "config: a revision's config changed");
  else copiesComeFirst(write);
  if (before?.spec.replicas === 0 && after.spec.replicas > 0) waitsForTheSync(write);
}

/** A name that always has one content is what keeps the stable pods' config until a promotion. */
function copyIsTrue({ scene, after: { metadata, data, immutable } }) {
  const hasIt = other => other.data.colour === data.colour;
  assert.ok(immutable, 'config: a copy can be edited');
  assert.ok(versionsOf(scene, metadata.name).every(hasIt), 'config: a copy came back with other content');
  assert.ok(
    versionsOf(scene, metadata.name.split('-')[1]).some(hasIt),
    'config: a copy has content that its source never had',
  );
}

/** No controller can allow for a user that came between its reads and its write. */
function copyIsUnused(write) {
  const uses = object => object && namedBy(object).includes(write.after.metadata.name);
  assert.ok(
    !usersIn(write.scene).some(user => write.sinceReads(user).every(uses)),
    'config: deleted a copy that is in use',
  );
}

const hasStable = ({ sets, rollout }) => sets.some(set => hashOf(set) === rollout.status?.stableRS);

function copiesComeFirst(write) {
  const { scene, after, rollout } = write;
  const asked = namedBy(rollout.spec.workloadRef ? write.seen(DEPLOYMENTS, 'web') : rollout);
  for (const [index, name] of namedBy(after).entries()) {
    const source = asked[index];
    if (!listOf(rollout).includes(source)) {
      assert.equal(name, source, 'config: replaced a ConfigMap that is not listed');
      continue;
    }
    // A deleted revision comes back as it was, even if its source or its copy is gone, or was listed only later.
    if (hashOf(after) === rollout.status?.currentPodHash) continue;
    const versions = write.sinceReads(scene.find(CONFIG_MAPS, source));
    // With no source to copy, the spec is invalid. Its template is then the last resort, with what config it last had.
    if (versions.some(version => !version?.metadata.labels) && !hasStable(write)) {
      assert.ok(versionsOf(scene, name).length > 0, 'config: a revision names a copy that never was');
      continue;
    }
    assert.ok(isCopy(name), 'config: a revision mounts a source');
    const copy = write.known(CONFIG_MAPS, name);
    assert.ok(copy, 'config: a revision was made before its copy');
    assert.ok(
      versions.some(version => version?.metadata.labels && version.data.colour === copy.data.colour),
      'config: a revision was made with outdated config',
    );
  }
}

function waitsForTheSync({ sent, after, rollout: { status = {} }, sets }) {
  const isUpdate = sets.some(set => hashOf(set) === status.stableRS) && hashOf(after) !== status.stableRS;
  // The hold keeps the first step from ending, so only a person can have skipped it.
  const isHurried = status.promoteFull || status.currentStepIndex > 0;
  // Promise 3 outranks the hold, where a route or the active Service already gives the revision traffic.
  const { weight, podTemplateHash } = status.canary?.weights?.canary ?? {};
  const hasTraffic =
    (weight > 0 && podTemplateHash === hashOf(after)) || status.blueGreen?.activeSelector === hashOf(after);
  if (!isUpdate || isHurried || hasTraffic || !after.metadata.annotations['glidepath.dev/config-copies'])
    return;
  assert.ok(
    sent.by.now() >= Date.parse(after.metadata.creationTimestamp) + 10 * SECOND,
    'config: a pod started before the rest of its sync',
  );
}

/** A source is not needed while the template names a copy of it that exists, or that a revision has on record. */
export function mistakes(scene) {
  const asked = namedBy(scene.server.get(holderOfTemplate(scene)));
  const isKnown = name =>
    scene.find(CONFIG_MAPS, name)?.metadata.labels ||
    scene.replicaSets.some(set => set.metadata.annotations['glidepath.dev/config-copies']?.includes(name));
  const isMissing = source => {
    const name = asked[SOURCES.indexOf(source)];
    return !scene.find(CONFIG_MAPS, source)?.metadata.labels && !(isCopy(name) && isKnown(name));
  };
  return listOf(scene.rollout).some(isMissing) ? [LIST] : [];
}

export function atRest(scene, isInvalid) {
  if (isInvalid) return;
  const { rollout, status } = scene;
  const listed = listOf(rollout);
  const asked = namedBy(scene.server.get(holderOfTemplate(scene)));
  for (const [index, name] of namedBy(scene.replicaSet(status.currentPodHash)).entries()) {
    const source = asked[index];
    assert.ok(
      listed.includes(source)
        ? isCopy(name) && colourOf(scene, name) === colourOf(scene, source)
        : name === source,
      "config: the current revision lacks the spec's config",
    );
  }

  // One that no longer uses the feature starts no watch, so its last copies may have to go with the Rollout.
  if (listed.length === 0 && !scene.replicaSets.flatMap(namedBy).some(isCopy)) return;
  const used = usersIn(scene).flatMap(namedBy);
  for (const { metadata } of copiesIn(scene).filter(({ metadata }) => metadata.labels?.[LABEL])) {
    assert.ok(used.includes(metadata.name), 'config: an unused copy is left');
    assert.equal(metadata.ownerReferences?.[0].uid, rollout.metadata.uid, 'config: a copy has no owner');
  }
}

export const breaksPod = (scene, podSpec) =>
  namesIn(podSpec).some(name => [undefined, 'bad'].includes(colourOf(scene, name)));
