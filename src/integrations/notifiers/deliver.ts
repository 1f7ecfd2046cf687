import * as E from 'fp-ts/lib/Either.js';
import { withoutSecrets, type Config } from '../../reconcile/notify/config.js';
import { renderMessage } from '../../reconcile/notify/render.js';
import type { Destination } from '../../reconcile/notify/subscriptions.js';
import { variablesOf, type Snapshot } from '../../reconcile/notify/variables.js';
import type { Network } from '../http/network.js';
import { NOTIFIERS } from './index.js';
import { clip, refused, type Sent } from './notifier.js';

export interface Letter {
  readonly config: Config;
  readonly to: Destination;
  readonly templates: readonly string[];
  readonly snapshot: Snapshot;
  readonly id: string;
}

const MAX_FAILURE = 400;

/** Renders a message and makes one attempt to send it. A failure quotes nothing from the Secret. */
export async function deliver(letter: Letter, network: Network): Promise<Sent> {
  const sent = await attempt(letter, network);
  if (E.isRight(sent)) return sent;
  // Tidied only afterwards: a secret that has been cut or respaced would not be found.
  const message = withoutSecrets(sent.left.message, letter.config.secrets).replace(/\s+/g, ' ').trim();
  return E.left({ ...sent.left, message: clip(message, MAX_FAILURE) });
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
