/** What an update does next, up to where it waits for a person. */
import type { RolloutAnalysis } from '../../api/schema/analysis.js';
import type { CanaryStep, CanaryStrategy } from '../../api/schema/rollout.js';
import { SECOND } from '../../api/time.js';
import { pauseLength, type Strategy } from '../../reconcile/rollout/world/strategy.js';
import { maxWeightOf } from '../../routers/common/router.js';
import { routersOf } from '../../routers/index.js';
import { storedBypass } from '../commands/stateful.js';
import { stepPlace } from '../step.js';
import {
  capital,
  counted,
  currentName,
  isFastTracked,
  isStateful,
  lengthText,
  listed,
  stepsIn,
  strategyIn,
  type Scene,
  type Sentences,
} from './scene.js';

type BlueGreen = Extract<Strategy, { kind: 'blueGreen' }>;

/** `step 2 of 5`. */
export const placeOf = (scene: Scene, index: number): string =>
  `step ${stepPlace({ number: index + 1, count: stepsIn(scene).length })}`;

/** `the analysis errors and latency`. Undefined if it has no template, and so never runs. */
export function analysisText(analysis: RolloutAnalysis | undefined, kind = 'analysis'): string | undefined {
  const names = analysis?.templates?.map(({ templateName = '' }) => `"${templateName}"`) ?? [];
  return names.length > 0 ? `the ${kind} ${listed(names)}` : undefined;
}

/** What must pass for a step to end. */
export const gatesIn = ({ analysis, experiment, plugin }: CanaryStep): string[] =>
  [plugin && `the plugin ${plugin.name}`, analysisText(analysis), experiment && 'an experiment'].filter(
    gate => gate !== undefined,
  );

export function weightText(canary: CanaryStrategy, weight: number, revision: string): string {
  const share = `${Number(((100 * weight) / maxWeightOf(canary)).toFixed(4))}%`;
  if (routersOf(canary).length > 0) return `sends ${share} of the traffic to ${revision}`;
  return canary.trafficRouting
    ? `gives ${revision} the pods for ${share} of the traffic`
    : `gives ${revision} about ${share} of the pods, and so of the traffic`;
}

const podShareText = (weight: number, revision: string): string =>
  `gives ${revision} ${weight >= 100 ? 'all pods but the last' : `about ${weight}% of the pods`}, one at a time`;

function scaleText({ replicas, weight, matchTrafficWeight }: NonNullable<CanaryStep['setCanaryScale']>) {
  if (matchTrafficWeight) return 'the pods that its traffic needs';
  return replicas === undefined ? `the pods for a weight of ${weight ?? 0}` : counted(replicas, 'pod');
}

const pauseMsOf = ({ pause }: CanaryStep): number => (pause ? (pauseLength(pause) ?? Infinity) : 0);

function stepText(scene: Scene, canary: CanaryStrategy, step: CanaryStep): string {
  const { setWeight, setCanaryScale: scale, setHeaderRoute: header, setMirrorRoute: mirror, pause } = step;
  const revision = currentName(scene);
  const parts = [
    setWeight !== undefined &&
      (isStateful(scene) ? podShareText(setWeight, revision) : weightText(canary, setWeight, revision)),
    scale && `gives ${revision} ${scaleText(scale)}`,
    header &&
      (header.match?.length
        ? `sends the requests that match the route "${header.name ?? ''}" to ${revision}`
        : `removes the route "${header.name ?? ''}"`),
    mirror &&
      (mirror.match?.length
        ? `copies requests that match the route "${mirror.name}" to ${revision}`
        : `removes the route "${mirror.name}"`),
    ...gatesIn(step).map(gate => `waits for ${gate} to pass`),
    pause &&
      (pauseMsOf(step) === Infinity
        ? 'waits until someone promotes it'
        : `waits ${lengthText(pauseMsOf(step))}`),
  ];
  return listed(parts.filter(part => typeof part === 'string')) || 'is of a kind that never ends';
}

/** More would bury the sentence about where it stops. */
const STEPS_TOLD = 4;

export const finishText = (scene: Scene): string =>
  `${currentName(scene)} takes ${isStateful(scene) ? 'the remaining pods, one at a time' : 'all the traffic as its pods become ready'}, and becomes the stable revision`;

const noReturn = (scene: Scene): Sentences[number] =>
  isStateful(scene) &&
  !storedBypass(scene.rollout) && {
    warning: `The last pod is the point of no return. Once it is ready on ${currentName(scene)}, no abort can take the pods back, and only a rollback replaces them again.`,
  };

function stepsAhead(scene: Scene, canary: CanaryStrategy, from: number): Sentences {
  const ahead = stepsIn(scene)
    .map((step, index) => ({ step, number: index + 1 }))
    .slice(from);
  const stop = ahead.find(({ step }) => pauseMsOf(step) === Infinity);
  const passed = stop ? ahead.slice(0, ahead.indexOf(stop)) : ahead;
  const told = passed.length > STEPS_TOLD + 1 ? passed.slice(0, STEPS_TOLD) : passed;
  const untold = passed.slice(told.length);
  const lastWeight = untold.findLast(({ step }) => step.setWeight !== undefined);
  const tell = ({ step, number }: (typeof ahead)[number]) =>
    `Step ${number} ${stepText(scene, canary, step)}.`;
  return [
    ...told.map(tell),
    untold.length > 0 &&
      `Steps ${from + told.length + 1} to ${from + passed.length} follow by themselves.` +
        (lastWeight ? ` ${tell(lastWeight)}` : ''),
    stop
      ? tell(stop)
      : `${passed.length > 0 ? 'Then, with no further promote,' : 'Then'} ${finishText(scene)}.`,
    !stop && noReturn(scene),
  ];
}

export const switchText = (scene: Scene, { activeService }: BlueGreen): string =>
  `Once ${currentName(scene)} has all its pods, the Service ${activeService} switches to it, which moves all the traffic at once.`;

/** The stages of a blue-green update. */
export type Stage = 'preview' | 'switch' | 'after';

export function stageOf({ rollout: { status = {} } }: Scene): Stage {
  const { activeSelector, scaleUpPreviewCheckPoint } = status.blueGreen ?? {};
  if (activeSelector === status.currentPodHash) return 'after';
  return scaleUpPreviewCheckPoint ? 'switch' : 'preview';
}

function stagesAhead(scene: Scene, strategy: BlueGreen, from: Stage): Sentences {
  const { autoPromotionEnabled = true, autoPromotionSeconds = 0 } = strategy;
  const revision = currentName(scene);
  const [before, after] = [strategy.prePromotionAnalysis, strategy.postPromotionAnalysis].map(analysis =>
    analysisText(analysis),
  );
  const preview = [
    `${capital(revision)} runs as a preview, with no live traffic.`,
    before && `It waits for ${before} to pass.`,
  ];
  if (from === 'preview' && !autoPromotionEnabled)
    return [...preview, 'It then waits until someone promotes it.'];
  const delay = autoPromotionSeconds > 0 && `It then waits ${lengthText(autoPromotionSeconds * SECOND)}.`;
  return [
    ...(from === 'preview' ? [...preview, delay] : []),
    from !== 'after' && switchText(scene, strategy),
    after
      ? `${capital(revision)} becomes the stable revision once ${after} has passed. If that fails, the traffic goes back.`
      : `${capital(revision)} then becomes the stable revision.`,
  ];
}

export function straightAhead(scene: Scene): Sentences {
  const strategy = strategyIn(scene);
  return strategy.kind === 'canary'
    ? [`${capital(finishText(scene))}.`, noReturn(scene)]
    : [
        `The Service ${strategy.activeService} sends all the traffic to ${currentName(scene)} as soon as that has all its pods. It then becomes the stable revision.`,
      ];
}

/** From that step of a canary, or from that stage of a blue-green update. */
export function ahead(scene: Scene, from: { readonly index: number; readonly stage: Stage }): Sentences {
  const strategy = strategyIn(scene);
  if (isFastTracked(scene)) return straightAhead(scene);
  return strategy.kind === 'canary'
    ? stepsAhead(scene, strategy, from.index)
    : stagesAhead(scene, strategy, from.stage);
}
