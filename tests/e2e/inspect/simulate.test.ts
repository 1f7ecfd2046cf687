import { readdirSync, readFileSync } from 'node:fs';
import { POD_HASH_LABEL } from '../../../src/api/names.js';
import { EXPERIMENTS, REPLICA_SETS, STATEFUL_SETS } from '../../../src/api/resources.js';
import { parseManifests } from '../../../src/cli/manifests/parse.js';
import { playRelease } from '../../../src/simulation/release/play.js';
import { MESH_CRDS } from '../mesh/support.js';
import { e2e, objectsIn, waitFor } from '../support/index.js';
import { versionedConfigObjects } from '../support/versioned-config.js';
import { AMBASSADOR_CRDS, GATEWAY_CRDS, install, TRAEFIK_CRDS } from '../traffic/crds.js';
import { jobProvider } from './support.js';

const CRDS = [...MESH_CRDS, ...AMBASSADOR_CRDS, ...GATEWAY_CRDS, ...TRAEFIK_CRDS];
const figures = ({ old, new: fresh, weight }) => ({ old: old.wanted, new: fresh.wanted, weight });

/** The real sizes and weight when the Rollout had this version. One etcd orders all versions. */
function figuresAt({ metadata, spec, status }, setVersions, oldHash) {
  const earlier = setVersions.filter(
    set => Number(set.metadata.resourceVersion) < Number(metadata.resourceVersion),
  );
  const sets = earlier.filter(set => set.metadata.ownerReferences[0].uid === metadata.uid);
  const sizeOf = hash => sets.findLast(set => set.metadata.labels[POD_HASH_LABEL] === hash).spec.replicas;
  const [old, fresh] = [sizeOf(oldHash), sizeOf(status.currentPodHash)];
  const sides = Object.values<{ podTemplateHash: string; weight: number }>(status.canary?.weights ?? {});
  const routed = sides
    .filter(side => side.podTemplateHash === status.currentPodHash)
    .reduce((sum, side) => sum + side.weight, 0);
  const switched = status.blueGreen?.activeSelector === oldHash ? 0 : 100;
  const share = spec.strategy.canary?.trafficRouting ? routed : Math.round((100 * fresh) / (old + fresh));
  return { old, new: fresh, weight: spec.strategy.blueGreen ? switched : share };
}

/** A StatefulSet's pods are replaced in their places, so status has all its figures. */
const figuresInPlace = ({ status: { replicas, updatedReplicas } }) => ({
  old: replicas - updatedReplicas,
  new: updatedReplicas,
  weight: Math.round((100 * updatedReplicas) / replicas),
});

async function compareRollout(cluster, name, predicted) {
  const before = await cluster.waitForPhase(name, 'Healthy');
  const { workloadRef } = before.spec;
  const isStateful = workloadRef?.kind === STATEFUL_SETS.kind;
  const figuresOf = it => (isStateful ? figuresInPlace(it) : figuresAt(it, sets, before.status.stableRS));
  const [versions, sets] = [await cluster.history(name), await cluster.history(undefined, REPLICA_SETS)];
  const edit = { spec: { template: { metadata: { annotations: { release: 'next' } } } } };
  await (isStateful
    ? cluster.patch(STATEFUL_SETS, workloadRef.name, edit)
    : cluster.patch('Rollout', name, edit));
  await cluster.waitForRollout(name, 'an update', it => it.status.currentPodHash !== before.status.stableRS);

  const stops = [];
  const isOpenPause = ({ spec: { strategy }, status }) =>
    status.pauseConditions && !strategy.canary?.steps[status.currentStepIndex].pause.duration;
  for (;;) {
    const stop = await cluster.waitForRollout(
      name,
      'a stop',
      it => isOpenPause(it) || it.status.phase === 'Healthy',
    );
    stops.push(stop);
    if (stop.status.phase === 'Healthy') break;
    await cluster.promote(name);
  }
  await waitFor('the watches to catch up', async () => {
    const seen = ({ metadata }) =>
      [...versions, ...sets].some(it => it.metadata.resourceVersion === metadata.resourceVersion);
    return [stops.at(-1), ...(await cluster.replicaSets(name))].every(seen);
  });

  const stepEnds = versions.filter(
    ({ status }, at) => status.currentStepIndex === versions[at - 1]?.status.currentStepIndex + 1,
  );
  expect(stepEnds.map(it => [it.status.currentStepIndex, figuresOf(it)])).toEqual(
    predicted.steps.map(frame => [frame.step, figures(frame)]),
  );
  const healthy = predicted.timeline.find(({ doing }) => doing === 'Healthy');
  expect(stops.map(figuresOf)).toEqual(
    [...predicted.timeline.filter(({ person }) => person), healthy].map(figures),
  );
}

for (const file of readdirSync('examples').filter(name => name.endsWith('.yaml'))) {
  e2e(`simulate predicts the steps, sizes and weights of examples/${file}`, async cluster => {
    const bytes = readFileSync(`examples/${file}`);
    const { manifests } = parseManifests(bytes, file);
    const subject = manifests.find(({ kind }) => kind === 'Rollout' || kind === 'Experiment');
    const predicted = playRelease(subject, manifests, {});

    const objects = objectsIn(bytes.toString());
    // The sandbox has no metrics server to ask, and the simulation takes every measurement to pass.
    for (const metric of objects.flatMap(({ spec }) => (Array.isArray(spec?.metrics) ? spec.metrics : [])))
      if (metric.provider && !metric.provider.job)
        Object.assign(metric, { provider: jobProvider('true'), count: 1, initialDelay: undefined });
    const kinds = [...objects.map(({ kind }) => kind), ...(file === 'smi.yaml' ? ['TrafficSplit'] : [])];
    await install(
      cluster,
      CRDS.filter(({ spec }) => kinds.includes(spec.names.kind)),
    );
    if (file === 'versioned-config.yaml')
      await cluster.apply(await versionedConfigObjects(cluster.namespace));
    // The other members of a group keep their template, so they hold nobody, and their pods are not the subject's.
    const peers = manifests.filter(it => it.kind === 'Rollout' && it !== subject).map(({ name }) => name);
    const totals = await cluster.watchTotal(
      file === 'stateful-set.yaml' ? STATEFUL_SETS : REPLICA_SETS,
      set => (peers.includes(set.metadata.ownerReferences?.[0].name) ? 0 : set.spec.replicas),
    );
    const isSubject = ({ kind }) => Number(kind === subject.kind);
    await cluster.apply(objects.toSorted((a, b) => isSubject(a) - isSubject(b)));

    if (subject.kind === 'Rollout') await compareRollout(cluster, subject.name, predicted);
    else {
      const phase = async () => (await cluster.get(EXPERIMENTS, subject.name)).status?.phase;
      await waitFor(
        `the Experiment to be ${predicted.phase}`,
        async () => (await phase()) === predicted.phase,
      );
    }
    expect(Math.max(...totals())).toBe(predicted.peakPods);
  });
}
