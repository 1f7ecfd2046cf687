import { describeFinding, type Manifest } from '../../api/manifest.js';
import { EXPERIMENTS, ROLLOUTS } from '../../api/resources.js';
import { isOf } from '../../simulation/documents.js';
import {
  MAX_REPLICAS,
  playRelease,
  type Moment,
  type Release,
  type Scenario,
} from '../../simulation/release/play.js';
import { Refused } from '../../simulation/release/stage.js';
import { printAs, type Format } from '../common/output.js';
import { stdout } from '../common/terminal.js';
import { loadManifests } from '../manifests/index.js';
import { releaseLines } from './chart.js';

export interface SimulateFlags {
  readonly filename: string[];
  readonly output?: Format;
  readonly podStart?: number;
  readonly promoteAfter?: number;
  readonly abortAt?: Moment;
  readonly failAnalysis?: true | string;
  readonly podsNeverStart?: boolean;
  readonly scaleTo?: number;
  readonly scaleAt?: Moment;
}

export async function runSimulate(name: string | undefined, flags: SimulateFlags): Promise<void> {
  const scenario = scenarioOf(flags);
  const manifests = await loadManifests(flags.filename);
  const all = manifests.filter(manifest => isOf(manifest, ROLLOUTS) || isOf(manifest, EXPERIMENTS));
  const subjects = all.filter(subject => name === undefined || subject.name === name);
  if (subjects.length === 0) {
    const others =
      all.length > 0 ? ` named "${name ?? ''}", only ${all.map(other => other.name).join(', ')}` : '';
    throw new Error(`${flags.filename.join(', ')}: there is no Rollout or Experiment${others}`);
  }
  const releases = subjects.map(subject => played(subject, manifests, scenario));
  if (flags.output) printAs(flags.output, { releases });
  else
    stdout.print(
      ...releases.flatMap((release, index) => [
        ...(index > 0 ? [''] : []),
        ...releaseLines(release, scenario.scale !== undefined),
      ]),
    );
}

function scenarioOf({
  podStart,
  promoteAfter,
  abortAt,
  failAnalysis,
  podsNeverStart,
  scaleTo,
  scaleAt,
}: SimulateFlags): Scenario {
  if (scaleAt && scaleTo === undefined) throw new Error('--scale-at needs --scale-to');
  if ((scaleTo ?? 0) > MAX_REPLICAS) throw new Error(`--scale-to: at most ${MAX_REPLICAS} can be simulated`);
  const scale = scaleTo === undefined ? undefined : { to: scaleTo, at: scaleAt ?? { ms: 0 } };
  return { podStartMs: podStart, promoteAfterMs: promoteAfter, abortAt, failAnalysis, podsNeverStart, scale };
}

function played(subject: Manifest, manifests: readonly Manifest[], scenario: Scenario): Release {
  // In a folder, several files may each have their own Service of one name. The last one given wins.
  const isBeside = (manifest: Manifest) => Number(manifest.at().file === subject.at().file);
  try {
    return playRelease(
      subject,
      manifests.toSorted((a, b) => isBeside(a) - isBeside(b)),
      scenario,
    );
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    const manifest = manifests.find(other => other === error.document) ?? subject;
    const findings = error.problems.map(problem =>
      describeFinding({ severity: 'error', ...manifest.at(problem.field), ...problem }),
    );
    throw new Error(findings.join('\n'), { cause: error });
  }
}
