import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import type { HttpReply } from '../http/client.js';
import { chatJson, chatMessage, MARKDOWN } from './chat.js';
import { chatText } from './markup.js';
import { clip, under, type Notifier, type Sent } from './notifier.js';
import { byStatus, exchange, failureOf, postJson, retryAfterMs } from './request.js';

const Settings = t.intersection([
  t.type({ apiURL: t.string, token: t.string }),
  t.partial({ insecureSkipVerify: t.boolean }),
]);

const MAX_TEXT = 16_383;

const judge = (reply: HttpReply): Sent =>
  reply.status === 429
    ? E.left({
        ...failureOf(reply),
        retryAfterMs: retryAfterMs(reply) ?? retryAfterMs(reply, 'x-ratelimit-reset'),
      })
    : byStatus(reply);

export const mattermost: Notifier<t.TypeOf<typeof Settings>, { attachments?: unknown }> = {
  type: 'mattermost',
  settings: Settings,
  section: t.partial({ attachments: t.string }),
  layout: () => ({ message: chatMessage(chatText), fields: { attachments: chatJson(MARKDOWN) } }),

  send({ apiURL, token, insecureSkipVerify: insecure }, { recipient, text, section }, network) {
    const post = {
      channel_id: recipient,
      message: clip(text, MAX_TEXT),
      props: { attachments: section?.attachments ?? [] },
    };
    const headers = { authorization: `Bearer ${token}` };
    return exchange(network, postJson(under(apiURL, 'api/v4/posts'), post, { headers, insecure }), judge);
  },
};
