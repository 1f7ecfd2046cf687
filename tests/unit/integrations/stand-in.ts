import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/**
 * A server on loopback. `answer` gets each request and returns `{ status, headers, body }`; a body that is not
 * text is sent as JSON. To hang, it returns a promise that never settles.
 */
export async function standIn(answer, server = createServer(), host = '127.0.0.1') {
  const requests = [];
  server.on('request', async (incoming, response) => {
    const { pathname: path, searchParams } = new URL(incoming.url, 'http://stand-in');
    const { method, headers, url } = incoming;
    const request = {
      method,
      url,
      path,
      query: Object.fromEntries(searchParams),
      headers,
      body: await text(incoming),
    };
    requests.push(request);
    const { status = 200, headers: sent = {}, body = '' } = await answer(request);
    response.writeHead(status, sent).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, host).unref(), 'listening');
  const { port } = server.address() as { port: number };
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return { url: `http://${host}:${port}`, port, requests, close };
}

/** `standIn` for the tests of one file, which closes each server after its test. */
export function standIns() {
  const open = [];
  afterEach(() => open.splice(0).forEach(server => server.close()));
  return async (...args: Parameters<typeof standIn>) => open[open.push(await standIn(...args)) - 1];
}

export const never = () => new Promise(() => undefined);
