import { readFileSync } from 'node:fs';
import { parseManifests } from '../../src/cli/manifests/parse.js';
import { releaseLines } from '../../src/cli/simulate/chart.js';
import { queryId, Unanswered } from '../../src/inspect/explain/replay.js';
import { lint } from '../../src/inspect/lint/index.js';
import { checkRollout } from '../../src/inspect/takeover/rollouts.js';
import { playRelease } from '../../src/simulation/release/play.js';
import { explained } from './support/explained.js';
import { healthy, ROUTED, SECOND } from './support/release.js';
import { screenOf } from './support/screen.js';

function example(replicas, canary = {}, weighted = {}) {
  const { manifests } = parseManifests(readFileSync('examples/max-surge.yaml'), 'web.yaml');
  const objects = manifests.map(({ object }) => JSON.parse(JSON.stringify(object)));
  objects[0].spec.replicas = replicas;
  Object.assign(objects[0].spec.strategy.canary, canary);
  Object.assign(objects.find(({ kind }) => kind === 'TraefikService').spec.weighted, weighted);
  return parseManifests(Buffer.from(objects.map(each => JSON.stringify(each)).join('\n---\n')), 'web.yaml');
}
const findings = reading => lint(reading).map(({ field, message }) => `${field}: ${message}`);
const played = ({ manifests }) => playRelease(manifests[0], manifests, {});

test.each([
  [/maxSurge: has no effect behind a router without/, { dynamicStableScale: false }, {}],
  [/maxSurge: has no effect with sticky sessions/, {}, { sticky: { cookie: {} } }],
  [/steps\[0\].setCanaryScale: overrides maxSurge/, { steps: [{ setCanaryScale: { replicas: 5 } }] }, {}],
])('lint warns of a routed maxSurge that will not hold: %s', (message, canary, weighted) => {
  expect(findings(example(10, canary, weighted))).toEqual([expect.stringMatching(message)]);
});

test.each([
  [10, { maxSurge: 1 }],
  [40, { maxSurge: '10%' }],
])('lint is silent on %d replicas with %j, which keep to the cap', (replicas, canary) => {
  expect(findings(example(replicas, canary))).toEqual([]);
  expect(played(example(replicas, canary)).peakPods).toBe((replicas * 11) / 10);
});

test.each([
  [10, { maxSurge: 0 }],
  [7, { maxSurge: 1 }],
  [10, { maxSurge: 1, minPodsPerReplicaSet: 3 }],
])('lint names the surge that %d replicas with %j really reach', (replicas, canary) => {
  const surge = played(example(replicas, canary)).peakPods - replicas;
  expect(findings(example(replicas, canary))).toEqual([
    expect.stringContaining(`needs up to ${surge} to move`),
  ]);
});

test('simulate draws a climb of 20 batches in a few rows', () => {
  const release = played(example(20, { maxSurge: 1 }));
  expect([release.phase, release.peakPods]).toEqual(['Healthy', 21]);
  expect(releaseLines(release).length).toBeLessThan(30);
});

test('explain and the dashboard say that a capped canary grows in batches', () => {
  const canary = { ...ROUTED, steps: [{ setWeight: 50 }], dynamicStableScale: true, maxSurge: 2 };
  const release = healthy({ replicas: 20, strategy: { canary } }).setImage('web:2').run(SECOND);
  for (const told of [explained(release), screenOf(release)])
    expect(JSON.stringify(told)).toContain('it grows in batches, as maxSurge allows 22 pods in all');
});

test('a takeover names a Rollout that will begin to grow in batches', () => {
  const canary = { ...ROUTED, dynamicStableScale: true, maxSurge: 2 };
  const { server, cluster, rollout } = healthy({ strategy: { canary } });
  const answers = new Map();
  const check = () => {
    try {
      return checkRollout(answers, rollout.metadata, cluster.now);
    } catch (error) {
      if (!(error instanceof Unanswered)) throw error;
      const { query } = error;
      answers.set(queryId(query), { objects: query.verb === 'discover' ? [] : server.handle(query).right });
      return check();
    }
  };
  expect(JSON.stringify(check())).toContain('maxSurge: now holds behind the router');
});

test('a capped step ends only once stable has given up its pods', () => {
  expect(played(example(10)).steps[0]).toMatchObject({ old: { wanted: 4 }, new: { wanted: 6 }, weight: 60 });
});
