/** What a command would do, in plain sentences. They hold for as long as the Rollout stands where it does. */
import * as E from 'fp-ts/lib/Either.js';
import type { Rollout } from '../../api/kinds/rollout.js';
import { isSettled } from '../../api/rollout-facts.js';
import type { Found } from '../commands/go-back.js';
import { groupAhead } from '../commands/group.js';
import { hooksOnPromote } from '../commands/hooks.js';
import { isRefusal, type Refusal } from '../commands/order.js';
import type { Preview } from '../screens/commands.js';
import { abortWords, retryWords } from './abort.js';
import { possibleOrders } from './offers.js';
import { planOf, type OrderName } from './orders.js';
import { pauseWords, restartWords } from './pause.js';
import { promoteFullWords, promoteWords, skipStepWords } from './promote.js';
import { choiceTexts, rollbackWords, wayBack } from './rollback.js';
import { hasEditAhead, type Scene, type Sentences, type Words } from './scene.js';

const WORDS: Record<OrderName, (scene: Scene) => Words> = {
  promote: promoteWords,
  'skip-step': skipStepWords,
  'promote-full': promoteFullWords,
  abort: abortWords,
  retry: retryWords,
  pause: pauseWords,
  restart: restartWords,
};

/** These are sent at once. The others wait for an edit to be taken up, and are then out of date. */
const UNWAITING: readonly OrderName[] = ['abort', 'pause', 'restart'];

const PROMOTES: readonly OrderName[] = ['promote', 'skip-step', 'promote-full'];

const said = (sentences: Sentences = []): string[] =>
  sentences.filter(sentence => typeof sentence === 'string');

const shown = ({ title, effects, warnings }: Words): Preview => ({
  title,
  effects: said(effects),
  warnings: [...said(warnings), ...effects.flatMap(each => (typeof each === 'object' ? each.warning : []))],
});

export const refusing = (title: string, refusal: string): Preview => ({
  title,
  effects: [],
  warnings: [],
  refusal,
});

/** It leaves out what to run instead, as the page has the buttons for that. */
export const refusalText = ({ metadata }: Rollout, { cause }: Refusal): string =>
  `${metadata.name} ${cause.replace(/\.?$/, '.')}`;

/** Why an order is not among those that are offered. */
export function objectionTo(name: OrderName, rollout: Rollout): string | undefined {
  if (possibleOrders(rollout).some(({ command }) => command === name)) return undefined;
  const plan = planOf(name, { rollout });
  if (isRefusal(plan)) return refusalText(rollout, plan);
  if (rollout.unreadableSpec) return refusalText(rollout, { cause: 'has a spec that cannot be read' });
  const state = isSettled(rollout.status ?? {}) ? 'has no update under way, and ' : '';
  return refusalText(rollout, { cause: `${state}needs no such command now` });
}

export function orderPreview(name: OrderName, scene: Scene): Preview {
  const { rollout } = scene;
  const title = `Nothing can be sent to ${rollout.metadata.name}`;
  const objection = objectionTo(name, rollout);
  if (objection) return refusing(title, objection);
  const own = WORDS[name](scene);
  const held = PROMOTES.includes(name) ? hooksOnPromote(rollout) : [];
  const words = {
    ...own,
    effects: [...own.effects, ...groupAhead(name, rollout)],
    warnings: [...held, ...(own.warnings ?? [])],
  };
  if (!hasEditAhead(scene)) return shown(words);
  const edit =
    'Its pod template has an edit that the controller has yet to take up, which starts another update.';
  if (!UNWAITING.includes(name)) return refusing(words.title, edit);
  return shown({ ...words, warnings: [...words.warnings, `${edit} This holds for that one too.`] });
}

export function rollbackPreview(found: Found, toRevision?: number): Preview {
  const way = wayBack(found, { at: '' }, toRevision);
  const choices = choiceTexts(found);
  return E.isLeft(way)
    ? { ...refusing(`Roll back ${found.rollout.metadata.name}`, way.left), choices }
    : { ...shown(rollbackWords(found, way.right)), choices, toRevision: way.right.to.revision };
}
