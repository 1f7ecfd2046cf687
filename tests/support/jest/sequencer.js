// Orders the test files so that no long one starts late, and so that those which compute are spread among the
// end-to-end ones, which wait. Jest's own order goes by size in a fresh checkout.
import Sequencer from '@jest/test-sequencer';
import { relative } from 'node:path';

/** Rough seconds, by the start of a file's path under tests/. The first that fits counts, and only the order depends on it. */
const SECONDS = Object.entries({
  'e2e/traffic/adopt.': 140,
  'e2e/gitops/argo-cd.': 110,
  'e2e/cli/history.': 100,
  'e2e/install.': 100,
  'e2e/traffic/real-traffic.': 90,
  'e2e/load.': 90,
  'e2e/dashboard/installed.': 80,
  'e2e/dashboard/sign-in/openid.': 80,
  'e2e/dashboard/page/': 70,
  'e2e/watches.': 60,
  'e2e/gitops/helm.': 60,
  'e2e/traffic/analysis.': 60,
  'e2e/': 20,
  'simulation/promises.': 120,
  'simulation/planted-faults.': 50,
  'simulation/watches.': 30,
  'simulation/dashboard-commands.': 30,
  'simulation/lost-revision.': 30,
  'simulation/': 8,
  'unit/dashboard/demo/': 30,
  'unit/routers/every-router.': 30,
  // On a new machine, the first of these builds the Go plugin.
  'unit/integrations/plugins/': 10,
  '': 1,
});

const nameOf = ({ path, context }) => relative(`${context.config.rootDir}/tests`, path);
const secondsOf = test => SECONDS.find(([start]) => nameOf(test).startsWith(start))[1];
const waits = test => nameOf(test).startsWith('e2e/');

/** Longest first, each with the share of these tests' time that comes before it. */
function spread(tests) {
  const total = tests.reduce((sum, test) => sum + secondsOf(test), 0);
  let before = 0;
  return tests
    .toSorted((a, b) => secondsOf(b) - secondsOf(a))
    .map(test => {
      const at = before / total;
      before += secondsOf(test);
      return { test, at };
    });
}

export default class Interleaved extends Sequencer {
  sort(tests) {
    const usual = super.sort(tests);
    return [...spread(usual.filter(waits)), ...spread(usual.filter(test => !waits(test)))]
      .sort((a, b) => a.at - b.at)
      .map(({ test }) => test);
  }
}
