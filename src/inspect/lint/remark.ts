import type { Problem } from '../../api/problem.js';
import type { Finding, Manifest } from '../../api/manifest.js';

/** A finding that does not know its file and line yet. It is an error unless it says otherwise. */
export interface Remark extends Problem {
  readonly severity?: 'warning';
  /** The spec cannot be decoded for it. */
  readonly isUnreadable?: true;
}

export const locate = (manifest: Manifest, remarks: readonly Remark[]): Finding[] =>
  remarks.map(({ severity, field, message, fix }): Finding => ({
    ...manifest.at(field),
    severity: severity ?? 'error',
    field,
    message,
    fix,
  }));
