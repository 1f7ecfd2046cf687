import * as E from 'fp-ts/lib/Either.js';
import { SECOND } from '../../api/time.js';
import { matchJsonPath } from '../../expression/jsonpath/index.js';
import { headersFor } from './authentication.js';
import type { Context, Finding, Provider } from './provider.js';
import { bodyOf, documentIn, jsonFinding, NO_DATA } from './replies.js';

async function matchesIn(text: string, jsonPath: string, { pause }: Context): Promise<Finding> {
  const document = documentIn(text);
  if (document === undefined)
    return {
      result: text,
      value: text,
      isEmpty: true,
      whyEmpty: 'the reply is not JSON, as jsonPath expects',
    };
  await pause();
  const found = matchJsonPath(jsonPath, document);
  if (E.isLeft(found)) throw new Error(`Could not find JSONPath in body: ${found.left}`);
  const { matches, absence, lacking } = found.right;
  const whyEmpty = ['the JSONPath matched no value', absence].filter(Boolean).join(': ');
  if (matches.length === 0) return { ...NO_DATA, whyEmpty };
  await pause();
  const { value } = jsonFinding(matches.length === 1 ? matches[0] : matches);
  return { result: matches[0], value, series: lacking ? [...matches, null] : matches, whyEmpty };
}

export const web: Provider<'web'> = {
  field: 'web',

  async measure(settings, context) {
    const { url, jsonBody, jsonPath, insecure, timeoutSeconds = 0 } = settings;
    const method = settings.method || 'GET';
    if (settings.body && jsonBody) throw new Error('set either body or jsonBody, not both');
    const body = jsonBody ? JSON.stringify(jsonBody) : settings.body || undefined;
    if (body && method === 'GET') throw new Error('body and jsonBody need the method POST or PUT');

    const timeoutMs = (timeoutSeconds > 0 ? timeoutSeconds : 10) * SECOND;
    const headers = {
      ...(await headersFor(settings, timeoutMs, context)),
      ...(jsonBody && { 'content-type': 'application/json' }),
    };
    const reply = await context.send({ url, method, headers, body, timeoutMs, insecure });
    // The body of an error stays out of the message, since the server may be anyone's.
    const text = bodyOf(reply.status < 300 ? reply : { ...reply, body: '' });
    const { successCondition, failureCondition } = context.metric;
    if (jsonPath) return matchesIn(text, jsonPath, context);

    const document = documentIn(text);
    await context.pause();
    const finding = document === undefined ? { result: text, value: text } : jsonFinding(document);
    // With nothing to read the body, the status is the measurement, as for a health check that answers 204.
    const readsBody = [successCondition, failureCondition].some(source => /\bresult\b/.test(source ?? ''));
    if (!readsBody && !['null', '[]'].includes(finding.value))
      return { result: reply.status, value: finding.value };
    return { ...finding, whyEmpty: 'the reply holds no value' };
  },
};
