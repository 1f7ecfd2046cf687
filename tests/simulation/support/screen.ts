import { Rollouts } from '../../../src/api/kinds/rollout.js';
import { PODS, RELEASE_RECORDS } from '../../../src/api/resources.js';
import { queryId, subjectOf, Unanswered } from '../../../src/inspect/explain/replay.js';
import { rolloutQuery } from '../../../src/inspect/release/queries.js';
import { releaseOf } from '../../../src/inspect/release/release.js';

/** The simulation's pods have only their Ready condition. */
export function withContainers(pod) {
  const ready = pod.status?.phase === 'Running';
  const containerStatuses = [{ name: 'web', ready, state: { running: {} } }];
  return { ...pod, status: { phase: 'Running', containerStatuses, ...pod.status } };
}

function answerTo(release, query, isDenied) {
  if (query.verb === 'discover') return { objects: [] };
  if (isDenied(subjectOf(query).resource.plural)) return { objects: [], code: 403, message: 'forbidden' };
  if (query.resource === RELEASE_RECORDS) return { objects: [...(release.stored?.values() ?? [])] };
  const [, name] = /^metadata\.name=(.*)/.exec(query.fieldSelector ?? '') ?? [];
  const objects = release.server.handle(query).right;
  if (query.resource === PODS) return { objects: objects.map(withContainers) };
  return { objects: objects.filter(({ metadata }) => !name || metadata.name === name) };
}

/** The dashboard's screen of the in-memory Rollout, for a viewer who may not read the resources that `isDenied` picks. */
export function screenOf(release, isDenied = (plural: string) => plural === 'leases') {
  const rollout = Rollouts.decode(release.rollout).right;
  const answers = new Map([[queryId(rolloutQuery(rollout.metadata)), { objects: [release.rollout] }]]);
  const asked = [];
  for (;;) {
    try {
      const built = releaseOf(answers, rollout, release.cluster.now).right;
      return { ...JSON.parse(JSON.stringify(built.release)), asked };
    } catch (error) {
      if (!(error instanceof Unanswered)) throw error;
      asked.push(error.query);
      answers.set(queryId(error.query), answerTo(release, error.query, isDenied));
    }
  }
}
