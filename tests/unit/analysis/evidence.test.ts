/** Generated analyses, from their templates to their verdict, against what the back ends and the Jobs really said. */
import fc from 'fast-check';
import { observeTemplates, runSpecFrom } from '../../../src/reconcile/analysis/templates.js';
import { viewOf } from '../support/pass.js';
import { object } from '../support/plan.js';
import { start } from './play.js';
import { WEB } from './scene.js';

const reply = fc.constantFrom('Successful', 'Successful', 'Failed', 'Inconclusive', 'Error');

/** Always valid: the limits fit within the count. */
const metric = fc.integer({ min: 1, max: 3 }).chain(count =>
  fc.integer({ min: 0, max: count }).chain(inARow =>
    fc.record({
      isJob: fc.boolean(),
      replies: fc.array(reply, { minLength: 1, maxLength: 4 }),
      fields: fc.record({
        count: fc.constant(count),
        consecutiveSuccessLimit: fc.constant(inARow),
        failureLimit: fc.integer({ min: inARow > 0 ? -1 : 0, max: count - inARow }),
        inconclusiveLimit: fc.integer({ min: 0, max: count }),
        consecutiveErrorLimit: fc.integer({ min: 0, max: 4 }),
        initialDelay: fc.constantFrom('0s', '5s'),
      }),
    }),
  ),
);

/** Every template has a metric whose name ends in 0. */
const dryRun = fc.constantFrom(undefined, undefined, '.*', '0$');
const picksOf = fc.uniqueArray(fc.nat(2), { maxLength: 2 });
const analysis = fc.record({
  templates: fc.array(
    fc.record({ metrics: fc.array(metric, { minLength: 1, maxLength: 2 }), dryRun, includes: picksOf }),
    {
      minLength: 1,
      maxLength: 3,
    },
  ),
  named: fc.uniqueArray(fc.nat(2), { minLength: 1 }),
  dryRun: fc.constantFrom(undefined, undefined, undefined, '0$'),
  crashAtSecond: fc.nat(8),
});

const nameOf = (template, index) => `t${template}-${index}`;

function specOf({ templates, named, dryRun }) {
  const refs = positions =>
    positions.map(position => ({ templateName: String(position % templates.length) }));
  const rules = metricName => ({ dryRun: metricName && [{ metricName }] });
  const specs = templates.map(({ metrics, includes, dryRun }, position) => ({
    ...rules(dryRun),
    templates: refs(includes),
    metrics: metrics.map(({ isJob, fields }, index) => ({
      name: nameOf(position, index),
      interval: '1s',
      provider: isJob ? { job: { spec: {} } } : WEB,
      ...fields,
    })),
  }));
  const view = viewOf(specs.map((spec, position) => object('AnalysisTemplate', String(position), { spec })));
  return runSpecFrom(observeTemplates(view, 'shop', refs(named)), refs(named), [], rules(dryRun)).right;
}

/** The metrics that some chain of templates leads to, with no dryRun on the way that matches them. */
function countingIn({ templates, named, dryRun }) {
  const walk = (chain, patterns) => {
    const position = chain.at(-1) % templates.length;
    const template = templates[position];
    const above = [...patterns, template.dryRun].filter(Boolean);
    const own = template.metrics.map((_, index) => nameOf(position, index));
    return [
      ...own.filter(name => !above.some(pattern => new RegExp(pattern).test(name))),
      ...template.includes
        .filter(next => !chain.includes(next))
        .flatMap(next => walk([...chain, next], above)),
    ];
  };
  return new Set(named.flatMap(position => walk([position], [dryRun])));
}

function play(drawn) {
  const passed = new Set();
  const asked = new Map();
  const answer = (name, turn) => {
    const [position, index] = name.slice(1).split('-');
    const { replies } = drawn.templates[position].metrics[index];
    const phase = replies[turn % replies.length];
    if (phase === 'Successful') passed.add(name);
    return phase;
  };
  const { cluster, finish } = start(specOf(drawn), name => ({
    phase: answer(name, asked.set(name, (asked.get(name) ?? -1) + 1).get(name)),
  }));
  cluster.workloads.jobs = ({ metadata: { name } }) => {
    const [, metric, number] = name.split('.');
    return {
      afterMs: 1000,
      type: answer(metric, Number(number) - 1) === 'Successful' ? 'Complete' : 'Failed',
    };
  };
  cluster.run(drawn.crashAtSecond * 1000);
  cluster.restartController();
  return { status: finish(), passed };
}

test('no analysis passes without a passing measurement of each metric that counts', () => {
  const phases = new Set();
  fc.assert(
    fc.property(analysis, drawn => {
      const { status, passed } = play(drawn);
      const counting = countingIn(drawn);
      phases.add(status.phase);
      expect(status.runSummary?.count ?? 0).toBe(counting.size);
      if (status.phase === 'Successful') expect([...counting].filter(name => !passed.has(name))).toEqual([]);
    }),
    { numRuns: 500 },
  );
  expect([...phases].sort()).toEqual(['Error', 'Failed', 'Inconclusive', 'Successful']);
}, 120_000);
