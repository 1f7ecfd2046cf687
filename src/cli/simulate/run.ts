import { describeFinding, type Manifest } from '../../api/manifest.js';
import { EXPERIMENTS, ROLLOUTS } from '../../api/resources.js';
import { lint } from '../../inspect/lint/index.js';
import { NOTIFIERS } from '../../integrations/notifiers/index.js';
import { isOf } from '../../simulation/documents.js';
import { playRelease, type Moment, type Release, type Scenario } from '../../simulation/release/play.js';
import { MAX_REPLICAS } from '../../simulation/release/sizes.js';
import { Refused } from '../../simulation/release/stage.js';
import { printAs, type Format } from '../common/output.js';
import { readRendered } from '../common/rendered.js';
import { stdout } from '../common/terminal.js';
import { refuseErrors } from '../manifests/index.js';
import { releaseLines } from './chart.js';

export interface SimulateFlags {
  readonly filename: string[];
  readonly output?: Format;
  readonly podStart?: number;
  readonly promoteAfter?: number;
  readonly abortAt?: Moment;
  readonly failAnalysis?: true | string;
  readonly metricsOutage?: true | number;
  readonly failHook?: Scenario['failHook'];
  readonly podsNeverStart?: boolean;
  readonly scaleTo?: number;
  readonly scaleAt?: Moment;
}

export async function runSimulate(name: string | undefined, flags: SimulateFlags): Promise<void> {
  const scenario = scenarioOf(flags);
  const reading = await readRendered(flags.filename);
  const { manifests } = reading;
  const isPlayable = (manifest: Manifest) => isOf(manifest, ROLLOUTS) || isOf(manifest, EXPERIMENTS);
  const isPassedOver = (manifest: Manifest) =>
    isPlayable(manifest) && name !== undefined && manifest.name !== name;
  refuseErrors(lint(reading, NOTIFIERS, manifest => !isPassedOver(manifest)));
  const all = manifests.filter(isPlayable);
  const subjects = all.filter(subject => !isPassedOver(subject));
  if (subjects.length === 0) {
    const others =
      all.length > 0 ? ` named "${name ?? ''}", only ${all.map(other => other.name).join(', ')}` : '';
    throw new Error(`${flags.filename.join(', ')}: there is no Rollout or Experiment${others}`);
  }
  const releases = subjects.map(subject => played(subject, manifests, scenario));
  if (flags.output) printAs(flags.output, { releases });
  else
    for (const [index, release] of releases.entries())
      stdout.print(...(index > 0 ? [''] : []), ...releaseLines(release, scenario.scale !== undefined));
}

function scenarioOf({
  podStart,
  promoteAfter,
  abortAt,
  failAnalysis,
  metricsOutage,
  failHook,
  podsNeverStart,
  scaleTo,
  scaleAt,
}: SimulateFlags): Scenario {
  if (scaleAt && scaleTo === undefined) throw new Error('--scale-at needs --scale-to');
  if ((scaleTo ?? 0) > MAX_REPLICAS) throw new Error(`--scale-to: at most ${MAX_REPLICAS} can be simulated`);
  const scale = scaleTo === undefined ? undefined : { to: scaleTo, at: scaleAt ?? { ms: 0 } };
  return {
    podStartMs: podStart,
    promoteAfterMs: promoteAfter,
    abortAt,
    failAnalysis,
    outageMs: metricsOutage === true ? Infinity : metricsOutage,
    failHook,
    podsNeverStart,
    scale,
  };
}

function played(subject: Manifest, manifests: readonly Manifest[], scenario: Scenario): Release {
  try {
    return playRelease(subject, manifests, scenario);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    const findings = error.problems.map(problem =>
      describeFinding({ severity: 'error', ...error.document.at(problem.field), ...problem }),
    );
    throw new Error(findings.join('\n'), { cause: error });
  }
}
