import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { isIP } from 'node:net';
import { messageOf } from '../../api/errors.js';
import { escapedBy, inHtml } from '../../reconcile/notify/formats.js';
import { addressesOf } from '../http/names.js';
import { clip, refused, SENT, TIMEOUT_MS, type Notifier } from './notifier.js';

const Settings = t.intersection([
  // A port from the Secret is a string.
  t.type({ host: t.string, port: t.union([t.number, t.string]), from: t.string }),
  t.partial({ username: t.string, password: t.string, html: t.boolean, insecure_skip_verify: t.boolean }),
]);

const Section = t.partial({ subject: t.string, body: t.string });

const IMPLICIT_TLS_PORT = 465;
const MAX_SUBJECT = 250;
const ADDRESS = /^[^\s<>,;"@]+@[^\s<>,;"@]+$/;
const Rejection = t.type({ responseCode: t.number });

export const email: Notifier<t.TypeOf<typeof Settings>, t.TypeOf<typeof Section>> = {
  type: 'email',
  settings: Settings,
  section: Section,
  layout: ({ html }) => (html ? { message: escapedBy(inHtml), fields: { body: escapedBy(inHtml) } } : {}),

  async send(settings, { recipient, text, section = {} }, { policy, namespace }) {
    const { host, from, username: user, password: pass } = settings;
    const to = recipient.split(',').map(address => address.trim());
    const malformed = to.find(address => !ADDRESS.test(address));
    if (malformed !== undefined) return refused(`${JSON.stringify(malformed)} is not an email address`);
    const port = Number(settings.port);
    if (!Number.isInteger(port) || port < 1 || port > 65_535)
      return refused('port is not a number from 1 to 65535');

    try {
      const addresses = (await addressesOf(host, namespace)).toSorted((a, b) => a.family - b.family);
      const refusal = addresses.map(({ address }) => policy.refusalOf(address)).find(Boolean);
      if (refusal) return refused(refusal);
      const { createTransport } = await import('nodemailer');
      const transport = createTransport({
        // The address that was checked, whatever DNS would say a second time.
        host: addresses[0]?.address,
        port,
        secure: port === IMPLICIT_TLS_PORT,
        // A password crosses no network in the clear.
        requireTLS: Boolean(user) && !['localhost', '127.0.0.1', '::1'].includes(host),
        tls: {
          servername: isIP(host) ? undefined : host,
          rejectUnauthorized: !settings.insecure_skip_verify,
        },
        auth: user ? { user, pass } : undefined,
        connectionTimeout: TIMEOUT_MS,
        greetingTimeout: TIMEOUT_MS,
        socketTimeout: TIMEOUT_MS,
      });
      await transport.sendMail({
        from,
        to,
        subject: clip((section.subject ?? text).replace(/\s+/g, ' ').trim(), MAX_SUBJECT),
        [settings.html ? 'html' : 'text']: section.body ?? text,
      });
      return SENT;
    } catch (error) {
      // In SMTP it is 5xx that is final, and 4xx that asks for another try.
      return E.left({
        message: messageOf(error),
        transient: !Rejection.is(error) || error.responseCode < 500,
      });
    }
  },
};
