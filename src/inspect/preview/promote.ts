/** The previews of the three promotes. Each names the revision and the step, so that it is reviewed again if either moves. */
import { isInconclusive, isSettled, manualPauseOf } from '../../api/rollout-facts.js';
import { readUnmeasured } from '../../api/stored-texts.js';
import { entryOf } from '../../reconcile/rollout/world/runs.js';
import { ahead, analysisText, gatesIn, placeOf, stageOf, straightAhead } from './ahead.js';
import {
  capital,
  currentName,
  listed,
  stepIndexIn,
  stepsIn,
  strategyIn,
  type Scene,
  type Words,
} from './scene.js';

const subjectOf = (scene: Scene) => `${currentName(scene)} of ${scene.rollout.metadata.name}`;

/** ` at step 2 of 5`, if it is at one. */
const atStep = (scene: Scene): string =>
  stepIndexIn(scene) < stepsIn(scene).length ? ` at ${placeOf(scene, stepIndexIn(scene))}` : '';

export const alsoResumes = ({ rollout }: Scene): string | undefined =>
  rollout.spec.paused ? `The pause that someone put on ${rollout.metadata.name} is lifted too.` : undefined;

function resume(scene: Scene): Words {
  const { metadata, status = {} } = scene.rollout;
  const lifted = `The pause that someone put on ${metadata.name} is lifted.`;
  if (isSettled(status))
    return {
      title: `Resume ${metadata.name}`,
      effects: [lifted, 'No update is under way, so nothing moves. The next one will not wait.'],
    };
  // A promote that came while it was held has yet to take effect.
  const index = stepIndexIn(scene);
  const isPromoted = status.controllerPause === true;
  const from = {
    index: isPromoted && stepsIn(scene)[index]?.pause ? index + 1 : index,
    stage: isPromoted && stageOf(scene) === 'preview' ? 'switch' : stageOf(scene),
  } as const;
  return {
    title: `Resume ${subjectOf(scene)}`,
    effects: [`${lifted} The update goes on${atStep(scene)}, and skips nothing.`, ...ahead(scene, from)],
  };
}

const measureAgain = (scene: Scene): Words => ({
  title: `Measure ${subjectOf(scene)} again`,
  effects: [
    ...(readUnmeasured(scene.rollout.status ?? {})
      ? [
          `The pause${atStep(scene)} ends, and the analysis that could not measure runs again.`,
          'If that fails, the update is aborted. If it still cannot measure, the update pauses again.',
        ]
      : [
          `The pause${atStep(scene)} ends, and what was inconclusive is measured again.`,
          'If that fails, the update is aborted. If it is inconclusive again, the update pauses again.',
        ]),
    alsoResumes(scene),
    ...ahead(scene, { index: stepIndexIn(scene), stage: stageOf(scene) }),
  ],
});

export function promoteWords(scene: Scene): Words {
  const { spec, status = {} } = scene.rollout;
  if (!status.pauseConditions?.length) return resume(scene);
  if (isInconclusive(status)) return measureAgain(scene);
  const pause = strategyIn(scene).kind === 'canary' ? `pause${atStep(scene)}` : 'pause of the preview';
  return {
    title: `Promote ${subjectOf(scene)}`,
    effects: [
      manualPauseOf(spec, status) ? `The ${pause} ends.` : `The timed ${pause} ends now.`,
      alsoResumes(scene),
      ...ahead(scene, { index: stepIndexIn(scene) + 1, stage: 'switch' }),
    ],
  };
}

export function skipStepWords(scene: Scene): Words {
  const { status = {} } = scene.rollout;
  const index = stepIndexIn(scene);
  const step = stepsIn(scene)[index] ?? {};
  const gates = gatesIn(step);
  const setsSomething = [step.setWeight, step.setCanaryScale, step.setHeaderRoute, step.setMirrorRoute].some(
    setting => setting !== undefined,
  );
  return {
    title: `Skip ${placeOf(scene, index)} for ${subjectOf(scene)}`,
    effects: [
      step.pause ? `The pause at step ${index + 1} ends now.` : `Step ${index + 1} is no longer waited for.`,
      setsSomething && 'What it sets still holds, until a later step changes that.',
      alsoResumes(scene),
      ...ahead(scene, { index: index + 1, stage: 'preview' }),
    ],
    warnings: [
      gates.length > 0 && `The update goes on without a pass from ${listed(gates)}.`,
      entryOf(status, 'background')?.status === 'Inconclusive' &&
        'The background analysis stays inconclusive, so the update pauses again at once.',
      entryOf(status, 'background')?.status === 'Error' &&
        'The background analysis still has no measurement, so the update pauses again at once.',
    ],
  };
}

/** More would be a wall of text, where the count says enough. */
const GATES_TOLD = 6;

function gatesLeft(scene: Scene): string[] {
  const strategy = strategyIn(scene);
  if (strategy.kind === 'blueGreen') {
    const isAtPause = scene.rollout.status?.pauseConditions?.some(
      ({ reason }) => reason === 'BlueGreenPause',
    );
    const isBefore = stageOf(scene) === 'preview' && !isAtPause;
    const [before, after] = [
      isBefore ? strategy.prePromotionAnalysis : undefined,
      strategy.postPromotionAnalysis,
    ].map(analysis => analysisText(analysis));
    return [before && `${before} before the switch`, after && `${after} after the switch`].flatMap(
      gate => gate ?? [],
    );
  }
  const gates = stepsIn(scene).flatMap((step, index) =>
    index < stepIndexIn(scene) ? [] : gatesIn(step).map(gate => `${gate} at step ${index + 1}`),
  );
  const background = analysisText(strategy.analysis, 'background analysis');
  const untold = gates.length > GATES_TOLD + 1 ? gates.splice(GATES_TOLD) : [];
  return [
    ...(background ? [background] : []),
    ...gates,
    ...(untold.length > 0 ? [`${untold.length} more`] : []),
  ];
}

function skippedText(scene: Scene): string | undefined {
  const [index, { length }] = [stepIndexIn(scene), stepsIn(scene)];
  if (strategyIn(scene).kind === 'blueGreen') return 'The update waits for no pause and no analysis.';
  if (index >= length) return undefined;
  return `${capital(placeOf(scene, index))} is skipped${index + 1 < length ? ', and so is every step after it' : ''}.`;
}

export function promoteFullWords(scene: Scene): Words {
  const gates = gatesLeft(scene);
  return {
    title: `Fully promote ${subjectOf(scene)}`,
    effects: [skippedText(scene), alsoResumes(scene), ...straightAhead(scene)],
    warnings: [
      gates.length > 0 && `${capital(currentName(scene))} is released without a pass from ${listed(gates)}.`,
    ],
  };
}
