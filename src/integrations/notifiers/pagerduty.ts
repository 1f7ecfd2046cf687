import * as t from 'io-ts';
import { own } from '../../reconcile/notify/settings.js';
import { clip, refused, under, type Notifier } from './notifier.js';
import { byStatus, exchange, postJson } from './request.js';

const Settings = t.intersection([
  t.type({ serviceKeys: t.record(t.string, t.string) }),
  t.partial({ apiURL: t.string }),
]);

const Section = t.partial({
  summary: t.string,
  severity: t.string,
  source: t.string,
  component: t.string,
  group: t.string,
  class: t.string,
  url: t.string,
  dedupKey: t.string,
});

const SEVERITIES = ['critical', 'error', 'warning', 'info'];
const MAX_SUMMARY = 1024;
const MAX_DEDUP_KEY = 255;

export const pagerDuty: Notifier<t.TypeOf<typeof Settings>, t.TypeOf<typeof Section>> = {
  type: 'pagerdutyv2',
  settings: Settings,
  section: Section,

  async send(
    { serviceKeys, apiURL = 'https://events.pagerduty.com' },
    { recipient, text, section = {}, id },
    network,
  ) {
    const key = own(serviceKeys, recipient);
    if (!key) return refused(`serviceKeys has no "${recipient}"`);
    const {
      summary = text,
      severity = 'error',
      source = 'glidepath',
      component,
      group,
      dedupKey = id,
    } = section;
    if (!SEVERITIES.includes(severity))
      return refused(`severity "${severity}" is not one of ${SEVERITIES.join(', ')}`);
    const event = {
      routing_key: key,
      event_action: 'trigger',
      dedup_key: clip(dedupKey, MAX_DEDUP_KEY),
      client: 'Glidepath',
      client_url: section.url,
      payload: {
        summary: clip(summary, MAX_SUMMARY),
        severity,
        source,
        component,
        group,
        class: section.class,
      },
    };
    return exchange(network, postJson(under(apiURL, 'v2/enqueue'), event), byStatus);
  },
};
