/**
 * A Stryker test runner for the quick tests of the rules. Jest would spend seconds on loading them for each of
 * some thousands of mutants. This runs the same files in one process, and stops at the first failure.
 */
import { declareClassPlugin, PluginKind } from '@stryker-mutator/api/plugin';
import { DryRunStatus, MutantRunStatus, TestStatus } from '@stryker-mutator/api/test-runner';
import fc from 'fast-check';
import { readdirSync } from 'node:fs';
import { bundle } from './bundle.js';

const FOLDERS = ['tests/unit/rollout', 'tests/unit/analysis'];

/** A test that takes this many times its usual steps is in an endless loop. It is Stryker's own factor. */
const ENDLESS = 100;
const FEWEST_STEPS = 10_000;
/** A few tests try thousands of cases, and would make the run take hours. Leaving them out can only lower the score. */
const MOST_STEPS = 250_000;

fc.configureGlobal({ seed: 1, endOnFailure: true });

const testFiles = () =>
  FOLDERS.flatMap(folder => readdirSync(folder).map(file => `${folder}/${file}`)).filter(file =>
    file.endsWith('.test.ts'),
  );

/** What the instrumented source asks and tells. A step is one pass through a place that has mutants. */
class Probe {
  steps = 0;
  limit = Infinity;
  /** Counts by mutant, while coverage is being taken. */
  hits = undefined;
  mutant = -1;
  /** What each WeakMap holds. The rules remember results in those, and none may outlive its mutant. */
  memory = new Map();

  activate(mutant) {
    Object.assign(this, { mutant, memory: new Map(), steps: 0, limit: Infinity, hits: undefined });
  }

  step() {
    if (++this.steps > this.limit) throw new Error('endless loop');
    return this.hits;
  }

  cover(...mutants) {
    for (const mutant of mutants) this.hits[mutant] = (this.hits[mutant] ?? 0) + 1;
  }
}

/** The error of a test that fails. */
async function failureOf(run) {
  try {
    await run();
    return undefined;
  } catch (error) {
    return String(error);
  }
}

export class BundleRunner {
  /** Each test as it ran without a mutant, cheapest first. */
  tests = [];
  probe = new Probe();
  coverage = { static: {}, perTest: {} };
  /** The tests that killed the last few mutants, which are likely to kill their neighbours too. */
  killers = [];

  capabilities() {
    return { reloadEnvironment: true };
  }

  async init() {
    const files = testFiles();
    const { probe } = this;
    this.load = await bundle(files, probe);
    probe.hits = this.coverage.static;
    const testsIn = (this.testsIn = this.load());
    const defined = files.flatMap(file => testsIn(file).map((test, index) => ({ ...test, file, index })));
    for (const [id, { name, body, file, index }] of defined.entries()) {
      Object.assign(probe, { steps: 0, hits: (this.coverage.perTest[id] = {}) });
      const failure = await failureOf(body);
      this.tests.push({ id: String(id), name: `${file}: ${name}`, file, index, steps: probe.steps, failure });
    }
    for (const { id, steps } of this.tests) if (steps > MOST_STEPS) delete this.coverage.perTest[id];
    this.tests = this.tests.filter(({ id }) => id in this.coverage.perTest).sort((a, b) => a.steps - b.steps);
  }

  async dryRun() {
    const tests = this.tests.map(({ id, name, failure }) => ({
      id,
      name,
      timeSpentMs: 1,
      status: failure ? TestStatus.Failed : TestStatus.Success,
      failureMessage: failure,
    }));
    return { status: DryRunStatus.Complete, tests, mutantCoverage: this.coverage };
  }

  async mutantRun({ activeMutant, mutantActivation, testFilter }) {
    const { probe } = this;
    probe.activate(Number(activeMutant.id));
    const testsIn = mutantActivation === 'static' ? this.load() : this.testsIn;
    let nrOfTests = 0;
    for (const test of this.likeliestFirst(probe.mutant, testFilter)) {
      nrOfTests++;
      Object.assign(probe, { steps: 0, limit: ENDLESS * Math.max(test.steps, FEWEST_STEPS) });
      const failureMessage = await failureOf(() => testsIn(test.file)[test.index].body());
      if (probe.steps > probe.limit) return { status: MutantRunStatus.Timeout, reason: 'endless loop' };
      if (failureMessage === undefined) continue;
      this.killers = [test, ...this.killers.filter(other => other !== test)].slice(0, 5);
      return { status: MutantRunStatus.Killed, killedBy: [test.id], failureMessage, nrOfTests };
    }
    return { status: MutantRunStatus.Survived, nrOfTests };
  }

  /** A mutant that takes effect as its module loads has no filter: it gets every test. */
  likeliestFirst(mutant, testFilter) {
    const covering = new Set(testFilter);
    const tests = this.tests.filter(({ id }) => !testFilter || covering.has(id));
    const reachesNext = ({ id }) => [1, 2].some(distance => this.coverage.perTest[id][mutant + distance]);
    return new Set([
      ...this.killers.filter(test => tests.includes(test)),
      ...(testFilter ? [] : tests.filter(reachesNext).slice(0, 20)),
      ...tests,
    ]);
  }
}

export const strykerPlugins = [declareClassPlugin(PluginKind.TestRunner, 'bundle', BundleRunner)];
