import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import * as https from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import type { Operation } from '../../../src/dsl/action.js';
import type { KubeClient } from '../../../src/kube/client.js';
import { scratchDirectory } from '../../../src/sandbox/process.js';
import { Api, type Json } from './api.js';
import { waitFor } from './wait.js';

const CONFIGURATIONS = '/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations';

/** Gives the JSON Patch to make to an object that is being written, or `hang` never to answer. */
type Review = (object: Json) => Operation[] | 'hang';

/** Caps a ReplicaSet's size, and stamps it so that every write makes a new version. */
export const capping =
  (most: number): Review =>
  ({ spec }) => [
    { op: 'replace', path: '/spec/replicas', value: Math.min(most, spec.replicas) },
    { op: 'add', path: '/metadata/annotations/stamp', value: randomBytes(4).toString('hex') },
  ];

/** A real admission webhook on loopback, for the ReplicaSets of one namespace. It is in force once this resolves. */
export async function replicaSetWebhook(client: KubeClient, namespace: string, review: Review) {
  const api = new Api(client, namespace);
  const { key, cert } = certificate();
  /** How many writes it has seen, how many it holds now, and how many the API server has given up. */
  const counts = { reviewed: 0, hanging: 0, timedOut: 0 };
  let isProbed = false;

  const server = https.createServer({ key, cert }, async (incoming, reply) => {
    const { apiVersion, kind, request } = (await json(incoming).catch(() => ({}))) as Json;
    if (!request) return reply.destroy();
    const isProbe = request.kind.kind === 'ConfigMap';
    isProbed ||= isProbe;
    if (!isProbe) counts.reviewed++;
    const operations = isProbe ? [] : review(request.object);
    if (operations === 'hang') {
      counts.hanging++;
      return reply.on('close', () => (counts.hanging--, counts.timedOut++));
    }
    const patch = Buffer.from(JSON.stringify(operations)).toString('base64');
    const response = { uid: request.uid, allowed: true, patchType: 'JSONPatch', patch };
    reply.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response }));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');

  const rule = (group: string, plural: string) => ({
    apiGroups: [group],
    apiVersions: ['v1'],
    resources: [plural],
    operations: ['CREATE', 'UPDATE'],
  });
  const webhook = {
    name: 'replicasets.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    timeoutSeconds: 30,
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    rules: [rule('apps', 'replicasets'), rule('', 'configmaps')],
    clientConfig: {
      url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
      caBundle: cert.toString('base64'),
    },
  };
  const body = { metadata: { name: namespace }, webhooks: [webhook] };
  await api.send({ method: 'POST', path: CONFIGURATIONS, body });
  await waitFor('the webhook to be in force', async () => {
    const probe = { metadata: { name: 'probe' } };
    await api.send({ method: 'POST', path: api.path('ConfigMap'), query: { dryRun: 'All' }, body: probe });
    return isProbed;
  });

  async function remove() {
    await api.send({ method: 'DELETE', path: `${CONFIGURATIONS}/${namespace}` });
    server.close().closeAllConnections();
  }
  return Object.assign(counts, { remove });
}

function certificate() {
  const { path, remove } = scratchDirectory(join(tmpdir(), 'glidepath-webhook-'));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert';
  const names = '-subj /CN=webhook -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', `${request} ${names}`.split(' '), { cwd: path, stdio: 'ignore' });
  const [key, cert] = ['key', 'cert'].map(name => readFileSync(join(path, name)));
  remove();
  return { key, cert };
}
