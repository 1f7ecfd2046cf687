/** Stored objects: each kind's decoder, and then the reconcilers on whatever decodes. */
import { parseAllDocuments } from 'yaml';
import { Jobs } from '../../../src/api/kinds/job.js';
import { decodePod } from '../../../src/api/kinds/pod.js';
import { ConfigMaps, Secrets } from '../../../src/api/kinds/settings.js';
import { workloadKind } from '../../../src/api/kinds/workload.js';
import { describeProblem } from '../../../src/api/problem.js';
import { AnalysisRun, AnalysisTemplate } from '../../../src/api/schema/analysis.js';
import { Experiment } from '../../../src/api/schema/experiment.js';
import { RolloutManifest } from '../../../src/api/schema/rollout.js';
import { RECONCILERS } from '../../../src/reconcile/reconcilers.js';
import { SimulatedCluster } from '../../../src/simulation/cluster.js';
import { plansOfPass, viewOf } from '../../unit/support/pass.js';
import { EXAMPLES } from '../examples.js';
import { inflate, mutateJson } from '../mutate.js';
import { outcomeOf, outcomeOfAll, type Target } from '../target.js';

const SCHEMAS = { Rollout: RolloutManifest, AnalysisRun, AnalysisTemplate, Experiment };
const HOUR = 3_600_000;
const namespace = 'shop';

/** The cluster after every few writes of an example's first deploy, its update and an abort of the next. */
function momentsOf(example: string) {
  const cluster = new SimulatedCluster({ startAt: Date.UTC(2030, 0, 1) });
  const { server, controller } = cluster;
  const moments = [];
  const note = () => {
    const latest = new Map(server.history.map(event => [event.object.metadata.uid, event]));
    const living = [...latest.values()].filter(({ type }) => type !== 'DELETED');
    moments.push({
      now: cluster.now,
      objects: living.map(({ resource, object }) => ({ ...object, kind: resource.kind })),
    });
  };
  let writes = 0;
  controller.onSent = () => writes++ % 2 === 0 && note();
  controller.provider = (_, now) => ({ phase: 'Successful', startedAt: now, finishedAt: now + 1000 });

  const targets = parseAllDocuments(example).map(document => {
    const { apiVersion, kind, ...body } = document.toJS();
    const plural = kind.toLowerCase().replace(/s$/, 'se') + 's';
    const target = { resource: { apiVersion, kind, plural }, namespace, name: body.metadata.name };
    server.create(target, { apiVersion, kind, ...body });
    return target;
  });
  const rollout = targets.find(({ resource }) => resource.kind === 'Rollout');
  const change = patch => {
    if (rollout) server.update(rollout, patch);
    note();
    cluster.run(HOUR / 4);
  };
  const image = tag => ({
    spec: { template: { spec: { containers: [{ name: 'app', image: `web:${tag}` }] } } },
  });
  const promote = { status: { pauseConditions: null } };
  [{}, image('2'), promote, promote, image('bad'), { status: { abort: true } }].forEach(change);
  return moments;
}

const releases = new Map<string, ReturnType<typeof momentsOf>>();

function mutated(dice) {
  const example = dice.oneOf(...EXAMPLES);
  if (!releases.has(example)) releases.set(example, momentsOf(example));
  const { now, objects: before } = dice.oneOf(...releases.get(example));
  const objects = [...before];
  for (let changes = 1 + dice.below(4); changes > 0; changes--) {
    // By kind first, or pods would get most of the changes.
    const kind = dice.oneOf(...new Set(before.map(object => object.kind)), 'Rollout', 'Rollout');
    const index = before.indexOf(dice.oneOf(...before.filter(object => object.kind === kind)));
    if (index < 0) continue;
    const part = dice.oneOf('spec', 'spec', 'spec', 'status', 'status', 'metadata');
    const schema = part === 'metadata' ? undefined : SCHEMAS[kind]?.schema.properties[part];
    const mutate = schema && dice.chance(1 / 4) ? inflate : mutateJson;
    objects[index] = { ...objects[index], [part]: mutate(dice, objects[index][part] ?? {}, schema) };
  }
  return {
    now: now + dice.oneOf(0, 0, 31_000, HOUR),
    objects,
    changed: objects.filter(object => !before.includes(object)),
  };
}

/** Decoders that no example's reconciler reaches. */
const OTHER_DECODERS = [
  { decode: decodePod },
  Jobs,
  ConfigMaps,
  Secrets,
  ...['Deployment', 'PodTemplate'].map(workloadKind),
];

function checkSendable({ actions, status, wakeAt }) {
  if (Number.isNaN(wakeAt)) throw new Error('the time to wake is NaN');
  JSON.stringify([actions, status], (key, value) => {
    if (typeof value === 'number' && !Number.isFinite(value))
      throw new Error(`a write sets ${key} to ${value}`);
    return value;
  });
}

/** A pass in which every write is refused, and a second if it asks for calls, which fail. */
function reconcile(reconciler, key, view, { now, objects }) {
  const pass = results => plansOfPass(reconciler, key, { objects, view, now, results, refusal: () => 422 });
  const plans = pass({});
  const failed = { phase: 'Failed', startedAt: now, finishedAt: now };
  const results = plans.flatMap(({ calls = [] }) => calls).map(({ id }) => [id, failed]);
  if (results.length > 0) plans.push(...pass(Object.fromEntries(results)));
  plans.forEach(checkSendable);
}

export const objects: Target<ReturnType<typeof mutated>> = {
  make: mutated,
  run(input) {
    for (const raw of input.changed) for (const kind of OTHER_DECODERS) outcomeOf(kind.decode(raw));
    const problems = new Set();
    const onDecoded = ({ left, right }) => void problems.add(left ?? right.unreadableSpec);
    const view = viewOf(input.objects, { onDecoded });
    for (const reconciler of RECONCILERS)
      for (const { metadata } of view.all(reconciler.kind))
        reconcile(reconciler, { namespace: metadata.namespace, name: metadata.name }, view, input);
    return outcomeOfAll([...problems].filter(Boolean).map(describeProblem));
  },
};
