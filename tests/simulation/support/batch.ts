import { noteRules } from './coverage.js';
import { historyOf } from './histories.js';
import { play } from './play.js';

export const emptyTally = () => ({ counts: {}, rules: {}, failures: {} });

const count = (counts, key, amount = 1) => (counts[key] = (counts[key] ?? 0) + amount);

/** Plays some seeds. `rules` counts the histories in which each fired; `failures` has the seeds of each kind. */
export function playSeeds(first, runs, generate = historyOf) {
  const tally = emptyTally();
  for (let seed = first; seed < first + runs; seed++) {
    const history = generate(seed);
    const fired = new Set();
    count(tally.counts, 'histories');
    count(tally.counts, 'moves', history.moves.length);
    try {
      const { sent, messages = [] } = play(history, { onPlan: noteRules(fired) });
      count(tally.counts, 'requests', sent.length);
      count(
        tally.counts,
        'writes',
        sent.filter(({ action }) => !['get', 'list'].includes(action.verb)).length,
      );
      count(tally.counts, 'messages', messages.length);
    } catch (error) {
      (tally.failures[error.message.split('\n')[0]] ??= []).push(seed);
    }
    for (const rule of fired) count(tally.rules, rule);
  }
  return tally;
}

export function addTo(total, { counts, rules, failures }) {
  for (const [key, amount] of Object.entries(counts)) count(total.counts, key, amount);
  for (const [key, amount] of Object.entries(rules)) count(total.rules, key, amount);
  for (const [kind, seeds] of Object.entries(failures)) (total.failures[kind] ??= []).push(...seeds);
}
