import type { Cluster } from '@kubernetes/client-node';
import * as E from 'fp-ts/lib/Either.js';
import * as t from 'io-ts';
import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { decode } from '../api/decode.js';

const nullable = <C extends t.Mixed>(codec: C) => t.union([codec, t.null]);

const Plugin = t.intersection([
  t.type({ command: t.string }),
  t.partial({
    apiVersion: t.string,
    args: nullable(t.array(t.string)),
    env: nullable(t.array(t.type({ name: t.string, value: t.string }))),
    provideClusterInfo: t.boolean,
    installHint: t.string,
  }),
]);

const Credential = t.type({
  status: t.partial({
    token: t.string,
    clientCertificateData: t.string,
    clientKeyData: t.string,
    expirationTimestamp: nullable(t.string),
  }),
});

const TIMEOUT_MS = 60_000;

/** Runs a kubeconfig's credential plugin, such as `aws eks get-token`. */
export async function runExecPlugin(
  settings: unknown,
  cluster: Cluster,
): Promise<t.TypeOf<typeof Credential>['status']> {
  const decoded = decode(Plugin, settings);
  if (E.isLeft(decoded)) throw new Error(`the kubeconfig's exec plugin is not valid: ${decoded.left}`);
  const { command, args, env, apiVersion, provideClusterInfo, installHint } = decoded.right;

  const spec = { interactive: false, cluster: provideClusterInfo ? await infoOn(cluster) : undefined };
  const variables = {
    ...process.env,
    ...Object.fromEntries(env?.map(({ name, value }) => [name, value]) ?? []),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec }),
  };
  const output = await new Promise<string>((resolve, reject) => {
    execFile(command, args ?? [], { env: variables, timeout: TIMEOUT_MS }, (error, stdout, stderr) => {
      if (error) {
        const hint = error.code === 'ENOENT' ? `not found. ${installHint ?? ''}` : stderr;
        const cause = hint.trim() || `ended with ${error.signal ?? error.code ?? 'an error'}`;
        reject(new Error(`credential plugin ${command}: ${cause}`));
      } else resolve(stdout);
    }).stdin?.end();
  });

  // The output is a secret, so no error quotes it.
  const reply = E.getOrElse((): unknown => undefined)(E.tryCatch((): unknown => JSON.parse(output), String));
  if (Credential.is(reply) && (reply.status.token || reply.status.clientCertificateData)) return reply.status;
  throw new Error(`credential plugin ${command}: printed no ExecCredential with a token or a certificate`);
}

const infoOn = async (cluster: Cluster) => ({
  server: cluster.server,
  'tls-server-name': cluster.tlsServerName,
  'insecure-skip-tls-verify': cluster.skipTLSVerify,
  'proxy-url': cluster.proxyUrl,
  'certificate-authority-data': cluster.caFile ? await readFile(cluster.caFile, 'base64') : cluster.caData,
});
