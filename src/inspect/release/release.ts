/** The screen of one Rollout, from the answers that one viewer was given. */
import * as E from 'fp-ts/lib/Either.js';
import { deployerOf } from '../../api/deployers.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import type { KubeObject } from '../../api/object.js';
import { explain } from '../explain/explain.js';
import { findLeaders, type Leader } from '../explain/leaders.js';
import { lastEdit } from '../explain/pending.js';
import { Replay, type Answers } from '../explain/replay.js';
import { stateOf } from '../fleet/state.js';
import { strategyOf } from '../health.js';
import type { Release } from '../screens/release.js';
import { analysesOf } from './analyses.js';
import { comparisonOf } from './comparison.js';
import { experimentsOf } from './experiments.js';
import { groupShown } from './group.js';
import { historyShown } from './history.js';
import { podsAndEventsOf, type PodsAndEvents } from './pods-and-events.js';
import { rolloutQuery } from './queries.js';
import { revisionsShown } from './revisions.js';
import { sceneOf, sizeIn, type Scene } from './scene.js';
import { timelineOf } from './timeline.js';
import { whyOf } from './why.js';

export interface Built {
  readonly release: Release;
  readonly scene: Scene;
  readonly podsAndEvents: PodsAndEvents;
  /** What `explain` used of each answer. */
  readonly used: Replay['used'];
}

function deployerText(object: KubeObject): string | undefined {
  const deployer = deployerOf(object);
  if (!deployer?.name) return deployer?.tool;
  return `${deployer.tool} ${deployer.kind.replace('Application', 'application')} ${deployer.name}`;
}

/** `rollout` is the one in `answers`. It throws `Unanswered`, as a `Replay` does. */
export function releaseOf(
  answers: Answers,
  rollout: Rollout,
  now: number,
  known?: PodsAndEvents,
): E.Either<string, Built> {
  const { namespace, name } = rollout.metadata;
  const key = { namespace, name };
  const found = sceneOf(answers, rollout, now);
  if (E.isLeft(found)) return found;
  const scene = found.right;
  const { w } = scene;

  const replay = new Replay(answers, namespace);
  let leaders: readonly Leader[] | undefined;
  const explanation = explain(replay, key, now, (...whose) => (leaders = findLeaders(...whose)));
  if (E.isLeft(explanation)) return explanation;

  const podsAndEvents = known ?? podsAndEventsOf(scene, answers);
  const { pods, events, faults } = podsAndEvents;
  const editedAt = lastEdit(replay.ask(rolloutQuery(key)).objects[0]);
  const timeline = timelineOf(scene);
  const [comparison, analyses] = [comparisonOf(scene, new Replay(answers, namespace)), analysesOf(scene)];
  const [experiments, history] = [experimentsOf(scene), historyShown(scene)];
  const release: Release = {
    ...key,
    strategy: strategyOf(rollout),
    state: stateOf(rollout, { editedAt, leaders, faults }, now),
    pods: { available: w.status.availableReplicas ?? 0, desired: sizeIn(scene) },
    statefulSet: scene.stateful && rollout.spec.workloadRef?.name,
    deployer: deployerText(rollout),
    why: whyOf(scene, explanation.right, timeline),
    group: groupShown(w, replay),
    timeline,
    revisions: revisionsShown(scene),
    comparison: comparison?.part,
    analyses: analyses.part,
    experiments: experiments.part,
    podList: pods.part,
    events: events.part,
    history: history.part,
    remarks: {
      comparison: comparison?.remark,
      analyses: analyses.remark,
      experiments: experiments.remark,
      podList: pods.remark,
      events: events.remark,
      history: history.remark,
    },
  };
  return E.right({ release, scene, podsAndEvents, used: replay.used });
}
