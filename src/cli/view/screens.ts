/** What `get` shows: the facts, then the tree. */
import type { Experiment } from '../../api/kinds/experiment.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { namesStatefulSet, sizeOf } from '../../api/kinds/stateful-set.js';
import type { KubeObject } from '../../api/object.js';
import { gatesOf, metricText, type Gate } from '../../inspect/gates.js';
import {
  actualWeightOf,
  experimentHealthOf,
  healthOf,
  setWeightOf,
  strategyOf,
  type Health,
} from '../../inspect/health.js';
import { type Dependents } from '../../inspect/tree/dependents.js';
import {
  experimentImages,
  experimentTree,
  revisionsBelow,
  rolloutImages,
  rolloutTree,
  type ImageInUse,
} from '../../inspect/tree/tree.js';
import { wrap, type Line } from '../common/terminal.js';
import { stepCell } from './step.js';
import { drawTree, iconOf, joined, roleLine } from './tree.js';

type Fact = readonly [label: string, value?: Line | number];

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

const imageFacts = (images: readonly ImageInUse[]): Fact[] =>
  images.map(({ image, roles, templates }, at) => {
    const tags = [...roles.map(roleLine), ...templates.map(name => `Σ:${name}`)];
    return [at === 0 ? 'Images:' : '', tags.length > 0 ? [image, ' (', ...joined(tags, ', '), ')'] : image];
  });

const GATE_TITLES: Record<Gate['slot'], string> = {
  background: 'in the background',
  step: 'for this step',
  experiment: 'for this step',
  prePromotion: 'before the promotion',
  postPromotion: 'after the promotion',
};

const gateFacts = ({ slot, kind, name, phase, metrics = [] }: Gate, isAborted: boolean): Fact[] => [
  [
    `${kind}:`,
    [name, isAborted ? '' : `, ${GATE_TITLES[slot]}`, ...(phase ? [': ', iconOf(phase), ` ${phase}`] : [])],
  ],
  ...metrics.map((metric): Fact => ['', metricText(metric)]),
];

export function rolloutScreen(rollout: Rollout, dependents: Dependents, now: number, width: number): Line[] {
  const { spec, status = {} } = rollout;
  const canary: Fact[] = [
    ['  Step:', stepCell(rollout, { withAction: true })],
    ['  SetWeight:', setWeightOf(rollout)],
    ['  ActualWeight:', actualWeightOf(rollout, revisionsBelow(rollout, dependents))],
  ];
  const facts: Fact[] = [
    ...heading(rollout, healthOf(rollout)),
    ...(namesStatefulSet(spec) ? [['StatefulSet:', spec.workloadRef?.name ?? ''] as const] : []),
    ['Strategy:', strategyOf(rollout)],
    ...(spec.strategy?.canary ? canary : []),
    ...gatesOf(status, dependents).flatMap(gate => gateFacts(gate, status.abort === true)),
    ...imageFacts(rolloutImages(rollout, dependents)),
    ['Replicas:'],
    ['  Desired:', sizeOf(rollout)],
    ['  Current:', status.replicas ?? 0],
    ['  Updated:', status.updatedReplicas ?? 0],
    ['  Ready:', status.readyReplicas ?? 0],
    ['  Available:', status.availableReplicas ?? 0],
  ];
  return [...drawFacts(facts, width), '', ...drawTree(rolloutTree(rollout, dependents), now, width)];
}

export function experimentScreen(
  experiment: Experiment,
  dependents: Dependents,
  now: number,
  width: number,
): Line[] {
  const facts = [
    ...heading(experiment, experimentHealthOf(experiment)),
    ...imageFacts(experimentImages(experiment, dependents)),
  ];
  return [...drawFacts(facts, width), '', ...drawTree(experimentTree(experiment, dependents), now, width)];
}
