/** What a preview goes by, and the names that it gives to things. */
import { revisionOf } from '../../api/kinds/revision.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { namesStatefulSet } from '../../api/kinds/stateful-set.js';
import { hasSeenSpec } from '../../api/rollout-facts.js';
import type { CanaryStep } from '../../api/schema/rollout.js';
import { strategyInForce, type Strategy } from '../../reconcile/rollout/world/strategy.js';
import { isWithinWindow } from '../../reconcile/rollout/world/window.js';
import type { Revision } from '../commands/revisions.js';
import { hasPresentTemplate, type TemplateSource } from '../commands/template.js';
import { revisionText } from '../revision.js';

/** Only the Rollout is certain, as the viewer may lack the right to read the rest. */
export interface Scene {
  readonly rollout: Rollout;
  readonly source?: TemplateSource;
  /** Newest first. */
  readonly revisions?: readonly Revision[];
}

/** Those that do not apply are false. An effect may bring a warning with it. */
export type Sentences = readonly (string | { readonly warning: string } | false | undefined)[];

export interface Words {
  readonly title: string;
  readonly effects: Sentences;
  readonly warnings?: Sentences;
}

export const capital = (text: string): string => text.replace(/^./, first => first.toUpperCase());

export const listed = (items: readonly string[]): string =>
  items.length > 1 ? `${items.slice(0, -1).join(', ')} and ${items.at(-1) ?? ''}` : items.join('');

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

const UNITS = Object.entries({ hour: 3_600_000, minute: 60_000 });

/** `10 minutes`, in the largest unit that is exact. */
export function lengthText(ms: number): string {
  const [unit, size] = UNITS.find(([, each]) => ms >= each && ms % each === 0) ?? ['second', 1000];
  return counted(ms / size, unit);
}

export const strategyIn = ({ rollout: { spec, status = {} } }: Scene): Strategy =>
  strategyInForce(spec, status);

export function stepsIn(scene: Scene): readonly CanaryStep[] {
  const strategy = strategyIn(scene);
  return (strategy.kind === 'canary' && strategy.steps) || [];
}

export const isStateful = ({ rollout }: Scene): boolean => namesStatefulSet(rollout.spec);

export const stepIndexIn = ({ rollout }: Scene): number => rollout.status?.currentStepIndex ?? 0;

const currentIn = ({ rollout, revisions }: Scene) =>
  revisions?.find(({ hash }) => hash === rollout.status?.currentPodHash);

const stableIn = ({ rollout, revisions }: Scene) =>
  revisions?.find(({ hash }) => hash === rollout.status?.stableRS);

/** `revision 5`. */
export const currentName = (scene: Scene): string =>
  revisionText(
    { revision: currentIn(scene)?.revision ?? (revisionOf(scene.rollout.metadata) || undefined) },
    'the new revision',
  );

/** `revision 4 (shop/web:4)`, with the images since nothing else in a preview tells what that is. */
export const stableName = (scene: Scene): string =>
  revisionText(stableIn(scene) ?? {}, 'the stable revision');

/** The update goes straight to its end, with no step, pause or analysis. */
export function isFastTracked(scene: Scene): boolean {
  const { rollout, revisions = [] } = scene;
  const [current, stable] = [currentIn(scene), stableIn(scene)];
  const isInWindow = current && isWithinWindow({ spec: rollout.spec, stable, revisions }, current);
  return Boolean(rollout.status?.promoteFull) || Boolean(isInWindow);
}

/** The pod template is known to have an edit that no controller has taken up, and that will start another update. */
export function hasEditAhead(scene: Scene): boolean {
  const { rollout, source } = scene;
  const current = currentIn(scene);
  if (!source || !current || hasPresentTemplate(current, rollout, source)) return false;
  return rollout.spec.workloadRef
    ? rollout.status?.workloadObservedGeneration !== String(source.metadata.generation)
    : !hasSeenSpec(rollout);
}
