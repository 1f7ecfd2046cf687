/** What a reconciler plans for some objects at one instant, in a form that a test can state in a line. */
import { targetId } from '../../../src/api/object.js';
import { timestamp } from '../../../src/api/time.js';
import { isRead, readId } from '../../../src/dsl/action.js';
import { matchesSelector } from '../../../src/engine/store.js';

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

const frozen = value =>
  typeof value === 'object' && value !== null && !Object.isFrozen(value)
    ? (Object.values(value).forEach(frozen), Object.freeze(value))
    : value;

export const cached = (cache, key, make) => cache.get(key) ?? cache.set(key, make()).get(key);
const [arrived, decodedBy] = [new Map(), new Map()];

/** As from the wire. Tests share equal objects, which saves decoding them, so no rule may change one. */
export function received(value) {
  const text = JSON.stringify(value);
  return cached(arrived, text, () => frozen(JSON.parse(text)));
}

const decode = (kind, raw) =>
  cached(
    cached(decodedBy, kind, () => new Map()),
    raw,
    () => frozen(kind.decode(raw)),
  );

const isOf = (raw, { kind, apiVersion }) =>
  raw.kind === kind && (raw.apiVersion ?? apiVersion) === apiVersion;

function viewOf(objects, unavailable) {
  const all = kind =>
    objects
      .filter(raw => isOf(raw, kind.resource) && !raw.unseen)
      .map(raw => {
        const { left, right } = decode(kind, raw);
        if (left) throw new Error(`a ${kind.resource.kind} is unreadable: ${left}`);
        return right;
      });
  return {
    get: (kind, namespace, name) =>
      all(kind).find(({ metadata }) => metadata.namespace === namespace && metadata.name === name),
    indexed: (kind, index) => all(kind).filter(item => kind.indexes?.(item).includes(index)),
    availability: ({ resource: { kind } }) =>
      unavailable[kind] ? { unavailable: unavailable[kind] } : 'ready',
  };
}

function replyTo(read, objects) {
  const { resource, namespace, name } = read.target ?? read;
  return objects.filter(
    ({ kind, metadata }) =>
      kind === resource.kind &&
      metadata.namespace === namespace &&
      (read.target ? metadata.name === name : matchesSelector(read.labelSelector, metadata.labels ?? {})),
  );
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

/**
 * As in a pass, reads are answered and the rules are asked again. So it is after a write to an object in
 * `refuses`, which maps it to an HTTP status. No other write is carried out.
 */
function lastPlan(reconciler, name, { objects, refuses = {}, unavailable = {}, results }) {
  const view = viewOf(objects, unavailable);
  const memory = { replies: {}, failures: {}, results };
  const [reads, trace] = [[], []];
  for (let round = 0; round < 10; round++) {
    const plan = reconciler.reconcile(reconciler.observe(view, { namespace: 'shop', name }, memory), NOW);
    const asked = plan.actions.filter(isRead);
    const refused = plan.actions.filter(
      action => refuses[subjectOf(action)] && !(action.target && targetId(action.target) in memory.failures),
    );
    trace.push(...plan.trace);
    if (asked.length === 0 && refused.length === 0) return { plan, reads, trace };

    reads.push(...asked.map(describeRequest));
    for (const action of asked.length > 0 ? asked : refused) {
      const code = refuses[subjectOf(action)];
      const isAnswered = isRead(action) ? code !== 403 || !action.mayBeDenied : code !== 403 && code !== 429;
      const read = isRead(action) ? action : { verb: 'get', target: action.target };
      if (isAnswered) memory.replies[readId(read)] = replyTo(read, objects);
      if (!isAnswered || !isRead(action)) memory.failures[readId(read)] = { code, message: 'denied' };
    }
  }
  throw new Error(`the rules go on asking: ${reads.at(-1)}`);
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
