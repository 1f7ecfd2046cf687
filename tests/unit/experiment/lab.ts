import * as E from 'fp-ts/lib/Either.js';
import { Experiments } from '../../../src/api/kinds/experiment.js';
import { ANALYSIS_RUNS, ANALYSIS_TEMPLATES, EXPERIMENTS } from '../../../src/api/resources.js';
import { experimentHasPassed } from '../../../src/reconcile/analysis/evidence.js';
import { experimentReconciler } from '../../../src/reconcile/experiment/index.js';
import { SimulatedCluster } from '../../../src/simulation/cluster.js';

export const group = (name, image = 'web:1', extra = {}) => ({
  name,
  selector: { matchLabels: { app: name } },
  template: {
    metadata: { labels: { app: name } },
    spec: { containers: [{ name: 'app', image, ports: [{ containerPort: 80 }] }] },
  },
  ...extra,
});

export const analysis = (extra = {}) => ({ name: 'check', templateName: 'check', ...extra });

export const CHECK = {
  args: [{ name: 'subject', value: '' }],
  metrics: [{ name: 'm', interval: '5s', provider: { web: { url: 'http://127.0.0.1/' } } }],
};

const at = (resource, name) => ({ resource, namespace: 'lab', name });

/** An Experiment named `ex` in a simulated cluster. Pods take 5 s, and the test plays the AnalysisRuns. */
export class Lab extends SimulatedCluster {
  constructor(spec, metadata = {}) {
    super({ startAt: Date.parse('2030-01-01T00:00:00Z'), reconcilers: [experimentReconciler] });
    this.create(ANALYSIS_TEMPLATES, 'check', { spec: CHECK });
    this.create(EXPERIMENTS, 'ex', { metadata, spec: { templates: [group('a')], ...spec } });
  }

  create(resource, name, body) {
    return this.server.create(at(resource, name), body);
  }

  get(resource, name): ReturnType<typeof JSON.parse> {
    return this.server.get(at(resource, name));
  }

  update(resource, name, changes) {
    this.server.update(at(resource, name), changes);
    return this;
  }

  remove(resource, name) {
    this.server.delete(at(resource, name));
    return this;
  }

  edit(changes) {
    return this.update(EXPERIMENTS, 'ex', changes);
  }

  report(status, name = 'ex-check') {
    const metricResults =
      status.phase === 'Successful' ? [{ name: 'm', phase: 'Successful', successful: 1 }] : undefined;
    return this.update(ANALYSIS_RUNS, name, { status: { metricResults, ...status } });
  }

  after(seconds) {
    this.run(seconds * 1000);
    return this;
  }

  /** Lets the controller work while its watches bring nothing. */
  blindFor(seconds) {
    this.now += seconds * 1000;
    while (this.controller.step());
    return this;
  }

  names(resource) {
    return this.server.list(resource).map(({ metadata }) => metadata.name);
  }

  get status() {
    return this.get(EXPERIMENTS, 'ex').status;
  }

  get passed() {
    return E.exists(experimentHasPassed)(Experiments.decode(this.get(EXPERIMENTS, 'ex')));
  }
}
