/** What `get` shows: the facts, then the tree. */
import type { Experiment } from '../../api/kinds/experiment.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { EXPERIMENT_TEMPLATE } from '../../api/names.js';
import type { KubeObject } from '../../api/object.js';
import { wrap, type Line } from '../common/terminal.js';
import { iconOf } from './cells.js';
import { ownedBy, type Family, type Revision } from './family.js';
import {
  actualWeightOf,
  healthOf,
  setWeightOf,
  stepOf,
  strategyOf,
  type Health,
} from '../../inspect/health.js';
import { drawTree, experimentNode, joined, roleSpan, rolesOf, rolloutNode } from './tree.js';

type Fact = readonly [label: string, value?: Line | number];
type Tagged = readonly [Revision, readonly string[]];

const LABEL_WIDTH = 17;

const drawFacts = (facts: readonly Fact[], width: number): Line[] =>
  facts.flatMap(([label, value]) =>
    value === undefined
      ? [label]
      : wrap(
          [label.padEnd(LABEL_WIDTH), typeof value === 'number' ? String(value) : value].flat(),
          width,
          LABEL_WIDTH,
        ),
  );

const heading = ({ metadata }: KubeObject, { phase, message }: Health): Fact[] => [
  ['Name:', metadata.name],
  ['Namespace:', metadata.namespace],
  ['Status:', [iconOf(phase), ` ${phase}`]],
  ...(message ? [['Message:', message] as const] : []),
];

function imageFacts(sets: readonly Tagged[]): Fact[] {
  const running = sets.filter(([set]) => set.pods > 0);
  const images = [...new Set(running.flatMap(([set]) => set.images))].sort();
  return images.map((image, at) => {
    const tags = new Set(running.flatMap(([set, roles]) => (set.images.includes(image) ? roles : [])));
    const shown = joined(
      [...tags].map(tag => [roleSpan(tag)]),
      ', ',
    );
    return [at === 0 ? 'Images:' : '', tags.size > 0 ? [image, ' (', ...shown, ')'] : image];
  });
}

const setsOfExperiment = (experiment: Experiment, family: Family): Tagged[] =>
  ownedBy(experiment, family.replicaSets).map(set => [
    set,
    [`Σ:${set.metadata.annotations[EXPERIMENT_TEMPLATE] ?? ''}`],
  ]);

export function rolloutScreen(rollout: Rollout, family: Family, now: number, width: number): Line[] {
  const { spec, status = {} } = rollout;
  const sets = ownedBy(rollout, family.replicaSets);
  const canaries = sets.find(set => set.hash === status.currentPodHash)?.available ?? 0;
  const canary: Fact[] = [
    ['  Step:', stepOf(rollout)],
    ['  SetWeight:', setWeightOf(rollout)],
    ['  ActualWeight:', actualWeightOf(rollout, canaries)],
  ];
  const facts: Fact[] = [
    ...heading(rollout, healthOf(rollout)),
    ['Strategy:', strategyOf(rollout)],
    ...(spec.strategy?.canary ? canary : []),
    ...imageFacts([
      ...sets.map((set): Tagged => [set, rolesOf(rollout, set)]),
      ...ownedBy(rollout, family.experiments).flatMap(experiment => setsOfExperiment(experiment, family)),
    ]),
    ['Replicas:'],
    ['  Desired:', spec.replicas ?? 1],
    ['  Current:', status.replicas ?? 0],
    ['  Updated:', status.updatedReplicas ?? 0],
    ['  Ready:', status.readyReplicas ?? 0],
    ['  Available:', status.availableReplicas ?? 0],
  ];
  return [...drawFacts(facts, width), '', ...drawTree(rolloutNode(rollout, family, now), now, width)];
}

export function experimentScreen(experiment: Experiment, family: Family, now: number, width: number): Line[] {
  const { phase, message } = experiment.status ?? {};
  const facts = [
    ...heading(experiment, { phase: phase || 'Pending', message }),
    ...imageFacts(setsOfExperiment(experiment, family)),
  ];
  return [...drawFacts(facts, width), '', ...drawTree(experimentNode(experiment, family, now), now, width)];
}
