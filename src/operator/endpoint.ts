import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../api/errors.js';

export interface Endpoint {
  readonly port: number;
  close(): void;
}

/** Serves one path. Port 0 picks a free one. */
export async function serve(
  { host, port, path, contentType }: { host?: string; port: number; path: string; contentType: string },
  render: () => Promise<string>,
): Promise<Endpoint> {
  const server = createServer((request, response) => {
    if (request.url?.split('?')[0] !== path) {
      response.writeHead(404).end();
      return;
    }
    render().then(
      body => response.writeHead(200, { 'content-type': contentType }).end(body),
      (error: unknown) => response.writeHead(500).end(messageOf(error)),
    );
  });
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new Error(`cannot serve ${path} on port ${port}: ${messageOf(error)}`);
  });
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close().closeAllConnections();
    },
  };
}
