import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import type { Labels, Metadata } from '../../api/object.js';
import { selects } from '../../api/selector.js';
import type { Config, Problem } from './config.js';
import { decodeList } from './settings.js';

const SUBSCRIBE = 'notifications.argoproj.io/subscribe.';
const SUBSCRIPTIONS = 'notifications.argoproj.io/subscriptions';

export interface Destination {
  readonly service: string;
  readonly recipient: string;
}

/** Who wants to hear of a trigger, and the configuration that serves them. */
export interface Subscription extends Destination {
  readonly trigger: string;
  readonly config: Config;
}

/** A subscription as written. Without a trigger, it stands for the default ones. */
interface Wish extends Destination {
  readonly trigger?: string;
  /** Where it is written. */
  readonly key: string;
}

/** `slack:releases`. The recipient may hold colons itself. */
export function parseDestination(text: string): Destination {
  const [service = '', ...rest] = text.split(':');
  return { service, recipient: rest.join(':') };
}

const Listed = t.partial({
  trigger: t.array(t.string),
  destinations: t.array(
    t.intersection([t.type({ service: t.string }), t.partial({ recipients: t.array(t.string) })]),
  ),
});

function wishesIn(key: string, value: string): E.Either<string, Wish[]> {
  if (key.startsWith(SUBSCRIBE)) {
    const [first = '', second] = key.slice(SUBSCRIBE.length).split('.');
    const recipients = value.trim() ? value.split(';').flatMap(part => part.trim() || []) : [''];
    const wish = second === undefined ? { service: first } : { trigger: first, service: second };
    return E.right(recipients.map(recipient => ({ ...wish, recipient, key })));
  }
  if (!key.startsWith(SUBSCRIPTIONS)) return E.right([]);
  const listed = decodeList(Listed, value);
  if (E.isLeft(listed)) return listed;
  return E.right(
    listed.right.flatMap(({ trigger: triggers = [], destinations = [] }) =>
      (triggers.length > 0 ? triggers : [undefined]).flatMap(trigger =>
        destinations.flatMap(({ service, recipients = [''] }) =>
          recipients.map(recipient => ({ trigger, service, recipient, key })),
        ),
      ),
    ),
  );
}

/** Those that select the labels, or all of them. */
function defaultWishes({ subscriptions, defaultTriggers }: Config, labels?: Labels): Wish[] {
  return subscriptions.flatMap(({ recipients, triggers, selector }) =>
    (!labels || selects(selector, labels) ? recipients : []).flatMap(recipient =>
      (triggers.length > 0 ? triggers : defaultTriggers).map(trigger => ({
        ...parseDestination(recipient),
        trigger,
        key: 'subscriptions',
      })),
    ),
  );
}

/** Every configuration that defines the trigger sends. A built-in trigger is sent once, by the nearest. */
function resolve(wish: Wish, configs: readonly Config[]): { found: Subscription[]; problems: Problem[] } {
  const { service, recipient, key } = wish;
  const serving = configs.filter(config => config.services.has(service));
  if (serving.length === 0)
    return { found: [], problems: [{ key, message: `there is no service "${service}"` }] };

  const triggersIn = (config: Config) =>
    wish.trigger ? [wish.trigger] : (config.defaultTriggersByService.get(service) ?? config.defaultTriggers);
  const found: Subscription[] = [];
  const problems: Problem[] = [];
  for (const trigger of new Set(serving.flatMap(triggersIn))) {
    const able = serving.filter(
      config => triggersIn(config).includes(trigger) && config.triggers.has(trigger),
    );
    const defining = able.filter(config => config.ownTriggers.has(trigger));
    if (able.length === 0) problems.push({ key, message: `there is no trigger "${trigger}"` });
    for (const config of defining.length > 0 ? defining : able.slice(0, 1))
      found.push({ trigger, service, recipient, config });
  }
  return { found, problems };
}

/** The faults of a configuration, those of its default subscriptions included. */
export function problemsOf(config: Config): Problem[] {
  const unmet = defaultWishes(config).flatMap(wish => resolve(wish, [config]).problems);
  return [...config.problems, ...new Map(unmet.map(problem => [problem.message, problem])).values()];
}

/** A Rollout's subscriptions, each once, and the faults of its annotations. `configs` has the nearest first. */
export function subscriptionsOf(
  { annotations, labels }: Pick<Metadata, 'annotations' | 'labels'>,
  configs: readonly Config[],
): { subscriptions: Subscription[]; problems: Problem[] } {
  const problems: Problem[] = [];
  const found = configs.flatMap(config =>
    defaultWishes(config, labels).flatMap(wish => resolve(wish, [config]).found),
  );
  for (const [key, value] of Object.entries(annotations)) {
    const wishes = wishesIn(key, value);
    if (E.isLeft(wishes)) problems.push({ key, message: wishes.left });
    for (const wish of E.isRight(wishes) ? wishes.right : []) {
      const resolved = resolve(wish, configs);
      found.push(...resolved.found);
      problems.push(...resolved.problems);
    }
  }
  const idOf = ({ config, trigger, service, recipient }: Subscription) =>
    [config.namespace, trigger, service, recipient].join(' ');
  return { subscriptions: [...new Map(found.map(each => [idOf(each), each])).values()], problems };
}
