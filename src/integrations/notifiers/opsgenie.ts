import * as t from 'io-ts';
import { own } from '../../reconcile/notify/settings.js';
import { clip, refused, under, type Notifier } from './notifier.js';
import { byStatus, exchange, postJson } from './request.js';

const Settings = t.intersection([
  t.type({ apiKeys: t.record(t.string, t.string) }),
  t.partial({ apiUrl: t.string, insecureSkipVerify: t.boolean }),
]);

const Section = t.partial({
  description: t.string,
  priority: t.string,
  alias: t.string,
  note: t.string,
  entity: t.string,
  user: t.string,
  actions: t.array(t.string),
  tags: t.array(t.string),
  details: t.record(t.string, t.string),
  visibleTo: t.array(t.partial({ type: t.string, id: t.string, name: t.string, username: t.string })),
});

const TEAM_ID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

export const opsgenie: Notifier<t.TypeOf<typeof Settings>, t.TypeOf<typeof Section>> = {
  type: 'opsgenie',
  settings: Settings,
  section: Section,

  async send(settings, { recipient, text, section = {}, id }, network) {
    const { apiKeys, apiUrl = 'api.opsgenie.com', insecureSkipVerify: insecure } = settings;
    const key = own(apiKeys, recipient);
    if (!key) return refused(`apiKeys has no "${recipient}"`);
    const { priority, note, entity, user, details, visibleTo } = section;
    // Opsgenie answers 202 before it has looked at an alert, so its limits are kept here.
    const alert = {
      message: clip(text, 130),
      alias: clip(section.alias ?? id, 512),
      description: clip(section.description ?? text, 15_000),
      entity: entity && clip(entity, 512),
      tags: section.tags?.slice(0, 20).map(tag => clip(tag, 50)),
      actions: section.actions?.slice(0, 10).map(action => clip(action, 50)),
      responders: [{ type: 'team', [TEAM_ID.test(recipient) ? 'id' : 'name']: recipient }],
      source: 'Glidepath',
      priority,
      note: note && clip(note, 25_000),
      user: user && clip(user, 100),
      details,
      visibleTo,
    };
    const url = under(apiUrl.includes('://') ? apiUrl : `https://${apiUrl}`, 'v2/alerts');
    return exchange(
      network,
      postJson(url, alert, { headers: { authorization: `GenieKey ${key}` }, insecure }),
      byStatus,
    );
  },
};
