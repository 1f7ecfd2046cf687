import { readdirSync, readFileSync } from 'node:fs';
import { PODS, REPLICA_SETS } from '../../src/api/resources.js';
import { targetOfStored } from '../../src/simulation/api-server.js';
import { explained } from './support/explained.js';
import { MOVES } from './support/moves.js';
import { staysSilent } from './support/promises/rest.js';
import { at, MINUTE, SECOND } from './support/release.js';
import { Scene } from './support/scene.js';
import { standingOf } from './support/standing.js';

/** Clusters as version 0.1.0 left them. See stored/v1/README.md. */
const FOLDER = 'tests/simulation/stored/v1';
const STATES = readdirSync(FOLDER).flatMap(file => /^(.*)\.jsonl$/.exec(file)?.[1] ?? []);

const keepIdentity = ({ metadata }, stored) =>
  Object.assign(metadata, stored.metadata, { resourceVersion: metadata.resourceVersion });

/** A cluster that holds the stored objects and no others, with a controller that has yet to look at them. */
function restore(state) {
  const [past, ...objects] = readFileSync(`${FOLDER}/${state}.jsonl`, 'utf8')
    .trim()
    .split('\n')
    .map(line => JSON.parse(line));
  const listen = (controller, { sent }) => (controller.onSent = request => sent.push(request));
  const scene = new Scene({ spec: { strategy: {} } }, listen, { startAt: Date.parse(past.now) });
  const { server } = scene;
  for (const { resource, object } of [...server.history]) server.delete(targetOfStored(resource, object));

  // New uids and pod names count the changes so far, and must differ from the stored ones.
  const filler = at({ apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps' }, 'filler');
  while (server.history.length < past.version) server.create(filler, {});
  for (const [type, object] of objects) {
    const [apiVersion, kind, plural] = type.split(' ');
    const target = targetOfStored({ apiVersion, kind, plural }, object);
    // The checks on messages look for the version before a status, to know that a subscription is older.
    keepIdentity(server.create(target, { ...object, status: undefined }), object);
    server.update(target, { status: object.status });
    keepIdentity(server.get(target), object);
  }
  for (const image of past.sick) scene.sick.add(image);
  Object.assign(scene, { verdict: past.verdict, refused: past.refused }).lead();
  return { scene, past };
}

/** With the messages that were sent since it was last asked. */
function standingAfter(scene, ms) {
  scene.run(ms);
  const messages = scene.messages.splice(0).map(({ trigger }) => trigger);
  return { ...standingOf(scene), ...(messages.length > 0 && { messages }) };
}

const writesOf = ({ sent }) =>
  sent.map(({ action }) => action).filter(({ verb }) => verb !== 'get' && verb !== 'list');

/** 0.1.0 gave their header route the path `/*`, which is more than the Rollout's own. */
const NARROWED = ['router-alb', 'router-alb-ping-pong'];

describe.each(STATES)('%s, as 0.1.0 stored it,', state => {
  test('is opened with the same revision, pods, step and verdicts, and with the writes of 0.1.0', () => {
    const { scene, past } = restore(state);
    const uids = resource => scene.server.list(resource).map(({ metadata }) => metadata.uid);
    const sets = () => scene.server.list(REPLICA_SETS).map(({ metadata }) => metadata.name);
    const before = { hash: scene.status.currentPodHash, sets: sets(), pods: uids(PODS) };

    expect(standingAfter(scene, 0)).toEqual(past.opened);
    expect([scene.status.currentPodHash, sets()]).toEqual([before.hash, before.sets]);
    expect(uids(PODS)).toEqual(expect.arrayContaining(before.pods));
    // 0.1.0 kept no record of an abort, nor of the routing, on the ReplicaSet.
    const writes = writesOf(scene).filter(({ rule }) => rule !== 'mark-aborted' && rule !== 'record-routing');
    expect(writes.map(({ target }) => target.resource.kind)).toEqual(
      NARROWED.includes(state) ? ['Ingress'] : (past.writes ?? []),
    );
  });

  test('is explained before any controller has opened it', () => {
    const { scene } = restore(state);
    expect(explained(scene)).toMatchObject({
      phase: scene.status.phase,
      waitingFor: expect.stringMatching(/\w/),
    });
  });

  test('goes on as it did under 0.1.0, first alone and then with commands, and comes to rest', () => {
    const { scene, past } = restore(state);
    standingAfter(scene, 0);
    expect(standingAfter(scene, 400 * SECOND)).toEqual(past.later);
    for (const [move, ...args] of past.then) MOVES[move](scene, ...args);
    expect(standingAfter(scene, 15 * MINUTE)).toEqual(past.rest);
    staysSilent(scene);
  });
});

test('a revision that 0.1.0 aborted gains the record of its abort, and nothing else changes', () => {
  const { scene } = restore('aborted-by-a-person');
  const { currentPodHash, stableRS } = scene.status;
  const { metadata, spec } = scene.replicaSet(currentPodHash);
  scene.run(0);
  const after = scene.replicaSet(currentPodHash);
  expect(writesOf(scene).map(({ rule }) => rule)).toEqual(['mark-aborted']);
  expect([after.spec, after.metadata.annotations]).toEqual([
    spec,
    { ...metadata.annotations, 'glidepath.dev/aborted-at-revision': `2:${stableRS}` },
  ]);
});

test("an ALB header route that 0.1.0 gave every path is narrowed to the Rollout's own", () => {
  const { scene } = restore('router-alb');
  scene.run(0);
  const { spec } = scene.server.get(writesOf(scene).find(({ rule }) => rule === 'update-route').target);
  expect(spec.rules[0].http.paths.map(({ path, backend }) => [path, backend.service.name])).toEqual([
    ['/', 'testers'],
    ['/', 'stable'],
  ]);
});
