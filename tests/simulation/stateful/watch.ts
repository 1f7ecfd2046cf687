import * as E from 'fp-ts/lib/Either.js';
import { readId } from '../../../src/dsl/action.js';
import { neverConflicts } from '../support/promises/status.js';
import { imageOf, isEnding, isReady } from './objects.js';
import { PodChecks } from './pods.js';
import { StatusChecks, writesOnlyItsOwn } from './writes.js';

/** Has the promises checked after each change to the cluster, whoever made it. */
export function watchPromises(scene) {
  const { server } = scene;
  const [pods, status] = [new PodChecks(scene), new StatusChecks(scene)];
  /** How the cluster stood at the last read of each id, and before the request in hand. */
  const stateAt = new Map();
  let [before, version] = [];

  const store = server.store.bind(server);
  server.store = (...args) => {
    const stored = store(...args);
    const event = server.history.at(-1);
    const { kind } = event.resource;
    if (!stored.metadata.name.startsWith('web')) return stored;
    if (kind === 'Pod') scene.note(`${scene.actor}: ${describePod(event)}`);
    if (kind === 'Pod') pods.podChanged(event);
    if (kind === 'StatefulSet') pods.setChanged(event);
    return stored;
  };
  const handle = server.handle;
  server.handle = request => {
    [before, version] = [scene.state, server.history.length];
    return handle(request);
  };

  /** Pods can die and people can act after the reads of a pass, so a write may be right by either. */
  const statesFor = ({ observed }) => {
    const reads = Object.keys(observed.memory.replies).map(id => stateAt.get(id));
    const read = kind => reads.find(each => each?.kind === kind);
    const [rollout, set, listed] = ['Rollout', 'StatefulSet', 'Pod'].map(read);
    const asRead = { rollout: rollout?.rollout, set: set?.set, pods: listed?.pods, now: before.now };
    return [before, asRead].filter(state => state.rollout?.status?.conditions && state.set && state.pods);
  };

  scene.controller.onSent = sent => {
    const { action, outcome, reconciler } = sent;
    const { kind } = action.resource ?? action.target.resource;
    const fate = E.isRight(outcome) ? '' : ` -> ${outcome.left.code}`;
    scene.sent.push(sent);
    scene.note(
      `${action.verb} ${kind} ${action.target?.name ?? ''} [${action.rule}] ${action.reason}${fate}`,
    );
    if (action.verb === 'get' || action.verb === 'list')
      return void (E.isRight(outcome) && stateAt.set(readId(action), { kind, ...scene.state }));
    neverConflicts(scene, sent);
    if (E.isLeft(outcome) || server.history.length === version) return;

    const event = server.history.at(-1);
    writesOnlyItsOwn(action, event);
    if (reconciler.kind.resource.kind !== 'Rollout') return;
    if (kind === 'Rollout') status.rolloutWritten(sent, event);
    if (kind === 'StatefulSet') status.setWritten(event);
    if (!action.target.name.startsWith('web')) return;
    if (kind === 'StatefulSet') pods.setWritten(event, statesFor(sent), sent.observed.rollout);
    if (kind === 'Pod') pods.evicted(event.before, statesFor(sent));
  };
}

function describePod({ type, object: pod }) {
  const news = { ADDED: 'is made', DELETED: 'is gone' }[type];
  const state = isEnding(pod) ? 'is ending' : isReady(pod) ? 'is ready' : 'is unready';
  return `Pod ${pod.metadata.name} of ${imageOf(pod)} ${news ?? state}`;
}
