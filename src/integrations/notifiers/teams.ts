import * as t from 'io-ts';
import { own } from '../../reconcile/notify/settings.js';
import { chatJson, chatMessage, MARKDOWN } from './chat.js';
import { chatText } from './markup.js';
import { clip, refused, type Notifier } from './notifier.js';
import { byStatus, exchange, postJson } from './request.js';

const Settings = t.intersection([
  t.type({ recipientUrls: t.record(t.string, t.string) }),
  t.partial({ insecureSkipVerify: t.boolean }),
]);

const words = { title: t.string, text: t.string, themeColor: t.string };
const Section = t.partial({
  ...words,
  facts: t.string,
  sections: t.string,
  potentialAction: t.string,
  adaptiveCard: t.string,
});
type Section = Partial<Record<keyof typeof words, string>> &
  Partial<Record<'facts' | 'sections' | 'potentialAction' | 'adaptiveCard', unknown>>;

const Fact = t.type({ name: t.string, value: t.union([t.string, t.number, t.boolean]) });
const WithFacts = t.type({ facts: t.unknown });
const Link = t.type({ name: t.string, targets: t.array(t.type({ uri: t.string })) });

/** A workflow accepts a larger message with a 202, and then fails to post it. */
const MAX_BYTES = 28_000;
const MAX_TEXT = 6000;
const COLORS = ['default', 'dark', 'light', 'accent', 'good', 'warning', 'attention'];

const itemsOf = <A>(item: t.Type<A>, list: unknown): A[] =>
  t.UnknownArray.is(list) ? list.filter(item.is) : [];

function cardOf(text: string, { title, themeColor = '', ...section }: Section) {
  const color = COLORS.includes(themeColor.toLowerCase()) ? themeColor : undefined;
  const factSets = [section.facts, ...itemsOf(WithFacts, section.sections).map(({ facts }) => facts)]
    .map(facts => itemsOf(Fact, facts).map(({ name, value }) => ({ title: name, value: String(value) })))
    .filter(facts => facts.length > 0);
  return {
    type: 'AdaptiveCard',
    version: '1.4',
    body: [
      ...(title
        ? [{ type: 'TextBlock', text: title, size: 'Large', weight: 'Bolder', color, wrap: true }]
        : []),
      { type: 'TextBlock', text: clip(section.text ?? text, MAX_TEXT), wrap: true },
      ...factSets.map(facts => ({ type: 'FactSet', facts })),
    ],
    actions: itemsOf(Link, section.potentialAction).flatMap(({ name, targets: [target] }) =>
      target ? [{ type: 'Action.OpenUrl', title: name, url: target.uri }] : [],
    ),
  };
}

export const teamsWorkflows: Notifier<t.TypeOf<typeof Settings>, Section> = {
  type: 'teams-workflows',
  settings: Settings,
  section: Section,
  layout() {
    const [text, data] = [chatMessage(chatText), chatJson(MARKDOWN)];
    return {
      message: text,
      fields: { title: text, text, facts: data, sections: data, potentialAction: data, adaptiveCard: data },
    };
  },

  async send({ recipientUrls, insecureSkipVerify: insecure }, { recipient, text, section = {} }, network) {
    const url = own(recipientUrls, recipient);
    if (!url) return refused(`recipientUrls has no "${recipient}"`);
    const content = section.adaptiveCard ?? cardOf(text, section);
    const attachments = [{ contentType: 'application/vnd.microsoft.card.adaptive', content }];
    const request = postJson(url, { type: 'message', attachments }, { insecure });
    if (Buffer.byteLength(request.body ?? '') > MAX_BYTES)
      return refused(`the card is larger than ${MAX_BYTES} bytes`);
    return exchange(network, request, byStatus);
  },
};

/** Configurations from the time of Office 365 connectors keep their names, and get the same cards. */
export const teams = { ...teamsWorkflows, type: 'teams' };
