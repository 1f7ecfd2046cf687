import { CONTROLLER_REVISIONS, PODS, STATEFUL_SETS } from '../../../src/api/resources.js';
import { timestamp } from '../../../src/api/time.js';
import { at, Release, templateOf } from './release.js';

export const SET = at(STATEFUL_SETS, 'web');
export const REFERENCE = { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'web' };
export const STEPS = [{ setWeight: 25 }, { pause: {} }, { setWeight: 50 }, { pause: {} }];

/** The Rollout `web`, whose pods the StatefulSet `web` runs. Images go by their tags. */
export class StatefulRelease extends Release {
  graceSeconds;

  constructor({ steps = STEPS, spec = {}, graceSeconds = 3, image = 'web:1', ...ofSet } = {}, options = {}) {
    const own = { replicas: undefined, selector: undefined, template: undefined };
    super(
      { ...own, workloadRef: REFERENCE, strategy: { canary: { steps } }, ...spec },
      { services: [], ...options },
    );
    this.graceSeconds = graceSeconds;
    const selector = { matchLabels: { app: 'web' } };
    this.server.create(SET, { spec: { replicas: 4, selector, template: this.templateOf(image), ...ofSet } });
  }

  templateOf(image) {
    const { metadata, spec } = templateOf(image);
    return { metadata, spec: { ...spec, terminationGracePeriodSeconds: this.graceSeconds } };
  }
  get set() {
    return this.server.get(SET);
  }
  get partition() {
    return this.set.spec.updateStrategy?.rollingUpdate?.partition;
  }
  get revisions() {
    return this.server.list(CONTROLLER_REVISIONS);
  }
  /** The tag of each pod, lowest first, with `!` after one that is not ready. */
  get pods() {
    return this.server
      .list(PODS)
      .filter(({ metadata }) => metadata.name.startsWith('web-'))
      .toSorted((a, b) => a.metadata.name.localeCompare(b.metadata.name, 'en', { numeric: true }))
      .map(
        ({ spec, status }) =>
          spec.containers[0].image.slice(4) + (status?.conditions[0].status === 'True' ? '' : '!'),
      )
      .join(' ');
  }
  get evicted() {
    return this.sent
      .filter(({ action, outcome }) => action.verb === 'evict' && outcome.right)
      .map(({ action }) => action.target.name);
  }

  editSet(spec) {
    this.server.update(SET, { spec });
    return this;
  }
  setImage = image => this.editSet({ template: this.templateOf(image) });
  scale = replicas => this.editSet({ replicas });

  deletePod(ordinal) {
    this.server.terminate(at(PODS, `web-${ordinal}`));
    return this;
  }

  /** These pods stop being ready, and no pod of their image turns ready again. */
  crash(...ordinals) {
    for (const target of ordinals.map(ordinal => at(PODS, `web-${ordinal}`))) {
      this.sick.add(this.server.get(target).spec.containers[0].image);
      const conditions = [
        { type: 'Ready', status: 'False', lastTransitionTime: timestamp(this.cluster.now) },
      ];
      this.server.update(target, { status: { conditions } });
    }
    return this;
  }
}
