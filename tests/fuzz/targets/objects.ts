/** Stored objects: each kind's decoder, and then the reconcilers on whatever decodes. */
import { parseAllDocuments } from 'yaml';
import { Jobs } from '../../../src/api/kinds/job.js';
import { decodePod } from '../../../src/api/kinds/pod.js';
import { ConfigMaps, Secrets } from '../../../src/api/kinds/settings.js';
import { workloadKind } from '../../../src/api/kinds/workload.js';
import { targetId } from '../../../src/api/object.js';
import { AnalysisRun, AnalysisTemplate } from '../../../src/api/schema/analysis.js';
import { Experiment } from '../../../src/api/schema/experiment.js';
import { RolloutManifest } from '../../../src/api/schema/rollout.js';
import { describeProblem } from '../../../src/api/problem.js';
import { isRead, readId } from '../../../src/dsl/action.js';
import { RECONCILERS } from '../../../src/reconcile/reconcilers.js';
import { SimulatedCluster } from '../../../src/simulation/cluster.js';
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

function viewOf(objects, errors: string[]) {
  const decoded = new Map();
  const all = kind => {
    if (!decoded.has(kind)) {
      const results = objects
        .filter(object => object.kind === kind.resource.kind)
        .map(raw => kind.decode(raw));
      errors.push(
        ...results.flatMap(({ left, right }) => left ?? right.unreadableSpec ?? []).map(describeProblem),
      );
      decoded.set(
        kind,
        results.flatMap(({ right }) => right ?? []),
      );
    }
    return decoded.get(kind);
  };
  return {
    all,
    get: (kind, _, name) => all(kind).find(({ metadata }) => metadata.name === name),
    indexed: (kind, index) => all(kind).filter(object => kind.indexes?.(object).includes(index)),
    availability: () => 'ready' as const,
  };
}

function checkSendable({ actions, status, wakeAt }) {
  if (Number.isNaN(wakeAt)) throw new Error('the time to wake is NaN');
  JSON.stringify([actions, status], (key, value) => {
    if (typeof value === 'number' && !Number.isFinite(value))
      throw new Error(`a write sets ${key} to ${value}`);
    return value;
  });
}

/** Plans until the reads and measurements that a plan asks for are answered. Writes are only checked. */
function reconcile(reconciler, key, view, { now, objects }) {
  const memory = { replies: {}, failures: {}, results: {} };
  for (let round = 0; round < 4; round++) {
    const plan = reconciler.reconcile(reconciler.observe(view, key, memory), now);
    checkSendable(plan);
    for (const action of plan.actions) {
      const { resource, name } = action.target ?? action;
      const isMeant = object => object.kind === resource.kind && (!name || object.metadata?.name === name);
      if (isRead(action)) memory.replies[readId(action)] = objects.filter(isMeant);
      else if (round > 0) memory.failures[targetId(action.target)] = { code: 422, message: 'refused' };
    }
    for (const { id } of plan.calls ?? [])
      memory.results[id] = { phase: 'Failed', startedAt: now, finishedAt: now };
    if (plan.actions.length === 0 && !plan.calls?.length) return;
  }
}

export const objects: Target<ReturnType<typeof mutated>> = {
  make: mutated,
  run(input) {
    for (const raw of input.changed) for (const kind of OTHER_DECODERS) outcomeOf(kind.decode(raw));
    const errors: string[] = [];
    const view = viewOf(input.objects, errors);
    for (const reconciler of RECONCILERS)
      for (const { metadata } of view.all(reconciler.kind))
        reconcile(reconciler, { namespace, name: metadata.name }, view, input);
    return outcomeOfAll(errors);
  },
};
