import { outcomeOf } from '../../../src/sandbox/node/command.js';

test.each([
  [[], Infinity, 0],
  [['nginx', '-g', 'daemon off;'], Infinity, 0],
  [['sleep', 'infinity'], Infinity, 0],
  [['/bin/sleep', '1.5'], 1500, 0],
  [['sleep', 'soon'], 0, 1],
  [['/bad-command'], 0, 127],
  [['exit', '1'], 0, 1],
  [['sh', '-c', 'sleep 5 && exit 3'], 5000, 3],
  [['sh', '-c', '-x', 'sleep 24h && exit 0'], 86_400_000, 0],
  [['/bin/bash', '-xc', 'sleep 0s; exit 0; sleep 9'], 0, 0],
  [['sh', '-c', '# exit 2\necho "a; exit 1"\necho b\n'], 0, 0],
  [['sh', '-c', 'false && sleep 9 || sleep 2'], 2000, 0],
  [['sh', '-c', 'true || exit 1'], 0, 0],
  [['sh', 'script.sh'], Infinity, 0],
])('%j runs for %d ms and exits with %d', (command, ms, exitCode) => {
  expect(outcomeOf(command)).toEqual({ ms, exitCode });
});
