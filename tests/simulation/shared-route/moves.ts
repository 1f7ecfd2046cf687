import { sameJson } from '../../../src/api/json.js';
import { MOVES as OF_ONE_ROLLOUT } from '../support/moves.js';
import { pauseId } from '../support/promises/status.js';
import { SECOND } from '../support/release.js';

/** What happens in a history. Each move takes the scene and plain arguments, and can be made in any state. */

const command = (scene, id, status) => scene.server.update(scene.target(id), { status });
const edit = (scene, id, spec) => scene.server.update(scene.target(id), { spec });

const TEAMS = {
  setImage(scene, id, tag) {
    const [container] = scene.rollout(id)?.spec.template.spec.containers ?? [];
    edit(scene, id, { template: { spec: { containers: [{ ...container, image: `${id}:${tag}` }] } } });
  },
  /** As a chart whose version is in its selectors: the Services go first. */
  upgradeChart(scene, app, chart) {
    if (!scene.rollout(app)) return;
    for (const target of scene.servicesOf(app))
      scene.server.update(target, { spec: { selector: { chart } } });
    edit(scene, app, { template: { metadata: { labels: { chart } } } });
  },
  scale: (scene, id, replicas) => edit(scene, id, { replicas }),
  promote(scene, id) {
    const rollout = scene.rollout(id);
    if (!rollout?.status?.pauseConditions) return;
    scene.promoted.add(pauseId(rollout));
    command(scene, id, { pauseConditions: null });
  },
  promoteFull(scene, id) {
    const { stableRS, currentPodHash } = scene.rollout(id)?.status ?? {};
    if (stableRS !== currentPodHash) command(scene, id, { promoteFull: true });
  },
  abort: (scene, id) => command(scene, id, { abort: true }),
  /** As Argo CD does it. */
  retry: (scene, id) => command(scene, id, { abort: null }),
  delete: (scene, id) => scene.server.delete(scene.target(id)),
  create: (scene, id) => scene.rollout(id) || scene.add(id),
};

/** Puts the item that a list has gained at its head into the live list too. */
function prepend(live, before, after) {
  if (sameJson(before, after)) return;
  if (Array.isArray(after) && after.length > before.length) live.unshift(after[0]);
  else for (const key of Object.keys(after)) prepend(live[key], before[key], after[key]);
}

/** `how` is `edit`, which begins from the live objects, or `apply`, which replaces our changes too. */
const OWNER = {
  sync: scene => scene.rewrite(() => undefined),
  addPath(scene, name, how) {
    const entry = { name, path: `/${name}`, to: [{ service: name }] };
    const { fixture, entries } = scene;
    const hasPaths = !sameJson(fixture.objects(entries), fixture.objects([entry, ...entries]));
    if (hasPaths && !entries.some(other => other.name === name))
      scene.rewrite(() => entries.unshift(entry), how === 'edit' ? prepend : undefined);
  },
  setLegacyWeight(scene, weight, how) {
    const backends = scene.entries.flatMap(({ to }) => to).filter(({ service }) => service === 'legacy');
    if (backends.length === 0) return;
    scene.rewrite(
      () => backends.forEach(backend => (backend.weight = weight)),
      how === 'edit' ? spec => scene.fixture.setWeight(spec, 'legacy', weight) : undefined,
    );
  },
};

const { work, proceed, deliver, reply, freeze, resume } = OF_ONE_ROLLOUT;

export const MOVES = {
  ...TEAMS,
  ...OWNER,
  work,
  proceed,
  deliver,
  reply,
  freeze,
  resume,
  silenceRoutes(scene) {
    for (const { resource } of scene.objects) scene.controller.cache.silence(resource.kind);
  },
  crash: scene => scene.lead(),
  run: (scene, seconds) => scene.run(seconds * SECOND),
};
