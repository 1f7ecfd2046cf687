/** What a reconciler plans for some objects at one instant, in a form that a test can state in a line. */
import { timestamp } from '../../../src/api/time.js';
import { isRead } from '../../../src/dsl/action.js';
import { cached, frozen, plansOfPass, viewOf } from './pass.js';

export const NOW = Date.UTC(2030, 0, 1, 12);
export const ago = seconds => timestamp(NOW - seconds * 1000);
export const inSeconds = seconds => ago(-seconds);

/** One that is `unseen` is on the server, and not in the cache. */
export const object = (kind, name, { metadata = {}, ...body } = {}) => ({
  kind,
  ...body,
  metadata: {
    name,
    namespace: 'shop',
    uid: `uid-${name}`,
    resourceVersion: '1',
    generation: 1,
    creationTimestamp: ago(3600),
    ...metadata,
  },
});

export const ownedBy = (kind, name, uid = `uid-${name}`) => [
  { apiVersion: 'argoproj.io/v1alpha1', kind, name, uid, controller: true, blockOwnerDeletion: true },
];

export const mapValues = (map, change) =>
  Object.fromEntries(Object.entries(map).map(([key, value]) => [key, change(value, key)]));

/** Without its undefined members, as it would arrive. */
export const defined = map =>
  Object.fromEntries(Object.entries(map).filter(([, value]) => value !== undefined));

const arrived = new Map();

/** As from the wire. Equal objects are the same one, so that it is decoded once. */
export function received(value) {
  const text = JSON.stringify(value);
  return cached(arrived, text, () => frozen(JSON.parse(text)));
}

const subjectOf = ({ target, resource }) =>
  target ? `${target.resource.kind} ${target.name}` : resource.kind;
const describeRequest = request => `${request.verb} ${subjectOf(request)}`;

/** A patch's operations by path, without their escapes. A removal is null. */
const byPath = operations =>
  Object.fromEntries(
    operations.map(({ path, value = null }) => [path.slice(1).replaceAll('~1', '/'), value]),
  );
export const changesIn = ({ operations = [] }) => byPath(operations.filter(({ op }) => op !== 'test'));
export const guardsOf = ({ operations = [] }) => byPath(operations.filter(({ op }) => op === 'test'));

/** `refuses` maps an object to the HTTP status with which a write to it fails. No other write is carried out. */
function lastPlan(reconciler, name, { objects, refuses = {}, unavailable = {}, results }) {
  const view = viewOf(objects, { unavailable: ({ kind }) => unavailable[kind] });
  const refusal = action => refuses[subjectOf(action)];
  const plans = plansOfPass(
    reconciler,
    { namespace: 'shop', name },
    { objects, view, now: NOW, results, refusal },
  );
  const plan = plans.at(-1);
  const reads = plans.flatMap(({ actions }) => actions.filter(isRead)).map(describeRequest);
  if (plan.actions.some(isRead)) throw new Error(`the rules go on asking: ${reads.at(-1)}`);
  return { plan, reads, trace: plans.flatMap(({ trace }) => trace) };
}

/** `explain` shows these to people, so every test holds the rules to them. */
function checkWording(trace, actions) {
  const texts = [
    ...trace.map(({ rule }) => rule),
    ...trace.flatMap(({ fired }) => (fired ? [fired.reason] : [])),
    ...actions.flatMap(({ rule, reason }) => [rule, reason]),
  ];
  const bad = texts.findIndex(text => !text || /undefined|NaN/.test(text));
  if (bad >= 0) throw new Error(`a rule's name or reason is "${texts[bad]}"`);
}

export function planOf(reconciler, name, scene) {
  const { plan, reads, trace } = lastPlan(reconciler, name, scene);
  const { actions, status: update, wakeAt } = plan;
  const everyWrite = update ? [...actions, update.action] : actions;
  checkWording(trace, everyWrite);

  const reasons = verdicts => {
    const fired = {};
    for (const { rule, fired: { reason } = {} } of verdicts)
      if (reason) fired[rule] = [...new Set([...(fired[rule] ?? []), reason])];
    return mapValues(fired, list => list.join('; '));
  };
  const bySubject = (verbs, read) =>
    Object.fromEntries(
      actions.filter(({ verb }) => verbs.includes(verb)).map(action => [subjectOf(action), read(action)]),
    );
  const events = everyWrite.flatMap(action => action.events ?? []);
  return {
    actions,
    update,
    calls: plan.calls,
    /** The reason of each rule that fired. */
    fired: { ...reasons(trace), ...reasons(plan.trace) },
    reads,
    writes: actions.map(describeRequest),
    patches: bySubject(['patch'], changesIn),
    guards: bySubject(['patch'], guardsOf),
    bodies: bySubject(['create', 'apply'], ({ body }) => body),
    isWritten: update !== undefined,
    status: update && changesIn(update.action).status,
    statusGuards: update && guardsOf(update.action),
    cause: update && `${update.action.rule}: ${update.action.reason}`,
    reasons: events.map(({ reason }) => reason),
    events: Object.fromEntries(events.map(({ type, reason, message }) => [reason, `${type}: ${message}`])),
    /** In seconds. */
    wakesIn: wakeAt === undefined ? undefined : (wakeAt - NOW) / 1000,
  };
}

/** Of these, only the keys that a test names are compared, and those may be paths. All else must be equal. */
const PARTIAL = ['fired', 'status', 'conditions', 'events', 'bodies', 'result', 'measurement'];

const valueAt = (root, path) => path.split('.').reduce((node, key) => node?.[key], root);

function pick(plan, expected) {
  return mapValues(expected, (wanted, key) => {
    if (!(key in plan)) throw new Error(`a plan has no ${key}`);
    return PARTIAL.includes(key) ? mapValues(wanted, (_, path) => valueAt(plan[key], path)) : plan[key];
  });
}

/**
 * Makes `given`. After `const it = given(scene)`, `it(title, changes, expected)` is a test of the plan for
 * that scene with some changes. Those to the scene's `merged` parts are made key by key.
 */
export const testsOf = (planFor, merged) => base => (title, changes, expected) =>
  test(title, () => {
    const parts = merged.filter(part => base[part] && changes[part]);
    const scene = { ...base, ...changes };
    for (const part of parts) scene[part] = { ...base[part], ...changes[part] };
    expect(pick(planFor(scene), expected)).toEqual(expected);
  });
