/** The phases in which a run, a metric or a measurement ends, from best to worst. */
const RESULTS = ['Successful', 'Inconclusive', 'Error', 'Failed'] as const;
export type Result = (typeof RESULTS)[number];

export const isCompleted = (phase: string | undefined): phase is Result =>
  RESULTS.some(result => result === phase);

export const isWorse = (phase: Result, than: Result): boolean =>
  RESULTS.indexOf(phase) > RESULTS.indexOf(than);
