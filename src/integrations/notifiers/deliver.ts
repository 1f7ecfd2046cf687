import * as E from 'fp-ts/lib/Either.js';
import { redact, type Config } from '../../reconcile/notify/config.js';
import { renderMessage } from '../../reconcile/notify/render.js';
import type { Destination } from '../../reconcile/notify/subscriptions.js';
import { variablesOf, type Snapshot } from '../../reconcile/notify/variables.js';
import type { Network } from '../http/network.js';
import { NOTIFIERS } from './index.js';
import { refused, type Sent } from './notifier.js';

export interface Letter {
  readonly config: Config;
  readonly to: Destination;
  readonly templates: readonly string[];
  readonly snapshot: Snapshot;
  readonly id: string;
}

/** Renders a message and makes one attempt to send it. A failure quotes nothing from the Secret. */
export async function deliver(letter: Letter, network: Network): Promise<Sent> {
  const sent = await attempt(letter, network);
  return E.isRight(sent)
    ? sent
    : E.left({ ...sent.left, message: redact(sent.left.message, letter.config.secrets) });
}

async function attempt({ config, to, templates, snapshot, id }: Letter, network: Network): Promise<Sent> {
  const service = config.services.get(to.service);
  if (service && E.isLeft(service)) return refused(service.left);
  const notifier = NOTIFIERS.find(({ type }) => type === service?.right.type);
  if (!service || !notifier) return refused(`there is no service "${to.service}"`);

  const { settings } = service.right;
  const layout = { section: [notifier.type], ...notifier.layout?.(settings, to.service) };
  const rendered = renderMessage(config, templates, layout, variablesOf(snapshot, config, to), Date.now());
  if (E.isLeft(rendered)) return refused(rendered.left);
  return notifier.send(settings, { ...rendered.right, recipient: to.recipient, id }, network);
}
