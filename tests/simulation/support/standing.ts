import { imageOf } from './release.js';
import { routersIn } from './routers.js';

/** Where a release stands, in terms that no version's wording or names of rules affect. */
export function standingOf(scene) {
  const { status, rollout } = scene;
  const phases = objects => objects.map(({ status }) => status?.phase).join() || undefined;
  const standing = {
    phase: status.phase,
    step: status.currentStepIndex,
    pause: status.pauseConditions?.map(({ reason }) => reason).join(),
    aborted: status.abort || undefined,
    stable: imageOf(scene.replicaSet(status.stableRS)),
    sizes: scene.sizes,
    serving: scene.serving('stable'),
    routes: routersIn(rollout.spec).map(router => router.read(scene.find))[0],
    runs: phases(scene.runs),
    experiments: phases(scene.experiments),
    restartedAt: status.restartedAt,
  };
  return JSON.parse(JSON.stringify(standing));
}
