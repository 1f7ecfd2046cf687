import * as t from 'io-ts';
import { withoutCredentials } from '../../api/credentials.js';
import { queryId, Unanswered, type Answer, type Answers, type Query } from '../../inspect/explain/replay.js';
import { MERGE_PATCH, pathOf } from '../../kube/client.js';
import { RequestError, type Connection } from './connection.js';

/** Runs pure code that reads `answers`, and fetches each answer that it turns out to need. */
export async function answering<T>(connection: Connection, answers: Answers, run: () => T): Promise<T> {
  for (;;) {
    try {
      return run();
    } catch (error) {
      if (!(error instanceof Unanswered)) throw error;
      answers.set(queryId(error.query), await ask(connection, error.query));
    }
  }
}

/** These are answers. Any other failure says nothing about the cluster, and ends the command. */
const REFUSALS = [400, 403, 404, 409, 422];

async function ask(connection: Connection, query: Query): Promise<Answer> {
  try {
    return await send(connection, query);
  } catch (error) {
    if (!(error instanceof RequestError) || !REFUSALS.includes(error.code)) throw error;
    return { objects: [], code: error.code, message: withoutCredentials(error.message, query.body) };
  }
}

const Discovery = t.type({ resources: t.array(t.type({ name: t.string })) });
const DRY_RUN = { dryRun: 'All', fieldValidation: 'Strict' };

async function send(
  connection: Connection,
  { verb, resource, name = '', body, ...selection }: Query,
): Promise<Answer> {
  const { namespace, labelSelector, fieldSelector } = selection;
  const one = async (reply: Promise<unknown>) => ({ objects: [await reply] });
  switch (verb) {
    case 'get':
      return one(connection.get(resource, name, namespace));
    case 'list':
      return { objects: await connection.list(resource, { namespace, labelSelector, fieldSelector }) };
    case 'discover': {
      const group = await connection.send({ method: 'GET', path: `/apis/${resource.apiVersion}` });
      const isServed = Discovery.is(group) && group.resources.some(({ name }) => name === resource.plural);
      return { objects: [], code: isServed ? undefined : 404 };
    }
    case 'try-create':
      return one(
        connection.send({ method: 'POST', path: pathOf(resource, namespace), query: DRY_RUN, body }),
      );
    case 'try-patch': {
      const path = pathOf(resource, namespace, name);
      return one(connection.send({ method: 'PATCH', path, query: DRY_RUN, contentType: MERGE_PATCH, body }));
    }
  }
}
