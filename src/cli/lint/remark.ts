import type { Problem } from '../../api/problem.js';
import type { Finding, Manifest } from '../../api/manifest.js';

/** A finding that does not know its file and line yet. It is an error unless it says otherwise. */
export interface Remark extends Problem {
  readonly severity?: 'warning';
  readonly fix?: string;
}

export const locate = (manifest: Manifest, remarks: readonly Remark[]): Finding[] =>
  remarks.map(remark => ({ ...manifest.at(remark.field), severity: 'error', ...remark }));
