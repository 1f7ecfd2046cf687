/** The words of `explain` and of status, for people who know the dashboard and not the fields of a manifest. */

/** `plain-words.test.ts` fails if nothing says what one of these looks for. */
export const PLAIN: readonly (readonly [RegExp, string])[] = [
  [/\bsuccessCondition is /g, 'it passes if '],
  [/\bfailureCondition is /g, 'it fails if '],
  [/\bfailureLimit is (\d+)/g, 'up to $1 may fail'],
  [/^spec\.paused is set$/, 'someone has paused it'],
  [/`promote --full`/g, 'A full promote'],
  [/ \(rule [\w-]*\)$/, ''],
  [/^nothing(?=[:;,])/, 'nothing happens by itself'],
  [/^(ProgressDeadlineExceeded|InvalidSpec|RolloutAborted|HookFailed|StepsBypassed): /, ''],
  [/^[\w/ -]+ phase error\/failed: /, ''],
  [/\bMetric ("[^"]*") assessed Failed due to failed \(1\) > failureLimit \(0\)/g, 'metric $1 failed'],
  [
    /\bMetric ("[^"]*") assessed Failed due to failed \((\d+)\) > \w+ \((\d+)\)/g,
    'metric $1 failed $2 times, and its limit is $3',
  ],
  [
    /\bMetric ("[^"]*") assessed Inconclusive due to inconclusive \((\d+)\) > \w+ \((\d+)\)/g,
    'metric $1 was inconclusive in $2 of its measurements, and its limit is $3',
  ],
  [
    /\bMetric ("[^"]*") assessed Error due to consecutiveErrors \((\d+)\) > \w+ \((\d+)\)/g,
    'metric $1 could not be measured ($2 in a row, and its limit is $3)',
  ],
  [/: measured (?:\[?[-+.\w]+\]?, )+/g, ': last measured '],
  [/\bmeasured \[([-+.\w]+)\]/g, 'measured $1'],
  [/\bturns Degraded\b/g, 'times out'],
  [/^This rests on the stored status.*/, 'this is only what the controller last recorded'],
];

/** Any other words stay as they are, and are still true. */
export const plainly = (text: string): string =>
  PLAIN.reduce((result, [pattern, words]) => result.replace(pattern, words), text);
