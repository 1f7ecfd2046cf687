/** What taking one thing over from Argo Rollouts would mean. */
export interface Check {
  readonly subject: string;
  /** `unknown`: the user may not read enough to tell. */
  readonly verdict: 'same' | 'changes' | 'refused' | 'unknown';
  readonly details: readonly string[];
}

export const check = (subject: string, verdict: Check['verdict'], ...details: string[]): Check => ({
  subject,
  verdict,
  details,
});
