import type { Finding, Manifest } from '../../api/manifest.js';
import type { Problem } from '../../api/problem.js';

/** A finding that does not know its file and line yet. It is an error unless it says otherwise. */
export interface LintProblem extends Problem {
  readonly severity?: 'warning';
  /** The spec cannot be decoded for it. */
  readonly isUnreadable?: true;
}

export interface Warning extends LintProblem {
  readonly severity: 'warning';
  readonly fix: string;
}

export const warning = (field: string, message: string, fix: string): Warning => ({
  severity: 'warning',
  field,
  message,
  fix,
});

export const locate = (manifest: Manifest, problems: readonly LintProblem[]): Finding[] =>
  problems.map(({ severity, field, message, fix }): Finding => ({
    ...manifest.at(field),
    severity: severity ?? 'error',
    field,
    message,
    fix,
  }));
