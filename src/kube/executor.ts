import * as E from 'fp-ts/lib/Either.js';
import { withoutCredentials } from '../api/credentials.js';
import type { KubeObject } from '../api/object.js';
import { isNamespaceEnding, type Outcome, type Request } from '../dsl/action.js';
import { APPLY_PATCH, JSON_PATCH, pathOf, type ApiCall, type ApiClient } from './client.js';
import { listPages } from './watch.js';

/**
 * Sends the one request that an action stands for. A refusal comes back without the credentials in the request, or
 * in `source`: a webhook sees the whole of a patched object, and can quote what that was made from.
 */
export async function execute(
  client: ApiClient,
  request: Request,
  priority?: ApiCall['priority'],
  source?: KubeObject,
): Promise<Outcome> {
  if (request.verb === 'list') {
    const objects: unknown[] = [];
    const listed = await listPages(client, request, items => objects.push(...items), { priority });
    return E.isRight(listed) ? E.right(objects) : listed;
  }
  const reply = await client.send({ ...callFor(request), priority, onBehalfOf: source?.metadata.namespace });
  if (E.isRight(reply)) return E.right([reply.right]);
  const absent = reply.left.code === 404 && ['get', 'delete', 'evict'].includes(request.verb);
  // That says nothing against the object, whose owner is about to go too.
  if (isNamespaceEnding(reply.left)) return E.left({ ...reply.left, code: 503 });
  if (absent) return E.right([]);
  const message = withoutCredentials(reply.left.message, 'body' in request && request.body, source);
  return E.left({ ...reply.left, message });
}

function callFor(request: Exclude<Request, { verb: 'list' }>): ApiCall {
  const { resource, namespace, name } = request.target;
  const path = pathOf(resource, namespace, name);
  // Without this, the server drops a misspelt field and carries on.
  const strict = { fieldValidation: 'Strict' };
  switch (request.verb) {
    case 'get':
      return { method: 'GET', path };
    case 'create': {
      const query = { ...strict, fieldManager: request.manager };
      return { method: 'POST', path: pathOf(resource, namespace), query, body: request.body };
    }
    case 'apply': {
      const query = { ...strict, fieldManager: request.manager, force: 'true' };
      return { method: 'PATCH', path, query, contentType: APPLY_PATCH, body: request.body };
    }
    case 'patch':
      return {
        method: 'PATCH',
        path: request.subresource ? `${path}/${request.subresource}` : path,
        query: { fieldManager: request.manager },
        contentType: JSON_PATCH,
        body: request.operations,
      };
    case 'delete': {
      // A Job's default is to orphan its pods.
      const body = { preconditions: { uid: request.uid }, propagationPolicy: 'Background' };
      return { method: 'DELETE', path, body };
    }
    case 'evict': {
      const deleteOptions = { preconditions: { uid: request.uid } };
      const body = {
        apiVersion: 'policy/v1',
        kind: 'Eviction',
        metadata: { name, namespace },
        deleteOptions,
      };
      return { method: 'POST', path: `${path}/eviction`, body };
    }
  }
}
