import { KubeConfig } from '@kubernetes/client-node';
import { once } from 'node:events';
import * as http from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const cleanups = [];
export const afterTest = cleanup => cleanups.push(cleanup);
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

/** A loopback stand-in for the API server. `answer` returns `[code, body, headers]`, or replies by itself. */
export async function startServer(answer) {
  const requests = [];
  const server = http.createServer(async (request, response) => {
    const url = new URL(request.url, 'http://127.0.0.1');
    const body = await text(request);
    const { method, headers } = request;
    const query = Object.fromEntries(url.searchParams);
    const seen = { method, headers, path: url.pathname, query, body: body && JSON.parse(body) };
    requests.push(seen);
    const reply = await answer(seen, response, requests.length);
    if (Array.isArray(reply)) response.writeHead(reply[0], reply[2]).end(JSON.stringify(reply[1] ?? {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const kubeConfig = new KubeConfig();
  kubeConfig.loadFromClusterAndUser({ name: 'test', server: url }, { name: 'test' });
  return { url, requests, kubeConfig };
}

export async function until(condition) {
  for (const deadline = Date.now() + 20_000; !(await condition()); await sleep(5)) {
    if (Date.now() > deadline) throw new Error(`timed out waiting for ${condition}`);
  }
}
jest.setTimeout(30_000);
