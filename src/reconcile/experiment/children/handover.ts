/** Keeps an Experiment and its AnalysisRuns with one controller instance. */
import { targetId } from '../../../api/object.js';
import { ANALYSIS_RUNS } from '../../../api/resources.js';
import type { Request } from '../../../dsl/action.js';
import { followOwner, readMetadata } from '../../../dsl/instance.js';
import type { Plan } from '../../../dsl/reconciler.js';
import { changesOf, rulesFor } from '../../../dsl/rule.js';
import { ruleForEach } from '../world/language.js';
import type { Departed } from '../world/observe.js';

/** A run that status names and the cache lacks is read before it counts as lost, and may turn up then. */
export const fetchRuns = ruleForEach('fetch-run', {
  when: w =>
    w.analyses.flatMap(({ run }) => {
      const metadata = run.ours ? undefined : readMetadata(w.memory, run.target);
      return metadata ? followOwner(w.experiment.metadata, ANALYSIS_RUNS, [{ metadata }]) : [];
    }),
  because: (_, { target }) => `AnalysisRun ${target.name} is still with another controller instance`,
  then: (_, write) => [write],
});

const departure = rulesFor<Departed, Request>();

const rules = departure.allOf(
  departure.rule('confirm-departure', {
    when: ({ target, runs, memory }) => runs.length > 0 && !(targetId(target) in memory.replies),
    because: () => 'the Experiment is not in the cache',
    then: ({ target }) => [{ verb: 'get', target }],
  }),
  departure.ruleForEach('hand-over-run', {
    when: ({ target, runs, memory }) => {
      const owner = readMetadata(memory, target);
      return owner ? followOwner(owner, ANALYSIS_RUNS, runs) : [];
    },
    because: (_, { target }) => `AnalysisRun ${target.name} follows its Experiment to another instance`,
    then: (_, write) => [write],
  }),
);

export const DEPARTURE_RULE_NAMES = rules.names;

export function planForDeparted(departed: Departed): Plan {
  const trace = rules(departed);
  return { actions: changesOf(trace), trace };
}
