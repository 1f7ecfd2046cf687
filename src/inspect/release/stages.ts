/** The stages that a strategy plans for each update, in words. */
import type { RolloutAnalysis } from '../../api/schema/analysis.js';
import type { BlueGreenStrategy, CanaryStep, CanaryStrategy } from '../../api/schema/rollout.js';
import { clip } from '../../api/text.js';
import { splitPods } from '../../reconcile/rollout/position/goal.js';
import { describeStep } from '../../reconcile/rollout/world/steps.js';
import { maxWeightOf } from '../../routers/common/router.js';
import type { Stage } from '../screens/release.js';
import { counted, percentOf, SHOWN } from './parts.js';

export type Planned = Omit<Stage, 'progress' | 'clock' | 'isSkipped'>;
type Words = Pick<Stage, 'kind' | 'title' | 'detail'>;

const FINISH: Planned = { kind: 'finish', title: 'Becomes stable', traffic: 100 };

const templatesOf = ({ templates = [] }: RolloutAnalysis): string =>
  templates.map(({ templateName }) => templateName).join(', ');

const lengthOf = (duration: string | number): string =>
  /^\d+$/.test(String(duration)) ? `${duration}s` : String(duration);

const pauseOf = (duration?: string | number): Words => ({
  kind: 'pause',
  title: duration === undefined ? 'Wait for a promote' : `Pause ${lengthOf(duration)}`,
});

function scaleTitle(scale: NonNullable<CanaryStep['setCanaryScale']>, full: number): string {
  if (scale.matchTrafficWeight) return 'Pods follow traffic';
  if (scale.replicas !== undefined) return counted(scale.replicas, 'new pod');
  return scale.weight === undefined ? 'Pods follow traffic' : `${percentOf(scale.weight, full)}% of pods`;
}

type Steps = Required<CanaryStep>;

/** In the order in which they end a step. The compiler asks for an entry for each kind. */
const WORDS: { readonly [Field in keyof Steps]: (settings: Steps[Field], full: number) => Words } = {
  pause: ({ duration }) => pauseOf(duration),
  analysis: analysis => ({ kind: 'analysis', title: 'Analysis', detail: templatesOf(analysis) }),
  experiment: ({ duration, templates }, full) => ({
    kind: 'experiment',
    title: duration ? `Experiment for ${duration}` : 'Experiment',
    detail: templates
      .map(({ name, weight }) => (weight ? `${name} (${percentOf(weight, full)}%)` : name))
      .join(', '),
  }),
  plugin: ({ name }) => ({ kind: 'plugin', title: 'Plugin', detail: name }),
  setWeight: (weight, full) => ({ kind: 'traffic', title: `${percentOf(weight, full)}% of traffic` }),
  setCanaryScale: (scale, full) => ({ kind: 'pods', title: scaleTitle(scale, full) }),
  setHeaderRoute: ({ name, match = [] }) => ({
    kind: 'traffic',
    title: match.length > 0 ? 'Route by header' : 'Stop routing by header',
    detail: match.map(({ headerName }) => headerName).join(', ') || name,
  }),
  setMirrorRoute: ({ name, match = [], percentage = 100 }) => ({
    kind: 'traffic',
    title: match.length > 0 ? `Mirror ${percentage}% of requests` : 'Stop mirroring',
    detail: name,
  }),
};

const wordsFor = <Field extends keyof Steps>(
  field: Field,
  settings: Steps[Field] | undefined,
  full: number,
): Words[] => (settings === undefined ? [] : [WORDS[field](settings, full)]);

function wordsOf(step: CanaryStep, full: number): Words {
  const [main, ...others] = (Object.keys(WORDS) as (keyof Steps)[]).flatMap(field =>
    wordsFor(field, step[field], full),
  );
  if (!main) return { kind: 'plugin', title: 'Unknown step', detail: describeStep(step) || undefined };
  const detail = [main.detail, ...others.map(({ title }) => title)].filter(Boolean).join('; ');
  return { ...main, title: clip(main.title, SHOWN.value), detail: clip(detail, SHOWN.value) || undefined };
}

export function canaryStages(canary: CanaryStrategy): Planned[] {
  const { steps = [] } = canary;
  if (steps.length === 0) {
    const detail = 'New pods take the place of the old ones';
    return [{ kind: 'pods', title: 'Rolling update', detail, traffic: 100 }, FINISH];
  }
  const full = maxWeightOf(canary);
  let [weight, hasNoPods] = [0, false];
  const planned = steps.map((step, index): Planned => {
    const { setWeight, setCanaryScale: scale } = step;
    weight = setWeight ?? weight;
    if (scale) hasNoPods = !scale.matchTrafficWeight && (scale.replicas ?? scale.weight) === 0;
    return { number: index + 1, ...wordsOf(step, full), traffic: hasNoPods ? 0 : percentOf(weight, full) };
  });
  return [...planned, FINISH];
}

/** The same steps, by the pods that each gives the new revision. No step has the last one. */
export function statefulStages(canary: CanaryStrategy, replicas: number): Planned[] {
  const podsAt = (weight: number) =>
    Math.max(0, Math.min(splitPods(replicas, weight, 0).canary, replicas - 1));
  const detail = 'The last pod is the point of no return';
  if (!canary.steps?.length)
    return [
      { kind: 'pods', title: 'Rolling update', detail: 'One pod at a time', traffic: 100 },
      { ...FINISH, detail },
    ];
  return canaryStages(canary).map(stage => {
    if (stage.kind === 'finish') return { ...stage, detail };
    const pods = podsAt(stage.traffic);
    const traffic = replicas > 0 ? Math.round(percentOf(pods, replicas)) : stage.traffic;
    if (stage.kind !== 'traffic') return { ...stage, traffic };
    const title = replicas > 0 ? `${pods} of ${counted(replicas, 'pod')}` : `${traffic}% of pods`;
    return { ...stage, kind: 'pods', title, traffic };
  });
}

export type BlueGreenStage = 'preview' | 'prePromotion' | 'pause' | 'switch' | 'postPromotion' | 'finish';

export function blueGreenStages(strategy: Partial<BlueGreenStrategy>): [BlueGreenStage, Planned][] {
  const { autoPromotionEnabled = true, autoPromotionSeconds = 0, previewReplicaCount: count } = strategy;
  const analysis = (title: string, traffic: number, settings?: RolloutAnalysis): Planned | undefined =>
    settings?.templates?.length
      ? { kind: 'analysis', title, detail: clip(templatesOf(settings), SHOWN.value), traffic }
      : undefined;
  const stages: Record<BlueGreenStage, Planned | undefined> = {
    preview: {
      kind: 'pods',
      title: count === undefined ? 'Start the preview' : `Preview with ${counted(count, 'pod')}`,
      detail: strategy.previewService && `Service ${strategy.previewService}`,
      traffic: 0,
    },
    prePromotion: analysis('Analysis before promotion', 0, strategy.prePromotionAnalysis),
    pause:
      autoPromotionEnabled && autoPromotionSeconds <= 0
        ? undefined
        : { ...pauseOf(autoPromotionEnabled ? autoPromotionSeconds : undefined), traffic: 0 },
    switch: {
      kind: 'traffic',
      title: 'Switch all traffic',
      detail: strategy.activeService ? `Service ${strategy.activeService}` : undefined,
      traffic: 100,
    },
    postPromotion: analysis('Analysis after promotion', 100, strategy.postPromotionAnalysis),
    finish: FINISH,
  };
  return (Object.keys(stages) as BlueGreenStage[]).flatMap<[BlueGreenStage, Planned]>(name =>
    stages[name] ? [[name, stages[name]]] : [],
  );
}
