import * as E from 'fp-ts/lib/Either.js';
import { SECOND } from '../../api/time.js';
import { readJson } from '../../expression/go/format.js';
import { findJsonPath } from '../../expression/jsonpath.js';
import { headersFor } from './authentication.js';
import type { Provider } from './provider.js';
import { jsonFinding } from './replies.js';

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
    if (reply.status < 200 || reply.status >= 300)
      throw new Error(`received non 2xx response code: ${reply.status}`);

    const document = readJson(reply.body);
    // With a jsonPath, the user expected a value that such a reply does not have.
    if (document === undefined) return { result: reply.body, value: reply.body, isEmpty: Boolean(jsonPath) };
    const found = jsonPath ? findJsonPath(jsonPath, document) : E.right([document]);
    if (E.isLeft(found)) throw new Error(`Could not find JSONPath in body: ${found.left}`);
    if (found.right.length === 0) throw new Error('result of web metric produced no value');
    return jsonFinding(found.right[0]);
  },
};
