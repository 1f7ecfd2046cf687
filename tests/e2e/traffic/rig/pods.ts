import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import { Counter, Registry } from 'prom-client';
import { addressesOnly, type PodRuntime } from '../../../../src/sandbox/node/runtime.js';

const DEFAULT_PORT = 8080;

/** Pods that answer HTTP with the name of their image, on their own address and first container port. */
export function servingPods(): PodRuntime {
  const addresses = addressesOnly();
  const servers = new Map<string, Server>();
  return {
    async start(pod) {
      const ip = await addresses.start(pod);
      const [{ image, ports }] = pod.containers;
      const server = application(image).listen(ports?.[0]?.containerPort ?? DEFAULT_PORT, ip);
      await once(server, 'listening');
      servers.set(ip, server);
      return ip;
    },
    stop(pod, ip) {
      servers.get(ip).close().closeAllConnections();
      servers.delete(ip);
      return addresses.stop(pod, ip);
    },
  };
}

function application(image: string) {
  const registry = new Registry();
  const requests = new Counter({
    name: 'http_requests_total',
    help: 'Requests answered, by status.',
    labelNames: ['status'],
    registers: [registry],
  });
  // A series that starts at zero has a rate before its first request.
  for (const status of [200, 500]) requests.inc({ status }, 0);

  const [, bad = 0, outOf = 1] = /(\d+)in(\d+)$/.exec(image)?.map(Number) ?? [];
  let answered = 0;

  return createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    if (request.url === '/metrics') {
      response.writeHead(200, { 'content-type': registry.contentType }).end(await registry.metrics());
      return;
    }
    const status = image.endsWith('500s') || (answered++ * bad) % outOf < bad ? 500 : 200;
    requests.inc({ status });
    response.writeHead(status).end(image);
  });
}
